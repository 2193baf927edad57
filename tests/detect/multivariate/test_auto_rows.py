from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist

import tabwash
from benchmarks.rows import clustered, gaussian, lognormal
from tabwash import detect
from tabwash.core.findings import worst_first
from tabwash.detect.multivariate import subsample_distance


def flagged(X, **options):
    return np.flatnonzero(detect.AutoRows(**options).fit_predict(X) == -1).tolist()


@pytest.mark.parametrize("make", [gaussian, lognormal, clustered])
@pytest.mark.parametrize("gaps", [0, 0.05])
def test_clean_rows_pass_and_gross_ones_do_not(make, gaps):
    rng = np.random.default_rng(0)
    X = make(600, rng)
    X[:6] = 10 * X.max(axis=0)
    X[rng.random(X.shape) < gaps] = np.nan
    rows = flagged(X)
    assert rows[:6] == list(range(6))
    assert len(rows) <= 9


def test_a_broken_relation_is_flagged_with_the_expected_value():
    rng = np.random.default_rng(0)
    height = np.append(rng.normal(172, 9, 200), 182).round()
    people = pl.DataFrame(
        {"height": height, "weight": np.append(height[:-1] - 105 + rng.normal(0, 2, 200), 53).round()}
    )
    found = detect.AutoRows().fit(people).detect(people)
    assert found["row"].to_list() == [200]
    assert "weight is 53 (the rest of the row suggests 7" in found["reason"][0]


def test_a_real_minority_is_not_flagged_but_scattered_noise_is():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 4))
    X[:60] += 15
    assert len(flagged(X)) <= 1
    X[:60] = rng.uniform(10, 60, (60, 4)) * rng.choice([-1, 1], (60, 4))
    assert flagged(X) == list(range(60))


def test_a_mostly_empty_column_and_rare_rain_make_no_outliers():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 4))
    X[100:, 0] = np.nan
    X[:, 1] = np.where(rng.random(1000) < 0.03, rng.exponential(3, 1000).round(1), 0)
    assert flagged(X) == []


def test_units_do_not_matter():
    X = np.random.default_rng(0).lognormal(size=(200, 3))
    one, other = (detect.AutoRows().fit(rows).outlier_score(rows) for rows in (X, X * [1, 1024, 1 / 64]))
    np.testing.assert_allclose(one, other, atol=1e-6)


def test_each_station_has_its_own_usual():
    rng = np.random.default_rng(0)
    level = np.repeat([10.0, 50.0], 100) + rng.normal(size=200)
    level[3] = 50
    assert flagged(pl.DataFrame({"station": np.repeat(["A", "B"], 100), "level": level}), by="station") == [3]


def test_an_episode_is_one_finding_and_a_calm_peak_one_row():
    steps = np.arange(3000)
    X = pl.DataFrame({"t": steps, "level": np.sin(steps / 100) * (1 + steps / 3000)})
    X[[500, 501, 504, 507], "level"] = 30.0
    episode, *peaks = detect.AutoRows(time="t").fit(X).run(X).findings
    assert (episode.level, episode.rows.tolist()) == ("suspect", [500, 501, 504, 507])
    assert 1 <= len(peaks) <= 3
    assert all(peak.level == "unusual" and len(peak.rows) == 1 for peak in peaks)


def test_odd_houses_lead_and_seniors_are_no_outliers(data_dir):
    houses = pl.read_csv(data_dir / "files" / "ames_train.csv", null_values="NA", infer_schema_length=None)
    scores = detect.AutoRows().fit(houses).outlier_score(houses)
    assert {524, 1299} <= set(houses["Id"].gather(np.argsort(-scores)[:15]))
    customers = pl.read_csv(data_dir / "files" / "telco_churn.csv", null_values=" ")
    findings = detect.AutoRows().fit(customers).run(customers).findings
    assert {found.level for found in findings} == {"unusual"}
    assert not any("Senior" in found.reason for found in findings)


