"""A table in parts gives what the same table in one piece gives."""

import os
import signal
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tabwash
from tabwash import InputError
from tabwash.partitioned import batches, sampling
from tabwash.partitioned import parts as finding
from tabwash.partitioned.dealing import Batch
from tabwash.partitioned.workers import Workers, local_cluster


def log(rows=1200, stations=3):
    """Stations' hourly readings, interleaved, with gaps, codes, spikes and a row entered twice."""
    rng = np.random.default_rng(0)
    hour, station = np.divmod(np.arange(rows), stations)
    level = 10 * station + 3 * np.sin(hour / 4)
    values = (level[:, None] * [1, 2] + rng.normal(0, 0.2, (rows, 2))).round(2)
    values[rng.random(values.shape) < 0.02] = np.nan
    values[[100, 700], 0] += 30
    values[[5, 900], 1] = -999
    table = pl.DataFrame(
        {"time": hour * 3600, "station": np.array(list("ABC"))[station], "a": values[:, 0], "b": values[:, 1]}
    )
    return pl.concat([table, table[40]]).with_columns(pl.from_epoch("time")).fill_nan(None)


def write_parts(table, folder, count=12):
    folder.mkdir()
    for number, rows in enumerate(np.array_split(np.arange(table.height), count)):
        table[rows].write_csv(folder / f"{number}.csv")
    return folder


def assert_same(parted, whole):
    assert_frame_equal(parted.table, whole.table, check_dtypes=False)
    assert_frame_equal(parted.changes.drop("line", "file"), whole.changes.drop("line"))
    assert_frame_equal(parted.findings.drop("line", "file"), whole.findings.drop("line"))
    for key in ("changes", "output", "fills", "findings"):
        assert parted.summary[key] == whole.summary[key]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CELLS", 2_000)
    monkeypatch.setattr(finding, "SMALL_BYTES", 0)


@pytest.mark.parametrize(
    ("dropped", "options"),
    [([], {"outliers": "drop"}), (["time"], {"outliers": "replace", "fill": "estimate"}), ([], {"resample": "6h"})],
    ids=["series", "rows", "resampled"],
)
def test_parts_give_what_one_file_gives(tmp_path, dropped, options):
    table = log().drop(dropped)
    table.write_csv(tmp_path / "whole.csv")
    whole = tabwash.clean(tmp_path / "whole.csv", **options)
    parted = tabwash.clean(write_parts(table, tmp_path / "parts"), **options)
    assert whole.summary["changes"]["filled"]
    assert_same(parted, whole)


@pytest.mark.parametrize("small", [0, 10**6], ids=["on disk", "in memory"])
def test_fills_on_a_new_grid_are_logged_with_its_rows_and_the_source_lines(tmp_path, monkeypatch, small):
    monkeypatch.setattr(finding, "SMALL_BYTES", small)
    table = log().filter(pl.int_range(pl.len()) % 100 != 50).unique(maintain_order=True)
    result = tabwash.clean(
        write_parts(table, tmp_path / "parts", 3), steps=["rows.regrid", "impute.interpolate columns=a"]
    )
    filled = result.changes.filter(action="filled", column="a")
    assert filled.height == table["a"].null_count() + 12
    np.testing.assert_allclose(result.table["a"].gather(filled["row"]), filled["new"].cast(pl.Float64))
    read = filled.drop_nulls("line")
    assert read.height == table["a"].null_count()
    for file, line, row in read.select("file", "line", "row").rows():
        assert pl.read_csv(tmp_path / "parts" / file)["b"][line - 2] == result.table["b"][row]


