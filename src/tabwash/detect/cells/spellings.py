"""Rare labels that are a common label, written a little differently."""

import re
import unicodedata
from collections import defaultdict
from functools import cached_property

import numpy as np

from tabwash.core.records import Record, insist

# A label needs this many rows to be the one that another was meant as.
FEWEST_COMMON = 3
# A variant in case or spacing has at most this share of the common label's rows, and a typo at most that.
VARIANT_SHARE, TYPO_SHARE = 0.34, 0.05
# With a single case-sensitive letter or two (Aa, mW), a variant must be as rare as a typo.
SHORT_CODE = 2
# Longer labels are not searched for typos, whose cost grows with the square of the length.
LONGEST_LABEL = 60
_WORDS = re.compile(r"[^\W\d_]+|\d+")
# "Province", "city" and "county", which are as often left off as not.
_PLACE_SUFFIXES = "省市县"


class Spellings(Record):
    """The fitted labels, commonest first."""

    labels: list[str]
    counts: np.ndarray

    def __post_init__(self) -> None:
        insist(self.counts.shape == (len(self.labels),) and len(self.labels), "the labels' counts")

    def meant(self, label: str) -> tuple[str, str] | None:
        """The common label that this one probably stands for, and how they differ."""
        own, key = self._counts.get(label, 0), _folded(label)
        common = self._by_key.get(key)
        if common is not None:
            difference = _difference(label, common)
            share = TYPO_SHARE if difference == "case" and len(key) <= SHORT_CODE else VARIANT_SHARE
            if common != label and own <= max(1, share * self._counts[common]):
                return common, difference
        # Where many labels are rare, one more is no surprise.
        if len(key) > LONGEST_LABEL or own > max(1, 0.1 * self._typical) or self._typical < 2 * FEWEST_COMMON:
            return None
        near = {other for short in _shortened(key) for other in self._by_shortened.get(short, ())}
        typos = [other for other in near if self._is_typo(label, other) and other not in self._look_alikes]
        if len(typos) == 1 and self._counts[typos[0]] >= max(2 * FEWEST_COMMON, (own - 1) / TYPO_SHARE):
            return typos[0], "typo"
        return None

    def count(self, label: str) -> int:
        return self._counts.get(label, 0)

    @cached_property
    def _counts(self) -> dict[str, int]:
        return dict(zip(self.labels, self.counts.tolist(), strict=True))

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {_folded(label): label for label in reversed(self.labels) if self._counts[label] >= FEWEST_COMMON}

    @cached_property
    def _by_shortened(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for key, label in self._by_key.items():
            for short in _shortened(key) if len(key) <= LONGEST_LABEL else ():
                index[short].append(label)
        return index

    @cached_property
    def _look_alikes(self) -> set[str]:
        """Common labels one edit from another that is about as common: a third such is no typo either."""
        return {
            label
            for labels in self._by_shortened.values()
            for label in labels[-50:]
            if any(other != label and self._counts[other] > 0.2 * self._counts[label] for other in labels[-2:])
        }

    @cached_property
    def _typical(self) -> float:
        """The count of the label at which nine tenths of the rows are covered."""
        return float(self.counts[np.searchsorted(np.cumsum(self.counts), 0.9 * self.counts.sum())])

    def _is_typo(self, label: str, common: str) -> bool:
        """One letter wrong, missing, added or swapped, in a word rather than a code."""
        if _folded(common) == _folded(label):
            return False
        ours, theirs = (_WORDS.findall(unicodedata.normalize("NFKC", one)) for one in (label, common))
        differing = [pair for pair in zip(ours, theirs, strict=False) if pair[0].casefold() != pair[1].casefold()]
        if len(ours) != len(theirs) or len(differing) != 1:
            return False
        typed, word = differing[0]
        edit = _edit(typed.casefold(), word.casefold())
        if edit is None or typed.isdigit() or word.isdigit():
            return False
        if unicodedata.east_asian_width(word[0]) == "W":
            # One character makes another word (湖南, 湖北), so only slips that make none count.
            suffix = edit == "length" and max(typed, word, key=len)[-1] in _PLACE_SUFFIXES and word[:2] == typed[:2]
            return (edit in ("double", "swap") and len(typed) > 2) or suffix
        if not (_is_wordlike(word) and (_is_wordlike(typed) or typed[1:].islower() or len(typed) > 7)):
            return False
        few = (self.counts >= self._typical).sum() <= 6
        return len(word) >= {"double": 3, "swap": 3, "length": 5 - few, "letter": 6 - 2 * few}[edit]


def _plain(label: str) -> str:
    """Without full-width forms and invisible characters."""
    return "".join(char for char in unicodedata.normalize("NFKC", label) if unicodedata.category(char) != "Cf")


def _folded(label: str) -> str:
    # A hyphen or underscore between letters is a way of spacing; beside a digit it may be a sign or a range.
    spaced = re.sub(r"(?<=[^\W\d_])[-_](?=[^\W\d_])|(?<!\d)\s+|\s+(?!\d)", "", _plain(label).strip())
    return spaced.casefold()


def _difference(label: str, common: str) -> str:
    if label.casefold() == common.casefold():
        return "case"
    return "width" if unicodedata.normalize("NFKC", label) == unicodedata.normalize("NFKC", common) else "form"


def _shortened(key: str) -> set[str]:
    """The text itself and with each letter left out. Two texts one edit apart share one of these."""
    return {key[:place] + key[place + 1 :] for place in range(len(key) + 1)}


def _edit(one: str, other: str) -> str | None:
    """The one edit between two different texts, or None if it takes more."""
    short, long = sorted((one, other), key=len)
    at = next((place for place, (a, b) in enumerate(zip(short, long, strict=False)) if a != b), len(short))
    if len(short) < len(long):
        doubled = at > 0 and long[at] == long[at - 1]
        return None if short[at:] != long[at + 1 :] else "double" if doubled else "length"
    if short[at + 1 :] == long[at + 1 :]:
        return "letter"
    return "swap" if short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :] else None


def _is_wordlike(word: str) -> bool:
    """Written as words are, unlike GLQ, RRAn and Sdng."""
    if word.isupper():
        return len(word) >= 6 and not set(word) <= set("IVXL")
    humps = re.findall(r"[A-Z][^A-Z]*", word[1:])
    has_vowel = not word.isascii() or bool(set(word.lower()) & set("aeiouy"))
    return has_vowel and all(len(hump) >= 4 for hump in humps)
