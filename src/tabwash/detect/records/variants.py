"""Labels that are one label written in several ways, by key collision."""

import re
import unicodedata

from tabwash.detect.records.typos import FEWEST_COMMON, TYPO_SHARE, Meant

# Unless both are cased as words are, a variant has at most this share of the rows of its label.
VARIANT_SHARE = 0.34
# With a case-sensitive letter or two (Aa, mW), a variant must be as rare as a typo.
SHORT_CODE = 2
# A column is one of names if this share of its rows have a rare label.
OPEN = 0.2
# The two sides of an answer, each in its usual spellings. They count where both sides are most of a column.
_ANSWERS = (
    ("m male man 男 男性 男士 男生", "f female woman 女 女性 女士 女生"),
    ("y yes true t 1 是", "n no false f 0 否"),
)
# A closing stop, spacing, and brackets inside a word. Between digits, these may be a sign or a range.
_IGNORED = re.compile(
    r"(?<=\w\w)[.:!。]+$|(?<=[^\W\d_])[\s_(-]+(?=\w)|(?<=\w)[\s)]+(?=[^\W\d_])|(?<=[^\w\s])\s+|\s(?=[^\w\s])"
)


def fingerprint(label: str) -> str:
    plain = unicodedata.normalize("NFKC", label).casefold()
    return plain if plain.isalnum() else _IGNORED.sub("", plain)


def find_variants(counts: dict[str, int]) -> dict[str, Meant]:
    """The labels come commonest first."""
    keys = {label: fingerprint(label) for label in counts}
    heads = {key: label for label, key in reversed(keys.items())}
    is_open = sum(count for count in counts.values() if count < FEWEST_COMMON) > OPEN * sum(counts.values())
    variants = {}
    for label, key in keys.items():
        if (common := heads[key]) == label or counts[common] < FEWEST_COMMON:
            continue
        why = "case" if label.casefold() == common.casefold() else "form"
        share = _case_share(label, common) if why == "case" else 1.0
        # Among names, New Castle and Newcastle are two towns.
        if counts[label] <= max(1, (min(share, VARIANT_SHARE) if is_open else share) * counts[common]):
            variants[label] = Meant(common, why, not is_open or why == "case")
    for label, common in _synonyms(keys, counts).items():
        if label not in variants or variants[label].label != common:
            variants[label] = Meant(common, "synonym", True)
    return variants


def _case_share(label: str, common: str) -> float:
    if len(label) <= SHORT_CODE:
        return TYPO_SHARE
    as_words = all(one in (one.lower(), one.upper(), one.title(), one.capitalize()) for one in (label, common))
    return 1.0 if as_words else VARIANT_SHARE


def _synonyms(keys: dict[str, str], counts: dict[str, int]) -> dict[str, str]:
    for answer in _ANSWERS:
        sides = [[label for label, key in keys.items() if key in words] for words in map(str.split, answer)]
        if all(sides) and sum(counts[label] for side in sides for label in side) > (1 - OPEN) * sum(counts.values()):
            return {label: head for head, *others in sides for label in others}
    return {}
