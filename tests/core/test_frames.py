import numpy as np
import pandas as pd
import polars as pl
import pytest

from tabwash import InputError
from tabwash.core.frames import adapt, write_cells

FRAME = pd.DataFrame(
    {
        "n": pd.array([1, None, 3], dtype="Int32"),
        "x": np.array([0.5, np.nan, 1.5], dtype="float32"),
        "c": pd.Categorical(["b", None, "a"], ["b", "a"], ordered=True),
        "t": pd.to_datetime(["2024-03-31 01:00", None, "2024-03-31 04:00"]).tz_localize("Europe/Berlin"),
    },
    index=pd.Index([7, 7, 2], name="key"),
)


def test_gaps_of_every_kind_become_null_and_come_back():
    adapter = adapt(FRAME)
    assert adapter.frame.row(1) == (None,) * 4
    pd.testing.assert_frame_equal(adapter.restore(adapter.frame), FRAME)


def test_changed_columns_keep_their_dtypes():
    adapter, row = adapt(FRAME), np.array([1])
    fills = {"n": np.array([2.0]), "x": np.array([1.0]), "c": np.array(["a"], dtype=object)}
    out = adapter.restore(
        adapter.frame.with_columns(write_cells(adapter.frame[name], row, new) for name, new in fills.items())
    )
    assert out.dtypes.equals(FRAME.dtypes)
    assert out.iloc[1, :3].tolist() == [2, 1.0, "a"]


def test_a_value_that_does_not_fit_widens_the_column():
    assert write_cells(pl.Series([1, 2]), np.array([0]), np.array([1.5])).to_list() == [1.5, 2.0]


def test_periods_are_times_and_intervals_are_labels():
    frame = pd.DataFrame({"band": pd.cut([1, 9], [0, 5, 10])}, index=pd.period_range("2024-01", periods=2, freq="M"))
    adapter = adapt(frame, time_index=True)
    assert [(band, str(month)[:10]) for band, month in adapter.frame.rows()] == [
        ("(0, 5]", "2024-01-01"),
        ("(5, 10]", "2024-02-01"),
    ]
    pd.testing.assert_frame_equal(adapter.restore(adapter.frame), frame)


def test_repeated_names_are_refused():
    with pytest.raises(InputError, match="Two columns are named 'a'"):
        adapt(pd.DataFrame([[1, 2]], columns=["a", "a"]))
