"""Regular expressions from users. Polars runs them, in linear time, and refuses one that compiles to too much."""

import re

import polars as pl


def fault_in_pattern(pattern: str) -> str | None:
    try:
        for one in (pattern, f"^(?:{pattern})$"):
            pl.Series([""]).str.contains(one)
    except pl.exceptions.PolarsError as error:
        cause = re.search(r"\nerror: (.*)", str(error))
        return cause[1] if cause else "it is too large"
    return None
