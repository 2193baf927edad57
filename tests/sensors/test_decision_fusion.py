from itertools import product

import numpy as np
import pytest

from tabwash import detect
from tabwash.core.errors import InputError
from tabwash.sensors import DecisionFusion, votes


@pytest.fixture
def readings():
    """Rows 10, 20 and 30 alarm the first, the last two and all three sensors."""
    values = np.random.default_rng(0).uniform(-1, 1, (300, 3))
    values[10, 0] = values[20, 1:] = values[30] = 30
    return values


def flagged(step, values):
    return np.flatnonzero(step.fit(values).is_outlier(values)).tolist()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"vote": "any"}, [10, 20, 30]),
        ({"vote": "majority"}, [20, 30]),
        ({"vote": "all"}, [30]),
        ({"vote": "weighted"}, [20, 30]),
        ({"vote": "weighted", "weights": [3, 1, 1]}, [10, 30]),
        ({"vote": "dempster_shafer"}, [20, 30]),
        ({"vote": "dempster_shafer", "reliability": [0.95, 0.5, 0.5]}, [10, 30]),
    ],
)
def test_votes(readings, options, expected):
    assert flagged(DecisionFusion(**options), readings) == expected


@pytest.mark.parametrize("vote", ["majority", "all", "weighted", "dempster_shafer"])
def test_a_silent_and_a_frozen_sensor_leave_the_decision_to_the_third(readings, vote):
    readings[200:, 1], readings[200:, 2], readings[250, 0], readings[280] = np.nan, 0.3, 30, np.nan
    step = DecisionFusion(vote=vote)
    assert [row for row in flagged(step, readings) if row >= 200] == [250]
    assert "alarm from 1 of 1 working sensor: x0 is 30; no vote from x1 and x2" in step.detect(readings)["reason"]


@pytest.mark.parametrize("detector", [detect.MovingAverage(), detect.BoxPlot(), detect.ECOD()])
def test_any_detector_serves(readings, detector):
    assert flagged(DecisionFusion(detector), readings) == [20, 30]


def test_dempsters_rule_equals_the_sum_over_all_intersections():
    evidence, reliability = np.array([[2.0, 0.5, 1.1]]), np.array([0.9, 0.7, 0.5])
    sets = [frozenset("A"), frozenset("N"), frozenset("AN")]
    chances = evidence[0] ** 4 / (1 + evidence[0] ** 4)
    sensors = [zip(sets, [r * p, r * (1 - p), 1 - r], strict=True) for p, r in zip(chances, reliability, strict=True)]
    masses = dict.fromkeys([*sets, frozenset()], 0.0)
    for choice in product(*sensors):
        masses[frozenset.intersection(*(focus for focus, _ in choice))] += np.prod([mass for _, mass in choice])
    expected = [masses[focus] / (1 - masses[frozenset()]) for focus in sets]
    assert votes.dempster_shafer(evidence, reliability)[0] == pytest.approx(expected)


def test_beliefs_are_all_unknown_without_readings(readings):
    readings[5] = np.nan
    assert DecisionFusion().fit(readings).beliefs(readings).row(5) == (0, 0, 1)


def test_weights_need_the_weighted_vote(readings):
    with pytest.raises(InputError, match="vote=weighted"):
        DecisionFusion(weights=[1, 2, 3]).fit(readings)
