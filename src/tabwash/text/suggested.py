"""Where a step on text would help."""

import re
from typing import NamedTuple

import polars as pl

from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.sampling import thinned
from tabwash.text.numbers_in_text import find_parts, tidied
from tabwash.text.trim import Trim

SAMPLE_ROWS = 1_000
# A column holds amounts if this share of its cells do, in no more than so many wordings.
MOSTLY, WORDINGS = 0.8, 6
LONGEST = 24
MOST_SUGGESTIONS = 10


class Suggestion(NamedTuple):
    column: str
    # As --step takes it.
    step: str
    message: str


def _amounts(labels: pl.Series) -> pl.Series:
    """The cells that are short, and have a number with a unit or a range. In Room 12, 7A and 1Fam it is a name."""
    labels = labels.filter(labels.str.len_chars() <= LONGEST)
    tidy = tidied(labels)
    number = r"(^|[^\w:/.-]|\p{Han})(0|[1-9][0-9,]{0,6})(\.[0-9]+)?(-[0-9.,]+)?"
    has_unit = tidy.str.contains(rf"{number} ?(\p{{Ll}}|\p{{Han}}|[%°K]|\p{{Lu}}{{2}})|^[$€£¥][0-9,]+ ?-")
    is_other = tidy.str.contains(r"[0-9]:[0-9]|[0-9](st|nd|rd|th|号)|^[0-9a-f]{6,}$")
    return labels.filter(has_unit & ~is_other)


def holds_amounts(labels: pl.Series) -> bool:
    wordings = _amounts(labels).str.replace_all("[0-9.,]+", "9").str.to_lowercase()
    return bool(wordings.unique_counts().top_k(WORDINGS).sum() >= MOSTLY * len(labels) > 0)


def suggestions(table: pl.DataFrame) -> list[Suggestion]:
    """The steps on text that this table could do with, judged on a sample of its rows.

    >>> suggestions(pl.DataFrame({"pay": ["15k-25k", "8k-12k", "9k-13k"]}))[0].step
    'text.extract columns=pay'
    """
    found = []
    sample = thinned(table.select(pl.col(pl.String, pl.Categorical)), SAMPLE_ROWS)
    for column in sample:
        name, labels = column.name, column.cast(pl.String).drop_nulls()
        typed = name if re.fullmatch(r"[^\W\d]\w*", name) else f"“{name}”" if '"' in name else f'"{name}"'
        if holds_amounts(labels) and (parts := find_parts(tidied(labels))):
            made = text.listing([f"{name}_{part.suffix}" for part in parts])
            message = msg(
                "{column} holds numbers inside text, such as {label!r}. They can be taken out as {made}.",
                column=name,
                label=_amounts(labels)[0],
                made=made,
            )
            found.append(Suggestion(name, f"text.extract columns={typed}", message))
        if len(untidy := labels.filter(Trim().rewritten(labels) != labels)):
            message = msg(
                "{column} has stray spaces or full-width characters, as in {label!r}.",
                column=name,
                label=untidy[0][:60],
            )
            found.append(Suggestion(name, f"text.trim columns={typed}", message))
    return found[:MOST_SUGGESTIONS]
