import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tabwash.core.clock import Series
from tabwash.core.timeline import Timeline, interpolated
from tabwash.impute.auto import gap_regression


def timeline_of(*times):
    starts = np.cumsum([0, *map(len, times)])
    series = [Series("", start + np.arange(len(one)), one, one) for start, one in zip(starts, times, strict=False)]
    return Timeline.of(series, starts[-1])


@given(st.lists(st.lists(st.none() | st.integers(-9, 9), min_size=1, max_size=8), min_size=1, max_size=3))
def test_interpolation_equals_numpys_on_each_series_alone(stations):
    values = [np.array(station, dtype=float) for station in stations]
    times = [np.arange(len(one)) ** 2.0 for one in values]
    expected = [
        np.interp(t, t[known], one[known]) if (known := ~np.isnan(one)).any() else np.zeros(len(one))
        for t, one in zip(times, values, strict=True)
    ]
    found = interpolated(np.concatenate(values), timeline_of(*times))
    np.testing.assert_allclose(found, np.concatenate(expected), atol=1e-12)


@given(st.integers(0, 299), st.integers(1, 80), st.integers(1, 80))
def test_no_clue_reads_the_hidden_stretch_or_another_series(cell, before, after):
    hours = np.delete(np.arange(310.0), np.arange(40, 310, 27)) * 3600
    timeline, position = timeline_of(hours, hours), np.arange(600)
    spans = timeline.spans(position, np.array([cell]), before, after)
    if not spans.anchored[0]:
        return

    def clues(values):
        own = gap_regression.own_clues(np.append(0, values.cumsum()), spans, spans.line(values)[:, None])
        return np.hstack([own, gap_regression.season_clues(values, timeline, spans, gap_regression.SEASONS[:2], 3600)])

    values = np.random.default_rng(0).normal(size=600)
    unseen = ((position > cell - before) & (position < cell + after)) | (position >= 300)
    np.testing.assert_allclose(clues(values + 100 * unseen), clues(values), atol=1e-9)


def test_the_regression_ignores_spikes_and_varies_with_distance():
    rng = np.random.default_rng(0)
    clues, remoteness = rng.normal(size=(2000, 1)), np.tile([0.5, 32.0], 1000)
    departure = clues[:, 0] * np.where(remoteness < 1, 1, -2) + 50 * (rng.random(2000) < 0.02)
    regression, _ = gap_regression.fit_bridge(clues, remoteness, departure, np.arange(2000) // 10)
    np.testing.assert_allclose(regression.predict(np.ones((2, 1)), np.array([0.5, 32.0])), [1, -2], atol=0.05)
