from datetime import date

import polars as pl
import pytest

from tabwash.profile import kind_of

PHONES = [area * 10**7 + 5_550_000 + 7919 * nth % 9973 for nth in range(10) for area in (415, 212, 646)]


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("x0", range(100), "number"),
        ("rating", [1, 5, 3], "number"),
        ("flag", [True, False], "number"),
        ("has_id", [0, 1, 1], "number"),
        ("empty", [None, None], "number"),
        ("NO", [12, 9, 15], "number"),
        ("phone", [1, 2, 0], "number"),
        ("paid", [1, 2, 3], "number"),
        ("revenue", [20_240_001, 31_000_000], "number"),
        ("amountpaid", [31_250, 12_000, 45_100], "number"),
        ("passenger number", [31_250, 120_000, 45_100], "number"),
        ("facilityid", [30_000_113, 630_013_929, 30_000_113], "id"),
        ("objectid", [1, 2, 3], "id"),
        ("ProviderNumber", [10_018, 10_005, 10_018], "id"),
        ("No", [1, 2, 3], "id"),
        ("PassengerId", [3, 1, 2], "id"),
        ("Draft No", [1001, None, 1003], "id"),
        ("Slip #", range(60, 0, -1), "id"),
        ("Check Number", [1007, 1003, 1003], "id"),
        ("住院号", [50311, 48002], "id"),
        ("cell number", [12, 9, 15], "number"),
        ("电话", ["010-6000 0002", "010-6000 0017"] * 9, "id"),
        ("phone", ["yes", "no"] * 9, "category"),
        ("站号", [54511, 54511], "id"),
        ("x", [20_240_001, 20_240_003], "id"),
        ("x", [2**53 + 1, 1], "id"),
        ("x", [f"A-{number}" for number in range(50)], "id"),
        ("contact", PHONES, "id"),
        ("contact", [None, *map(float, PHONES)], "id"),
        ("contact", [f"({number // 10**7}) 555-{number % 10**4:04}" for number in PHONES] * 3, "id"),
        ("revenue", PHONES, "number"),
        ("x", [number // 1000 * 1000 for number in PHONES], "number"),
        ("x", [1_300_000_007 + 7_000_003 * year for year in range(30)], "number"),
        ("total_Wh", range(41_919_016, 41_919_316, 3), "number"),
        ("RECORD", [*range(60), *range(40)], "id"),
        ("day", [date(2024, 1, 1)], "time"),
        ("colour", ["red", "blue"], "category"),
        ("country code", ["DE", "FR"] * 9, "category"),
        ("remark", [f"seen {number} times" for number in range(50)], "text"),
        ("nested", [[1], [2]], "text"),
    ],
)
def test_kinds(name, values, kind):
    assert kind_of(pl.Series(name, values)) == kind
