"""Column names from the rows of a header: tidied, completed from above, and made distinct."""

import re
import unicodedata
from collections import Counter

from tabwash.io.grid import Row


def merged_names(naming: list[Row]) -> tuple[list[str], list[int]]:
    """The lowest row's names, completed from the rows above where they are blank or repeat; and the rows used."""
    names = [_tidy(cell) for cell in naming[-1].cells[: naming[-1].width]]
    merged: list[int] = []
    if names and re.match(r"#\s*(?!of\b)[A-Za-z]", names[0]):
        names[0] = names[0].lstrip("# ")
    for upper in reversed(naming[:-1]):
        repeats = max(Counter(filter(None, names)).values()) > 1
        joined, group = [], ""
        for name, above in zip(names, map(_tidy, upper.cells), strict=False):
            group = above or group  # a merged cell is written once, at its left
            joined.append(f"{group} {name}".strip() if name and repeats and group != name else name or above)
        if joined != names:
            names, merged = joined, [*merged, upper.index]
    return names, merged


def with_options(questions: list[str], options: list[str]) -> list[str]:
    """A question that spans several columns is written once, at its left, above an option for each.

    >>> with_options(["id", "Age", "Rides", ""], ["", "Response", "Bus", "Tram"])
    ['id', 'Age', 'Rides Bus', 'Rides Tram']
    """
    names, question = [], ""
    for name, following, option in zip(questions, [*questions[1:], None], options, strict=False):
        question = name or question
        names.append(f"{question} {_tidy(option)}".strip() if option and "" in (name, following) else name)
    return names


def _tidy(name: str) -> str:
    lines = unicodedata.normalize("NFC", name).replace("\ufeff", "").replace("\xa0", " ").splitlines()
    return " ".join(line.strip() for line in lines).strip()


def distinct_names(names: list[str]) -> list[str]:
    """A blank name becomes the column's position from 1, and a repeated one gets a number.

    >>> distinct_names(["a", "", "a", "a_2"])
    ['a', '2', 'a_3', 'a_2']
    """
    taken, seen = set(names), Counter[str]()
    distinct = []
    for position, name in enumerate(names, 1):
        stem = chosen = name or str(position)
        seen[stem] += 1
        if (name and seen[stem] > 1) or (not name and stem in taken):
            while chosen in taken:
                chosen, seen[stem] = f"{stem}_{max(2, seen[stem])}", max(2, seen[stem]) + 1
            seen[stem] -= 1
        taken.add(chosen)
        distinct.append(chosen)
    return distinct
