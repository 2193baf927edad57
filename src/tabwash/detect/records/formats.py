"""Formats that are known beforehand. A column is of one if most of its cells are."""

from collections.abc import Callable

import numpy as np
import polars as pl

from tabwash.core.messages import msg
from tabwash.detect.records.shapes import STRONG

# ISO 7064 MOD 11-2, as GB 11643 applies it.
_WEIGHTS = 2 ** np.arange(17, -1, -1) % 11
_ID_CARD = r"^[1-9][0-9]{5}(18|19|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])[0-9]{3}[0-9Xx]$"
_MOBILE = r"^(\+?86[ -]?)?1[3-9][0-9][ -]?[0-9]{4}[ -]?[0-9]{4}$"
_EMAIL = r"^[^@\s]+@[^@\s.,]+(\.[^@\s.,]+)+$"


def _is_id_card(labels: pl.Series) -> pl.Series:
    formed = labels.str.contains(_ID_CARD).fill_null(False)
    signs = np.frombuffer(labels.filter(formed).str.join().item().encode(), np.uint8).reshape(-1, 18)
    digits = np.minimum(signs - ord("0"), 10)
    return formed.clone().scatter(formed.arg_true(), digits @ _WEIGHTS % 11 == 1)


IS_VALID: dict[str, Callable[[pl.Series], pl.Series]] = {
    "id card": _is_id_card,
    "mobile": lambda labels: labels.str.contains(_MOBILE),
    "email": lambda labels: labels.str.contains(_EMAIL),
}
# Not of the format, but right in such a column: masked numbers, first-generation cards, and landlines.
ALSO_RIGHT = {
    "id card": r"^[0-9]{15}$|\*{4}",
    "mobile": r"^(0[0-9]{2,3}[ -]?[0-9]{7,8}|\+[0-79][0-9 -]{7,16})$|\*{4}",
    "email": r"@.*[,;].*@",
}


def format_of(labels: pl.Series) -> str | None:
    """The format that most cells have, leaving aside those that are also right, as long as they are the fewer."""
    for format, is_valid in IS_VALID.items():
        valid = is_valid(labels)
        judged = int((valid | ~labels.str.contains(ALSO_RIGHT[format])).sum())
        if valid.sum() >= max(2, STRONG * judged, len(labels) / 2):
            return format
    return None


def fault_of(format: str, label: str) -> str:
    if format == "email":
        return msg("which is no e-mail address")
    if format == "mobile":
        digits = sum(sign.isdigit() for sign in label)
        if digits != 11:
            return msg("with {n} digits, but a Chinese mobile number has 11", n=digits)
        return msg("which is no Chinese mobile number")
    if len(label) != 18:
        return msg("with {n} characters, but a Chinese ID-card number has 18", n=len(label))
    if pl.Series([label]).str.contains(_ID_CARD).item():
        return msg("which fails the checksum of a Chinese ID-card number")
    return msg("which is no Chinese ID-card number, with its date of birth in the middle")
