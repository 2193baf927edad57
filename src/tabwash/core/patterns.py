"""Regular expressions: our own, compiled on first use, and the check of a user's."""

import re
from typing import Any, cast

import polars as pl


class _Lazy:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, getattr(re.compile(self.pattern), name))


def lazy_pattern(pattern: str) -> re.Pattern[str]:
    """For a module's long patterns, which take a millisecond each to compile and of which a run needs few."""
    return cast("re.Pattern[str]", _Lazy(pattern))


def fault_in_pattern(pattern: str) -> str | None:
    """Polars runs a user's pattern, in linear time, and refuses one that compiles to too much."""
    try:
        for one in (pattern, f"^(?:{pattern})$"):
            pl.Series([""]).str.contains(one)
    except pl.exceptions.PolarsError as error:
        cause = re.search(r"\nerror: (.*)", str(error))
        return cause[1] if cause else "it is too large"
    return None
