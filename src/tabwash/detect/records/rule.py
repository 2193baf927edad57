import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import OSA

from tabwash.base.formula import Formula, Operation
from tabwash.base.whole_table import Sketch
from tabwash.core import clock, text
from tabwash.core.errors import InputError
from tabwash.core.findings import EVIDENCE_ROWS, Cause, Finding
from tabwash.core.messages import msg
from tabwash.core.parameters import as_list
from tabwash.core.table import Table
from tabwash.detect.records import conventions
from tabwash.detect.records.record_check import SAMPLE_ROWS, RecordCheck, first_rows, per_cell
from tabwash.detect.records.rule_text import parse_rule
from tabwash.detect.records.rule_values import FALSE, TRUE, evaluate, holds
from tabwash.numerics import robust

# A negative that lies closer to the other values than the lowest so many do to each other only continues their tail.
TAIL = 10


class Rule(RecordCheck):
    """Report rows that break a rule: one that was declared, or one that nearly all rows keep.

    A rule compares columns, numbers, dates and 'labels' with = != < <= > >=, `between a and b`, `in [a, b]`,
    `matches 'pattern'` or `is present`, and joins tests with `and`, `or`, `not` and `if ... then`. It may compute as
    `construct.arithmetic` does, and with length() and year(). A gap breaks no rule but `is present`.

    Parameters:
        rules: One or more rules. A breach is an error, in the column that the rule is about: the first it names.
        discover: Whether to also report a breach of an order (end before start), an absurd year and a lone negative,
            as learned at fit. By default, only if there are no `rules`.

    >>> stays = pl.DataFrame({"start": [1, 5], "end": [3, 4]})
    >>> Rule("end >= start").fit(stays).detect(stays)["reason"].to_list()
    ['end >= start does not hold: end is 4 and start is 5']
    """

    rules: str | Sequence[str] | None = None
    discover: bool | None = None

    def needs(self) -> list[str]:
        declared = [name for operations in self.operations_.values() for name in Formula(operations).columns]
        return list(dict.fromkeys([*super().needs(), *declared]))

    def _fit(self, table: Table) -> None:
        rng = self._rng()
        sample = table.sample(SAMPLE_ROWS, rng)
        self.operations_ = {str(rule): parse_rule(str(rule), table.frame.columns) for rule in as_list(self.rules)}
        self.decimals_: dict[str, int | None] = {}
        for rule, operations in self.operations_.items():
            with _naming(rule):
                if not (names := Formula(operations).columns):
                    raise InputError("it names no column. A column whose name is a number goes in `backticks`")
                holds(operations, sample.frame, {})
            numeric = (sample.frame[name] for name in names if table.frame[name].dtype.is_numeric())
            self.decimals_ |= {one.name: robust.decimals(one.cast(pl.Float64).to_numpy()) for one in numeric}
        discover = not self.operations_ if self.discover is None else self.discover
        self.orders_ = conventions.find_orders(sample, rng) if discover else []
        self.years_ = conventions.find_year_spans(sample) if discover else {}
        self.unsigned_ = conventions.find_unsigned(sample) if discover else []

    def _sketch(self, table: Table, rows: np.ndarray) -> Sketch:
        frame = table.frame
        sketch: Sketch = {}
        for rule, operations in self.operations_.items():
            with _naming(rule):
                sketch |= self._breaches(f"rule {rule}", operations, frame, rows)
        for order in self.orders_:
            if {order.earlier, order.later} <= table.kinds.keys() and _alike(frame[order.earlier], frame[order.later]):
                sketch |= self._breaches(f"order {order.rule}", parse_rule(order.rule, frame.columns), frame, rows)
        for name, span in self.years_.items():
            if name in table.kinds and conventions.is_dated(frame[name]) == (self.kinds_[name] == "time"):
                years = conventions.years_of(frame[name])
                swapped = pl.Series(conventions.swapped_years(span.first, span.last), dtype=years.dtype)
                far = (~years.is_between(span.low, span.high) | years.is_in(swapped.implode())).arg_true()
                cells = {"row": rows[far], "value": clock.label_text(frame[name][far]), "year": years[far]}
                sketch[f"year {name}"] = pl.DataFrame(cells)
        for name in self.unsigned_:
            if name in table.kinds and (column := frame[name]).dtype.is_numeric():
                values = column.cast(pl.Float64)
                negative = (values < 0).arg_true()
                sketch[f"negative {name}"] = pl.DataFrame({"row": rows[negative], "value": values[negative]})
                lowest = values.filter(values >= 0).bottom_k(TAIL)
                sketch[f"tail {name}"] = pl.DataFrame({"lowest": lowest.implode(), "count": values.count()})
        return sketch

    def _breaches(self, name: str, operations: list[Operation], frame: pl.DataFrame, rows: np.ndarray) -> Sketch:
        """The rows that break the rule, with their cells and what a formula gives, and a few that keep it."""
        slack = {column: 0.5 * 10.0**-places for column, places in self.decimals_.items() if places is not None}
        truth = holds(operations, frame, slack)
        broken = np.flatnonzero(truth == FALSE)
        cells = pl.DataFrame([frame[column][broken] for column in Formula(operations).columns])
        expected = pl.Series([None] * len(broken), dtype=pl.String)
        if (formula := _defining(operations)) and (result := evaluate(formula, cells, {})).kind == "number":
            numbers = robust.to_decimals(
                np.broadcast_to(result.numbers, len(broken)), self.decimals_.get(operations[0][1])
            )
            expected = pl.Series([text.cell(number) for number in numbers.tolist()], dtype=pl.String)
        labels = {str(place): clock.label_text(column) for place, column in enumerate(cells)}
        keeping = rows[truth == TRUE]
        kept = pl.DataFrame({"rows": pl.Series(keeping[:EVIDENCE_ROWS]).implode(), "count": len(keeping)})
        return {name: pl.DataFrame({"row": rows[broken], "expected": expected, **labels}), f"kept {name}": kept}

    def _judge(self, sketch: Sketch, height: int) -> list[Finding]:
        findings = [found for rule in self.operations_ for found in self._declared(rule, sketch)]
        years = [found for name in self.years_ for found in self._absurd_years(name, sketch)]
        explained = {(row, found.column) for found in years for row in found.rows.tolist()}
        findings += [found for order in self.orders_ for found in self._out_of_order(order, sketch, explained)]
        return [*findings, *years, *(found for name in self.unsigned_ for found in _lone_negatives(name, sketch))]

    def _out_of_order(self, order: conventions.Order, sketch: Sketch, explained: set[Any]) -> Iterator[Finding]:
        if (breaches := sketch.get(f"order {order.rule}")) is None:
            return
        kept = sketch[f"kept order {order.rule}"]
        keeping, evidence = int(kept["count"].sum()), first_rows(kept["rows"].explode())
        usual = msg("{n:,} of {known:,} rows have {rule}", n=keeping, known=keeping + breaches.height, rule=order.rule)
        if keeping < max(conventions.FEWEST_DATES - 1, breaches.height):
            usual = msg("{share} of the fitted rows have {rule}", share=text.percent(order.share), rule=order.rule)
        cause = Cause(order.earlier, msg("{column} is out of order: {usual}", column=order.later, usual=usual))
        for row, _, later, earlier in breaches.sort("row").iter_rows():
            if not {(row, order.later), (row, order.earlier)} & explained:
                cells = self._cells([order.later, order.earlier], [later, earlier])
                reason = msg("{cells}, but {usual}", cells=cells, usual=usual)
                found = Finding(np.array([row]), order.later, "rule", reason, score=3.0, value=later, cause=cause)
                # Either cell may be the wrong one.
                found.actionable = False
                yield from per_cell(found, evidence)

    def _declared(self, rule: str, sketch: Sketch) -> Iterator[Finding]:
        operations = self.operations_[rule]
        names, subject = Formula(operations).columns, _subject(operations)
        allowed = json.loads(operations[1][1]) if [what for what, _ in operations] == ["column", "in"] else []
        cause = Cause(rule, msg("{rule} does not hold", rule=rule))
        breaches = sketch[f"rule {rule}"].sort("row")
        evidence = first_rows(sketch[f"kept rule {rule}"]["rows"].explode())
        for *cells, rows in breaches.group_by(pl.exclude("row"), maintain_order=True).agg("row").iter_rows():
            expected, *cells = cells
            value = cells[names.index(subject)]
            if allowed and self.kinds_.get(subject) != "number":
                expected = _nearest(value, allowed)
            reason = msg("{headline}: {cells}", headline=cause.headline, cells=self._cells(names, cells))
            found = Finding(np.array(rows), subject, "rule", reason, "error", 10.0, value, expected, cause=cause)
            yield from per_cell(found, evidence)

    def _cells(self, names: list[str], cells: list[str | None]) -> str:
        said = [
            msg("{column} is blank", column=name)
            if cell is None
            else msg("{column} is {value}", column=name, value=self._shown(name, cell))
            for name, cell in zip(names, cells, strict=True)
        ]
        return text.listing(said)

    def _absurd_years(self, name: str, sketch: Sketch) -> Iterator[Finding]:
        if (far := sketch.get(f"year {name}")) is None:
            return
        span = self.years_[name]
        usual = msg("its other years run from {first} to {last}", first=span.first, last=span.last)
        if span.first == span.last:
            usual = msg("its other years are all {year}", year=span.first)
        cause = Cause("year", msg("{column} has absurd years; {usual}", column=name, usual=usual))
        for value, year, rows in far.sort("row").group_by("value", "year", maintain_order=True).agg("row").iter_rows():
            meant = conventions.year_meant(int(year), span) if abs(year) < 10_000 else None
            expected = meant and f"{meant}{value[4:] if self.kinds_[name] == 'time' else ''}"
            reason = msg("{column} is {value}, but {usual}", column=name, value=self._shown(name, value), usual=usual)
            found = Finding(np.array(rows), name, "rule", reason, "suspect", 4.0, value, expected or None, cause=cause)
            # 9999-12-31 often means "no end yet", and the year meant is a guess.
            found.actionable = False
            yield from per_cell(found)

    def _learned(self) -> pl.DataFrame:
        kept = [order.rule for order in self.orders_] + [f"{name} >= 0" for name in self.unsigned_]
        kept += [f"{span.low:.0f} <= year({name}) <= {span.high:.0f}" for name, span in self.years_.items()]
        rows = [(rule, "error") for rule in self.operations_] + [(rule, "suspect") for rule in kept]
        return pl.DataFrame(rows, schema={"rule": pl.String, "level": pl.String}, orient="row")


