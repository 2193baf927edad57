import polars as pl
import pytest

from tabwash.recipe.review.typed_values import Refusal, checked, respelt


@pytest.mark.parametrize(
    ("typed", "dtype", "written"),
    [
        (" １２．５ kg", pl.Float64, "12.5"),
        ("−1,250", pl.Int64, "-1250"),
        ("0,250", pl.Float64, "0.250"),
        ("Yes", pl.Boolean, "true"),
        ("2024年3月6日", pl.Date, "2024-03-06"),
        ("16/3/2024 14:30", pl.Datetime("us"), "2024-03-16 14:30:00"),
        ("2024-07-01 12:00", pl.Datetime("us", "Europe/Berlin"), "2024-07-01 12:00:00+02:00"),
        (" 007", pl.String, " 007"),
        ("nan", pl.Float64, None),
        ("12 lb", pl.Float64, None),
        ("3/4/2024", pl.Date, None),
        ("2024-02-30", pl.Date, None),
        ("12", pl.Date, None),
        ("1.10101E+17", pl.String, None),
    ],
)
def test_a_value_is_of_its_columns_kind_or_refused(typed, dtype, written):
    if written is None:
        with pytest.raises(Refusal):
            checked(typed, "x", dtype, "kg")
    else:
        assert checked(typed, "x", dtype, "kg") == written


@pytest.mark.parametrize(
    ("ours", "saved", "same"),
    [
        ("110101199305094217", "1.10101E+17", True),
        ("72.438129381234", "72.43812938", True),
        ("250.00", "250", True),
        ("2024-03-16 14:30:00", "16.03.2024 14:30", True),
        ("2024-03-16", "2024/3/16", True),
        ("2024-03-04", "2024-04-03", False),
        ("12", "0012", False),
        ("1234567890123", "1234567890124", False),
        ("Paris", "paris", False),
        ("ab", "??", False),
    ],
)
def test_a_spreadsheets_respelling_is_told_from_an_edit(ours, saved, same):
    assert respelt(ours, saved) == same
