"""The errors that a user can mend. The command prints them without a traceback and exits with 2."""

import difflib
import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType


class InputError(ValueError):
    """Bad input or usage. The message names the place, the cause and the remedy."""


class MissingExtraError(InputError, ImportError):
    """An optional dependency is not installed."""


class KeptFileWarning(UserWarning):
    """A file that stood in the way of new results was not tabwash's to delete, and has another name now."""


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Put the place before the message of any InputError, which keeps its class."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs {module}, which comes with the extra '{extra}'. "
            f'In the tabwash folder, run: pip install ".[{extra}]"'
        ) from error


def suggest(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists the first few."""
    names = list(known)
    if close := difflib.get_close_matches(wrong, names, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}."
