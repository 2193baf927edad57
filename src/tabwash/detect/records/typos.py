"""Typos by edit distance: rare labels beside a much commoner one."""

import re
import unicodedata
from collections import Counter

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

# A label needs this many rows, and this many times the rows of another, to be what that one was meant as.
FEWEST_COMMON = 3
# One edit is allowed for so many characters.
CHARACTERS_PER_EDIT = 5
# The pairs compared in a column, and the longest label, which bound the cost.
MOST_PAIRS, LONGEST_LABEL = 400_000, 300
# Where this share of the stray labels have a common neighbour, beyond what the common ones have, typos abound.
SLOPPY = 0.15
# From this share on the vocabulary is closed, and a label with one neighbour is surely a typo of it.
CLOSED = 0.8
# A lone typo has at most this share of the rows of its label.
TYPO_SHARE = 0.05
LONG_LABEL = 8

_WORDS = re.compile(r"[^\W\d_]+|\d+")
# Province, city and county, which are as often left off as not.
_PLACE_SUFFIXES = "省市县"


def find_typos(labels: list[str], counts: np.ndarray) -> dict[int, tuple[int, str, bool]]:
    """By position among labels that come commonest first: the label meant, how they differ, and whether it is sure."""
    common = int((counts >= FEWEST_COMMON).sum())
    if not common:
        return {}
    near = _neighbours(labels, common)
    # The count of the label at which nine tenths of the rows are covered. Among rare labels one more is no surprise.
    typical = counts[np.searchsorted(np.cumsum(counts), 0.9 * counts.sum())]
    # Among codes of one length, such as VA and CA, a changed letter is another code.
    lengths = [len(label) for label in labels[: (counts >= typical).sum()]]
    is_coded = np.bincount(lengths)[:5].max() >= max(4, 0.7 * len(lengths))
    near = near.filter(counts[near["other"]] >= FEWEST_COMMON * counts[near["one"]])
    sorts = [_sort_of_edit(labels[one], labels[other], distance, is_coded) for one, other, distance in near.iter_rows()]
    near = near.with_columns(sort=pl.Series(sorts, dtype=pl.String)).drop_nulls().sort("distance", "other")
    candidates = near.group_by("one", maintain_order=True).agg("other", "distance", pl.col("sort").first())
    established = (counts >= FEWEST_COMMON) & ~np.isin(np.arange(len(labels)), candidates["one"])
    strays = int((~established).sum())
    slips = candidates.filter(sort="slip")
    explained = candidates.height / max(1, strays)
    is_sloppy = slips.height >= max(FEWEST_COMMON, SLOPPY * strays)
    # Among names, too, a long one does not have several near neighbours by chance.
    targets = Counter(others[0] for others in slips["other"].to_list() if len(labels[others[0]]) > LONG_LABEL)
    few_labels = len(lengths) <= 6

    def stands_out(rare: int, meant: int) -> bool:
        is_lone = counts[rare] <= max(1, 0.1 * typical) and counts[rare] - 1 <= TYPO_SHARE * counts[meant]
        return bool(is_lone and min(typical, counts[meant]) >= 2 * FEWEST_COMMON)

    typos = {}
    for rare, others, distances, sort in candidates.iter_rows():
        meant, label = others[0], labels[rare]
        is_alone = distances[1:2] != distances[:1]
        is_plain = stands_out(rare, meant) and is_alone
        if is_plain and _is_slip_in_word(label, labels[meant], few_labels):
            typos[rare] = meant, "typo", _is_no_word(label, labels[meant], 5)
        elif (is_sloppy or targets[meant] >= FEWEST_COMMON) and counts[rare] <= 1 + (
            1 if sort == "slip" else 2 * TYPO_SHARE
        ) * counts[meant]:
            is_sure = (
                explained >= CLOSED
                and distances[0] == 1
                and is_alone
                and _is_wordy(labels[meant])
                and _is_no_word(label, labels[meant], 4)
            )
            typos[rare] = meant, "typo", is_sure
    if typical >= 2 * FEWEST_COMMON and strays <= established.sum() + len(typos):
        position = {labels[at]: at for at in range(common)}
        for rare in np.flatnonzero(counts <= max(1, 0.1 * typical)).tolist():
            stem = position.get(labels[rare].rpartition(" ")[0])
            if stem is not None and rare not in typos and counts[rare] <= TYPO_SHARE * counts[stem]:
                typos[rare] = stem, "suffix", False
    return typos


