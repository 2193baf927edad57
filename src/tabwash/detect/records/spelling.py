from typing import Any

import numpy as np
import polars as pl

from tabwash.base.levels import STORED_ROWS, storable_labels
from tabwash.core import text
from tabwash.core.findings import Cause, Finding
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.detect.records.litter import LITTER
from tabwash.detect.records.placeholder import is_placeholder
from tabwash.detect.records.record_check import EVIDENCE_ROWS, SAMPLE_ROWS, LabelCheck, plain_columns
from tabwash.detect.records.typos import find_typos
from tabwash.detect.records.variants import find_variants

# Litter in more of a column's cells than this is how the column is written.
HABIT = 0.2
# A long column whose sample has more distinct labels than this has no vocabulary to compare a label with.
UNIQUE = 0.95
_FLAWS = {"label": pl.String, "meant": pl.String, "why": pl.String, "sure": pl.Boolean}


class Spelling(LabelCheck):
    """Report labels that are another label, written differently, and propose that one.

    They may differ in case, spacing or width, by a typo, or as M and 男性 do from 男. Padding, trailing signs and
    leftover escapes are reported in ids and free text too. Codes that differ in a digit or a letter are left alone.
    The labels of a column with few are kept for the next file; other columns are judged within the file at hand.

    >>> cities = pl.DataFrame({"city": ["Beijing"] * 30 + ["Shanghai"] * 20 + ["Biejing"]})
    >>> Spelling().fit(cities).detect(cities)["reason"].to_list()
    ["city is 'Biejing', a likely typo of 'Beijing' (30 rows)"]
    """

    def _fit(self, table: Table) -> None:
        sample = table.sample(SAMPLE_ROWS, self._rng())
        names = [name for name in plain_columns(table) if not table.frame[name].dtype.is_numeric()]
        self.litter_ = {name: _foreign_litter(sample.labels(name).drop_nulls()) for name in names}
        distinct = {name: sample.labels(name).n_unique() for name in names}
        self.unique_ = [name for name in names if distinct[name] > UNIQUE * SAMPLE_ROWS]
        self.vocabularies_: dict[str, dict[str, int]] = {}
        for name in names:
            if storable_labels(sample, name) and (storable := storable_labels(table, name)):
                self.remember(name, table.label_counts(name), storable)

    def remember(self, name: str, counts: pl.DataFrame, labels: list[str]) -> None:
        """Keep those of these labels that are spelled right, with their counts, for the files to come."""
        wrong = self._misspelt(name, counts)["label"]
        kept = counts.filter(pl.col("label").is_in(labels), ~pl.col("label").is_in(wrong.implode()))
        self.vocabularies_[name] = dict(kept.iter_rows())

    def _checked(self) -> list[str]:
        return list(self.litter_)

    def _watched(self, labels: pl.Series) -> pl.Series:
        return _littered(labels, self.litter_[labels.name]) if labels.name in self.unique_ else labels.is_not_null()

    def _sound(self, name: str) -> list[str]:
        return list(self.vocabularies_.get(name, ()))

    def _flaws(self, name: str, counts: pl.DataFrame) -> pl.DataFrame:
        known = self.vocabularies_.get(name, {})
        fitted = pl.DataFrame(list(known.items()), schema={"label": pl.String, "count": pl.Int64}, orient="row")
        both = pl.concat([fitted, counts.select("label", "count")]).group_by("label").max() if known else counts
        flaws = self._misspelt(name, both).filter(~pl.col("label").is_in(fitted["label"].implode()))
        support = both.select(meant="label", support="count")
        evidence = counts.select(meant="label", evidence=pl.col("rows").list.head(EVIDENCE_ROWS))
        flaws = flaws.join(support, on="meant", how="left").join(evidence, on="meant", how="left")
        return counts.join(flaws, on="label", maintain_order="left")

    def _misspelt(self, name: str, counts: pl.DataFrame) -> pl.DataFrame:
        """Litter comes off, then variants are folded in, then typos. Each stage sees the counts of the one before."""
        labels = counts["label"]
        counts = counts.select("label", "count").filter(~is_placeholder(labels))
        moves: dict[str, tuple[str, str, bool]] = {}
        for label in counts["label"].filter(_littered(counts["label"], self.litter_[name])):
            bare, why = label, None
            for sort in self.litter_[name]:
                bare, why = (less, why or sort) if (less := LITTER[sort].removed(bare)) != bare else (bare, why)
            if why and bare:
                moves[label] = bare, why, why != "junk" or bare in labels
        if name not in self.unique_:
            known = list(self.vocabularies_.get(name, ()))
            # However common a new spelling is today, it was rare at fit.
            as_fitted = (
                pl.when(pl.col("label").is_in(known)).then("count").otherwise(pl.col("count").clip(0, STORED_ROWS - 1))
            )
            words, times = _folded(counts.with_columns(count=as_fitted) if known else counts, moves)
            _follow(moves, words, find_variants(words, times))
            words, times = _folded(counts, moves)
            _follow(moves, words, find_typos(words, times))
        return pl.DataFrame([(label, *move) for label, move in moves.items()], schema=_FLAWS, orient="row")

    def _finding(self, name: str, flaw: dict[str, Any], rows: np.ndarray) -> Finding:
        label, meant, why = flaw["label"], flaw["meant"], flaw["why"]
        common = repr(meant)
        if flaw["support"]:
            common = msg("{label!r} ({rows})", label=meant, rows=text.count(flaw["support"], "row"))
        reason = msg("{column} is {label!r}, {difference}", column=name, label=label, difference=_worded(why, common))
        cause = Cause(label, reason)
        if why in LITTER:
            cause = Cause(why, msg("{column} has labels {difference}", column=name, difference=_littered_with(why)))
        score = 2.0 if flaw["sure"] else 1.2
        return Finding(
            rows, name, "spelling", reason, "suspect", score, label, meant, actionable=flaw["sure"], cause=cause
        )

    def _learned(self) -> pl.DataFrame:
        rows = [(name, *entry) for name, known in self.vocabularies_.items() for entry in known.items()]
        return pl.DataFrame(rows, schema={"column": pl.String, "label": pl.String, "rows": pl.Int64}, orient="row")


