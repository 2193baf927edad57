"""Estimates for the gaps that the policy has left open, made to agree with the column's nature and its formula."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tabwash.impute.auto import constraints, reasons
from tabwash.impute.auto.column_blocks import ColumnBlock, each
from tabwash.impute.auto.exact import exact_values
from tabwash.impute.auto.holdout import Cases, straight_line
from tabwash.impute.auto.policy import Decision, Gaps
from tabwash.impute.encoded_table import EncodedTable
from tabwash.numerics.exact_relations import Formula

# Gaps estimated at once, which bounds the memory.
BATCH = 25_000


def estimate_open(
    decision: Decision, settled: Mapping[str, Gaps], blocks: Sequence[ColumnBlock], n_jobs: int | None
) -> None:
    wanted = {name: gaps for name, gaps in settled.items() if gaps.open.any()}
    for block in blocks:
        if names := [name for name in block.models if name in wanted]:
            sheet = decision.sound.select(block.columns).prepared()
            each(partial(_predict, sheet, block, wanted), names, n_jobs, "Filling gaps")
    for name, gaps in wanted.items():
        _constrain(decision.sound.select([name]), name, gaps)
    computed = _reconcile(decision, settled) if decision.guarded else {}
    for name, gaps in wanted.items():
        _explain(decision, name, gaps, *computed.get(name, ("", np.zeros(len(gaps.cells), dtype=bool))))


def _predict(sheet: EncodedTable, block: ColumnBlock, wanted: Mapping[str, Gaps], name: str) -> None:
    gaps, filler = wanted[name], block.models[name].filler.with_own_offsets(sheet, name, block.gaussian)
    chosen = np.flatnonzero(gaps.open)
    for part in np.split(chosen, range(BATCH, len(chosen), BATCH)):
        cases = Cases(gaps.cells[part], sheet.rows(gaps.cells[part]), gaps.spans and gaps.spans.take(part))
        gaps.values[part] = cases.decode(sheet, name, filler.predict(sheet, name, block.gaussian, cases))


def _constrain(sheet: EncodedTable, name: str, gaps: Gaps) -> None:
    """A column without an estimator gets the straight line. Exact fills count as readings."""
    cells, column = gaps.cells[gaps.open], gaps.column
    if column.verdict is None and gaps.spans:
        gaps.values[gaps.open] = straight_line(sheet, name, Cases(cells, sheet.rows(cells), gaps.spans.take(gaps.open)))
    if gaps.exact:
        known = sheet.values[name].copy()
        known[gaps.cells[~gaps.open]] = gaps.values[~gaps.open]
        sheet = replace(sheet, values={name: known})
    fills = gaps.values[gaps.open]
    gaps.values[gaps.open] = constraints.constrained(sheet, name, column.quantity, column.nights, cells, fills)


def _reconcile(decision: Decision, settled: Mapping[str, Gaps]) -> dict[str, tuple[str, np.ndarray]]:
    """Where several members of a formula were estimated, compute one from the others, so that the row obeys it.

    The result has, by column, the formula and the gaps that it gave.
    """
    sheet, computed = decision.sound, {}
    free = {name: gaps.open.copy() for name, gaps in settled.items()}
    # A column's best formula comes first.
    formulas = {
        name: one for name in free for one in decision.relations.get(name, ())[::-1] if isinstance(one, Formula)
    }
    # A total follows from its parts, rather than a part from the total.
    for name in sorted(formulas, key=lambda name: (formulas[name].coefficients[:-1] < 0).any()):
        gaps, formula = settled[name], formulas[name]
        if not free[name].any() or gaps.column.quantity.sort in ("counter", "state") or gaps.column.nights is not None:
            continue
        columns = {source: sheet.values[source][gaps.cells] for source in formula.sources}
        shared = {
            source: np.intersect1d(gaps.cells, settled[source].cells, assume_unique=True, return_indices=True)[1:]
            for source in formula.sources
            if source in settled
        }
        for source, (here, there) in shared.items():
            columns[source][here] = settled[source].values[there]
        values = exact_values(sheet.codings[name], formula, columns)
        chosen = free[name] & ~np.isnan(values)
        # With no source among the gaps, the policy has already refused the formula's value.
        chosen &= np.isin(np.arange(len(chosen)), np.concatenate([[], *(here for here, _ in shared.values())]))
        gaps.values[chosen], computed[name] = values[chosen], (str(formula), chosen)
        free[name] &= ~chosen
        for source, (here, there) in shared.items():
            free[source][there[chosen[here]]] = False
    return computed


def _explain(decision: Decision, name: str, gaps: Gaps, formula: str, computed: np.ndarray) -> None:
    """Each reason names only the related columns that its row has."""
    if computed.any():
        gaps.estimated[reasons.from_estimates(formula)] = gaps.cells[computed]
    cells, verdict = gaps.cells[gaps.open & ~computed], gaps.column.verdict or gaps.column.line
    assert verdict is not None
    named, patterns = verdict.relatives[: reasons.NAMED], np.zeros(len(cells), dtype=np.intp)
    for bit, other in enumerate(named):
        patterns += decision.usable(name, other, cells) << bit
    for pattern in np.flatnonzero(np.bincount(patterns)):
        sources = [other for bit, other in enumerate(named) if pattern >> bit & 1]
        method = reasons.estimated(sources, in_series=gaps.spans is not None, bridged=decision.policy == "safe")
        gaps.estimated[reasons.with_figures(method, verdict, decision.sound.codings[name])] = cells[patterns == pattern]
