import numpy as np
import polars as pl
import pytest

from tabwash import InputError
from tabwash.detect import BoxPlot

# NumPy's quartiles are 3.75 and 9.25, so the range between them is 5.5.
VALUES = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 20, 30]


def test_summary_and_fences():
    facts = BoxPlot().fit(VALUES).learned().row(0, named=True)
    assert [facts[name] for name in ("minimum", "q1", "median", "q3", "maximum")] == [1, 3.75, 6.5, 9.25, 30]
    assert [facts[name] for name in ("inner_low", "inner_high", "outer_low", "outer_high")] == [
        -4.5,
        17.5,
        -12.75,
        25.75,
    ]


def test_reasons_name_the_fence_passed():
    assert BoxPlot().fit(VALUES).detect(VALUES)["reason"].to_list() == [
        "x0 is 30, outside the outer fences of -12.75 and 25.75",
        "x0 is 20, outside the inner fences of -4.5 and 17.5",
    ]
    assert BoxPlot(fence="outer").fit(VALUES).detect(VALUES)["value"].to_list() == ["30"]


def test_a_value_on_the_fence_is_inside():
    assert BoxPlot().fit(VALUES).is_outlier([17.5, 17.6, -4.5, -4.6]).tolist() == [False, True, False, True]


def test_a_column_of_mostly_zeros_is_judged_by_its_other_values():
    rain = [0.0] * 90 + [0.2, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0, 250.0]
    effect = BoxPlot().fit(rain).run(rain)
    assert [found.value for found in effect.findings] == ["250"]
    assert "Most values of x0 are equal" in effect.notes[0]


def test_groups_have_their_own_boxes():
    frame = pl.DataFrame({"site": ["a"] * 10 + ["b"] * 10, "x": [*range(9), 105, *range(100, 110)]})
    assert BoxPlot(by="site").fit(frame).detect(frame)["row"].to_list() == [9]
    assert not np.any(BoxPlot().fit(frame).is_outlier(frame))


def test_outer_fences_inside_the_inner_are_refused():
    with pytest.raises(InputError, match="at least k"):
        BoxPlot(k=4, fence="outer").fit(VALUES)
