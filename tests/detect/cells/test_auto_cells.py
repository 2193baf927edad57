"""AutoCells on published files. Its three checks have their own tests in the folder `cells`."""

import json

import numpy as np
import polars as pl
import pytest

import tabwash
from tabwash.detect import AutoCells, AutoRows
from tabwash.io import read


@pytest.fixture
def findings(data_dir):
    def of(name, **options):
        table = read(data_dir / "files" / name)[0].table
        return AutoCells(**options).fit(table).detect(table)

    return of


@pytest.mark.parametrize("time", ["日期", None])
def test_the_suspect_catering_sales(data_dir, findings, time):
    truth = json.loads((data_dir / "files" / "truth.json").read_text(encoding="utf-8"))["catering_sale.xls"]
    values, suspects = set(findings("catering_sale.xls", time=time)["value"].cast(float)), truth["suspect_not_proven"]
    assert values >= set(suspects.values())
    assert len(values) <= len(suspects) + 3


def test_seniors_and_service_labels_are_no_outliers(findings):
    found = findings("telco_churn.csv")
    assert found.height < 15
    assert set(found["column"]) <= {"tenure", "MonthlyCharges", "TotalCharges"}


def test_the_cheap_huge_houses_are_found(data_dir, findings):
    found = findings("ames_train.csv")
    assert (1298, "SalePrice") in found.select("row", "column").rows()
    assert found.height < 50
    # Four of the other's cells are odd, which makes it an odd row.
    rows = AutoRows().fit_run(read(data_dir / "files" / "ames_train.csv")[0].table).findings
    assert {523, 1298} <= {int(one.rows[0]) for one in rows}


@pytest.mark.parametrize(
    ("name", "time"), [("beijing_pm25.csv", ["year", "month", "day", "hour"]), ("jena_mpi_roof_2024.csv", "Date Time")]
)
def test_rain_and_smog_are_few_findings(findings, name, time):
    assert findings(name, time=time).height < 70


def test_having_no_porch_is_no_error(data_dir):
    table = read(data_dir / "files" / "ames_train.csv")[0].table
    found = AutoCells().fit(table).detect(table)
    assert found.filter(column="3SsnPorch", value="0").is_empty()
    assert found.height > 5


@pytest.mark.parametrize("wrong", [40.0, 700.0], ids=["odd for its row", "a slipped point"])
def test_decimal_columns_get_the_findings_of_floats(wrong):
    rng = np.random.default_rng(0)
    height = rng.normal(172, 12, 400)
    weight = height - 102 + rng.normal(0, 1, 400)
    height[7], weight[7] = 172, wrong
    floats = pl.DataFrame({"h": height.round(1), "w": weight.round(1)})
    one, other = (
        tabwash.clean(table).findings.filter(kind="value") for table in (floats, floats.cast(pl.Decimal(10, 1)))
    )
    assert one["row"].to_list() == [7]
    assert other.select("row", "column", "expected").equals(one.select("row", "column", "expected"))
