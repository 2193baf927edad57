from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tabwash
from tabwash.impute import Markers
from tabwash.profile import survey
from tabwash.profile.sentinels import Tally
from tests.tables import moments

USUAL = [float(value) for value in range(20, 40)]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*USUAL, -999], [-999]),
        ([*USUAL, *[-9999] * 200], [-9999]),
        ([*USUAL, -999, -9999, 99999], [-9999, -999, 99999]),
        ([-9999] * 3, [-9999]),
        ([0, 5000, -999], [-999]),
        ([-30, 35, -99.9, -99.9], [-99.9]),
        ([-1200, -999, 800], []),
        ([-90, -60, -99], []),
        ([2500, 7000, 9999], []),
        ([*USUAL, 999, 999, 5000], []),
        ([*USUAL, -200, -200], []),
    ],
)
def test_conventional_codes_count_only_far_outside(values, codes):
    assert survey(pl.DataFrame({"x": values}, strict=False)).sentinels.get("x", []) == codes


def test_a_code_in_single_precision():
    frame = pl.DataFrame({"x": [*USUAL, -999.9]}, schema={"x": pl.Float32})
    assert survey(frame).sentinels == {"x": [float(np.float32(-999.9))]}


def test_a_far_negative_code_shared_between_columns():
    frame = pl.DataFrame({"a": [-200, 1, 2, 3], "b": [900, -200, 5, 40], "c": [-200, -190, 0, 80], "d": [-200] * 4})
    assert survey(frame).sentinels == {"a": [-200], "b": [-200], "d": [-200]}


@pytest.mark.parametrize(
    "columns", [([-500, 1, 2], [-500, 3, 4]), ([-1, 0, -1], [-1, -1, 0]), ([-20, -18, 5], [-15, -20, 9])]
)
def test_a_shared_minimum_may_be_real(columns):
    assert survey(pl.DataFrame(dict(zip("ab", columns, strict=True)))).sentinels == {}


@pytest.mark.parametrize(("value", "count"), [(999, 2), (5000, 3), (0, 4), (-1, 5), (-200, 3)])
def test_a_repeated_far_value_is_only_suggested(value, count):
    profile = survey(pl.DataFrame({"x": USUAL + [float(value)] * count}))
    (doubt,) = profile.doubts
    assert (profile.sentinels, doubt.value, doubt.count, doubt.first_row) == ({}, value, count, len(USUAL))
    assert (doubt.level == "unusual") == (value == 5000)
    assert f"--missing 'x={value}'" in doubt.reason


@pytest.mark.parametrize(
    "columns",
    [
        {"count": [0, 0, 0, *range(20)]},
        {"frost": [-1, -1, -1, 0, 0, *range(20)]},
        {"pool": USUAL + [0.0] * 100},
        {"once": [*USUAL, 5000.0]},
        {"garage": USUAL + [0.0] * 4, "cars": [1, 2] * 10 + [0] * 4},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_ordinary_values_are_not_doubted(columns):
    assert survey(pl.DataFrame(columns)).doubts == []


def test_a_neighbouring_code_does_not_hide_a_conventional_one():
    profile = survey(pl.DataFrame({"rain": [*range(30), *[999990] * 3, *[999999] * 2]}))
    assert profile.sentinels == {"rain": [999999]}
    assert [doubt.value for doubt in profile.doubts] == [999990]
    assert not survey(pl.DataFrame({"odometer": range(999_900, 1_000_000)})).sentinels


@pytest.mark.parametrize(
    ("name", "values", "code"),
    [
        ("x", [199, 250, 120, 450, 999, 300, 9999], 9999),
        ("price", [*USUAL, 9999, 9999], 9999),
        ("x", [*range(-40, 60, 5), -999], -999),
    ],
)
def test_a_code_that_may_be_a_real_value_is_kept_and_doubted(name, values, code):
    table = pl.DataFrame({name: values}, strict=False)
    profile = survey(table)
    assert (profile.sentinels, [doubt.value for doubt in profile.doubts]) == ({}, [code])
    assert tabwash.clean(table).table.equals(table)


def test_one_code_in_a_smooth_log_is_no_reading():
    hours = np.arange(200)
    values = np.where(hours == 70, -9999, 5 * np.sin(hours / 4))
    assert survey(pl.DataFrame({"time": moments(hours), "x": values})).sentinels


def test_a_column_of_nothing_but_its_neighbours_code_is_missing():
    table = pl.DataFrame({"VISIB": [999.9, 6.9, 5.6, 999.9], "SNDP": 999.9})
    assert survey(table).sentinels == {"VISIB": [999.9], "SNDP": [999.9]}
    assert survey(table.drop("VISIB")).sentinels == {}


@given(st.lists(st.sampled_from([-9999, -999, -20, 0, 3, 40, 700, 9999, 32700, 32767, 99999]), min_size=1, max_size=9))
def test_the_step_blanks_what_the_profile_shows(values):
    table = pl.DataFrame({"x": values})
    codes = survey(table).sentinels.get("x", [])
    assert Markers().fit_transform(table)["x"].to_list() == [None if value in codes else value for value in values]


def test_a_common_zero_close_below_the_rest_is_only_unusual_unless_the_file_uses_it_as_a_code():
    table = pl.DataFrame({"rate": [0] * 30 + [*range(10, 110)], "a": [*range(100, 227), 0, 0, 0]})
    assert [doubt.level for doubt in survey(table).doubts] == ["unusual", "suspect"]
    assert {doubt.level for doubt in survey(table.with_columns(b="a")).doubts} == {"suspect"}


@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_a_tally_counts_both_ends_of_a_long_column_exactly(decimals):
    values = np.random.default_rng(0).normal(0, 10, 60_000).round(decimals)
    values[[7, 11, 13, 17]] = -999, -999, np.inf, np.nan
    counted = sorted(Counter(value for value in values.tolist() if value == value).items())
    tally = Tally.of(pl.Series(values))
    assert list(zip(tally.values, tally.counts, strict=True)) == counted[:30] + counted[-30:]
