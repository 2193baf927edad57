"""A value that a person typed, checked against its column and put as the log would write it."""

import re
import unicodedata
from functools import lru_cache

import polars as pl

from tabwash.core.choices import NORMAL_WORDS, OUTLIER_WORDS
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.io import ReadOptions, read
from tabwash.recipe.log import cell_text

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
# What a spreadsheet makes of a long run of digits.
_SHORTENED = re.compile(r"\d([.,]\d{1,5})?E\+[1-9]\d")


class Refusal(InputError):
    """A decision that cannot be carried out. Its one argument is a message, since the workbench shows it."""


def checked(typed: str, column: str, dtype: pl.DataType, unit: str | None = None, decimal_comma: bool = False) -> str:
    plain = unicodedata.normalize("NFKC", typed).replace("−", "-").strip()
    if not plain:
        raise Refusal(msg("No value was typed. To empty the cell, choose blank."))
    if _SHORTENED.fullmatch(plain):
        raise Refusal(msg("{typed!r} has lost digits in a spreadsheet. Format the cell as text.", typed=typed))
    if dtype.is_numeric():
        if unit:
            plain = plain.removesuffix(unit).removeprefix(unit).strip()
        plain = plain.replace(",", "" if _GROUPED.fullmatch(plain) and not decimal_comma else ".")
        if _NUMBER.fullmatch(plain):
            return plain.removeprefix("+")
        raise Refusal(msg("{column} holds numbers, but {typed!r} is not one.", column=column, typed=typed))
    if dtype == pl.Boolean:
        if (word := plain.lower()) in NORMAL_WORDS | OUTLIER_WORDS:
            return "true" if word in OUTLIER_WORDS else "false"
        raise Refusal(msg("{column} holds true or false, but {typed!r} is neither.", column=column, typed=typed))
    if dtype in (pl.Date, pl.Datetime, pl.Time):
        if moment := _time(plain, dtype):
            return moment
        example = "14:30" if dtype == pl.Time else "2024-03-16" if dtype == pl.Date else "2024-03-16 14:30"
        raise Refusal(
            msg(
                "{column} holds times, but {typed!r} is not one, or can be read in two ways. Write it like {example}.",
                column=column,
                typed=typed,
                example=example,
            )
        )
    if dtype not in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        raise Refusal(msg("No value can be typed into {column}.", column=column))
    return typed


@lru_cache(maxsize=256)
def _time(typed: str, dtype: pl.DataType) -> str | None:
    try:
        times = read(pl.DataFrame({"typed": [typed]}), ReadOptions(kinds={"typed": "time"}, time=[]))[0].table["typed"]
    except InputError:
        return None
    if times.has_nulls() or times.dtype not in ((pl.Time,) if dtype == pl.Time else (pl.Date, pl.Datetime)):
        return None
    if isinstance(dtype, pl.Datetime):
        times = times.cast(pl.Datetime("us")) if times.dtype == pl.Date else times
        if dtype.time_zone and getattr(times.dtype, "time_zone", None):
            return cell_text(times.dt.convert_time_zone(dtype.time_zone))[0]
        times = times.dt.replace_time_zone(dtype.time_zone, ambiguous="null", non_existent="null")
        return cell_text(times).str.replace(r"\.0+\b", "")[0]
    return cell_text(times.cast(dtype))[0]


def code_width(column: pl.Series) -> int:
    """Of codes of one width, some of which begin with 0; or else 0. A spreadsheet saves a typed 001102 as 1102."""
    if column.dtype != pl.String:
        return 0
    codes = column.drop_nulls().head(10_000)
    widths = codes.filter(codes.str.contains("^0[0-9]+$")).str.len_chars().mode()
    is_fixed = len(widths) == 1 and codes.str.contains(f"^[0-9]{{{widths[0]}}}$").sum() > 0.9 * len(codes)
    return widths[0] if is_fixed else 0


def respelt(ours: str | None, saved: str | None) -> bool:
    """Whether a spreadsheet could have made `saved` of `ours` by merely opening and saving the file."""
    if ours is None or saved is None or ours == saved:
        return ours == saved
    if ours.lower() == saved.lower() in ("true", "false"):
        return True
    if "?" in saved:
        return re.fullmatch(re.escape(saved).replace(r"\?", r"[^\x00-\x7f]"), ours) is not None
    if _NUMBER.fullmatch(ours) and _NUMBER.fullmatch(number := saved.replace(",", ".")):
        # Leading zeros go, and a number is cut to the digits that fit the cell.
        digits = 6 if _SHORTENED.fullmatch(saved) else 9 if "." in number and len(number) >= 10 else 15
        return len(saved) <= len(ours) and f"{float(ours):.{digits}g}" == f"{float(number):.{digits}g}"
    if re.match(r"\d{4}-\d\d-\d\d", ours) and not re.match(r"\d{4}-", saved):
        ours_parts, saved_parts = (sorted(map(int, re.findall(r"[1-9]\d*", one))) for one in (ours[:16], saved))
        return ours_parts == saved_parts
    return False
