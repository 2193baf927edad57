"""Which columns are exact functions of others, by a formula or a code list, and whether a table bears that out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tabwash.base.levels import STORED_LABELS, STORED_ROWS
from tabwash.core import text
from tabwash.core.sampling import stride, thinned
from tabwash.impute.auto.lookups import Lookup, determined_by, fit_lookup
from tabwash.impute.codings import Coding, LabelCoding, NumberCoding
from tabwash.impute.encoded_table import EncodedTable
from tabwash.numerics import robust
from tabwash.numerics.binomial import excess_chance
from tabwash.numerics.exact_relations import OBEYING, SPARE_ROWS, Formula, find_equations, find_formulas

Exact = Formula | Lookup
# By column, in the order in which they are tried.
Relations = Mapping[str, Sequence[Exact]]

# Rows that formulas are sought in, that keys are, and that either is read from or checked on.
SEARCH_ROWS, KEY_ROWS, LIST_ROWS = 1_000, 4_000, 200_000
# In a wider table the search goes by windows of neighbouring columns, as a total stands near its parts.
WINDOW, OVERLAP = 120, 20
# Formulas and code lists that are kept for one column, coarsest key first, and the entries of each that may be stored.
MOST_LISTS, MOST_KEYS = 3, 5_000
# How often chance may single out a formula's exceptions. That costs only a few fills.
PROVISO_CHANCE = 0.05


def find_exact(
    sheet: EncodedTable,
    own: Sequence[str],
    ids: Sequence[str],
    looked_up: Collection[str],
    pool: np.ndarray,
    rng: np.random.Generator,
    *,
    private: bool,
) -> dict[str, list[Exact]]:
    """Relations among the table's `own` columns, and code lists for those to be `looked_up`, also by the `ids`."""
    found: dict[str, list[Exact]] = {}
    # Among more columns than half the rows, each seems to follow from the others and would get a close look.
    window = WINDOW if len(own) <= WINDOW else int(np.clip(sheet.height // 2, OVERLAP, WINDOW))
    overlap = window * OVERLAP // WINDOW
    for start in range(0, max(len(own) - overlap, 1), window - overlap):
        part = sheet.select(own[start : start + window])
        rows = part.select(part.sensors).rows(pool[:SEARCH_ROWS])
        formulas = {
            name: one for name, one in find_formulas(part.sensors, rows).items() if _has_spare_rows(part, one, pool)
        }
        for name, some in _with_alternatives(part, formulas, rows).items():
            found.setdefault(name, [_with_provisos(part, name, one, pool) for one in some])
        if wanted := [name for name in part.names if name in looked_up]:
            for source, name in _dependencies(sheet.select([*part.names, *ids]), wanted, ids, pool[:KEY_ROWS], rng):
                if len(found.get(name, ())) < MOST_LISTS and (lookup := _stored_list(sheet, source, name, private)):
                    found.setdefault(name, []).append(lookup)
    return found


def _with_alternatives(
    sheet: EncodedTable, formulas: Mapping[str, Formula], rows: np.ndarray
) -> dict[str, list[Formula]]:
    """Each column's formulas, the most exact first: net is gross - tax to the cent, and 0.84034 × gross only nearly."""
    known = list(formulas.items())
    if any((np.abs(one.coefficients[:-1]) != 1).any() for one in formulas.values()):
        members = [place for place, name in enumerate(sheet.sensors) if name in formulas]
        equations = find_equations([sheet.sensors[place] for place in members], rows[:, members])
        known = [*((one.result, one.formula) for one in equations), *known]
    columns, ranked = dict(zip(sheet.sensors, rows.T, strict=True)), {}

    def hits(name: str, formula: Formula) -> float:
        misses = robust.known(exact_values(sheet.codings[name], formula, columns) - columns[name])
        return float((np.abs(misses) <= 1e-9 * robust.spread(columns[name], 1.0)).sum() / max(len(misses), SPARE_ROWS))

    for name, own in formulas.items():
        others = [
            one if result == name else one.solved_for(result, name)
            for result, one in known
            if one is not own and (result == name or name in one.sources)
        ]
        scored = [(hits(name, own), own), *((share, one) for one in others if (share := hits(name, one)) >= OBEYING)]
        by_sources: dict[frozenset[str], Formula] = {}
        for _, one in sorted(scored, key=lambda pair: -pair[0]):
            by_sources.setdefault(frozenset(one.sources), one)
        ranked[name] = list(by_sources.values())[:MOST_LISTS]
    return ranked


def _with_provisos(sheet: EncodedTable, name: str, formula: Formula, rows: np.ndarray) -> Formula:
    """The rows that break a formula are taken for errors, unless another column or their size singles them out."""
    misses, digit = _misses(sheet, name, formula, rows)
    rows, broken, provisos = rows[~np.isnan(misses)], robust.known(misses) > 2 * digit, []
    if broken.all() or not broken.any():
        return formula
    results = formula.apply({source: sheet.values[source][rows] for source in formula.sources})
    low, high = float(results[~broken].min()), float(results[~broken].max())
    span = low if (results < low).sum() > 1 else -np.inf, high if (results > high).sum() > 1 else np.inf
    for other in (other for other in sheet.names if other not in (name, *formula.sources)):
        coding, values = sheet.codings[other], _blank_as_value(sheet.values[other][rows])
        distinct, codes = np.unique(values, return_inverse=True)
        usual = np.bincount(codes, ~broken).argmax()
        is_label = isinstance(coding, LabelCoding)
        for groups in [codes != usual, codes][: 1 + bool(is_label or getattr(coding, "few", None))]:
            sizes, hits = np.bincount(groups), np.bincount(groups, broken)
            worst = np.argmax(np.where(2 * hits > sizes, hits, 0))
            chance = excess_chance(hits[worst], sizes[worst], broken.mean()) * (len(sizes) - 1) * len(sheet.names)
            if 2 * hits[worst] > sizes[worst] and chance < PROVISO_CHANCE:
                # A label that is not stored has another code in the next table.
                unlisted = isinstance(coding, LabelCoding) and distinct[usual] >= len(coding.levels)
                provisos.append((other, np.inf if unlisted else float(distinct[usual])))
                break
    return replace(formula, provisos=tuple(provisos), span=span)


def excepted(
    sheet: EncodedTable, name: str, formula: Formula, cells: np.ndarray, within_table: bool
) -> dict[str, np.ndarray]:
    """By the column that tells, the cells whose row is not known to be of a kind that obeys the formula."""
    results = formula.apply({source: sheet.values[source][cells] for source in formula.sources})
    found = {text.listing(formula.sources): (results < formula.span[0]) | (results > formula.span[1])}
    for other, usual in formula.provisos:
        values, obeying = _blank_as_value(sheet.values[other]), [usual]
        if within_table:
            misses, digit = _misses(sheet, name, formula, slice(None))
            distinct, codes = np.unique(values, return_inverse=True)
            obeys, breaks = (np.bincount(codes, rows) for rows in (misses <= 2 * digit, misses > 2 * digit))
            obeying += distinct[obeys > breaks].tolist()
        found[other] = ~np.isin(values[cells], obeying)
    return found


def _blank_as_value(values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), -np.inf, values)


def _misses(sheet: EncodedTable, name: str, formula: Formula, rows: np.ndarray | slice) -> tuple[np.ndarray, float]:
    """How far these rows are from the formula beyond a float's noise, or NaN; and the column's last digit."""
    coding, known = sheet.codings[name], sheet.values[name][rows]
    assert isinstance(coding, NumberCoding)
    misses = np.abs(formula.apply({source: sheet.values[source][rows] for source in formula.sources}) - known)
    return misses - 1e-6 * (np.abs(known) + abs(coding.median)), 0.0 if coding.places is None else 10.0**-coding.places


def _has_spare_rows(sheet: EncodedTable, formula: Formula, pool: np.ndarray) -> bool:
    """Repeated rows prove nothing: some formula goes through any few points, however often each occurs."""
    terms = sheet.select(formula.sources).rows(pool[:SEARCH_ROWS])
    distinct = len(np.unique(robust.row_hashes(terms[~np.isnan(terms).any(axis=1)])))
    return distinct >= len(formula.sources) + SPARE_ROWS


def _dependencies(
    sheet: EncodedTable, wanted: list[str], ids: Sequence[str], rows: np.ndarray, rng: np.random.Generator
) -> list[tuple[str, str]]:
    """Pairs of a key and a column that it seems to determine, the coarsest keys first."""
    sample, found = sheet.select(wanted).rows(rows), []
    for source, values in sheet.values.items():
        known = robust.known(keys := values[rows])
        # Where most values differ, the few equal ones are rows entered twice. Only an id then stands for a thing.
        if 1 < (distinct := len(np.unique(known))) <= len(known) / (1 if source in ids else 2):
            determined = np.flatnonzero(determined_by(keys, sample, rng))
            found += [(distinct, source, wanted[place]) for place in determined if wanted[place] != source]
    return [(source, name) for _, source, name in sorted(found, key=lambda one: one[0])]


def _stored_list(sheet: EncodedTable, source: str, name: str, private: bool) -> Lookup | None:
    """A code list with the entries that a fitted file may hold."""
    keys, values = (thinned(sheet.values[one], LIST_ROWS, odd=True) for one in (source, name))
    if (found := fit_lookup(source, keys, values)) is None:
        return None
    lookup, rows = found
    fewest_rows, most_keys = (STORED_ROWS, STORED_LABELS) if private else (1, MOST_KEYS)
    kept = (rows >= fewest_rows) & (len(rows) <= most_keys)
    for codes, coding in ((lookup.keys, sheet.codings[source]), (lookup.values, sheet.codings[name])):
        if isinstance(coding, LabelCoding):
            kept &= codes < len(coding.levels)
    return lookup.only(kept)


def exact_values(coding: Coding, relation: Exact, columns: Mapping[str, np.ndarray]) -> np.ndarray:
    """What a formula or code list gives for these values of its sources; NaN where it cannot say."""
    values = relation.apply(columns)
    if isinstance(relation, Lookup) or not isinstance(coding, NumberCoding):
        return values
    values = robust.to_decimals(values, coding.places)
    # An impossible result shows an error among the sources.
    impossible = (values < coding.floor) | (values > coding.ceiling) | ((values < 0) & (coding.low >= 0))
    return np.where(impossible, np.nan, values)


def borne_out(
    written: EncodedTable, sound: EncodedTable, name: str, relation: Exact, cells: np.ndarray
) -> np.ndarray | None:
    """`exact_values` at these cells, as far as the table at hand agrees; None if its rows break the relation.

    Every row counts against a relation, as those that break it are the very ones that get flagged. Only the
    `sound` values are sources.
    """
    columns = {source: sound.values[source][cells] for source in relation.sources}
    if isinstance(relation, Lookup):
        lookup = _extended(relation, written, sound, name)
        return None if lookup is None else lookup.apply(columns)
    coding, probe = written.codings[name], slice(None, None, stride(written.height, robust.PROBE, odd=True))
    misses, digit = _misses(written, name, relation, probe)
    misses = robust.known(misses)
    # Twice the share that was allowed at fit, and one row more, so that chance does not fail a small table.
    obeying = misses[misses <= 2 * digit]
    if len(misses) - len(obeying) > 2 * (1 - OBEYING) * len(misses) + (len(obeying) > 0):
        return None
    values = exact_values(coding, relation, columns)
    if len(obeying) >= SPARE_ROWS and (obeying <= 0).all():
        # No other row needed rounding. One that does has a wrong source, as 7 / 2 is no number of items.
        values[np.abs(relation.apply(columns) - values) > 1e-6 * (np.abs(values) + abs(coding.median))] = np.nan
    return values


def _extended(stored: Lookup, written: EncodedTable, sound: EncodedTable, name: str) -> Lookup | None:
    """The code list of the table at hand, in which each stored entry counts as one more row."""
    (source,) = stored.sources
    keys, values = np.append(written.values[source], stored.keys), np.append(written.values[name], stored.values)
    if (found := fit_lookup(source, keys, values)) is None:
        return None
    witnessed, seen = (sheet.values[source][~np.isnan(sheet.values[name])] for sheet in (sound, written))
    # A label that is flagged wherever it stands beside its key, as a placeholder is, must not spread.
    return found[0].only(np.isin(found[0].keys, witnessed) | ~np.isin(found[0].keys, seen))
