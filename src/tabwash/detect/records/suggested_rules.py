"""Rules that a table keeps or nearly keeps, written as a user would declare them."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from tabwash.base.levels import storable_labels
from tabwash.core.table import Table
from tabwash.detect.records.conventions import FEWEST_ROWS, ORDER_ROWS, find_orders, find_unsigned, is_rare
from tabwash.detect.records.placeholder import is_placeholder
from tabwash.detect.records.record_check import plain_columns
from tabwash.detect.records.rule_text import quoted_name, quoted_text
from tabwash.detect.records.shapes import fit_shape

MOST_RULES, MOST_COLUMNS, LONGEST_LIST = 12, 60, 8


def suggested_rules(table: Table) -> list[tuple[str, float]]:
    """Each with the share of a sample's rows that keep it. Those that some rows break come first."""
    rng = np.random.default_rng(0)
    sample = table.sample(ORDER_ROWS, rng)
    if sample.height < FEWEST_ROWS:
        return []
    rules = [(order.rule, order.share) for order in find_orders(sample, rng)]
    rules += [rule for name in plain_columns(sample)[:MOST_COLUMNS] for rule in _of_column(sample, name)]
    for name in find_unsigned(sample):
        rules.append((f"{quoted_name(name)} >= 0", (sample.frame[name] >= 0).mean()))  # type: ignore[arg-type]
    return sorted(rules, key=lambda rule: rule[1] == 1)[:MOST_RULES]


def _of_column(table: Table, name: str) -> Iterator[tuple[str, float]]:
    kind, column, gaps = table.kinds[name], quoted_name(name), table.frame[name].null_count()
    if is_rare(gaps, table.height) and (gaps or kind == "id"):
        yield f"{column} is present", 1 - gaps / table.height
    if kind in ("number", "time"):
        return
    labels = table.labels(name).drop_nulls()
    if common := storable_labels(table, name):
        allowed = sorted(pl.Series(common).filter(~is_placeholder(pl.Series(common))))
        kept = int(labels.is_in(allowed).sum()) if allowed else 0
        if 1 < len(allowed) <= LONGEST_LIST and is_rare(len(labels) - kept, len(labels)):
            yield f"{column} in [{', '.join(map(quoted_text, allowed))}]", kept / len(labels)
    elif kind == "id" and (shape := fit_shape(labels)) and is_rare(round((1 - shape.share) * len(labels)), len(labels)):
        yield f"{column} matches {quoted_text(shape.regex)}", shape.share
