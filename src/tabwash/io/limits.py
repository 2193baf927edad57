"""Sizes past which a file is refused at once, each well above real use."""

import os
from contextlib import suppress
from pathlib import Path

from tabwash.core.errors import InputError

MOST_COLUMNS = 20_000  # a worksheet has 16,384
MOST_CELL_CHARACTERS = 1_000_000
MOST_WORKBOOK_BYTES = 2 * 2**30  # unpacked; a full sheet of 40 number columns has about 1.5 GB
MOST_PACKING, SMALL_FILE = 200, 2**29  # tables pack 3 to 30 times; a file that is small unpacked may pack better
MOST_SHEET_CELLS = 100_000_000  # between a sheet's corners, filled or not: the reader holds them all
MEMORY_PER_BYTE = 8  # bytes of memory that cleaning needs for each byte of a text file
MEMORY_PER_CELL = 48  # the same for each cell of a table

SHEET_ROWS, SHEET_COLUMNS, SHEET_CELL_CHARACTERS = 1_048_576, 16_384, 32_767  # Excel's own

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_ASSUMED_MEMORY = 64 * 2**30  # where the system does not say


def memory_bytes() -> int:
    """The memory of the machine, or of the container if that is less."""
    sizes = []
    with suppress(AttributeError, ValueError, OSError):
        sizes.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            sizes.append(int(Path(path).read_bytes()))
    return min(sizes, default=_ASSUMED_MEMORY)


def check_memory(needed: int) -> None:
    if needed > (present := memory_bytes()):
        raise InputError(
            f"The table is too large for memory: it needs about {needed / 2**30:,.1f} GB, and there is "
            f"{present / 2**30:,.1f} GB. Split it into parts in one folder, and clean that folder with --cluster local."
        )


def check_unpacked(packed: int, unpacked: int) -> None:
    if unpacked > max(SMALL_FILE, MOST_PACKING * packed):
        raise InputError(
            f"The gzip file unpacks to at least {unpacked / 2**30:,.1f} GB, {unpacked // packed:,} times its size; "
            f"the limit is {MOST_PACKING} times. If you trust it, unpack it first."
        )


def check_size(columns: int, rows: int = 0) -> None:
    """Without rows, for a table that is in memory already."""
    if columns > MOST_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns; the limit is {MOST_COLUMNS:,}. "
            "Keep the columns that you need, or transpose the table. If its line ends were lost, export it again."
        )
    check_memory(columns * rows * MEMORY_PER_CELL)


def long_cell_error(line: int) -> InputError:
    return InputError(
        f"Line {line:,} has a cell of more than {MOST_CELL_CHARACTERS:,} characters, which is the limit. "
        "Close its quotation mark if one is open, or leave that column out."
    )
