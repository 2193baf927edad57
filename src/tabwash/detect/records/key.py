import re
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from tabwash.base.whole_table import HASH, Sketch, hashed, with_twins
from tabwash.core import text
from tabwash.core.findings import Cause, Finding
from tabwash.core.frames import positional
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.detect.records.conventions import FEWEST_ROWS, is_rare
from tabwash.detect.records.duplicates import CHANCE, chance_of_match, repeated
from tabwash.detect.records.placeholder import is_placeholder
from tabwash.detect.records.record_check import SAMPLE_ROWS, RecordCheck, per_cell, plain_columns

# A column counts the rows if this share of its steps are +1 and this share of its values are distinct.
COUNTING, DISTINCT = 0.6, 0.75
_SERIAL = r"([0-9]{1,18})$"


class Key(RecordCheck):
    """Report a repeat in a key: one that was declared, or a column that is otherwise one.

    Where a serial number repeats in the place of one that is absent, that one is proposed.

    Parameters:
        keys: Each is a column, or several joined by commas or in a list. A repeat or a blank is an error.
        discover: Whether to also check the ids and serial numbers that were all but unique at fit, and to report
            rows that are the same but for their serial number. By default, only if there are no `keys`.

    >>> staff = pl.DataFrame({"id": ["E1", "E2", "E1", "E4"], "name": ["Ann", "Bo", "Cy", "Di"]})
    >>> Key("id").fit(staff).detect(staff)["reason"].to_list()
    ["id is 'E1', as 2 rows earlier, but it is a key"]
    """

    keys: str | Sequence[str | Sequence[str]] | None = None
    discover: bool | None = None

    # A repeated time stamp is another check's business.
    context = frozenset({"time"})

    def needs(self) -> list[str]:
        own = [name for name in super().needs() if name not in self.time_]
        return list(dict.fromkeys([*own, *(name for key in self.declared_ for name in key)]))

    def _fit(self, table: Table) -> None:
        frame = table.frame
        keys = [self.keys] if isinstance(self.keys, str) else self.keys or []
        self.declared_ = [self._resolve(_split(key, frame.columns), frame) for key in keys if len(key)]
        discover = not self.declared_ if self.discover is None else self.discover
        names = plain_columns(table) if discover else []
        head = table.slice(0, SAMPLE_ROWS)
        self.counting_ = [name for name in names if _counts_rows(head, name)]
        ids = [name for name in names if table.kinds[name] == "id" and name not in self.counting_]
        unique = [name for name in ids if _is_nearly_unique(table, name)]
        self.found_ = [name for name in dict.fromkeys(self.counting_ + unique) if [name] not in self.declared_]
        # The columns that a second entry of the same record would not repeat.
        self.serials_ = self.counting_ or unique[:1]
        sample = table.sample(SAMPLE_ROWS, self._rng()).frame if self.serials_ else frame.clear()
        self.match_ = _chance_of_twins(self._rest(sample)) if self.serials_ else 1.0

    def _rest(self, frame: pl.DataFrame) -> pl.DataFrame:
        rest = [frame[name] for name in self.inputs_ if name in frame and name not in self.serials_]
        return positional([one for one in rest if one.dtype != pl.Object] or [pl.repeat(0, frame.height, eager=True)])

    def _sketch(self, table: Table, rows: np.ndarray) -> Sketch:
        sketch = {}
        for number, key in enumerate(self.declared_):
            cells = positional([table.labels(name) for name in key])
            is_blank = cells.select(pl.any_horizontal(pl.all().is_null())).to_series()
            sketch[f"key {number}"] = cells.with_columns(hashed(cells), row=rows).filter(~is_blank)
            sketch[f"blank {number}"] = cells.with_columns(row=rows).filter(is_blank)
        found, serials = ([name for name in names if name in table.kinds] for names in (self.found_, self.serials_))
        if not (found or serials) or not table.height:
            return sketch
        rest = hashed(self._rest(table.frame))
        for name in found:
            cells = table.labels(name).alias("c0").to_frame()
            sketch[f"found {name}"] = cells.with_columns(hashed(cells), row=rows, rest=rest).drop_nulls("c0")
            if name in self.counting_:
                sketch[f"breaks {name}"] = _breaks(cells["c0"], rows)
        if serials:
            serial = hashed(positional([table.frame[name] for name in serials]))
            sketch["twins"] = pl.DataFrame({HASH: rest, "row": rows, "serial": serial})
        return sketch

    def _reduce(self, sketch: Sketch) -> Sketch:
        return {name: with_twins(lines) if HASH in lines else lines for name, lines in sketch.items()}

    def _judge(self, sketch: Sketch, height: int) -> list[Finding]:
        findings = [found for number in range(len(self.declared_)) for found in self._declared(number, sketch)]
        reports_twins = "twins" in sketch and height * self.match_ < CHANCE
        for name in self.found_:
            if f"found {name}" in sketch:
                findings += self._repeats(name, sketch, reports_twins)
        if reports_twins:
            # A row that repeats its serial number too is a plain duplicate.
            twins = repeated(sketch["twins"].sort("row").unique([HASH, "serial"], keep="first").sort("row"), [HASH])
            serials = text.listing(self.serials_)
            cause = Cause("serial", msg("rows repeat an earlier one in every column but {serials}", serials=serials))
            for row, first in twins.select("row", "first").iter_rows():
                said = {"distance": text.count(row - first, "row"), "serials": serials}
                reason = msg("the row repeats the one {distance} earlier in every column but {serials}", **said)
                found = Finding(np.array([row]), None, "duplicate", reason, actionable=False, cause=cause)
                findings += per_cell(found, [first])
        return findings

    def _declared(self, number: int, sketch: Sketch) -> Iterator[Finding]:
        key = self.declared_[number]
        names, parts = text.listing(key), [f"c{place}" for place in range(len(key))]
        cause = Cause(",".join(key), msg("the key {key} repeats", key=names))
        for row, first, *cells in repeated(sketch[f"key {number}"].sort("row"), parts)["row", "first", *parts].rows():
            reason = msg("{repeat}, but it is a key", repeat=self._repeat(key, cells, row - first))
            found = Finding(np.array([row]), key[0], "key", reason, "error", 10.0, cells[0], cause=cause)
            # Nothing better is known than the value itself, which `replace` must not lose.
            found.replacements = found.bounds = np.array([cells[0]], dtype=object)
            yield from per_cell(found, [first])
        for name, part in zip(key, parts, strict=True):
            if len(rows := sketch[f"blank {number}"].filter(pl.col(part).is_null())["row"].to_numpy()):
                reason = msg("{column} is blank, but it is a key", column=name)
                yield from per_cell(Finding(rows, name, "key", reason, "error", 10.0, cause=Cause("", reason)))

    def _repeats(self, name: str, sketch: Sketch, reports_twins: bool) -> Iterator[Finding]:
        lines = sketch[f"found {name}"].sort("row")
        lines = lines.filter(~is_placeholder(lines["c0"]))
        if reports_twins or name in self.serials_:
            lines = lines.unique(["c0", "rest"], keep="first", maintain_order=True)
        breaks = dict(sketch[f"breaks {name}"].iter_rows()) if name in self.counting_ else {}
        # Of rows with one serial number, the right one is that which goes on from the row before.
        out_of_step = pl.Series([row in breaks and not _follows(breaks, row) for row in lines["row"]], dtype=pl.Boolean)
        cause = Cause("repeat", msg("{column} repeats, though it is otherwise unique", column=name))
        lines = lines.with_columns(late=out_of_step).sort("late", "row")
        for row, first, label in repeated(lines, ["c0"])["row", "first", "c0"].rows():
            reason = msg("{repeat}, though it is otherwise unique", repeat=self._repeat([name], [label], row - first))
            found = Finding(np.array([row]), name, "key", reason, score=3.0, value=label, actionable=False, cause=cause)
            found.expected = _between(breaks.get(row - 1), breaks.get(row + 1))
            yield from per_cell(found, [first])

    def _repeat(self, key: list[str], cells: list[str], distance: int) -> str:
        values = text.listing([self._shown(name, cell) for name, cell in zip(key, cells, strict=True)])
        facts = {"column": text.listing(key), "value": values, "rows": text.count(abs(distance), "row")}
        if distance < 0:
            return msg("{column} is {value}, as {rows} later", **facts)
        return msg("{column} is {value}, as {rows} earlier", **facts)

    def _learned(self) -> pl.DataFrame:
        rows = [(", ".join(key), "error") for key in self.declared_] + [(name, "suspect") for name in self.found_]
        return pl.DataFrame(rows, schema={"key": pl.String, "level": pl.String}, orient="row")