def test_records_and_a_broken_column_are_judged_across_parts(tmp_path):
    rows = pl.int_range(600)
    orders = pl.select(
        order=pl.format("N{}", rows),
        zip=pl.format("Z{}", rows % 20),
        city=pl.format("C{}", rows % 20 // 2),
        sum=rows % 37 * 1.5 + 3,
    )
    recipe = tabwash.clean(orders, key="order", rule="sum < 100").recipe
    orders[590, "order"], orders[300, "city"] = "N1", "C7"
    broken = orders.with_columns(pl.col("sum") * 100)
    parted, whole = recipe.apply(write_parts(broken, tmp_path / "parts", 3)), recipe.apply(broken)
    assert {"key", "dependency", "batch"} <= set(whole.findings["kind"])
    assert_same(parted, whole)


@pytest.mark.parametrize("count", [1, 20], ids=["one large part", "many small parts"])
def test_batches_have_the_same_size_whatever_the_parts(tmp_path, monkeypatch, count):
    heights, replay = [], Batch.replay
    monkeypatch.setattr(Batch, "replay", lambda batch, *rest: heights.append(len(batch.rows)) or replay(batch, *rest))
    table = log(rows=2999).select("a", "station")
    whole = tabwash.clean(table, steps=["impute.statistic"])
    assert_same(whole.recipe.apply(write_parts(table, tmp_path / "parts", count)), whole.recipe.apply(table))
    assert heights == [1000] * 3


def test_no_row_is_encoded_with_its_own_target(tmp_path):
    table = log().select(label=pl.format("L{}", pl.int_range(pl.len()) % 400), y="a")
    options = {"steps": ["encode.target smoothing=0"], "target": "y", "kinds": "label=category"}
    assert_same(tabwash.clean(write_parts(table, tmp_path / "parts", 3), **options), tabwash.clean(table, **options))


def test_the_command_writes_parts_in_order_with_one_log(command):
    write_parts(log(), Path("parts"))
    status, printed = command("clean", "parts/*.csv", "--step", "detect.z_score", "--fill", "none")
    assert (status, "6.csv, line 101: a is" in printed) == (0, True)
    parts = sorted(Path("parts-clean/clean").iterdir())
    assert pl.concat(map(pl.read_csv, parts))["a"].equals(log()["a"])
    assert pl.read_csv("parts-clean/changes.csv").select("row", "line").rows() == [(5, 7), (900, 101)]
    assert pl.read_csv("parts-clean/findings.csv").sort("row").select("row", "line").rows() == [(100, 102), (700, 101)]
    assert sorted(path.name for path in Path().iterdir()) == ["parts", "parts-clean"]


def test_the_fit_uses_stretches_from_every_part_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "MOST_ROWS", 120)
    result = tabwash.clean(write_parts(log(stations=1), tmp_path / "parts", 4), steps=["scale.standard"])
    hours = result.outcome.reading.table["time"].dt.epoch("s") // 3600
    assert (hours.diff().drop_nulls() != 1).sum() == 3
    assert any("sample of 121 rows" in sentence for sentence in result.assumptions)
    assert result.table.height == 1201


def test_a_long_series_is_cut_with_overlap_or_the_step_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "WHOLE_SERIES_CELLS", 3_000)
    table = log(rows=3000, stations=1)
    parts = write_parts(table, tmp_path / "parts")
    whole = tabwash.clean(table, steps=["detect.hampel", "impute.interpolate"])
    parted = whole.recipe.apply(parts)
    assert any("overlapping" in sentence for sentence in parted.assumptions)
    assert_same(parted, whole)
    with pytest.raises(InputError, match=r"series\.smooth must see a whole series"):
        tabwash.clean(parts, steps=["series.smooth"])


def test_one_part_settles_the_dates_and_ids_of_all(tmp_path):
    (tmp_path / "a.csv").write_text("day,id,v\n01/03/2024,17,1.5\n02/03/2024,18,2\n03/03/2024,19,2.5\n")
    (tmp_path / "b.csv").write_text("v,day,id\n3,13/03/2024,007\n4,14/03/2024,010\n")
    table = tabwash.clean(tmp_path, steps=[]).table
    assert table.select(pl.col("day").dt.month(), "id", "v").rows()[2:] == [
        (3, "19", 2.5),
        (3, "007", 3),
        (3, "010", 4),
    ]


