import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from tabwash.core import catalogue, method_docs


def test_clean_then_apply(command, people):
    people.write_csv("people.csv")
    status, printed = command("clean", "people.csv")
    assert status == 0
    assert "line 202: weight is 53" in printed
    assert (
        Path("people-clean/clean.csv").read_text(encoding="utf-8-sig").splitlines() == people.write_csv().splitlines()
    )
    assert command("apply", "people-clean/fitted.zip", "people.csv", "--out", "again")[0] == 0
    assert Path("again/findings.csv").read_bytes() == Path("people-clean/findings.csv").read_bytes()


def test_inspect_writes_nothing(command, people):
    people.write_csv("people.csv")
    facts = json.loads(command("inspect", "people.csv", "--json")[1])
    assert (facts["rows"], [column["kind"] for column in facts["columns"]]) == (201, ["id", "number", "number"])
    assert "201 rows, 3 columns" in command("inspect", "people.csv")[1]
    assert [path.name for path in Path().iterdir()] == ["people.csv"]


def test_compare_prints_each_imputers_error(command, people, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    people.write_csv("people.csv")
    status, printed = command("compare", "people.csv")
    assert status == 0
    assert printed.index("impute.auto_imputer") < printed.index("impute.statistic")


def test_methods_lists_the_catalogue_and_shows_one(command):
    listed = command("methods")[1]
    assert all(name in listed for name in catalogue.METHODS)
    assert all(part in command("methods", "detect.lof")[1] for part in ("k=", "n_jobs=None", ">>> "))


@pytest.mark.parametrize("name", catalogue.METHODS)
def test_the_manual_read_from_source_has_the_classes_parameters(name):
    entry = method_docs.entry(name)
    assert sorted(parameter.name for parameter in entry.parameters) == catalogue.method_class(name)._get_param_names()
    assert all(parameter.meaning for parameter in entry.parameters)


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        (b"", ["clean", "in.csv"], "empty"),
        (bytes(range(256)) * 9, ["clean", "in.csv"], "binary"),
        (b"a,b\n1,2\n3,4,5\n6,7\n", ["clean", "in.csv"], "line 3"),
        (b'a,b\n1,2\n3,"cut of', ["clean", "in.csv"], "line 3"),
        (b"a\n1\n", ["clean", "absent.csv"], "absent.csv"),
        (b"stepz = []", ["clean", "in.csv", "--recipe", "in.csv"], "'stepz'"),
        (b"a\n1\n", ["apply", "in.csv", "in.csv"], "damaged"),
        (b"a\n1\n", ["clean", "in.csv", "--step", "detect.lof k=x"], "k must be"),
        (b"a\n1\n", ["clean", "in.csv", "--fill", "most"], "most"),
        (b"a\n1\n", ["clean", "in.csv", "--out", "in.csv"], "is a file"),
        (b"a\n1\n", ["review", "."], "summary.json"),
        (b"a\n1\n", ["methods", "detect.loff"], "detect.lof"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_exits_with_2_and_names_the_cause(command, content, arguments, cause):
    Path("in.csv").write_bytes(content)
    status, printed = command(*arguments)
    assert (status, cause in printed) == (2, True), printed
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


def test_control_codes_in_a_file_do_not_reach_the_terminal(command):
    pl.DataFrame({"kg\x1b[2J": [1.5, 2.5]}).write_parquet("in.parquet")
    assert "\x1b" not in command("inspect", "in.parquet")[1]


PROBE = """
import sys
from tabwash.cli import main
for arguments in {commands!r}:
    sys.argv[1:] = arguments
    try:
        main()
    except SystemExit as stop:
        assert not stop.code
print("loaded:", sorted({modules!r} & set(sys.modules)))
"""


@pytest.mark.parametrize(
    ("commands", "modules"),
    [
        ([["--help"], ["methods"], ["methods", "impute.knn"], ["inspect", "in.csv"]], {"sklearn", "numba"}),
        ([["clean", "in.csv"]], {"numba", "torch", "dask"}),
    ],
)
def test_small_jobs_import_nothing_heavy(people, tmp_path, commands, modules):
    people.with_columns(people["height"].scatter(3, None)).write_csv(tmp_path / "in.csv")
    code = PROBE.format(commands=commands, modules=modules)
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.endswith("loaded: []\n")