def _littered(labels: pl.Series, sorts: list[str]) -> pl.Series:
    # The class without a member matches nothing.
    return labels.str.contains("|".join(LITTER[sort].pattern for sort in sorts) or r"[^\s\S]").fill_null(False)


def _foreign_litter(labels: pl.Series) -> list[str]:
    counts = labels.alias("label").value_counts()
    shares = {sort: counts["count"].filter(_littered(counts["label"], [sort])).sum() for sort in LITTER}
    return [sort for sort, cells in shares.items() if cells <= max(2, HABIT * len(labels))]


def _folded(counts: pl.DataFrame, moves: dict[str, tuple[str, str, bool]]) -> tuple[list[str], np.ndarray]:
    """The labels that remain once those are moved, commonest first, and their counts."""
    if moves:
        moved = pl.col("label").replace({label: move[0] for label, move in moves.items()})
        counts = counts.group_by(moved).agg(pl.col("count").sum())
    counts = counts.sort("count", "label", descending=[True, False])
    return counts["label"].to_list(), counts["count"].cast(pl.Int64).to_numpy()


def _follow(moves: dict[str, tuple[str, str, bool]], words: list[str], found: dict[int, tuple[int, str, bool]]) -> None:
    """Add the moves of a later stage, and send every label on to where its target went."""
    further = {words[at]: (words[to], why, sure) for at, (to, why, sure) in found.items()}
    moves |= further
    for label, (meant, why, sure) in moves.items():
        while meant in further:
            meant, why, sure = further[meant][0], further[meant][1], sure and further[meant][2]
        moves[label] = meant, why, sure


def _littered_with(why: str) -> str:
    return {
        "padding": msg("with spaces or invisible characters around"),
        "junk": msg("with stray signs at the end"),
        "escape": msg("with an escape or a wrong encoding left in"),
    }[why]


def _worded(why: str, common: str) -> str:
    match why:
        case "case":
            return msg("which differs only in case from {common}", common=common)
        case "form":
            return msg("which differs only in spacing or form from {common}", common=common)
        case "synonym":
            return msg("another way to write {common}", common=common)
        case "suffix":
            return msg("which may be {common} with a word added", common=common)
        case "typo":
            return msg("a likely typo of {common}", common=common)
    return msg("which is {common} {difference}", common=common, difference=_littered_with(why))
