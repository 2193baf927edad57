"""Text that would pass for numbers or dates, and would be spoilt if read so."""

import polars as pl

from tabwash.io.types.typed import Context
from tabwash.profile import names

LEAST_CHOICES = 5  # different pairs such as 1,3 and 2,4, all rising, that are no longer chance among decimals
MOST_OPTIONS = 20
_OCTET = r"(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_YEAR = r"^(19|20)[0-9][0-9]\."


def label_kind(sample: pl.Series, context: Context) -> str | None:
    """The kind of a column of versions, network addresses, seasons or multiple choices; None for any other."""
    if not len(sample):
        return None
    if _are_seasons(sample):
        return "category"
    if names.says(names.OUTLINE, sample.name) and sample.str.contains(r"^[0-9]+(\.[0-9]+)*$").all():
        return "id" if sample.str.contains(".", literal=True).any() else None
    # Versions and sizes such as 2.10.11 and 8-10-12. Dates so short are padded, or their name says so.
    is_short = sample.str.contains(r"^[1-9][0-9]?[.-](0|[1-9][0-9]?)[.-](0|[1-9][0-9]?)$").all()
    is_dated = may_be_months(sample.name) or context.options.dates
    if is_short and not is_dated and sample.str.contains(r"\b[0-9]\b").any():
        return "category"
    if not sample.str.contains(r"^[0-9]+[.,][0-9]+[.,]|^[0-9],[0-9]$").any():
        return None
    if sample.str.contains(rf"^({_OCTET}\.){{3}}{_OCTET}$").all():
        return "id"
    return "category" if are_choices(sample, context) else None


def _are_seasons(sample: pl.Series) -> bool:
    """2005-06 and 2006-07 are no months. One alone may be, if its name says so."""
    if not sample.str.contains(r"^[0-9]{4}[-/][0-9]{2}$").all():
        return False
    spans = set(sample)
    return all((int(span[:4]) + 1) % 100 == int(span[5:]) for span in spans) and (
        len(spans) > 1 or not may_be_months(sample.name)
    )


def are_choices(sample: pl.Series, context: Context) -> bool:
    """Lists such as 1,3 and 2,4 rise, or name the options that stand alone. Decimals do neither, save for halves."""
    if not sample.str.contains(r"^[0-9]{1,2}(,[0-9]{1,2})*$").all():
        return False
    lists = [[int(part) for part in cell.split(",")] for cell in set(sample) if "," in cell]
    are_rising = all(choices == sorted(set(choices)) for choices in lists)
    if longer := sum(len(choices) > 2 for choices in lists):
        return are_rising or longer > 1
    if not lists or "," in (context.options.decimal, context.decimal) or sample.str.contains("^0|,0").any():
        return False
    firsts, lasts = map(set, zip(*lists, strict=True))
    if lasts <= {5, 25, 50, 75} or max(firsts | lasts) > MOST_OPTIONS or any(a == b for a, b in lists):
        return False
    singles = [int(cell) for cell in sample if "," not in cell]
    is_plentiful = len(lists) >= LEAST_CHOICES
    if context.separator == ";" or not singles:
        return are_rising and is_plentiful and len(firsts) > 2 and (bool(singles) or context.separator != ";")
    return are_rising or (3 * len(singles) >= len(sample) and lasts <= set(singles))


def may_be_months(name: str) -> bool:
    return names.says(names.DATE, name) or names.says(names.PERIOD, name)


def are_dotted_months(sample: pl.Series) -> bool:
    """2023.09 and 2023.10, or 2023.9 and 2023.10; as a number, October would turn into 2023.1."""
    if not len(sample) or not may_be_months(sample.name):
        return False
    is_unpadded = sample.str.contains(_YEAR + "([1-9]|1[0-2])$").all() and sample.str.ends_with(".10").any()
    return is_unpadded or sample.str.contains(_YEAR + "(0[1-9]|1[0-2])$").all()
