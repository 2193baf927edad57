from collections.abc import Iterator

import numpy as np
import polars as pl

from tabwash.base.levels import storable_labels
from tabwash.base.step import ALL_KINDS
from tabwash.base.whole_table import HASH, Sketch, WholeTableFinder, hashed, with_twins
from tabwash.core import clock, text
from tabwash.core.exhibits import Exhibit, TableExhibit
from tabwash.core.findings import Finding
from tabwash.core.frames import is_opaque, positional
from tabwash.core.messages import msg
from tabwash.core.parameters import Count
from tabwash.core.table import Table
from tabwash.detect.batch import breakage, coverage
from tabwash.detect.batch.breakage import Change, Comparison
from tabwash.detect.batch.column_stats import MEDIAN, ColumnStats, known_values
from tabwash.detect.batch.relabelling import relabelled

# Shares and quantiles of so many rows are exact enough for effects of the size that is looked for.
SAMPLE_ROWS = 10_000
# Repeats must take this share of the rows that would otherwise have been distinct; less if all were.
REPEATED = 0.25
# Knuth's multiplicative hash: the rows with its least values are spread evenly, however the table is cut into parts.
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
# The kind of the time and of the series' names, whose values move on and are not compared as the others' are.
_KEY = "key"


class Batch(WholeTableFinder):
    """Compare a new table with the fitted one, and report what broke on the way.

    One finding each for a column that is newly blank, constant or zero-filled, in another unit in all rows or
    some, swapped with another, or recoded; for repeated rows; for a period already seen; and in a log, for a
    series that is missing, dead or cut short. Drift and new labels that look natural are unusual. Size alone is
    no fault. It stores statistics and common labels, and no rows.

    Parameters:
        min_rows: A table with fewer rows is broken.
        log: Whether the table is a sensor log, whose series should go on and whose levels follow the seasons.

    >>> then = pl.DataFrame({"kg": [61.5, 70.0, 82.5, 75.0, 68.0, 90.5]})
    >>> Batch().fit(then).detect(then * 1000)["column"].to_list()
    ['kg']
    """

    min_rows: Count | None = None
    log: bool = False

    takes = ALL_KINDS
    whole_rows = True
    routine = True
    judges_new_tables = True

    def _fit(self, table: Table) -> None:
        sample = table.take(_spread(np.arange(table.height)))
        self.rows_ = table.height
        keys = dict.fromkeys([*table.time, *table.by], _KEY)
        self.stats_ = {}
        for name, kind in (_compared(table) | keys).items():
            named = storable_labels(sample, name) if kind == "category" or name in table.by else ()
            column = sample.frame[name]
            self.stats_[name] = ColumnStats.of(
                column, known_values(column, kind), named, _longest_run(table.frame[name])
            )
        self.days_held_ = coverage.days_held(sample, list(_compared(table)))
        copies = _copies(self._hashes(table))
        self.distinct_ = table.height - int((copies - 1).sum())
        self.singletons_, self.doubletons_ = table.height - int(copies.sum()), int((copies == 2).sum())
        self.coverage_ = coverage.learn_coverage(table, self.log)
        self.measures_ = table.numbers if self.log else []

    def _hashes(self, table: Table) -> pl.DataFrame:
        columns = [table.frame[name] for name in dict.fromkeys([*_compared(table), *table.time, *table.by])]
        return hashed(positional(columns)).to_frame() if columns else pl.DataFrame(schema={HASH: pl.UInt64})

    def _sample(self, table: Table, rows: np.ndarray) -> pl.DataFrame:
        places = _spread(rows)
        columns = [
            table.frame[name][places].alias(f"c{at}") for at, name in enumerate(self.stats_) if name in table.frame
        ]
        if (wall := coverage.wall_clock(table)) is not None:
            columns.append(wall[places])
        return pl.DataFrame([pl.Series("row", rows[places]), *columns])

    def _sketch(self, table: Table, rows: np.ndarray) -> Sketch:
        sketch = {"sample": self._sample(table, rows), "rows": self._hashes(table)}
        summary = coverage.series_summary(table, self.log, self.measures_, self.coverage_) if self.coverage_ else None
        return sketch if summary is None else {**sketch, "series": summary}

    def _reduce(self, sketch: Sketch) -> Sketch:
        return {**sketch, "rows": pl.DataFrame({"repeats": [int((_copies(sketch["rows"]) - 1).sum())]})}

    def _judge(self, sketch: Sketch, height: int) -> list[Finding]:
        of_columns = self._of_columns(self._comparisons(sketch, height))
        changes = [*self._of_table(sketch, height), *of_columns.items()]
        if any(change.key in ("blank", "constant", "zero") for change in of_columns.values()):
            # Rows that lost what told them apart are bound to repeat.
            changes = [(name, change) for name, change in changes if change.key != "repeated"]
        if any(name in of_columns and of_columns[name].key == "recoded" for name in self.by_):
            # The series are there, under other names.
            changes = [(name, change) for name, change in changes if change.key not in ("missing", "new")]
        return [change.finding(name) for name, change in changes]

    def _comparisons(self, sketch: Sketch, height: int) -> dict[str, Comparison]:
        sample = sketch["sample"].sort("row")
        sample = sample[_spread(sample["row"].to_numpy())]
        comparisons, wall = {}, sample["wall"].drop_nulls().to_numpy() if "wall" in sample else np.empty(0)
        is_pooled = bool(self.coverage_ and len(self.coverage_.spans) > 1)
        shared = (len(np.unique(wall // clock.DAY)), coverage.is_in_season(self.coverage_, wall), is_pooled)
        for at, (name, then) in enumerate(self.stats_.items()):
            if f"c{at}" in sample and height:
                held, values = self.days_held_.get(name, 0), known_values(sample[f"c{at}"], self.kinds_.get(name, _KEY))
                now = ColumnStats.of(sample[f"c{at}"], values, list(then.labels.shares) if then.labels else ())
                comparisons[name] = Comparison(name, then, now, values, height, self.rows_, held, *shared)
        return comparisons

    def _of_columns(self, comparisons: dict[str, Comparison]) -> dict[str, Change]:
        changes = {}
        by_values = {name: one for name, one in comparisons.items() if name in self.kinds_ and not one.is_calendar}
        for pair in breakage.swaps(by_values):
            for name, other in (pair, pair[::-1]):
                said = {"column": name, "other": other}
                reason = msg("{column} seems swapped with {other}: each has the values that the other had", **said)
                changes[name] = Change("swapped", reason, score=3.0)
        for name, one in comparisons.items():
            change = changes.get(name) or breakage.emptied(one)
            if change is None and len(one.values) and name in by_values:
                change = breakage.flattened(one) or breakage.rescaled(one, self.log) or relabelled(one)
            if change is None and name in self.by_ and (recoded := relabelled(one)) and recoded.broken:
                change = recoded
            if change is None and name in by_values:
                change = breakage.negated(one, self.log) or (None if self.log else breakage.drifted(one))
            if change:
                changes[name] = change
        return changes

    def _of_table(self, sketch: Sketch, height: int) -> Iterator[tuple[str | None, Change]]:
        if height < (self.min_rows or 1):
            sizes = {"rows": text.count(height, "row"), "least": self.min_rows or 1}
            reason = msg("the table has {rows}, but should have at least {least:,}", **sizes)
            yield None, Change("size", reason, score=3.0)
        if not height:
            return
        repeats, usual = int(sketch["rows"]["repeats"].sum()), self._usual_repeats(height)
        if repeats >= breakage.LEAST_ROWS and repeats / height - usual >= max(
            REPEATED * (1 - usual) if usual > breakage.NOTICEABLE**2 else breakage.NOTICEABLE,
            breakage.STANDARD_ERRORS * np.sqrt(usual * (1 - usual) / height),
        ):
            shares = {"now": text.percent(repeats / height), "then": text.percent(usual)}
            reason = msg("{now} of the rows repeat another; the fitted file suggests {then}", **shares)
            yield None, Change("repeated", reason, score=2.0)
        if self.coverage_ and "series" in sketch and sketch["series"].height:
            series = coverage.merged(sketch["series"])
            if seen := coverage.seen_before(self.coverage_, series, height == self.rows_):
                yield None, seen
            yield from coverage.series_changes(self.coverage_, series, self.measures_)

    def _usual_repeats(self, height: int) -> float:
        """The share of repeats to expect among so many rows, by the extrapolation of Shen, Chao and Lin (2003)."""
        distinct, singles = float(self.distinct_), self.singletons_
        if height <= self.rows_:
            return 1 - distinct / self.rows_
        if singles:
            unseen = singles**2 / (2 * self.doubletons_) if self.doubletons_ else 1e15
            distinct -= unseen * np.expm1((height - self.rows_) * np.log1p(-singles / (self.rows_ * unseen + singles)))
        return max(0.0, 1 - distinct / height)

    def _exhibits(self, table: Table) -> list[Exhibit]:
        comparisons = self._comparisons({"sample": self._sample(table, np.arange(table.height))}, table.height)
        changes = self._of_columns(comparisons)
        order = sorted(
            comparisons, key=lambda name: (name not in changes, name in changes and not changes[name].broken)
        )
        rows = [(name, *_in_words(comparisons[name].then), *_in_words(comparisons[name].now)) for name in order]
        headings = [msg("column"), msg("then"), msg("blank then"), msg("now"), msg("blank now")]
        caption = msg(
            "Then is the fitted file. Numbers show their median and the range of nine in ten; labels, "
            "the commonest. Changed columns come first."
        )
        columns = {heading: [row[at] for row in rows] for at, heading in enumerate(headings)}
        return [TableExhibit(msg("Then and now"), columns, caption=caption)]

    def _learned(self) -> pl.DataFrame:
        rows = [(name, *_in_words(stats)) for name, stats in self.stats_.items()]
        return pl.DataFrame(rows, dict.fromkeys(["column", "values", "blank"], pl.String), orient="row")


def _compared(table: Table) -> dict[str, str]:
    return {name: kind for name, kind in table.kinds.items() if not is_opaque(table.frame[name].dtype)}


def _spread(rows: np.ndarray) -> np.ndarray:
    """The places of an even sample of these rows."""
    if len(rows) <= SAMPLE_ROWS:
        return np.arange(len(rows))
    return np.sort(np.argpartition(rows.astype(np.uint64) * _GOLDEN_RATIO, SAMPLE_ROWS)[:SAMPLE_ROWS])


def _longest_run(column: pl.Series) -> int:
    known = column.drop_nulls()
    starts = known.ne_missing(known.shift()).arg_true().to_numpy().astype(np.intp)
    return int(np.diff(starts, append=len(known)).max(initial=0))


def _copies(hashes: pl.DataFrame) -> np.ndarray:
    """For each row that occurs more than once, how often."""
    return with_twins(hashes)[HASH].unique_counts().to_numpy().astype(np.int64)


def _in_words(stats: ColumnStats) -> tuple[str, str]:
    values = ""
    if stats.numbers:
        low, middle, high = (text.about(value) for value in stats.numbers.quantiles[[1, MEDIAN, -2]])
        values = f"{middle} ({low} … {high})"
    elif stats.labels:
        shares = sorted(stats.labels.shares.items(), key=lambda pair: -pair[1].value)
        values = ", ".join(f"{label} {text.percent(share.value)}" for label, share in shares[:3] if share.value)
    return values, text.percent(stats.blank.value)