def test_what_cannot_be_split_is_refused_by_name(tmp_path):
    parts = write_parts(log(), tmp_path / "parts", 2)
    with pytest.raises(InputError, match=r"rows\.deduplicate must see the whole table"):
        tabwash.clean(parts, steps=["rows.deduplicate"])
    log().drop("b").write_csv(parts / "9.csv")
    with pytest.raises(InputError, match=r"9\.csv and 0\.csv differ in their columns: only 0\.csv has b"):
        tabwash.clean(parts)


def test_a_dask_frame_comes_back_as_one():
    dd = pytest.importorskip("dask.dataframe")
    frame = log().to_pandas()
    whole = tabwash.clean(frame, steps=["impute.interpolate"])
    table = whole.recipe.apply(dd.from_pandas(frame, npartitions=3)).table
    np.testing.assert_array_equal(table.compute()["b"].to_numpy(float, na_value=np.nan), whole.table["b"])


def test_a_dask_frame_keeps_its_named_index_and_may_have_empty_partitions(tmp_path):
    dd = pytest.importorskip("dask.dataframe")
    frame = log()[:61].select("a", order=pl.int_range(pl.len()) * 3).to_pandas().set_index("order")
    parted = dd.from_pandas(frame, npartitions=3)
    result = tabwash.clean(parted.map_partitions(lambda some: some[some.index >= 70]), steps=["scale.standard"])
    assert result.table.compute().index.to_list() == list(range(72, 183, 3))
    assert "order" in pl.read_csv(result.save(tmp_path) / "clean/part-00000.csv").columns


def test_answers_do_not_wait_on_the_workers_for_the_last_one():
    distributed = pytest.importorskip("distributed")

    def held_at_the_end(number):
        worker, deadline = distributed.get_worker(), time.monotonic() + 10
        everything_else_ran = lambda: worker.state.executed_count == 5  # noqa: E731
        while number == 0 and not (everything_else_ran() and not worker.data) and time.monotonic() < deadline:
            time.sleep(0.01)
        return number, len(worker.data)

    threads = local_cluster(n_workers=1, threads_per_worker=2, processes=False, protocol="tcp://")
    with threads, distributed.Client(threads) as client:
        answers = Workers(client).map(held_at_the_end, [(number,) for number in range(6)], "Waiting")
    assert [number for number, _ in answers] == list(range(6))
    assert answers[0] == (0, 0)


def die_once_while_cleaning(marker):
    """On a worker: end its process the first time that any worker is about to file its results."""
    from tabwash.partitioned import running

    put_back = running._put_back

    def dying(*arguments):
        try:
            os.close(os.open(marker, os.O_CREAT | os.O_EXCL))
        except FileExistsError:
            return put_back(*arguments)
        return os.kill(os.getpid(), signal.SIGKILL)

    running._put_back = dying


def test_two_real_workers_on_loopback_give_the_same_though_one_is_killed(tmp_path):
    distributed = pytest.importorskip("distributed")
    import cloudpickle
    import psutil

    whole = tabwash.clean(log(), outliers="replace")
    parts, marker = write_parts(log(), tmp_path / "parts", 4), str(tmp_path / "died")
    # Sent by value, since the workers cannot import this file.
    sabotage = cloudpickle.loads(
        cloudpickle.dumps(type(die_once_while_cleaning)(die_once_while_cleaning.__code__, {"os": os, "signal": signal}))
    )
    with local_cluster(n_workers=2) as cluster, distributed.Client(cluster) as client:
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        listening = [link for one in processes for link in one.net_connections() if link.status == "LISTEN"]
        assert {link.laddr.ip for link in listening} == {"127.0.0.1"}
        client.run(sabotage, marker)
        assert_same(whole.recipe.apply(parts, cluster=cluster.scheduler_address), whole.recipe.apply(log()))
    assert Path(marker).exists()
