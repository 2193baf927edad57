"""What every method promises about tables."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tabwash.base import Detector, Finder, Imputer, RowStep, Transformer
from tabwash.core.errors import InputError, MissingExtraError
from tabwash.core.findings import findings_frame, problems_of, worst_first
from tabwash.io import ReadOptions
from tabwash.recipe.build import specify
from tabwash.recipe.spec import Plan
from tabwash.recipe.storage.plan_file import from_toml, to_toml
from tests.stored.reloading import reloaded

ROWS = 60


def sample(seed=0):
    """Four related, positive number columns and a category, with gaps and one wild value."""
    rng = np.random.default_rng(seed)
    numbers = np.round(10 + rng.normal(size=(ROWS, 1)) + 0.4 * rng.normal(size=(ROWS, 4)), 2)
    numbers[17, 0] = 40
    numbers[[5, 23, 41], [1, 2, 1]] = np.nan
    frame = pl.DataFrame(numbers, schema=["x0", "x1", "x2", "x3"]).fill_nan(None)
    labels = [None if row == 30 else ["北京", "NA", "b"][row % 3] for row in range(ROWS)]
    return frame.with_columns(x4=pl.Series(labels)), (numbers[:, 3] > 10).astype(int)


def output(step, X):
    if isinstance(step, Transformer):
        return step.transform(X)
    return step.apply(X) if isinstance(step, RowStep) else step.is_outlier(X) if hasattr(step, "is_outlier") else None


def assert_same_effect(one, other):
    assert_frame_equal(one.frame, other.frame)
    assert_frame_equal(*(findings_frame(problems_of(worst_first(effect.findings))) for effect in (one, other)))
    if one.scores is not None:
        np.testing.assert_allclose(one.scores, other.scores, rtol=1e-6, atol=1e-9)


def test_pandas_polars_and_numpy_come_back_in_kind(method):
    frame, y = sample()
    pandas = frame.to_pandas().set_axis(np.arange(ROWS)[::-1] * 2)
    inputs = [frame, pandas, pandas.to_numpy()]
    untouched = pandas.copy(deep=True)
    steps = [method().fit(X, y) for X in inputs]
    for step, X in zip(steps[1:], inputs[1:], strict=True):
        assert_same_effect(step.run(X), steps[0].run(frame))
    pd.testing.assert_frame_equal(pandas, untouched)
    outputs = [output(step, X) for step, X in zip(steps, inputs, strict=True)]
    if isinstance(steps[0], Transformer | RowStep):
        assert [type(out) for out in outputs] == [pl.DataFrame, pd.DataFrame, np.ndarray]
        assert outputs[0].shape == outputs[1].shape == outputs[2].shape
        assert outputs[0].columns == list(outputs[1].columns)
    if isinstance(steps[0], Transformer):
        assert outputs[1].index.equals(pandas.index)
        assert list(steps[0].get_feature_names_out()) == outputs[0].columns


def test_fitted_step_keeps_its_promises(method):
    frame, y = sample()
    new, _ = sample(seed=1)
    step = method().fit(frame, y)
    whole = step.run(new)

    loaded = reloaded(step)
    assert_same_effect(loaded.run(new), whole)
    assert_same_effect(loaded.run(frame), step.run(frame))
    assert isinstance(loaded.learned(), pl.DataFrame)
    assert all(exhibit.title for exhibit in loaded.exhibits(new))

    reordered = step.run(new.select(reversed(new.columns)).with_columns(extra=pl.lit("kept")))
    assert whole.regridded or reordered.frame["extra"].unique().to_list() == ["kept"]
    assert_frame_equal(reordered.frame.select(whole.frame.columns), whole.frame)

    nothing = step.run(new.clear())
    assert nothing.frame.height == 0
    assert nothing.frame.columns == whole.frame.columns

    if isinstance(step, Imputer):
        for column in new:
            known = column.is_not_null()
            assert whole.frame[column.name].filter(known).equals(column.filter(known))
    if isinstance(step, Finder):
        assert whole.frame.equals(new)
        assert all(found.reason for found in whole.findings)
    if isinstance(step, Detector):
        assert np.isfinite(whole.scores).all()
        flagged = {row for found in whole.findings if found.level != "unusual" for row in found.rows}
        assert flagged == set(np.flatnonzero(step.is_outlier(new)))
    if step.scope == "row":
        assert_same_alone(step, new, whole)
        assert_same_alone(step, frame, step.run(frame))


def assert_same_alone(step, frame, whole):
    for row in (0, 5, 17, 30):
        alone = step.run(frame[row : row + 1])
        if whole.kept is not None:
            assert alone.frame.height == (row in whole.kept)
            continue
        assert_frame_equal(alone.frame, whole.frame[row : row + 1], check_dtypes=False)
        if whole.scores is not None:
            np.testing.assert_allclose(alone.scores, whole.scores[row], rtol=1e-6, atol=1e-9)


AWKWARD = {
    "one row": lambda frame: frame.head(1),
    "constant column": lambda frame: frame.with_columns(x1=pl.lit(3.0)),
    "all-missing columns": lambda frame: frame.with_columns(x1=pl.lit(None, pl.Float64), x4=pl.lit(None, pl.String)),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_awkward_tables_work_or_get_a_clear_error(method):
    frame, y = sample()
    with pytest.raises(InputError, match="without rows"):
        method().fit(frame.clear(), y[:0])
    cases = [(label, make(frame), {}) for label, make in AWKWARD.items()]
    for label, table, more in [*cases, ("no columns", frame, {"columns": []})]:
        try:
            step = method(**more).fit(table, y[: table.height])
        except MissingExtraError:
            raise
        except InputError:
            assert label != "constant column"
            continue
        for X in (table, frame):
            try:
                effect = step.run(X)
            except InputError:
                assert X is frame
                continue
            assert effect.scores is None or np.isfinite(effect.scores).all(), label
            assert not any(column.is_infinite().any() for column in effect.frame if column.dtype.is_float()), label


def test_docstring_documents_every_parameter(method):
    cls = type(method())
    assert ">>>" in cls.__doc__
    documented = "".join(base.__doc__ or "" for base in cls.__mro__)
    assert [name for name in method().get_params(deep=False) if f"{name}:" not in documented] == []


def test_a_recipe_reads_back_as_it_was_written(method):
    step = method()
    plan = Plan(ReadOptions(), [specify(step)])
    written = to_toml(plan)
    assert to_toml(from_toml(written, "recipe.toml")) == written
