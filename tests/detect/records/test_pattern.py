import polars as pl
import pytest

from tabwash.detect import Pattern


def found_in(labels):
    table = pl.DataFrame({"label": labels})
    return dict(Pattern().fit(table).detect(table).select("value", "expected").rows())


def test_departures_from_a_shape_get_the_one_repair_that_fits():
    wrong = {"55-51234": "555-1234", "555-12x34": "555-1234", "555-1234 (home)": "555-1234", "555-123": None}
    assert found_in([f"{200 + row}-{row:04}" for row in range(200)] + list(wrong)) == wrong


@pytest.mark.parametrize(
    "labels",
    [
        [f"A{number}" for number in range(950, 10_020)],
        [f"{number} {street}" for number in range(30) for street in ("Main St", "Elm Road", "Oak Lane")]
        + ["5 Old Mill Road"],
        [f"{number}-AB" for number in range(100, 190)] + [f"AB{number}" for number in range(10)],
        ["SI1", "SI2", "VS1", "VS2"] * 50 + ["IF"],
        [f"{number} patients" for number in range(2, 30)] + ["1 patient"] * 10,
        [f"{number} {unit}" for number in range(30) for unit in ("days", "weeks")],
    ],
    ids=["a counter", "addresses", "two shapes", "grades", "a plural", "two units"],
)
def test_variety_is_no_error(labels):
    assert found_in(labels) == {}


def test_known_formats():
    # The example of GB 11643-1999, then with a wrong digit, of the first generation, and masked.
    cards = ["11010519491231002X"] * 20 + ["11010519491231003X", "110105491231002", "110105********002X"]
    assert list(found_in(cards)) == ["11010519491231003X"]
    assert set(found_in(["13800138000"] * 20 + ["010-12345678", "1380013800", "12800138000"])) == {
        "1380013800",
        "12800138000",
    }
    assert list(found_in(["a@example.org"] * 20 + ["a@example,org"])) == ["a@example,org"]


def test_one_unit_in_several_spellings_proposes_the_number():
    assert found_in(["12.0 oz.", "16 OZ", "19.2 ounces"] * 10) == {
        "12.0 oz.": "12",
        "16 OZ": "16",
        "19.2 ounces": "19.2",
    }


def test_an_id_in_another_case_or_width():
    assert found_in([f"AB{row:03}" for row in range(99)] + ["ab100", "ＡB１01"]) == {
        "ab100": "AB100",
        "ＡB１01": "AB101",
    }


def test_a_short_mobile_number_is_found_among_many_landlines():
    phones = [f"139{row:08}" if row % 3 else f"021-6{row:07}" for row in range(60)]
    assert found_in([*phones, "1391234567"]) == {"1391234567": None}
