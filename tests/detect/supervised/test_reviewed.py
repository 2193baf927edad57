import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabwash import detect
from tabwash.core.errors import InputError

NAMES = ["weight", "depth", "speed", "heat", "noise"]


def table(seed=0):
    """Rows 0 to 19 are faults that differ mildly, in one column. Rows 20 and 21 are gross."""
    X = np.random.default_rng(seed).normal(size=(400, 5))
    X[:20, 1] = 3.2 + 0.1 * X[:20, 1]
    X[20, 0], X[21, 3] = 40, -60
    return pl.DataFrame(X, NAMES)


def verdicts(outliers=(), normal=()):
    y = np.full(400, -1)
    y[list(outliers)], y[list(normal)] = 1, 0
    return y


@pytest.mark.parametrize("y", [None, verdicts()])
def test_without_verdicts_it_is_auto_rows(y):
    X = table()
    reviewed = detect.Reviewed().fit(X, y)
    auto = detect.AutoRows().fit(X)
    assert (reviewed.is_outlier(X) == auto.is_outlier(X)).all()
    assert (reviewed.outlier_score(X) != auto.outlier_score(X)).sum() <= 10
    assert "too few verdicts" in reviewed.explanation()[0]


def test_a_few_verdicts_find_the_other_faults_also_in_new_rows():
    reviewed = detect.Reviewed().fit(table(), verdicts(range(5), range(100, 110)))
    new = table(seed=1)
    flags = reviewed.predict(new)
    assert flags[:22].sum() >= 20
    assert flags[22:].sum() <= 8
    assert "most in depth" in reviewed.explanation()[0]
    assert "more than chance" in reviewed.explanation()[2]
    assert reviewed.detect(new).filter(row=0)["reason"][0].startswith("like the confirmed outliers: depth is")


def test_one_confirmed_row_does_not_condemn_the_table():
    X = table()
    assert detect.Reviewed().fit(X, verdicts([200])).is_outlier(X).sum() <= 13


def test_a_dismissed_flag_leaves_the_others_and_a_queue_of_next_rows():
    X = table()
    effect = detect.Reviewed().fit(X, verdicts(normal=[21, 50, 51])).run(X)
    listed = {level: {f.rows[0] for f in effect.findings if f.level == level} for level in ("suspect", "unusual")}
    assert listed["suspect"] == {20}
    assert len(listed["unusual"] - {21, 50, 51}) == 20


@settings(max_examples=8)
@given(st.dictionaries(st.integers(0, 59), st.sampled_from([0, 1]), min_size=1))
def test_verdicts_always_stand(judged):
    X = table().head(60).with_columns(site=pl.Series(["a", "b", None] * 20))
    reviewed = detect.Reviewed().fit(X, [judged.get(row, -1) for row in range(60)])
    assert reviewed.predict(X[list(judged)]).tolist() == list(judged.values())
    assert reviewed.verdict(X[list(judged)]).tolist() == [["normal", "outlier"][v] for v in judged.values()]


def test_words_serve_as_verdicts():
    X = table().head(30)
    assert detect.Reviewed().fit(X, ["是", *[None] * 29]).predict(X[:1]).tolist() == ["是"]
    assert detect.Reviewed().fit(X, ["outlier", "normal", *[None] * 28]).is_outlier(X[:2]).tolist() == [True, False]
    with pytest.raises(InputError, match="two labels"):
        detect.Reviewed().fit(X, ["a", "b", "c"] * 10)
