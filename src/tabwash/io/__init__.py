"""Files to tables and back."""

from tabwash.io.appearance import Appearance
from tabwash.io.description import describe
from tabwash.io.escaping import escape_text, unescape_text
from tabwash.io.grid import SetAside
from tabwash.io.options import ReadOptions
from tabwash.io.own_files import read_strings
from tabwash.io.reading import Conversion, Reading, read
from tabwash.io.write.table import FORMATS, Sheet, check_writable, write_table

__all__ = [
    "FORMATS",
    "Appearance",
    "Conversion",
    "ReadOptions",
    "Reading",
    "SetAside",
    "Sheet",
    "check_writable",
    "describe",
    "escape_text",
    "read",
    "read_strings",
    "unescape_text",
    "write_table",
]
