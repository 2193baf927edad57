import numpy as np
import polars as pl

import tabwash
from tabwash import detect


def month(number, rows=300):
    rng = np.random.default_rng(number)
    sizes = rng.uniform(40, 60, rows).round(1)
    level = 100 * number + rng.uniform(0, 10, rows).round(1)
    return pl.DataFrame({"period": [2000 + number] * rows, "level": level, "size": sizes})


def test_columns_that_moved_are_judged_at_their_new_level_and_the_rest_as_before():
    later = month(6)
    later[3, "level"], later[8, "size"] = 6050, 500
    steps = tabwash.clean(month(1)).recipe.steps
    cells = steps["detect.auto_cells"].detect(later)
    assert sorted(cells.select("row", "column").rows()) == [(3, "level"), (8, "size")]
    assert np.flatnonzero(steps["detect.auto_rows"].run(later).scores > 1).tolist() == [8]


def test_a_minority_in_another_unit_is_no_drift():
    later = month(1).with_columns(pl.col("size") * np.where(np.arange(300) % 4, 1, 1000))
    assert detect.AutoCells(drift=True).fit(month(1)).detect(later)["row"].sort().to_list() == list(range(0, 300, 4))


def test_by_itself_a_detector_holds_every_row_against_the_fitted_ones():
    assert detect.AutoRows().fit(month(1)).detect(month(6)).height == 300


def test_cells_known_to_be_wrong_at_fit_do_not_hide_a_later_move():
    first = month(1, 2000).with_columns(level=pl.when(pl.int_range(2000) % 64 == 0).then(5000.0).otherwise("level"))
    recipe = tabwash.clean(first, range={"level": (0, 1000)}).recipe
    for name in ("detect.auto_cells", "detect.auto_rows"):
        assert recipe.steps[name].detect(month(6)).filter(level="suspect").is_empty()
