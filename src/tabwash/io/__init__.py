"""Files to tables and back."""

from tabwash.io.appearance import Appearance
from tabwash.io.description import describe
from tabwash.io.escaping import escape_text, unescape_text
from tabwash.io.grid import NoRowsError, SetAside
from tabwash.io.options import ReadOptions
from tabwash.io.own_files import read_strings
from tabwash.io.reading import Reading, pinning, read, role_sentences
from tabwash.io.types.columns import Conversion, kind_of_cells
from tabwash.io.sources import SUFFIXES
from tabwash.io.types.typed import is_stray
from tabwash.io.types.zones import shared_zone
from tabwash.io.write.table import FORMATS, Sheet, check_writable, write_table

__all__ = [
    "FORMATS",
    "SUFFIXES",
    "Appearance",
    "Conversion",
    "NoRowsError",
    "ReadOptions",
    "Reading",
    "SetAside",
    "Sheet",
    "check_writable",
    "describe",
    "escape_text",
    "is_stray",
    "kind_of_cells",
    "pinning",
    "read",
    "read_strings",
    "role_sentences",
    "shared_zone",
    "unescape_text",
    "write_table",
]
