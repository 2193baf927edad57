"""The default run on everyday tables: ledgers, questionnaires, a night's log."""

import io
from datetime import date, time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tabwash
from tabwash.core.errors import InputError
from tabwash.core.findings import first_to_read


def flagged(frame: pl.DataFrame, **options) -> pl.DataFrame:
    return tabwash.clean(frame, **options).findings.filter(pl.col("level") != "unusual")


def ledger(days: np.ndarray) -> pl.DataFrame:
    dates = [date(2024, 1, 1) + timedelta(int(day)) for day in np.sort(days)]
    amounts = np.random.default_rng(0).choice([20.0, 45.5, 999.0], len(days))
    amounts[40:60] = 999.0
    return pl.DataFrame({"order_id": range(len(days)), "date": dates, "amount": amounts})


def test_a_ledger_has_no_events_and_its_quiet_days_are_no_faults():
    days = np.random.default_rng(1).integers(0, 180, 300)
    assert flagged(ledger(days)).is_empty()
    assert flagged(ledger(days[(days < 60) | (days > 90)])).is_empty()


def test_a_questionnaires_codes_are_suggested_and_kept():
    frame = pl.DataFrame({"q1": [1, 2, 3, 4, 5] * 10 + [98, 98, 99, 99], "price": [5, 20, 99] * 18})
    result = tabwash.clean(frame)
    codes = result.findings.filter(kind="code")
    assert sorted(codes.select("column", "value").rows()) == [("q1", "98"), ("q1", "99")]
    assert result.table.equals(frame)


def test_a_log_of_clock_times_runs_through_midnight():
    minutes = [minute for minute in range(22 * 60, 26 * 60) if minute != 25 * 60]
    log = pl.DataFrame({"time": [time(minute // 60 % 24, minute % 60) for minute in minutes], "level": 1.0})
    assert flagged(log)["reason"].to_list() == [
        "1 stamp is absent between 00:59:00 and 01:01:00; the usual step is 1 minute"
    ]
    assert tabwash.clean(log, resample="1h").table["time"].to_list() == [time(22), time(23), time(0), time(1)]


def test_a_pivot_table_keeps_its_two_rows_of_names():
    columns = pd.MultiIndex.from_product([["sales"], ["north", "south"]], names=["what", "where"])
    pivot = pd.DataFrame(np.arange(20.0).reshape(10, 2), columns=columns)
    pd.testing.assert_frame_equal(tabwash.clean(pivot).table, pivot)


def test_an_open_file_is_refused_clearly():
    with pytest.raises(InputError, match="file's path"):
        tabwash.clean(io.StringIO("a\n1\n"))


def test_a_table_of_nothing_but_dates_can_be_resampled():
    days = pl.DataFrame({"day": [date(2024, 1, 1), date(2024, 1, 2), date(2024, 2, 1)]})
    assert tabwash.clean(days, resample="MS").table["day"].to_list() == [date(2024, 1, 1), date(2024, 2, 1)]


def test_a_bare_list_of_readings_can_freeze_but_a_sorted_one_cannot():
    readings = np.random.default_rng(0).normal(20, 0.5, 200).round(1)
    readings[80:140] = 20.4
    assert flagged(pl.DataFrame({"x": readings})).select("kind", "row", "last_row").rows() == [("stuck", 80, 139)]
    assert flagged(pl.DataFrame({"x": np.sort(readings)})).is_empty()


def test_many_results_below_the_detection_limit_do_not_hide_a_slip():
    lab = pl.DataFrame({"lead": ["<0.01"] * 20 + ["0.02", "0.03"] * 10, "pH": [7.1, 7.3, 7.2] * 13 + [72.1]})
    assert "pH" in first_to_read(tabwash.clean(lab).findings, 5)["column"]
