"""Writing to the terminal. A file's text is printed as text, never as control codes."""

import locale
import os
import re
import sys
import threading
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any, NoReturn

from tabwash.core.choices import Language
from tabwash.core.progress import listening

_QUIET_SECONDS = 1
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def system_language() -> Language:
    """By gettext's variables, or where none is set, as on Windows, by the user's locale."""
    settings = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, settings), None) or locale.getlocale()[0] or ""
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


def printable(line: str) -> str:
    return _CONTROLS.sub(" ", line)


def say(line: str = "") -> None:
    print(printable(line))


def flush() -> None:
    """A reader such as `head` may have left."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(BrokenPipeError):
            stream.flush()


def fail(message: str, status: int) -> NoReturn:
    flush()
    print(f"tabwash: {printable(message)}", file=sys.stderr)
    sys.exit(status)


def say_table(rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> None:
    """Aligned columns, those in `right` flush right."""
    rows = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        padding = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [padding[at] + cell if at in right else cell + padding[at] for at, cell in enumerate(row)]
        say(("  " + "  ".join(cells)).rstrip())


def _width(cell: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in cell)


@contextmanager
def progress() -> Iterator[None]:
    """Show running work on standard error, if that is a terminal. A short run does not wait for Rich to load."""
    if not sys.stderr.isatty():
        yield
        return
    news: SimpleQueue[tuple[str, int, int] | None] = SimpleQueue()
    display = threading.Timer(_QUIET_SECONDS, _show_progress, [iter(news.get, None)])
    display.start()
    try:
        with listening(lambda *step: news.put(step)):
            yield
    finally:
        display.cancel()
        news.put(None)
        display.join()


def _show_progress(news: Iterator[tuple[str, int, int]]) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
    tasks: dict[str, Any] = {}
    with Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        for label, done, total in news:
            if label not in tasks:
                tasks[label] = bars.add_task(printable(label), total=total if total > 1 else None)
            bars.update(tasks[label], completed=done)
            if done >= total:
                bars.remove_task(tasks.pop(label))
