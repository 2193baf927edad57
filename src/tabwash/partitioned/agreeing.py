"""Read several parts alike. One may be too short to settle a kind, a decimal mark or the order of day and month."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, Self

import polars as pl

from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.frames import adapt
from tabwash.core.messages import msg
from tabwash.core.sampling import thinned
from tabwash.io import Conversion, NoRowsError, Reading, ReadOptions, kind_of_cells, read

# Where parts disagree on whether a column holds text, each shows so many of its cells.
SHOWN_CELLS = 1_000
# The fields of ReadOptions that say, by column, how cells are spelled.
SPELLINGS = ("formats", "marks")

# By field of ReadOptions and column.
Pins = dict[tuple[str, str], str]


@dataclass(frozen=True)
class Part:
    # Without its rows if they are on disk.
    reading: Reading
    height: int
    # By column, the cells with a value, and those whose text was no value of the column's kind.
    known: dict[str, int]
    strays: Counter[str]
    # The first and last of each column of times with an offset.
    ends: dict[str, pl.Series]
    # Cells from all over each column that it was asked to read as text.
    shown: dict[str, pl.Series]

    @classmethod
    def of(cls, reading: Reading, options: ReadOptions) -> Self:
        strays = Counter(dict(reading.emptied.filter("stray").group_by("column").len().rows()))
        zoned = (column for column in reading.table if getattr(column.dtype, "time_zone", None))
        ends = {column.name: pl.concat([column.bottom_k(1), column.top_k(1)]).drop_nulls() for column in zoned}
        known = {column.name: column.count() for column in reading.table}
        texts = (column.drop_nulls() for column in reading.table if options.kinds.get(column.name) == "text")
        shown = {cells.name: thinned(cells, SHOWN_CELLS) for cells in texts}
        return cls(reading, reading.table.height, known, strays, ends, shown)

    @property
    def pins(self) -> Pins:
        # A kind that one cell shows is not pinned for tomorrow, but the parts must agree on it.
        shown = {name: kind for name, kind in self.reading.profile.kinds.items() if self.known.get(name)}
        settled = replace(self.reading.settled, kinds=shown | self.reading.settled.kinds)
        return {(field, name): way for field in ("kinds", *SPELLINGS) for name, way in getattr(settled, field).items()}


# None for a part without rows.
Answer = Part | InputError | None
# Reads each of these parts with its options.
Attempt = Callable[[Mapping[int, ReadOptions]], dict[int, Answer]]


def read_part(item: Any, keys: dict[str, Any], options: ReadOptions, sheet: str | None) -> Answer:
    """`keys` are the columns that the file's folders give it."""
    is_file = isinstance(item, Path)
    if (item.stat().st_size if is_file else len(item)) == 0:
        return None
    time, by = (
        None if names is None else [one for one in names if one not in keys] for names in (options.time, options.by)
    )
    own = replace(options, time=time, by=by, target=None if options.target in keys else options.target)
    try:
        readings = read(item if is_file else adapt(item, time_index=True).frame, own)
    except NoRowsError:
        return None
    except InputError as error:
        return error
    reading, *others = [reading for reading in readings if sheet and reading.sheet == sheet] or readings
    if others:
        sheets = text.listing([str(one.sheet) for one in readings])
        return InputError(f"{reading.name} has several filled sheets, {sheets}. Choose one with --sheet.")
    keys = {name: value for name, value in keys.items() if name not in reading.table.columns}
    table = reading.table.with_columns(pl.lit(value, _key_type(value)).alias(name) for name, value in keys.items())
    reason = msg("the column is given by the names of the folders")
    added = [Conversion(name, None, None, reason) for name in keys]
    return Part.of(replace(reading, table=table, conversions=[*reading.conversions, *added]), options)


def _key_type(value: object) -> type[pl.DataType]:
    return pl.Int64 if isinstance(value, int) else pl.String


def read_alike(attempt: Attempt, labels: list[str], options: ReadOptions) -> tuple[dict[int, Part], dict[int, Part]]:
    """The parts that have rows, as they are read in the end, and as each was read by itself."""
    answers = attempt(dict.fromkeys(range(len(labels)), options))
    reader = _Rereader(attempt, options, {number: part for number, part in answers.items() if part is not None})
    alone = _with_evidence_of_others(reader, labels)
    _check_columns(alone, labels)
    votes = _votes(alone, options)
    kinds = {key: ways[0] for key, ways in votes.items() if key[0] == "kinds"}
    kinds |= _disputed_kinds(reader, [name for _, name in kinds], alone)
    parts = _all_read(reader.read(_spellings(reader, kinds, votes, alone)), labels)
    _check_columns(parts, labels)
    return parts, alone


def _all_read(answers: Mapping[int, Part | InputError], labels: list[str]) -> dict[int, Part]:
    for number, error in answers.items():
        if isinstance(error, InputError):
            raise InputError(str(error).replace(Path(labels[number]).name, labels[number], 1))
    if not answers:
        raise InputError(f"There are no rows in {text.listing(labels)}.")
    return _parts_among(answers)


def _parts_among(answers: Mapping[int, Part | InputError]) -> dict[int, Part]:
    return {number: part for number, part in answers.items() if isinstance(part, Part)}


