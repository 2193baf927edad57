"""Which of a sheet's columns are exact functions of others, and their values."""

from collections.abc import Collection

import numpy as np

from tabwash.impute.auto.holdout import Cases
from tabwash.impute.auto.lookups import Lookup, find_keys, fit_lookup
from tabwash.impute.codings import LabelCoding, NumberCoding
from tabwash.impute.encoded_table import EncodedTable
from tabwash.numerics import robust
from tabwash.numerics.exact_relations import Formula, find_formulas

Exact = Formula | Lookup

# Rows that relations are sought in, and that code lists are then read from.
SEARCH_ROWS, LIST_ROWS = 1_000, 200_000
# In a wider table the search goes by windows of neighbouring columns, as a total stands near its parts.
WINDOW, OVERLAP = 120, 20


def find_exact(
    sheet: EncodedTable, wanted: Collection[str], pool: np.ndarray, rng: np.random.Generator
) -> dict[str, Exact]:
    """`wanted` holds the table's own columns, which may serve as sources too."""
    found: dict[str, Exact] = {}
    names = [name for name in sheet.names if name in wanted]
    for start in range(0, max(len(names) - OVERLAP, 1), WINDOW - OVERLAP):
        part = sheet.select(names[start : start + WINDOW])
        for name, key in zip(part.names, find_keys(part.rows(pool[:SEARCH_ROWS]), rng), strict=True):
            source = part.names[key]
            if key >= 0 and (lookup := fit_lookup(source, _listed(part, source), _listed(part, name))):
                found.setdefault(name, lookup)
        found |= find_formulas(part.sensors, part.select(part.sensors).rows(pool[:SEARCH_ROWS]))
    return found


def _listed(sheet: EncodedTable, name: str) -> np.ndarray:
    """Rows to read a code list from, without the code that stands for any unlisted label."""
    values, coding = sheet.values[name][:: sheet.height // LIST_ROWS | 1], sheet.codings[name]
    return np.where(values < len(coding.levels), values, np.nan) if isinstance(coding, LabelCoding) else values


def exact_values(sheet: EncodedTable, name: str, exact: Exact | None, cases: Cases) -> np.ndarray:
    """What the column's formula or code list gives in each case; NaN where it cannot say."""
    if exact is None:
        return np.full(len(cases.cells), np.nan)
    coding, values = sheet.codings[name], exact.apply(dict(zip(sheet.names, cases.rows.T, strict=True)))
    if isinstance(exact, Lookup) or not isinstance(coding, NumberCoding):
        return values
    values = robust.to_decimals(values, coding.places)
    # An impossible result shows an error among the sources.
    impossible = (values < coding.floor) | (values > coding.ceiling) | ((values < 0) & (coding.low >= 0))
    return np.where(impossible, np.nan, values)