def _split(key: str | Sequence[str], columns: list[str]) -> list[str]:
    if not isinstance(key, str) or key in columns:
        return [key] if isinstance(key, str) else list(key)
    return [name.strip() for name in key.replace("，", ",").split(",")]


def _numbers(labels: pl.Series) -> pl.Series:
    return labels.str.extract(_SERIAL).cast(pl.Int64)


def _counts_rows(table: Table, name: str) -> bool:
    cells = table.frame[name]
    if table.kinds[name] not in ("id", "number") or cells.count() < FEWEST_ROWS:
        return False
    numbers = cells.cast(pl.Float64) if table.kinds[name] == "number" else _numbers(table.labels(name))
    steps = numbers.diff()
    if (steps == 1).sum() < COUNTING * len(steps):
        return False
    known = numbers.drop_nulls().to_numpy()
    repeats, absent = cells.count() - cells.drop_nulls().n_unique(), float(np.ptp(known)) + 1 - len(np.unique(known))
    # An order's lines and a returning customer repeat a number too, but not in the place of another.
    return is_rare(repeats, len(cells)) or (
        repeats <= min(2 * absent, (1 - DISTINCT) * len(cells)) and is_rare(int((steps == 0).sum()), len(steps))
    )


def _is_nearly_unique(table: Table, name: str) -> bool:
    labels = table.labels(name).drop_nulls()
    if labels.head(SAMPLE_ROWS).n_unique() < DISTINCT * len(labels.head(SAMPLE_ROWS)) or len(labels) < FEWEST_ROWS:
        return False
    repeats = int((~is_placeholder(labels.filter(~labels.is_first_distinct()))).sum())
    # Ids drawn from too few, as local phone numbers are, are bound to repeat.
    some = labels.head(1000)
    possible = np.prod([float(some.str.slice(at, 1).n_unique()) for at in range(20)])
    by_chance = len(labels) ** 2 / (2 * possible)
    return is_rare(repeats, len(labels)) and not (repeats > 1 and by_chance / 3 < repeats < 3 * by_chance)