class _Rereader:
    """Reads a part again only if it would now be read otherwise."""

    def __init__(self, attempt: Attempt, options: ReadOptions, answers: dict[int, Part | InputError]) -> None:
        self.attempt, self.options, self.answers = attempt, options, answers
        self.last: dict[int, Pins] = {number: {} for number in answers}

    def read(self, by_part: Mapping[int, Pins]) -> dict[int, Part | InputError]:
        due = {number: pins for number, pins in by_part.items() if not self._is_read_so(number, pins)}
        for number, part in self.attempt({number: self._options(pins) for number, pins in due.items()}).items():
            self.answers[number], self.last[number] = part or self.answers[number], dict(due[number])
        return dict(self.answers)

    def _is_read_so(self, number: int, pins: Pins) -> bool:
        part, last = self.answers[number], self.last[number]
        if last == pins or isinstance(part, InputError) or not last.items() <= pins.items():
            return last == pins
        own, guessed = part.pins, part.reading.guessed_marks
        # A pinned decimal mark counts only where the cells prove none.
        return all(
            own.get((field, name)) == way or (field == "marks" and name not in guessed)
            for (field, name), way in pins.items()
            if part.known.get(name) or part.strays[name]
        )

    def _options(self, pins: Pins) -> ReadOptions:
        fields: dict[str, Any] = {field: dict(getattr(self.options, field)) for field in ("kinds", *SPELLINGS)}
        for (field, name), way in pins.items():
            fields[field][name] = way
        return replace(self.options, **fields)


def _with_evidence_of_others(reader: _Rereader, labels: list[str]) -> dict[int, Part]:
    """A part that is refused by itself, as for 01/03/2024 or 1.234, is read by what the others prove, or not at all."""
    read = _parts_among(reader.answers)
    orders = {part.reading.settled.dates for part in read.values()} - {None}
    if len(orders) == 1 and len(read) < len(reader.answers):
        reader.options = replace(reader.options, dates=orders.pop())
    ways = {key: some for key, some in _votes(read, reader.options).items() if key[0] != "kinds"}
    for turn in zip_longest(*ways.values()):
        refused = reader.answers.keys() - _parts_among(reader.answers)
        pins = {key: way for key, way in zip(ways, turn, strict=True) if way}
        reader.read(dict.fromkeys(refused, pins))
    return _all_read(reader.answers, labels)


def _votes(parts: Mapping[int, Part], options: ReadOptions) -> dict[tuple[str, str], list[str]]:
    """Of all that the options leave open, the ways that the parts chose, that of the most cells first."""
    votes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for part in parts.values():
        for (field, name), way in part.pins.items():
            is_guess = field == "marks" and name in part.reading.guessed_marks
            if name not in getattr(options, field) and not is_guess:
                votes[field, name][way] += part.known.get(name, 0)
    return {key: [way for way, _ in count.most_common()] for key, count in votes.items()}


def _disputed_kinds(reader: _Rereader, names: list[str], alone: Mapping[int, Part]) -> Pins:
    """A column that only some parts keep as text, as for codes such as 007, is typed by the cells of all together."""

    def is_disputed(name: str) -> bool:
        return len({part.reading.table.schema[name] == pl.String for part in alone.values() if part.known[name]}) > 1

    kinds = {("kinds", name): "text" for name in names if is_disputed(name)}
    parts = _parts_among(reader.read({number: reader.last[number] | kinds for number in alone})).values()
    for key in kinds:
        shown = [part.shown[key[1]] for part in parts if key[1] in part.shown]
        # Types with no text, such as lists, are refused when the parts are stacked.
        with suppress(InputError, pl.exceptions.PolarsError):
            kinds[key] = kind_of_cells(pl.concat([some.cast(pl.String) for some in shown]), reader.options)
    return kinds


def _spellings(
    reader: _Rereader, kinds: Pins, votes: Mapping[tuple[str, str], list[str]], alone: Mapping[int, Part]
) -> dict[int, Pins]:
    """Each part's pins. Of the formats that can read a part, it gets the one that can read the most parts."""
    ways = {
        key: some
        for key, some in votes.items()
        if key[0] != "kinds" and kinds.get(("kinds", key[1]), "time") in ("number", "time")
    }
    # Numbers in another unit are no other spelling of the same thing: the commonest unit holds for all.
    units = {name for part in alone.values() for name in part.reading.units}
    disputed = {
        key: some for key, some in ways.items() if len(some) > 1 and key[0] == "formats" and key[1] not in units
    }
    leading = kinds | {key: some[0] for key, some in ways.items()}
    readers: dict[tuple[tuple[str, str], str], set[int]] = defaultdict(set)
    for turn in zip_longest(*disputed.values()):
        trial = {key: way for key, way in zip(disputed, turn, strict=True) if way is not None}
        for number, part in reader.read(dict.fromkeys(reader.answers, leading | trial)).items():
            for key, way in trial.items():
                is_read = isinstance(part, Part) and part.strays[key[1]] <= alone[number].strays[key[1]]
                if is_read or alone[number].pins.get(key) == way:
                    readers[key, way].add(number)

    def best(number: int, key: tuple[str, str]) -> str:
        return max(disputed[key], key=lambda way: (number in readers[key, way], len(readers[key, way])))

    return {number: leading | {key: best(number, key) for key in disputed} for number in reader.answers}


def _check_columns(parts: Mapping[int, Part], labels: list[str]) -> None:
    first = next(iter(parts), 0)
    for number, part in parts.items():
        only = {
            at: [name for name in parts[at].known if name not in other.known]
            for at, other in ((number, parts[first]), (first, part))
        }
        if any(only.values()):
            each = "; ".join(f"only {labels[at]} has {text.listing(names)}" for at, names in only.items() if names)
            raise InputError(
                f"{labels[number]} and {labels[first]} differ in their columns: {each}. "
                "Files are stacked by column name: rename the columns, or leave a file out. "
                "To put files side by side by time, use --join."
            )
