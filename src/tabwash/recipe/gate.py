"""`--fail-on`: whether a run's findings should stop a pipeline."""

import re
from collections.abc import Sequence
from typing import get_args

import polars as pl

from tabwash.core.errors import InputError, suggest
from tabwash.core.findings import Kind
from tabwash.recipe.review.teaching import TAUGHT_ACTIONS

_LEVELS = ("error", "suspect")


def criteria(typed: Sequence[str]) -> list[str]:
    """Kinds and levels, from lists such as "batch,error". What fails on a suspect fails on an error too."""
    names = [name.lower() for one in typed for name in re.split(r"[,，\s]+", one) if name]
    known = [*_LEVELS, *get_args(Kind)]
    if typed and not names:
        raise InputError("--fail-on takes kinds or levels of findings, such as batch,error.")
    for name in names:
        if name == "unusual":
            raise InputError("--fail-on: unusual findings never count, since sound files have them. Try suspect.")
        if name not in known:
            raise InputError(f"--fail-on: there is no kind or level {name!r}. {suggest(name, known)}")
    return [*names, "error"] if "suspect" in names else names


def failing(findings: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """The findings that meet any of the criteria, but for those that a person has settled or dismissed."""
    meets = pl.col("kind").is_in(list(names)) | pl.col("level").is_in(list(names))
    # What to do about a text such as "tbc" is decided for that text. An action on every outlier vouches for none.
    is_foreseen = pl.col("action").is_not_null() & pl.col("kind").is_in(TAUGHT_ACTIONS)
    is_settled = pl.col("verdict").is_not_null() | pl.col("action").eq_missing("keep") | is_foreseen
    return findings.filter(meets, ~is_settled, pl.col("level") != "unusual")