@contextmanager
def _naming(rule: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"The rule {rule[:200]!r} cannot be checked: {error}.") from None


def _alike(one: pl.Series, other: pl.Series) -> bool:
    return all(map(conventions.is_dated, (one, other))) or (one.dtype.is_numeric() and other.dtype.is_numeric())


def _operand_start(operations: list[Operation]) -> int:
    """Where the operations begin that leave the last value on the stack."""
    wanted, start = 1, len(operations)
    while wanted:
        start -= 1
        what = operations[start][0]
        wanted += 1 if what in ("operator", "comparison") else 0 if what in ("function", "in", "matches") else -1
    return start


def _subject(operations: list[Operation]) -> str:
    """The first column named, or the first after `then`."""
    outcome = operations[_operand_start(operations[:-1]) :] if operations[-1] == ("operator", "if") else []
    return (Formula(outcome).columns or Formula(operations).columns)[0]


def _defining(operations: list[Operation]) -> list[Operation]:
    """The formula, if the rule is `column = formula`."""
    is_equation = operations[-1] == ("comparison", "=") and operations[0][0] == "column"
    return operations[1:-1] if is_equation and _operand_start(operations[:-1]) == 1 else []


def _nearest(label: str, allowed: list[str]) -> str | None:
    """The one allowed label that differs in case, padding or a typo."""
    near = process.extract(label, allowed, scorer=OSA.distance, processor=lambda one: one.strip().casefold(), limit=2)
    (best, distance, _), *others = near
    return best if distance <= len(best) // 4 and all(other[1] > distance for other in others) else None


def _lone_negatives(name: str, sketch: Sketch) -> Iterator[Finding]:
    if (negatives := sketch.get(f"negative {name}")) is None or negatives.is_empty():
        return
    tail = sketch[f"tail {name}"]
    known, lowest = int(tail["count"].sum()), np.sort(tail["lowest"].explode().drop_nulls().to_numpy())[:TAIL]
    if not len(lowest) or not conventions.is_rare(negatives.height, known):
        return
    if lowest[0] - negatives["value"].max() <= (lowest[-1] - lowest[0]) * (known >= 5 * TAIL):
        return
    others = msg("{n:,} of its {known:,} values are not negative", n=known - negatives.height, known=known)
    cause = Cause("negative", msg("{column} has a few negatives; {others}", column=name, others=others))
    for value, rows in negatives.sort("row").group_by("value", maintain_order=True).agg("row").iter_rows():
        reason = msg("{column} is {value}, but {usual}", column=name, value=text.number(value), usual=others)
        found = Finding(np.array(rows), name, "rule", reason, "suspect", 3.0, text.number(value), text.number(-value))
        # It may be a refund, or a code for no value.
        found.actionable, found.cause = False, cause
        yield from per_cell(found)
