import json
import os
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    folder = Path(os.environ.get("TABWASH_DATA", "no-data"))
    if not folder.is_dir():
        pytest.skip("the published data is absent: set TABWASH_DATA")
    return folder.resolve()


@pytest.fixture(scope="session")
def case(data_dir):
    """A known answer by its id. A table that it names is under data_dir / "reference"."""
    cases = json.loads((data_dir / "reference" / "cases.json").read_text(encoding="utf-8"))
    return {entry["id"]: entry for entry in cases}.__getitem__


@pytest.fixture
def people():
    """200 people whose weight is near height - 105, and last one of 182 cm and 53 kg."""
    rng = np.random.default_rng(0)
    height = rng.normal(172, 9, 200).round()
    weight = (height - 105 + rng.normal(0, 2, 200)).round()
    table = {"id": [f"{row:04}" for row in range(201)], "height": [*height, 182], "weight": [*weight, 53]}
    return pl.DataFrame(table, strict=False).cast({"height": pl.Int64, "weight": pl.Int64})


@pytest.fixture(scope="session")
def ledger_folder(tmp_path_factory):
    import tabwash
    from tests.api.ledger import OPTIONS, ledger

    folder = tmp_path_factory.mktemp("ledger")
    ledger().write_csv(folder / "in.csv")
    return tabwash.clean(folder / "in.csv", **OPTIONS).save(folder / "out").parent


@pytest.fixture
def results(ledger_folder, tmp_path):
    """The test's own copy of the results for tests.api.ledger, with in.csv beside the folder."""
    return shutil.copytree(ledger_folder, tmp_path, dirs_exist_ok=True) / "out"


@pytest.fixture(params=["in memory", "on disk"])
def either_place(request, monkeypatch):
    """Where several files are stacked, whatever their size."""
    in_memory = request.param == "in memory"
    monkeypatch.setattr("tabwash.partitioned.parts.Parts.fit_in_memory", lambda self: in_memory and bool(self.paths))


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs the command in this process, in an empty folder: (exit status, what it printed)."""
    from tabwash.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["tabwash", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return run
