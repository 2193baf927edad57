"""The leading apostrophe that keeps a spreadsheet from evaluating text in a CSV file."""

import polars as pl

from tabwash.core.text import DECIMAL

# Text that already has apostrophes before such a start gets one more, so that taking one off is always right.
_FORMULA = r"^'*([\t\r]|\s*[=+\-@＝＋－＠])"
_HARMLESS = f"^([-+]?{DECIMAL}|[-+－＋]+)$"


def escape_text(series: pl.Series) -> pl.Series:
    """Put an apostrophe before text that a spreadsheet would evaluate. Other dtypes come back as they are.

    >>> escape_text(pl.Series(["=1+1", "-5", "a"])).to_list()
    ["'=1+1", '-5', 'a']
    """
    if series.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return series
    text = series.cast(pl.String)
    is_formula = text.str.contains(_FORMULA)
    if not is_formula.any():
        return series
    return ("'" + text).zip_with(is_formula & ~text.str.contains(_HARMLESS), text).alias(series.name)


def unescape_text(series: pl.Series) -> pl.Series:
    """Take off the apostrophes that `escape_text` puts on, and no others."""
    if series.dtype != pl.String or not series.str.starts_with("'").any():
        return series
    bare = series.str.strip_prefix("'")
    return bare.zip_with(bare.str.contains(_FORMULA) & ~bare.str.contains(_HARMLESS), series)
