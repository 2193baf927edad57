import sys

import numpy as np
import polars as pl
import pytest

from tabwash.core.errors import InputError, MissingExtraError
from tabwash.core.progress import listening
from tabwash.impute import GAN, RNN
from tests.stored.reloading import reloaded
from tests.tables import blank

torch = pytest.importorskip("torch")

SMALL = {"window": 24, "units": 12, "batch_size": 16, "time": "time", "by": "station"}
MAKERS = {
    "rnn": lambda steps=200, **more: RNN(steps=steps, **SMALL, **more),
    "end to end": lambda steps=120, **more: GAN(latent=8, steps=steps, learning_rate=0.01, **SMALL, **more),
    "two stage": lambda steps=120, **more: GAN("two_stage", latent=8, steps=steps, searches=20, **SMALL, **more),
}

TIME = np.arange(600) % 300
LEVEL = np.repeat([10, 30], 300)
TRUTH = pl.DataFrame(
    {
        "time": TIME,
        "station": np.repeat(["a", "b"], 300),
        "u": (LEVEL + 10 * np.sin(TIME / 3)).round(1),
        "v": (LEVEL + 10 * np.cos(TIME / 3)).round(1),
    }
)
HIDDEN = (TIME % 50 >= 20) & (TIME % 50 < 30)
GAPPY = blank(TRUTH, u=HIDDEN)


@pytest.fixture(scope="module", params=MAKERS)
def fitted(request):
    return MAKERS[request.param]().fit(GAPPY)


def error(filled):
    return (filled["u"] - TRUTH["u"]).filter(HIDDEN).abs().mean()


def test_blocks_are_filled_far_better_than_by_a_line_or_the_mean(fitted):
    filled = fitted.transform(GAPPY)
    assert error(filled) < error(GAPPY.interpolate()) / 2
    assert error(filled) < error(GAPPY.fill_null(strategy="mean")) / 3
    assert filled["u"].is_between(GAPPY["u"].min(), GAPPY["u"].max()).all()
    assert filled["u"].round(1).equals(filled["u"])


def test_a_series_is_filled_alike_alone_and_in_any_row_order(fitted):
    alone = fitted.transform(GAPPY[300:].reverse()).reverse()
    np.testing.assert_allclose(alone["u"], fitted.transform(GAPPY)["u"][300:], atol=0.101)


def test_new_gaps_short_series_and_drifted_levels(fitted):
    new = TRUTH[:12].with_columns(pl.col("u") + 100, v=pl.when(pl.col("time") != 5).then(pl.col("v") + 100))
    assert fitted.transform(new)["v"][5] == pytest.approx(TRUTH["v"][5] + 100, abs=6)


def test_a_saved_network_fills_without_torch(fitted, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    loaded = reloaded(fitted)
    assert loaded.transform(GAPPY).equals(fitted.transform(GAPPY))
    with pytest.raises(InputError, match="weights do not suit"):
        loaded.set_params(units=5).transform(GAPPY)
    with pytest.raises(MissingExtraError, match=r"pip install .*deep"):
        loaded.fit(GAPPY)


@pytest.mark.parametrize("kind", MAKERS)
def test_training_is_seeded_shows_progress_and_leaves_global_state_alone(kind):
    before, told = (torch.get_rng_state(), np.random.get_state()[1].copy(), torch.get_num_threads()), []
    with listening(lambda *progress: told.append(progress)):
        one, same, other = (MAKERS[kind](4, random_state=seed).fit(GAPPY).weights_ for seed in (0, 0, 1))
    assert all((one[name] == same[name]).all() for name in one)
    assert (one["out.weights"] != other["out.weights"]).any()
    assert told[-1][1] == told[-1][2] > 0
    assert torch.equal(before[0], torch.get_rng_state())
    assert (before[1] == np.random.get_state()[1]).all()
    assert before[2] == torch.get_num_threads()


def test_gaps_that_are_left_say_why():
    log = GAPPY.with_columns(v=pl.lit(None, pl.Float64), time=pl.when(pl.col("time") != 25).then("time"))
    left = MAKERS["rnn"](1, columns=["u", "v"]).fit(log).run(log).gaps_left
    assert left == [("u", 2, "the row has no time"), ("v", 600, "the column had no values to learn from")]


def test_a_direction_is_filled_across_north():
    log = pl.DataFrame({"wind_dir": [300, 320, 340, 350, None, 10, 20, 40, 60]})
    filled = RNN(window=8, units=2, steps=1).fit_transform(log)["wind_dir"][4]
    assert 0 <= filled < 360
    assert min(filled, 360 - filled) < 60
