"""A direction is an angle to every imputer, whatever its name."""

import numpy as np
import polars as pl
import pytest

from tabwash.core.errors import MissingExtraError
from tabwash.impute.backtest import contenders
from tests.impute.tables import HOUR, log
from tests.tables import blank

IMPUTERS = {label: one for label, one in contenders(series=True).items() if "two_stage" not in label}


@pytest.mark.parametrize("label", IMPUTERS)
def test_a_north_wind_is_never_filled_with_a_south_wind(label):
    rng = np.random.default_rng(0)
    wind = (20 * np.sin(HOUR / 9) + rng.normal(0, 6, len(HOUR))).round() % 360
    frame = blank(log(Windrichtung=wind, speed=rng.random(len(HOUR)).round(1)), HOUR % 7 == 3, "Windrichtung")[:300]
    imputer = IMPUTERS[label].set_params(time="time")
    if "steps" in imputer.get_params():
        imputer.set_params(steps=5, window=8, units=4)
    try:
        fills = imputer.fit_transform(frame)["Windrichtung"]
    except MissingExtraError:
        pytest.skip("needs the extra deep")
    assert not fills.has_nulls()
    assert pl.select(((fills >= 0) & (fills < 60)) | ((fills > 300) & (fills <= 360))).to_series().all()
