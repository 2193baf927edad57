import datetime
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tabwash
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


@pytest.mark.parametrize("container", ["pandas", "polars"])
def test_set_output_keeps_each_name_on_its_values(container):
    people = pd.DataFrame({"age": [20.0, 30.0, 40.0], "income": [1000.0, 3000.0, 2000.0]})
    scaler = tabwash.scale.MinMax().set_output(transform=container).fit(people)
    scaled = scaler.transform(people[["income", "age"]])
    assert (list(scaled["age"]), list(scaled["income"])) == ([0, 0.5, 1], [0, 1, 0.5])
    with pytest.raises(tabwash.InputError, match="differs in note"):
        scaler.transform(people.assign(note=1))


@pytest.mark.parametrize(
    "column",
    [
        pd.cut([5, 50, 150, 7, np.nan], [0, 10, 20, 100, 200]),
        pd.Categorical(["low", "high", "vast", "low", None], ["low", "mid", "high", "vast"], ordered=True),
        pd.Categorical([9, 3, 1, 9, None], [9, 5, 3, 1], ordered=True),
    ],
)
def test_ordered_categories_keep_their_order(column):
    frame = pd.DataFrame({"size": column})
    assert tabwash.encode.Ordinal().fit_transform(frame)["size"].tolist()[:4] == [0, 2, 3, 0]
    filled = tabwash.impute.Statistic().fit_transform(frame)["size"]
    assert filled.dtype == column.dtype
    assert filled.tolist() == [*column[:4], column[0]]


@pytest.mark.parametrize(
    "make", [lambda n: [n, 1], lambda n: {"n": n}, lambda n: uuid.UUID(int=n), lambda n: bytes([n])]
)
def test_foreign_objects_pass_through(make, tmp_path):
    frame = pd.DataFrame({"kg": [20.0 + n % 7 for n in range(40)], "tag": [make(n * 6) for n in range(39)] + [None]})
    assert tabwash.scale.Standard().fit_transform(frame)["tag"].tolist() == frame["tag"].tolist()
    result = tabwash.clean(frame, fill="all")
    assert result.table["tag"].tolist() == frame["tag"].tolist()
    saved = pl.read_parquet(result.save(tmp_path, format="parquet") / "clean.parquet")["tag"]
    assert saved[1] == (frame["tag"][1] if saved.dtype == pl.Binary else str(frame["tag"][1]))
    assert (saved.dtype == pl.Binary) == isinstance(make(1), bytes)


def test_a_mask_marks_gaps():
    masked = np.ma.masked_equal([[1], [-1], [3]], -1)
    assert tabwash.impute.Statistic().fit_transform(masked).ravel().tolist() == [1, 2, 3]


def test_a_timedelta_index_is_the_time():
    log = pd.DataFrame({"kg": [0.0, None, 10.0]}, index=pd.to_timedelta([0, 1, 10], unit="D"))
    filled = tabwash.impute.Interpolate().fit_transform(log)
    assert filled["kg"].tolist() == [0, 1, 10]
    assert filled.index.equals(log.index)


def test_a_number_is_a_label_before_it_is_a_position():
    frame = pd.DataFrame({1: [0.0, 4.0], 0: [0.0, 8.0]})
    scaler = tabwash.scale.MinMax(columns=[1]).fit(frame)
    assert scaler.transform(frame[[0, 1]]).to_dict("list") == {0: [0, 8], 1: [0, 1]}


def test_a_column_may_be_named_like_a_method():
    frame = pl.DataFrame({"scale.log": [0.0, 4.0], "kg": [0.0, 8.0]})
    table = tabwash.clean(frame, steps=["scale.min_max columns=scale.log"]).table
    assert table.to_dict(as_series=False) == {"scale.log": [0, 1], "kg": [0, 8]}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([datetime.date(2024, 3, 1), 45367, None], ["2024-03-01", "45367", None]),
        ([datetime.timedelta(hours=1), 5], ["1:00:00", "5"]),
        ([datetime.time(3, 4), datetime.date(2024, 3, 1)], ["03:04:00", "2024-03-01"]),
        ([2**60 + 1, 0.5], ["1152921504606846977", "0.5"]),
        ([1, 10**50], ["1", "1" + "0" * 50]),
    ],
)
def test_objects_that_no_one_type_holds_become_text(cells, expected):
    assert adapt(pd.DataFrame({"x": pd.Series(cells, dtype=object)})).frame["x"].to_list() == expected


def test_complex_numbers_pass_through():
    given = pd.DataFrame({"z": [1 + 2j, 3j]})
    table = adapt(given)
    pd.testing.assert_frame_equal(table.restore(table.frame), given)
