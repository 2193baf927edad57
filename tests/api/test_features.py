import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import tabwash

SKILLS = {"机器学习": 9.0, "数据清洗": 2.0, "python": 4.0, "excel": 0.0, "客户沟通": 0.0, "spark": 6.0}


@pytest.fixture(scope="module")
def jobs():
    """The pay follows from the words in a text, a number with a unit and a date, all as they were typed."""
    rng, rows = np.random.default_rng(0), 300
    has = rng.random((rows, len(SKILLS))) < 0.4
    years, days = rng.integers(0, 15, rows), rng.integers(0, 700, rows)
    raw = pd.DataFrame(
        {
            "job_id": [f"J{row:05}" for row in range(rows)],
            "posted": (pd.Timestamp("2023-01-01") + pd.to_timedelta(days, "D")).strftime("%Y/%m/%d"),
            "travel": [None if row % 17 == 0 else f"{10 * year} km" for row, year in enumerate(years)],
            "description": [
                f"Team {rng.integers(1000)} is hiring and looks for someone who brings "
                + "、".join(np.array(list(SKILLS))[row])
                for row in has
            ],
        }
    )
    return raw, has @ list(SKILLS.values()) + 0.8 * years + days / 100 + rng.normal(0, 1, rows)


def test_a_raw_frame_goes_into_a_pipeline(jobs):
    assert cross_val_score(make_pipeline(tabwash.Features(), Ridge()), *jobs, cv=2).mean() > 0.85


def test_text_does_not_leak_the_target(jobs):
    raw, pay = jobs
    shuffled = np.random.default_rng(1).permutation(pay)
    assert cross_val_score(Ridge(10), tabwash.Features().fit_transform(raw, shuffled), shuffled).mean() < 0.02


def test_it_gives_the_numbers_of_the_command_and_takes_each_row_by_itself(jobs):
    raw, pay = jobs
    features = tabwash.Features().set_output(transform="pandas")
    table = tabwash.clean(raw.assign(y=pay), features=True, target="y", time="").table.drop(columns=["job_id", "y"])
    pd.testing.assert_frame_equal(features.fit_transform(raw, pay), table.astype(float))
    together = features.transform(raw[raw.columns[::-1]])
    pd.testing.assert_frame_equal(features.transform(raw[17:18]), together[17:18])


def test_a_recipes_pipeline_takes_what_apply_takes(jobs, tmp_path):
    raw = jobs[0]
    raw.to_csv(path := tmp_path / "jobs.csv", index=False)
    recipe = tabwash.clean(path, features=True, time="").recipe
    pipeline = recipe.to_pipeline()
    assert pipeline.transform(path).equals(recipe.apply(path).table)
    pd.testing.assert_frame_equal(pipeline.transform(raw), recipe.apply(raw).table)
    assert len(clone(pipeline).fit_transform(raw)) == len(raw)


def test_numbers_are_taken_out_of_ranges():
    low = np.random.default_rng(0).integers(5, 40, 120)
    raw = pd.DataFrame({"pay": [f"{one}k-{one + 5 + one % 7}k" for one in low]})
    matrix = tabwash.Features().set_output(transform="pandas").fit_transform(raw)
    assert max(abs(np.corrcoef(matrix[name], low)[0, 1]) for name in matrix if "topic" not in name) > 0.98
