"""Whole files: the published ones, and replay with the settled options."""

import json
from datetime import date

import polars as pl
import pytest

from tabwash.core.errors import InputError
from tabwash.io import describe, read
from tabwash.recipe.spec import Plan
from tabwash.recipe.storage.plan_file import from_toml, to_toml

FILES = (
    *("AirQualityUCI.csv", "ames_train.csv", "beijing_pm25.csv", "catering_sale.xls", "cumcm2022c_glass.xlsx"),
    *("jena_mpi_roof_2024.csv", "nbs_province_gdp_gbk.csv", "openaq_long.csv", "pima.csv", "telco_churn.csv"),
    "toa5_flux_10hz.dat",
)


@pytest.mark.parametrize("name", FILES)
def test_published_files_agree_with_their_known_facts(data_dir, name):
    known = json.loads((data_dir / "files" / "truth.json").read_text("utf-8"))[name]
    for found in read(data_dir / "files" / name):
        truth = known if "data_rows" in known else known["sheets"][found.sheet]
        facts = json.loads(json.dumps(describe(found)))
        missing = {column["name"]: column["missing"] for column in facts["columns"] if column["kind"] == "number"}
        expected = {column: sum(truth["missing"].get(column, {}).values()) for column in truth["numeric_columns"]}
        suggested = {doubt.column: doubt.count for doubt in found.profile.doubts}
        if name == "pima.csv":
            assert suggested == {column: count for column, count in expected.items() if count}
            expected = dict.fromkeys(expected, 0)
        else:
            assert not suggested
        assert (facts["rows"], [column["name"] for column in facts["columns"]]) == (
            truth["data_rows"],
            truth["columns"],
        )
        assert (facts["time"], facts["by"]) == (truth["time_columns"], truth.get("group_columns", []))
        # A flag or a class written in digits may count as a number.
        assert {column: missing[column] for column in missing if column not in truth["id_or_code_columns"]} == expected
        assert facts["newest_first"] == ("newest first" in truth.get("order", ""))

        (again,) = read(data_dir / "files" / name, found.settled)
        assert again.table.equals(found.table)
        assert (again.table.schema, again.profile, again.settled) == (found.table.schema, found.profile, found.settled)


FITTED = (
    "day;site;zip;room;rain;sold;note\n"
    "13.03.2024;Köln;01067;A;1,5;1;\n13.03.2024;Bonn;10115;B;2,5;0;\n"
    "14.03.2024;Köln;01067;A;0,5;1;\n14.03.2024;Bonn;10115;B;3,5;0;\n"
)


@pytest.fixture
def settled(reading):
    plan = Plan(reading(FITTED, saved_as="latin-1", target="sold").settled, [])
    return from_toml(to_toml(plan), "recipe.toml").read


def test_tomorrows_file_may_be_saved_otherwise(reading, settled):
    found = reading("extra,rain,room,zip,site,day,note\n7,trace,12,80331,Köln,01.04.2024,wet\n", settled)
    assert found.table.rows() == [(7, None, "12", 80331, "Köln", date(2024, 4, 1), "wet")]
    assert (found.profile.time, found.profile.by) == (["day"], ["site"])
    assert [found.profile.kinds[name] for name in ("rain", "room", "zip")] == ["number", "category", "id"]
    assert found.emptied.rows() == [(0, "rain", "trace", True)]


def test_a_frame_can_be_replayed_too(settled):
    frame = pl.DataFrame({"day": [date(2024, 4, 1)], "room": [12.0], "rain": [None]})
    (found,) = read(frame, settled)
    assert found.table.rows() == [(date(2024, 4, 1), "12", None)]


def test_an_absent_pinned_column_is_left_to_the_recipe(reading, settled):
    assert reading("rain,zip\n1.5,7\n", settled).profile.time == ["day"]


def test_a_mistyped_column_is_named(reading):
    with pytest.raises(InputError, match=r"no column 'sight' for --by\. Did you mean 'site'"):
        reading(FITTED, by=["sight"])
    with pytest.raises(InputError, match=r"Line 2, column 'room': 'A' is no date"):
        reading(FITTED, time=["room"])


def test_every_guess_is_stated(reading):
    said = " ".join(reading("Rain log\n" + FITTED.replace("3,5", "-999"), saved_as="latin-1").assumptions)
    for fact in ("windows-1252", "semicolons", "on line 2", "title: line 1", "day first", "decimal mark in rain"):
        assert fact in said
    assert said.endswith(
        "given by day. The rows form a separate series for each site. -999 stands for a missing value in rain."
    )
