"""The separator of a text file, by a vote on the width of its lines."""

import re
from collections import Counter

# In order of preference: a file of decimal commas splits evenly at its commas too.
SEPARATORS = ("\t", ";", "|", ",", "，")
NO_SEPARATOR = "\x1f"
_VOTING_LINES, VOTING_CHARACTERS = 500, 400_000

_QUOTED = re.compile(r'(?<![^\s,;|，])"[^"]*(?:(?:""|(?<=\\)")[^"]*)*?"(?![^\s,;|，])')
_COMMA_NUMBER = re.compile(r"\s*[-+−]?[\d.]+(,\d+|(,\d{3})+(\.\d+)?)\s*")
_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")
_STAMP = re.compile(r"(?<!\S)(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}) +(\d\d?:\d\d\S*(?: [AP]M)?)")


def find_separator(text: str) -> str:
    """The separator; a space for runs of white space; NO_SEPARATOR for a single column."""
    start = _QUOTED.sub("q", text)
    lines = [line for line in re.split(r"\r\n?|\n", start, maxsplit=_VOTING_LINES)[:_VOTING_LINES] if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    votes = {mark: _agreement([line.count(mark) + 1 for line in lines]) for mark in SEPARATORS}
    if _is_column_of_comma_numbers(lines):
        votes[","] = 0
    # Chinese prose is full of these commas, so they separate only where the first line agrees.
    if "，" not in "".join(lines[:1]):
        votes["，"] = 0
    best = max(SEPARATORS, key=votes.__getitem__)
    if _spaces_vote(lines) > 1.5 * votes[best]:
        return " "
    return best if votes[best] else NO_SEPARATOR


def is_quoted_whole(text: str) -> bool:
    """Whether each line is a row in quotation marks, as after a spreadsheet opened the file as one column."""
    lines = text.rstrip().splitlines()[:20]
    if len(lines) < 2 or not all(_QUOTED.fullmatch(line) for line in lines):
        return False
    return any(
        lines[0].count(mark) > 1 and all(line.count(mark) >= lines[0].count(mark) for line in lines) for mark in ",;\t"
    )


def usual_width(widths: list[int]) -> int:
    """The width of the table among its titles and notes: the one that accounts for most separators."""
    counts = Counter(widths)
    repeated = [width for width, count in counts.items() if count > 1 and width > 1]
    return max(repeated, key=lambda width: counts[width] * (width - 1)) if repeated else max(widths, default=1)


def _agreement(widths: list[int]) -> float:
    """How many lines have the usual width, or 0 if the lines are not split evenly."""
    usual = usual_width(widths)
    if usual < 2:
        return 0
    first, count = widths.index(usual), widths.count(usual)
    last = len(widths) - widths[::-1].index(usual)
    if widths[0] == 1 and (count == 1 or widths[first:last].count(1) > count / 4 or 3 * count < len(widths) - 10):
        return 0
    # A tie goes to the separator that the first line has too.
    return sum(width > 1 for width in widths) / 4 + count + (widths[0] > 1) / 2


def _is_column_of_comma_numbers(lines: list[str]) -> bool:
    """One name above numbers such as 12,5."""
    with_commas = [line for line in lines if "," in line]
    return bool(lines) and "," not in lines[0] and all(map(_COMMA_NUMBER.fullmatch, with_commas))


def _spaces_vote(lines: list[str]) -> float:
    """Spaces separate only a table that is largely numbers: names and sentences have spaces too."""
    fields = [_STAMP.sub("0", line).split() for line in lines]
    usual = usual_width([len(row) for row in fields])
    cells = [cell for row in fields[-50:] if len(row) == usual for cell in row[:100]]
    numbers = sum(_NUMBER.fullmatch(cell) is not None and cell[-1] != "," for cell in cells)
    if 3 * numbers < len(cells) or (usual <= 3 and fields and len(fields[0]) == 1):
        return 0
    return _agreement([len(row) for row in fields])


def spaces_to_tabs(text: str) -> str:
    """A table aligned with white space as one separated by tabs. A date keeps its time if they share a name."""
    lines = [line.strip() for line in re.split(r"\r\n?|\n", text)]
    stamped = next((index for index, line in enumerate(lines[:_VOTING_LINES]) if _STAMP.search(line)), None)
    if stamped is not None:
        apart = len(lines[stamped].split())
        if not any(len(line.lstrip("#").split()) == apart for line in lines[:stamped]):
            lines = [_STAMP.sub(r'"\1 \2"', line) for line in lines]
    lines = ["#" + line[1:].lstrip() if line.startswith("#") else line for line in lines]
    field = re.compile(r'"[^"]*"(?!\S)|\S+')
    return "\n".join("\t".join(field.findall(line) if '"' in line else line.split()) for line in lines)
