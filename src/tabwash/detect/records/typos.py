"""Typos by edit distance: rare labels beside a much commoner one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from tabwash.detect.records.edits import Edit, is_homophone, is_no_word, is_slip_in_word, is_wordy, sort_of_edit

# A label needs this many rows, and this many times the rows of another, to be what that one was meant as.
FEWEST_COMMON = 3
# One edit is allowed for so many characters.
CHARACTERS_PER_EDIT = 5
# The pairs compared in a column, and the longest label, which bound the cost.
MOST_PAIRS, LONGEST_LABEL = 200_000, 300
# Typos abound where this share of the rare labels are slips of a common one, beyond those of chance.
SLOPPY = 0.1
# Where this share of them have a common neighbour, the vocabulary is closed and a typo is sure.
CLOSED = 0.8
# A lone typo has at most this share of the rows of its label.
TYPO_SHARE = 0.05
# Even among names, a label longer than this does not have several rare neighbours by chance.
LONG_LABEL = 8
# Fewer labels do not tell how close they lie by chance.
FEWEST_CROWD = 30


class Meant(NamedTuple):
    label: str
    # How the two differ.
    why: str
    # Whether it may be written unasked.
    sure: bool


class _Neighbour(NamedTuple):
    distance: int
    label: str
    edit: Edit


def find_typos(counts: dict[str, int]) -> dict[str, Meant]:
    """The labels come commonest first."""
    labels, times = list(counts), np.array(list(counts.values()))
    if not labels or times[0] < FEWEST_COMMON * times[-1]:
        return {}
    # The count of the label at which nine tenths of the rows are covered. Among rare labels one more is no surprise.
    typical = times[np.searchsorted(np.cumsum(times), 0.9 * times.sum())]
    lengths = [len(label) for label in labels[: (times >= typical).sum()]]
    # Among codes of one length, such as VA and CA, a changed letter is another code.
    among_codes = np.bincount(lengths)[:5].max() >= max(4, 0.7 * len(lengths))
    near, pairs = defaultdict(list), list(_near_pairs(labels, times, FEWEST_COMMON))
    for label, common, distance in pairs:
        if edit := sort_of_edit(label, common, distance, among_codes):
            near[label].append(_Neighbour(distance, common, edit))
    strays = sum(count < FEWEST_COMMON or label in near for label, count in counts.items())
    slips = Counter(best.label for best, *_ in near.values() if best.edit == "slip")
    sound = [label for label in labels if counts[label] >= FEWEST_COMMON and label not in near]
    by_chance = _crowding(sound, among_codes) if slips.total() >= FEWEST_COMMON else 0.0
    is_sloppy = slips.total() >= max(FEWEST_COMMON, (SLOPPY + 2 * by_chance) * strays)
    is_closed = len(near) >= CLOSED * strays

    def stands_out(label: str, common: str) -> bool:
        is_lone = counts[label] <= max(1, 0.1 * typical) and counts[label] - 1 <= TYPO_SHARE * counts[common]
        return bool(is_lone and min(typical, counts[common]) >= 2 * FEWEST_COMMON)

    typos = {
        label: Meant(common, "homophone", False)
        for label, common, _ in reversed(pairs)
        if stands_out(label, common) and is_homophone(label, common)
    }
    for label, ((distance, common, edit), *others) in near.items():
        is_alone = not others or others[0].distance > distance
        attracts_typos = is_sloppy or (
            slips[common] >= FEWEST_COMMON and by_chance < TYPO_SHARE and len(common) > LONG_LABEL
        )
        if is_alone and stands_out(label, common) and is_slip_in_word(label, common, len(lengths) <= 6):
            typos[label] = Meant(common, "typo", is_no_word(label, common, 5))
        elif attracts_typos and (edit == "slip" or counts[label] - 1 <= 2 * TYPO_SHARE * counts[common]):
            is_clear = is_closed and is_alone and distance == 1
            typos[label] = Meant(common, "typo", is_clear and is_wordy(common) and is_no_word(label, common, 4))
        elif is_alone and len(labels) < FEWEST_CROWD and counts[label] == 1 and _is_plain_slip(label, common):
            # In a short list no label is common, but neither do two lie so close by chance.
            typos[label] = Meant(common, "typo", False)
    if 2 * strays <= len(labels) + len(typos):
        ending = _shared_ending(sound)
        for label in (label for label in labels if label not in typos):
            for common, why in ((label.rpartition(" ")[0], "suffix"), (label + ending, "synonym")):
                if common in counts and common != label and stands_out(label, common):
                    typos[label] = Meant(common, why, False)
    return typos


def _shared_ending(labels: list[str]) -> str:
    """The last word, or Chinese character, that most labels have, and so can do without: County, 区, 族."""
    endings = Counter(found[0] for label in labels if (found := re.search(r"(?<=.)([一-鿿]| \w{3,})$", label)))
    return next((ending for ending, count in endings.items() if count > max(1, len(labels) / 2)), "")


def _is_plain_slip(label: str, common: str) -> bool:
    return is_slip_in_word(label, common, False) and is_no_word(label, common, 5)


def _crowding(sound: list[str], among_codes: bool) -> float:
    """The share of right labels that are a slip away from another, as names are: Jan and Jon."""
    if len(sound) < FEWEST_CROWD:
        return 0.0
    pairs = _near_pairs(sound, np.full(len(sound), FEWEST_COMMON), 1)
    return len({pair[0] for pair in pairs if sort_of_edit(*pair, among_codes) == "slip"}) / len(sound)


def _near_pairs(labels: list[str], times: np.ndarray, ratio: float) -> Iterator[tuple[str, str, int]]:
    """A label, a near one with `ratio` times its rows, and their distance; the nearest first.

    By sorted neighbourhood (Hernández and Stolfo, 1995), forwards and backwards, since a typo spares one end. With
    few labels the window holds them all.
    """
    common, rare = int((times >= FEWEST_COMMON).sum()), np.flatnonzero(ratio * times <= times[0])
    written = np.array([label[: LONGEST_LABEL + 1].lower() for label in labels], dtype=object)
    lengths = np.array([len(label) for label in written])
    window = min(common, max(2, MOST_PAIRS // (2 * len(rare))))
    pairs = []
    for order in [written, *([np.array([label[::-1] for label in written], dtype=object)] if window < common else [])]:
        ranked = np.argsort(order[:common])
        starts = np.clip(np.searchsorted(order[ranked], order[rare]) - window // 2, 0, common - window)
        pairs.append(rare[:, None] * common + ranked[starts[:, None] + np.arange(window)])
    one, other = np.divmod(np.concatenate(pairs).ravel(), common)
    allowed = np.maximum(1, lengths[other] // CHARACTERS_PER_EDIT)
    longer = np.maximum(lengths[one], lengths[other])
    # A single sign is one edit from any other.
    worth = (abs(lengths[one] - lengths[other]) <= allowed) & (longer > 1) & (longer <= LONGEST_LABEL)
    worth &= (times[other] >= ratio * times[one]) & (one != other)
    one, other, allowed = one[worth], other[worth], allowed[worth]
    distance = cpdist(written[one], written[other], scorer=OSA.distance) if len(one) else one
    for edits, meant, typed in sorted(set(map(tuple, np.c_[distance, other, one][distance <= allowed].tolist()))):
        yield labels[typed], labels[meant], edits
