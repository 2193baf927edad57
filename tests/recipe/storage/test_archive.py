import io
import json
import zipfile

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.preprocessing import StandardScaler

import tabwash
from tabwash import InputError
from tabwash.recipe.storage import archive

TABLE = pl.DataFrame(np.random.default_rng(0).normal(size=(40, 2)).round(2), schema=["a", "b"])


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "fitted.zip"
    tabwash.Recipe(["detect.ecod", "detect.knn", "impute.statistic"]).fit(TABLE).save(path)
    return path


def rewritten(saved, path, change):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return path


def test_the_file_holds_json_and_arrays_and_is_the_same_each_time(saved, tmp_path):
    with zipfile.ZipFile(saved) as archive:
        assert {name.rpartition(".")[2] for name in archive.namelist()} == {"json", "toml", "npy"}
        assert json.loads(archive.read("fitted.json"))["format"] == 2
    tabwash.Recipe(["detect.ecod", "detect.knn", "impute.statistic"]).fit(TABLE).save(tmp_path / "again.zip")
    assert (tmp_path / "again.zip").read_bytes() == saved.read_bytes()


def test_training_rows_are_declared(saved):
    assert any("holds rows" in line and "detect.knn" in line for line in tabwash.load(saved).apply(TABLE).assumptions)


@settings(max_examples=60)
@given(place=st.floats(0, 1, exclude_max=True), cut=st.booleans())
def test_a_damaged_file_is_refused_or_unharmed(saved, place, cut):
    data = bytearray(saved.read_bytes())
    at = int(place * len(data))
    data[at] ^= 0x55
    damaged = saved.with_name("damaged.zip")
    damaged.write_bytes(data[:at] if cut else data)
    try:
        recipe = tabwash.load(damaged)
    except InputError as error:
        assert "damaged" in str(error) or "limit" in str(error)
    else:
        assert recipe.apply(TABLE).findings.equals(tabwash.load(saved).apply(TABLE).findings)


def test_a_pickled_array_is_not_opened(saved, tmp_path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], dtype=object), allow_pickle=True)
    path = rewritten(saved, tmp_path / "f.zip", lambda name, data: pickled.getvalue() if ".npy" in name else data)
    with pytest.raises(InputError, match="damaged"):
        tabwash.load(path)


def test_an_edited_member_is_noticed(saved, tmp_path):
    path = rewritten(saved, tmp_path / "f.zip", lambda _, data: data.replace(b'"threshold_"', b'"treshold_"'))
    with pytest.raises(InputError, match="changed after saving"):
        tabwash.load(path)


def test_a_later_format_asks_for_an_upgrade(saved, tmp_path):
    path = rewritten(saved, tmp_path / "f.zip", lambda _, data: data.replace(b'"format": 2', b'"format": 3'))
    with pytest.raises(InputError, match="Upgrade"):
        tabwash.load(path)


def test_a_file_that_unpacks_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(archive, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="limit"):
        tabwash.load(saved)


def test_a_users_own_estimator_works_in_memory_and_cannot_be_saved(tmp_path):
    result = tabwash.clean(TABLE, steps=[StandardScaler()])
    np.testing.assert_allclose(result.table.to_numpy(), StandardScaler().fit_transform(TABLE.to_numpy()))
    with pytest.raises(InputError, match="your own estimator"):
        result.save(tmp_path / "out")
    assert list(tmp_path.iterdir()) == []