def _chance_of_twins(rest: pl.DataFrame) -> float:
    """Related columns match more often than independent ones. It shows in rows that differ in coarse columns alone."""
    distinct = rest.unique()
    coarse, shared = [], 1.0
    for column in sorted(distinct, key=lambda column: column.n_unique())[:-1]:
        if shared > 0.25:
            coarse.append(column.name)
            shared *= chance_of_match(distinct.select(column.name))
    near_misses, twins = distinct.height - distinct.drop(coarse).n_unique(), rest.height - distinct.height
    if near_misses > max(2, twins / 2) or _twins_by_chance(distinct) > max(0.2, twins / 4):
        return 1.0
    return chance_of_match(distinct)


def _twins_by_chance(distinct: pl.DataFrame) -> float:
    """Rows that differ in one column alone, as two days' sales of one product do, match in that one too at times."""
    cells = [column.hash(seed).to_numpy() for seed, column in enumerate(distinct)]
    whole, most = sum(cells), 0.0
    for column, own in zip(distinct, cells, strict=True):
        counts = np.unique(whole - own, return_counts=True)[1]
        most = max(most, float(counts @ (counts - 1)) / 2 * chance_of_match(column.to_frame()))
    return most


def _breaks(labels: pl.Series, rows: np.ndarray) -> pl.DataFrame:
    """The rows at which the counting stumbles or the batch is cut, with their neighbours."""
    goes_on = ((_numbers(labels).diff() == 1) & (pl.Series(rows).diff() == 1)).fill_null(False)
    return pl.DataFrame({"row": rows, "label": labels}).filter(~(goes_on & goes_on.shift(-1, fill_value=False)))


def _next(label: str | None) -> str | None:
    if not label or not (found := re.search(_SERIAL, label)):
        return None
    return label[: found.start()] + str(int(found[1]) + 1).zfill(len(found[1]))


def _follows(breaks: dict[int, str], row: int) -> bool:
    """Whether the row is in step with a neighbour. One that is not among the breaks is."""
    before, after = (row - 1, row), (row, row + 1)
    return any(
        a not in breaks or b not in breaks or _next(breaks[a]) == breaks[b] for a, b in (before, after) if a >= 0
    )


def _between(before: str | None, after: str | None) -> str | None:
    return _next(before) if after is not None and _next(_next(before)) == after else None
