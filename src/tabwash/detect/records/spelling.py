import re
from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from tabwash.base.levels import STORED_LABELS, STORED_ROWS, storable_labels
from tabwash.core import text
from tabwash.core.findings import EVIDENCE_ROWS, Cause, Finding
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.detect.records.litter import LITTER
from tabwash.detect.records.placeholder import PLACEHOLDER
from tabwash.detect.records.record_check import SAMPLE_ROWS, LabelCheck, text_columns
from tabwash.detect.records.typos import Meant, find_typos
from tabwash.detect.records.variants import find_variants

# Litter in more of a column's cells than this is how the column is written.
HABIT = 0.2
# A long column whose sample has more distinct labels than this has no vocabulary to compare a label with.
UNIQUE = 0.95
_FLAWS = {"label": pl.String, "meant": pl.String, "why": pl.String, "sure": pl.Boolean, "support": pl.Int64}


class Spelling(LabelCheck):
    """Report labels that are another label, written differently, and propose that one.

    They may differ in case, spacing or width, by a typo or a homophone, or as M and 男性 do from 男. Padding,
    trailing signs and leftover escapes are reported in ids and free text too. Codes that differ in a digit or a letter
    are left alone. The labels of a column with few are kept for the next file; other columns are judged within the
    file at hand.

    >>> cities = pl.DataFrame({"city": ["Beijing"] * 30 + ["Shanghai"] * 20 + ["Biejing"]})
    >>> Spelling().fit(cities).detect(cities)["reason"].to_list()
    ["city is 'Biejing', a likely typo of 'Beijing' (30 rows)"]
    """

    def _fit(self, table: Table) -> None:
        sample = table.sample(SAMPLE_ROWS, self._rng())
        self.litter_: dict[str, list[str]] = {}
        self.unique_: list[str] = []
        self.vocabularies_: dict[str, dict[str, int]] = {}
        for name in text_columns(table):
            counts = dict(sample.label_counts(name).iter_rows())
            self.litter_[name] = _foreign_litter(counts)
            if len(counts) > UNIQUE * SAMPLE_ROWS:
                self.unique_.append(name)
            elif len(counts) <= STORED_LABELS:
                counts = counts if sample is table else dict(table.label_counts(name).iter_rows())
                self.remember(name, counts, storable_labels(table, name))

    def remember(self, name: str, counts: dict[str, int], labels: list[str]) -> None:
        """Keep those of these labels that are spelled right, with their counts, for the files to come."""
        wrong = self._misspelt(name, counts)
        self.vocabularies_[name] = {label: counts[label] for label in labels if label not in wrong}

    def _checked(self) -> list[str]:
        return list(self.litter_)

    def _watched(self, labels: pl.Series) -> pl.Series:
        if labels.name in self.unique_:
            return labels.str.contains("|".join(litter.pattern for litter in LITTER.values()))
        return labels.is_not_null()

    def _sound(self, name: str) -> list[str]:
        return list(self.vocabularies_.get(name, ()))

    def _flaws(self, name: str, counts: pl.DataFrame) -> pl.DataFrame:
        known, here = self.vocabularies_.get(name, {}), dict(zip(counts["label"], counts["count"], strict=True))
        if here.keys() <= known.keys():
            return counts.clear()
        both = here | {label: max(count, here.get(label, 0)) for label, count in known.items()}
        wrong = [
            (label, *meant, both.get(meant.label))
            for label, meant in self._misspelt(name, both).items()
            if label not in known
        ]
        if not wrong:
            return counts.clear()
        evidence = counts.select(meant="label", evidence=pl.col("rows").list.head(EVIDENCE_ROWS))
        flaws = pl.DataFrame(wrong, schema=_FLAWS, orient="row").join(evidence, on="meant", how="left")
        return counts.join(flaws, on="label", maintain_order="left")

    def _misspelt(self, name: str, counts: dict[str, int]) -> dict[str, Meant]:
        """Litter comes off, then variants are folded in, then typos. Each stage sees the counts of the one before."""
        counts = {label: count for label, count in counts.items() if not PLACEHOLDER.match(label)}
        moves: dict[str, Meant] = {}
        for sort in self.litter_[name]:
            for label in filter(re.compile(LITTER[sort].pattern).search, counts):
                earlier = moves.get(label, Meant(label, sort, True))
                if (bare := LITTER[sort].removed(earlier.label)) not in ("", label):
                    moves[label] = Meant(bare, earlier.why, sort != "junk" or bare in counts)
        if name not in self.unique_:
            # However common a new spelling is today, it was rare at fit.
            known = self.vocabularies_.get(name) or counts
            as_fitted = {label: n if label in known else min(n, STORED_ROWS - 1) for label, n in counts.items()}
            _follow(moves, find_variants(_folded(as_fitted, moves)))
            _follow(moves, find_typos(_folded(counts, moves)))
        return moves

    def _finding(self, name: str, flaw: dict[str, Any], rows: np.ndarray) -> Finding:
        label, meant, why = flaw["label"], flaw["meant"], flaw["why"]
        common = text.quoted(meant)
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


def _foreign_litter(counts: dict[str, int]) -> list[str]:
    most = max(2, HABIT * sum(counts.values()))
    littered = {sort: filter(re.compile(litter.pattern).search, counts) for sort, litter in LITTER.items()}
    return [sort for sort, labels in littered.items() if sum(counts[label] for label in labels) <= most]


def _folded(counts: dict[str, int], moves: dict[str, Meant]) -> dict[str, int]:
    """The labels that remain once those are moved, commonest first."""
    folded = Counter(counts)
    for label, meant in moves.items():
        folded[meant.label] += folded.pop(label, 0)
    return dict(sorted(folded.items(), key=lambda entry: (-entry[1], entry[0])))


def _follow(moves: dict[str, Meant], further: dict[str, Meant]) -> None:
    """Add the moves of a later stage, and send every label on to where its target went."""
    moves |= further
    for label, meant in moves.items():
        while meant.label in further:
            meant = further[meant.label]._replace(sure=meant.sure and further[meant.label].sure)
        moves[label] = meant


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
        case "homophone":
            return msg("which sounds the same as {common}", common=common)
        case "typo":
            return msg("a likely typo of {common}", common=common)
    return msg("which is {common} {difference}", common=common, difference=_littered_with(why))
