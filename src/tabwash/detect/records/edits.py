"""Whether two labels a few edits apart differ as a slip of the hand does, or as two codes or words do."""

import re
import unicodedata
from typing import Literal

from rapidfuzz.distance import OSA

_WORDS = re.compile(r"[^\W\d_]+|\d+")
# Province, city and county, which are as often left off as not.
_PLACE_SUFFIXES = "省市县"

# A slip is a sign that a column has typos. A guess is a typo only in a column that has such signs.
Edit = Literal["slip", "guess"]


def sort_of_edit(label: str, common: str, distance: int, among_codes: bool) -> Edit | None:
    """None if the edit makes another number, code or word."""
    if is_slip_in_word(label, common, False):
        return "slip"
    ours, theirs = _WORDS.findall(label), _WORDS.findall(common)
    differing = [(a, b) for a, b in zip(ours, theirs, strict=False) if a.casefold() != b.casefold()]
    if any(_is_wide(word) for pair in differing for word in pair):
        return None
    if distance > 1 and len(ours) != len(theirs):
        return "guess" if len(label) == len(common) and not any(map(str.isdigit, common)) else None
    if distance > 1:
        return "guess" if all(_is_garbled(*pair) for pair in differing) else None
    if len(ours) != len(theirs) or not differing:
        # Pixel 6 and Pixel 6a.
        return "slip" if len(common) > 4 and not label.startswith(common) else "guess"
    typed, word = differing[0]
    is_swap = sorted(label) == sorted(common)
    is_changed = len(label) == len(common) and not is_swap
    if typed.isdigit() and word.isdigit():
        return None if is_changed else "guess"
    is_word = len(word) > 2 and _is_wordlike(word)
    if is_changed and (among_codes or not is_word):
        return None if among_codes or len(ours) > 1 else "guess"
    # XL and XXL.
    return "slip" if is_word or (is_swap and len(word) > 2) or typed.isupper() != word.isupper() else "guess"


def _is_garbled(typed: str, word: str) -> bool:
    """Up to a third of the letters are wrong, or fewer are missing: Male is no garbled Female."""
    allowed = len(word) // 3 - (len(typed) != len(word) and len(word) > 5)
    return word.isalpha() and OSA.distance(typed.casefold(), word.casefold()) <= allowed


def is_slip_in_word(label: str, common: str, few_labels: bool) -> bool:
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
        # A long name that lacks its last character, or a place with or without its rank.
        is_cut = (typed == word[:-1] and len(typed) > 3) or (
            len(short) > 1 and long[:-1] == short and long[-1] in _PLACE_SUFFIXES
        )
        return (is_stutter and len(typed) > 2) or is_cut
    if not (_is_wordlike(word) and (_is_wordlike(typed) or typed[1:].islower() or len(typed) > 7)):
        return False
    return len(word) >= (3 if is_stutter else 6 - 2 * few_labels if len(typed) == len(word) else 5 - few_labels)


def is_homophone(label: str, common: str) -> bool:
    """One Chinese character is another of the same sound and tone, as a pinyin keyboard offers it.

    Without the tone, 山西 would be a typo of 陕西.
    """
    changed = [pair for pair in zip(label, common, strict=False) if pair[0] != pair[1]]
    if len(label) != len(common) or len(changed) != 1 or not all(map(_is_wide, changed[0])):
        return False
    from pypinyin import Style, lazy_pinyin

    return lazy_pinyin(label, Style.TONE3) == lazy_pinyin(common, Style.TONE3)


def is_no_word(label: str, common: str, shortest: int) -> bool:
    """Whether the label is unlikely to be a word in its own right, as ISLAND is beside INLAND, and Mal beside Mali."""
    is_stutter = sorted(label) == sorted(common) or _undoubled(label) == _undoubled(common)
    return is_stutter or len(common) > (2 * shortest if len(label) == len(common) else shortest)


def _undoubled(word: str) -> str:
    return re.sub(r"(.)\1", r"\1", word.casefold())


def _is_wide(word: str) -> bool:
    """In Chinese one character makes another word: 湖南, 湖北."""
    return unicodedata.east_asian_width(word[0]) == "W"


def is_wordy(label: str) -> bool:
    return any(len(word) > 3 and _is_wordlike(word) for word in _WORDS.findall(label) if not word.isdigit())


def _is_wordlike(word: str) -> bool:
    """Written as words are, unlike GLQ, RRAn and Sdng."""
    if word.isupper():
        return len(word) >= 6 and not set(word) <= set("IVXL")
    humps = re.findall(r"[A-Z][^A-Z]*", word[1:])
    has_vowel = not word.isascii() or bool(set(word.lower()) & set("aeiouy"))
    return has_vowel and all(len(hump) >= 4 for hump in humps)