def _neighbours(labels: list[str], common: int) -> pl.DataFrame:
    """Pairs of `one` label and an`other`, common one within the allowed `distance`.

    By sorted neighbourhood (Hernández and Stolfo, 1995), forwards and backwards, since a typo spares one end. With
    few labels the window holds them all.
    """
    written = pl.Series(labels, dtype=pl.String).str.to_lowercase()
    lengths = written.str.len_chars().to_numpy().astype(np.int64)
    window = int(np.clip(MOST_PAIRS // (2 * len(labels)), 2, common)) if common > 1 else 1
    pairs = []
    for order in (written, written.str.reverse())[: 1 + (window < common)]:
        ranked = order.head(common).arg_sort()
        places = order[ranked].search_sorted(order).to_numpy().astype(np.int64)
        starts = np.clip(places - window // 2, 0, common - window)
        pairs.append(np.arange(len(labels))[:, None] * common + ranked.to_numpy()[starts[:, None] + np.arange(window)])
    one, other = np.divmod(pl.Series(np.concatenate(pairs).ravel()).unique().sort().to_numpy(), common)
    allowed = np.maximum(1, lengths[other] // CHARACTERS_PER_EDIT)
    worth = (one != other) & (abs(lengths[one] - lengths[other]) <= allowed) & (lengths[other] <= LONGEST_LABEL)
    # A single sign is one edit from any other.
    worth &= np.maximum(lengths[one], lengths[other]) > 1
    one, other, allowed, texts = one[worth], other[worth], allowed[worth], written.to_numpy()
    distance = cpdist(texts[one], texts[other], scorer=OSA.distance, dtype=np.int32) if len(one) else one
    return pl.DataFrame({"one": one, "other": other, "distance": distance}).filter(distance <= allowed)


def _sort_of_edit(label: str, common: str, distance: int, is_coded: bool) -> str | None:
    """A "slip" is a sign of typos in the column, and a "guess" is a typo only where there are such signs.

    None if the edit makes another number, code or word.
    """
    if _is_slip_in_word(label, common, False):
        return "slip"
    ours, theirs = _WORDS.findall(label.casefold()), _WORDS.findall(common.casefold())
    differing = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
    if any(_is_wide(word) for pair in differing for word in pair):
        return None
    if distance > 1:
        slips = (
            b.isalpha() and OSA.distance(a, b) <= len(b) // 3 - (len(a) != len(b) and len(b) > 5) for a, b in differing
        )
        if len(ours) == len(theirs):
            return "guess" if all(slips) else None
        return "guess" if len(label) == len(common) and not any(map(str.isdigit, common)) else None
    is_changed = len(label) == len(common) and sorted(label) != sorted(common)
    if len(ours) != len(theirs) or not differing:
        return "slip" if len(common) > 2 else "guess"
    typed, word = differing[0]
    if typed.isdigit() and word.isdigit():
        return None if is_changed else "guess"
    if is_changed and (is_coded or len(word) < 3 or not _is_wordlike(word)):
        return None if is_coded or len(ours) > 1 else "guess"
    # Type A and Type AB.
    return "slip" if len(word) > 2 or len(ours) == 1 else "guess"


def _is_slip_in_word(label: str, common: str, few_labels: bool) -> bool:
    """One letter wrong, missing, added or swapped, in a word rather than a code."""
    ours, theirs = (_WORDS.findall(unicodedata.normalize("NFKC", one)) for one in (label, common))
    differing = [pair for pair in zip(ours, theirs, strict=False) if pair[0].casefold() != pair[1].casefold()]
    if len(ours) != len(theirs) or len(differing) != 1:
        return False
    typed, word = differing[0]
    if OSA.distance(typed.casefold(), word.casefold()) != 1 or typed.isdigit() or word.isdigit():
        return False
    # A swap or a doubling brings in no new letter, and seldom makes another word.
    is_stutter = set(typed.casefold()) == set(word.casefold()) and (
        sorted(typed.casefold()) == sorted(word.casefold()) or _undoubled(typed) == _undoubled(word)
    )
    if _is_wide(word):
        short, long = sorted((typed, word), key=len)
        return (is_stutter and len(typed) > 2) or (
            len(short) > 1 and long[:-1] == short and long[-1] in _PLACE_SUFFIXES
        )
    if not (_is_wordlike(word) and (_is_wordlike(typed) or typed[1:].islower() or len(typed) > 7)):
        return False
    return len(word) >= (3 if is_stutter else 6 - 2 * few_labels if len(typed) == len(word) else 5 - few_labels)


def _is_no_word(label: str, common: str, shortest: int) -> bool:
    """Whether the label is unlikely to be a word in its own right, as ISLAND is beside INLAND, and Mal beside Mali."""
    is_stutter = sorted(label) == sorted(common) or _undoubled(label) == _undoubled(common)
    return is_stutter or len(common) > (2 * shortest if len(label) == len(common) else shortest)


def _undoubled(word: str) -> str:
    return re.sub(r"(.)\1", r"\1", word.casefold())


def _is_wide(word: str) -> bool:
    """In Chinese one character makes another word: 湖南, 湖北."""
    return unicodedata.east_asian_width(word[0]) == "W"


def _is_wordy(label: str) -> bool:
    return any(len(word) > 3 and _is_wordlike(word) for word in _WORDS.findall(label) if not word.isdigit())


def _is_wordlike(word: str) -> bool:
    """Written as words are, unlike GLQ, RRAn and Sdng."""
    if word.isupper():
        return len(word) >= 6 and not set(word) <= set("IVXL")
    humps = re.findall(r"[A-Z][^A-Z]*", word[1:])
    has_vowel = not word.isascii() or bool(set(word.lower()) & set("aeiouy"))
    return has_vowel and all(len(hump) >= 4 for hump in humps)
