"""A long table, in which a label such as "rain" says what each row's value measures."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from tabwash.core import clock
from tabwash.core.quantity import Quantity
from tabwash.core.table import Table
from tabwash.profile import names
from tabwash.profile.quantities import quantities_of
from tabwash.profile.units import UNBOUNDED, Label


class LongLayout(NamedTuple):
    # The group column that holds the labels, and the columns that hold every label's readings.
    parameter: str
    values: list[str]


def long_layout(table: Table) -> LongLayout | None:
    """The values' own name tells nothing, and a group column is named like `parameter` or lists quantities."""
    is_alone = len(table.numbers) == 1
    values = [name for name in table.numbers if (is_alone or names.says(names.VALUE, name)) and not _tells(name)]

    def lists_quantities(key: str) -> bool:
        labels = table.labels(key).drop_nulls().unique()
        return 2 * sum(map(_tells, labels)) >= len(labels) > 1

    keys = [key for key in table.by if names.says(names.SERIES[1], key)] or filter(lists_quantities, table.by)
    return next((LongLayout(key, values) for key in keys), None) if values else None


def quantities_by_label(table: Table) -> Iterator[tuple[str, str, np.ndarray, Quantity]]:
    """Each column of values, each label, its rows and its quantity."""
    parameter, values = long_layout(table) or ("", [])
    others = [one for one in table.by if one != parameter]
    for name in values:
        frame = pl.DataFrame([table.frame[one] for one in (*table.time, *others, name)])
        for label, rows in clock.groups(table.frame, [parameter]).items():
            if label and label not in (*table.time, *others):
                own = Table(frame[rows].rename({name: label}), {label: "number"}, table.time, others)
                yield name, label, rows, quantities_of(own, [label])[label]


def _tells(name: str) -> bool:
    label = Label.of(name)
    is_known = label.names_a_quantity or label.is_intensive or label.says(names.DIRECTION, names.TEMPERATURE)
    return is_known or label.limits != UNBOUNDED
