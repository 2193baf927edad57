"""Labels that are one label written in several ways, by key collision."""

import numpy as np
import polars as pl

from tabwash.detect.records.typos import FEWEST_COMMON, TYPO_SHARE

# Unless both are cased as words are, a variant has at most this share of the rows of its label.
VARIANT_SHARE = 0.34
# With a case-sensitive letter or two (Aa, mW), a variant must be as rare as a typo.
SHORT_CODE = 2
# The two sides of an answer, each in its usual spellings. They count where both sides are most of a column.
_ANSWERS = (
    ("m male man 男 男性 男士 男生", "f female woman 女 女性 女士 女生"),
    ("y yes true t 1 是", "n no false f 0 否"),
)


def fingerprints(labels: pl.Series) -> pl.Series:
    """Without case, width, spacing and a closing stop. Beside a digit, a space or hyphen may be a sign or a range."""
    plain = labels.str.normalize("NFKC").str.to_lowercase().str.replace(r"(\w\w)[.:!。]+$", "$1")
    return plain.str.replace_all(r"(\p{L})[\s_-]+(\w)", "$1$2").str.replace_all(r"\s*([^\w\s])\s*", "$1")


def find_variants(labels: list[str], counts: np.ndarray) -> dict[int, tuple[int, str, bool]]:
    """By position among labels that come commonest first: the label meant, how they differ, and whether it is sure."""
    keys = fingerprints(pl.Series(labels, dtype=pl.String))
    heads = pl.DataFrame({"key": keys}).with_row_index().select(pl.col("index").min().over("key"))["index"].to_numpy()
    variants, is_open = {}, (counts < FEWEST_COMMON).sum() > 0.2 * counts.sum()
    for at in np.flatnonzero((heads != np.arange(len(labels))) & (counts[heads] >= FEWEST_COMMON)).tolist():
        label, common = labels[at], labels[head := int(heads[at])]
        why = "case" if label.casefold() == common.casefold() else "form"
        share = _case_share(label, common) if why == "case" else 1.0
        # Among names, New Castle and Newcastle are two towns.
        if counts[at] <= max(1, (min(share, VARIANT_SHARE) if is_open else share) * counts[head]):
            variants[at] = head, why, not is_open or why == "case"
    return variants | _synonyms(keys, counts, variants)


def _case_share(label: str, common: str) -> float:
    if len(label) <= SHORT_CODE:
        return TYPO_SHARE
    as_words = all(one in (one.lower(), one.upper(), one.title(), one.capitalize()) for one in (label, common))
    return 1.0 if as_words else VARIANT_SHARE


def _synonyms(
    keys: pl.Series, counts: np.ndarray, known: dict[int, tuple[int, str, bool]]
) -> dict[int, tuple[int, str, bool]]:
    for answer in _ANSWERS:
        sides = [keys.is_in(side.split()).arg_true().to_list() for side in answer]
        if all(sides) and counts[[*sides[0], *sides[1]]].sum() > 0.8 * counts.sum():
            return {
                at: known[at] if at in known and known[at][0] == head else (head, "synonym", True)
                for head, *others in sides
                for at in others
            }
    return {}
