import numpy as np
import polars as pl
import pytest

from tabwash.core.table import Table
from tabwash.impute.coding_choice import fit_coding


@pytest.mark.parametrize("first", [0, 1, 2])
def test_a_column_that_is_logged_every_third_row_is_coded_as_without_its_gaps(first):
    readings, spaced = np.random.default_rng(0).lognormal(size=30_000).round(2), np.full(90_000, np.nan)
    spaced[first::3] = readings
    gappy, whole = (pl.DataFrame({"x": values}, nan_to_null=True) for values in (spaced, readings))
    one, other = (fit_coding(Table(frame, {"x": "number"}), "x") for frame in (gappy, whole))
    assert one.as_dict() == other.as_dict()