def test_anchor_distances_agree_with_scipy():
    rng = np.random.default_rng(0)
    points, draws = rng.normal(size=(300, 5)), rng.normal(size=(4, 6, 5))
    points[:, 3:] = rng.choice([0, 0.2, 0.7], (300, 2))
    mean = np.mean([cdist(points, draw, "cityblock").min(axis=1) for draw in draws], axis=0)
    np.testing.assert_allclose(subsample_distance.mean_nearest(points[:, :3], points[:, 3:], draws), mean, rtol=1e-5)
    third = np.sort(cdist(points[:, 1:], draws[0][:, 1:]))[:, 2]
    points[:, 0] = np.nan
    np.testing.assert_allclose(subsample_distance.kth_nearest(points, draws[0], 3), third)


def test_the_tails_of_many_columns_that_move_as_one_are_not_flagged():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 1)) + rng.normal(0, 0.1, (300, 100))
    assert detect.AutoRows().fit(X).is_outlier(X).mean() <= 0.01


def test_a_long_table_is_screened_and_keeps_its_flags_and_their_scores():
    rng = np.random.default_rng(0)
    X = rng.uniform(-10, 10, (8, 5))[rng.integers(8, size=30_000)] + rng.normal(size=(30_000, 5))
    X[:60] = rng.uniform(-25, 25, (60, 5))
    screened = detect.AutoRows().fit(X)
    scores, alone = screened.outlier_score(X), screened.outlier_score(X[100:103])
    screened.ensemble_ = replace(screened.ensemble_, screen=None)
    full = screened.outlier_score(X)
    assert (full > 1).sum() >= 50
    np.testing.assert_allclose(scores[full > 1], full[full > 1], rtol=1e-5)
    np.testing.assert_allclose(alone, scores[100:103], rtol=1e-5)
    assert np.corrcoef(scores.clip(max=1), full.clip(max=1))[0, 1] > 0.8


def test_in_a_log_an_odd_row_is_only_unusual():
    X = np.append(np.random.default_rng(0).normal(size=(200, 2)), [[30, 30]], axis=0)
    findings = detect.AutoRows(log=True).fit_run(X).findings
    assert worst_first(findings)[0].rows.tolist() == [200] and {found.level for found in findings} == {"unusual"}


def test_the_rows_of_one_label_are_a_kind_of_their_own():
    rng, is_pay = np.random.default_rng(0), np.arange(900) % 30 == 0
    amounts = np.where(is_pay, 3200, -rng.lognormal(3, 0.8, 900).round(2))
    statement = pl.DataFrame({"amount": amounts, "type": np.where(is_pay, "credit", "debit")})
    assert not is_pay[detect.AutoRows().fit(statement).detect(statement)["row"]].any()


def test_by_default_the_corner_of_a_product_is_no_suspect_but_a_row_of_several_far_values_is():
    rng = np.random.default_rng(1)
    price, units = rng.uniform(5, 40, 400).round(2), rng.integers(1, 30, 400)
    orders = pl.DataFrame({"price": price, "units": units, "net": (price * units).round(2)})
    orders = orders.with_columns(paid=price * units + rng.choice([0, 8, 12], 400))
    assert detect.AutoRows().fit(orders).detect(orders).height
    assert set(tabwash.clean(orders).findings["level"]) == {"unusual"}
    X = np.append(rng.normal(size=(300, 4)), [[15, 0, 0, 0], [15, -15, 15, 0]], axis=0)
    assert detect.AutoRows(jointly=True).fit(X).detect(X)["row"].to_list() == [301]


def test_a_flag_is_explained_by_its_numbers_not_by_a_rare_label():
    pay = np.append(np.random.default_rng(0).normal(8000, 1500, 59).round(-2), 48_000)
    staff = pl.DataFrame({"post": ["clerk"] * 59 + ["chief"], "pay": pay, "tax": 0.2 * pay, "net": 0.8 * pay})
    assert "pay is 48000" in detect.AutoRows().fit(staff).detect(staff)["reason"][0]
