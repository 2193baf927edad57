"""The overrides for every guess about reading."""

import codecs
from dataclasses import dataclass, field
from typing import Any

import webencodings

from tabwash.core.errors import InputError, suggest
from tabwash.profile import KINDS, is_quantity

DATE_ORDERS = ("dmy", "mdy", "ymd")
_BY_COLUMN = ("kinds", "formats", "marks", "quantities")
_SPELT_OUT = {"comma": ",", "semicolon": ";", "point": ".", "space": " "}
_SPELT_OUT |= {"tab": "\t", "\\t": "\t", "bar": "|", "pipe": "|"}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. Whatever is left out is guessed.

    Parameters:
        sheet: The one sheet to read, by name or by position from 1.
        encoding: Such as `gbk` or `latin-1`. A byte-order mark wins over it.
        separator: One character, or `tab`, or `space` for runs of spaces.
        decimal: `.` or `,`.
        header: The line that holds the column names, from 1; 0 if there is none.
        dates: `dmy`, `mdy` or `ymd`.
        kinds: Column to `number`, `time`, `category`, `id` or `text`.
        formats: Time column to its format; a value that is no date is then an error. Number column to its unit.
        marks: Number column to the decimal mark that it had at the fit. It settles 1.234 where the cells do not.
        quantities: Number column to what it measures, such as `direction`.
        time: The columns that give a row's time; an empty list for none.
        by: The columns that tell series apart; an empty list for none.
        target: The column to pass through exactly.
        verbatim: Leave on the apostrophe that shields formula-like text.
        joined: For files side by side, each one's names for its columns in the table; an empty list to find them.
    """

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: int | None = None
    dates: str | None = None
    kinds: dict[str, str] = field(default_factory=dict)
    formats: dict[str, str] = field(default_factory=dict)
    quantities: dict[str, str] = field(default_factory=dict)
    time: list[str] | None = None
    by: list[str] | None = None
    target: str | None = None
    verbatim: bool = False
    marks: dict[str, str] = field(default_factory=dict)
    joined: list[dict[str, str]] | None = None

    def __post_init__(self) -> None:
        self._tidy()
        for name in ("sheet", "encoding", "separator", "decimal", "dates", "target"):
            self._expect(name, isinstance(getattr(self, name), str | None), "text")
        for name in ("time", "by"):
            columns = getattr(self, name)
            is_distinct = isinstance(columns, list) and _are_text(columns) and len(set(columns)) == len(columns)
            self._expect(name, columns is None or is_distinct, "a list of different column names")
        for name in _BY_COLUMN:
            mapping = getattr(self, name)
            is_table = isinstance(mapping, dict) and _are_text([*mapping, *mapping.values()])
            self._expect(name, is_table, "a table of column names and text")
        names = self.joined if isinstance(self.joined, list) else [{} if self.joined is None else None]
        are_tables = all(isinstance(one, dict) and _are_text([*one, *one.values()]) for one in names)
        self._expect("joined", are_tables, "a list of tables of column names")
        separator, header = self.separator, self.header
        is_mark = separator is None or (len(separator) == 1 and separator not in '"\r\n\0' and not separator.isalnum())
        self._expect("separator", is_mark, "one character, tab or space")
        self._expect("decimal", self.decimal in (None, ".", ","), "'.' or ','")
        self._expect("marks", set(self.marks.values()) <= {".", ","}, "'.' or ',' for each column")
        self._expect("header", header is None or (type(header) is int and header >= 0), "a line number, or 0 for none")
        self._expect("dates", self.dates in (None, *DATE_ORDERS), "dmy, mdy or ymd")
        self._expect("verbatim", isinstance(self.verbatim, bool), "true or false")
        for column, kind in self.kinds.items():
            if kind not in KINDS:
                raise InputError(f"Column {column!r} cannot be of kind {kind!r}. {suggest(kind, KINDS)}")
        for column, quantity in self.quantities.items():
            if not is_quantity(quantity):
                raise InputError(f"Column {column!r} cannot measure {quantity!r}. See `tabwash inspect --help`.")
        if self.encoding is not None:
            encoding_named(self.encoding)

    def _tidy(self) -> None:
        """Accept the forms in which people would type a value."""
        for name, value in list(vars(self).items()):
            if name in ("time", "by") and isinstance(value, str | tuple):
                value = [value] if isinstance(value, str) else list(value)
            elif name in ("separator", "decimal") and isinstance(value, str):
                value = _SPELT_OUT.get(value, value)
            elif name in _BY_COLUMN and value is None:
                value = {}
            elif name == "sheet" and type(value) is int:
                value = str(value)
            object.__setattr__(self, name, value)

    def _expect(self, name: str, holds: bool, wanted: str) -> None:
        if not holds:
            raise InputError(f"The reading option {name} must be {wanted}, not {getattr(self, name)!r}.")


def _are_text(items: list[Any]) -> bool:
    return all(isinstance(item, str) for item in items)


def encoding_named(label: str) -> webencodings.Encoding:
    """An encoding by its name on the web or in Python."""
    try:
        b"\0\0\0\0".decode(label)  # refuses codecs such as zlib, which yield no text
        return webencodings.Encoding(label.lower(), codecs.lookup(label))
    except (LookupError, ValueError):
        if found := webencodings.lookup(label):
            return found
    raise InputError(f"There is no encoding {label!r}. Usual ones are utf-8, gb18030, big5, latin-1 and utf-16le.")
