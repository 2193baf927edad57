"""Evaluation of a parsed rule, in Kleene's three-valued logic: a comparison with a gap neither holds nor fails."""

import json
import operator
import re
from collections.abc import Mapping, Sequence
from datetime import date, time, timedelta
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from tabwash.base.formula import FUNCTIONS, OPERATORS, Operation
from tabwash.core import clock
from tabwash.core.errors import InputError
from tabwash.core.frames import holds_numbers, is_opaque

FALSE, UNKNOWN, TRUE = 0.0, 0.5, 1.0
# Floats that differ by less than this share are equal: 0.1 + 0.2 = 0.3.
ROUNDING = 1e-12
_EPOCH, _DAY = date(1970, 1, 1), timedelta(days=1)
_ON_TEXT = {"=": operator.eq, "!=": operator.ne}
_NOUNS = {"number": "a number", "time": "a date or time", "text": "text", "truth": "a test", "gaps": "empty"}


class Value(NamedTuple):
    # A column of nothing but gaps has no type to go by.
    kind: Literal["number", "time", "text", "truth", "gaps"]
    # Floats, with times in days; None for text. A constant has one entry.
    numbers: Any
    # For messages.
    name: str
    # The column, or the constant as it was written. None for what was computed.
    cells: pl.Series | None = None
    is_constant: bool = False
    # Half of the last decimal that a column keeps.
    slack: float = 0.0

    @property
    def labels(self) -> pl.Series:
        return clock.label_text(pl.Series(self.numbers).fill_nan(None) if self.cells is None else self.cells)


def holds(operations: Sequence[Operation], frame: pl.DataFrame, slack: Mapping[str, float]) -> np.ndarray:
    """FALSE, UNKNOWN or TRUE for each row."""
    result = evaluate(operations, frame, slack)
    if result.kind != "truth":
        raise InputError("it tests nothing. Compare it with something, as in: price > 0")
    return np.broadcast_to(result.numbers, frame.height)


def evaluate(operations: Sequence[Operation], frame: pl.DataFrame, slack: Mapping[str, float]) -> Value:
    stack: list[Value] = []
    with np.errstate(all="ignore"):
        for what, which in operations:
            match what:
                case "column":
                    stack.append(column_value(frame[which])._replace(slack=slack.get(which, 0.0)))
                case "operator":
                    stack[-2:] = [_combined(which, *stack[-2:])]
                case "comparison":
                    stack[-2:] = [_compared(which, *stack[-2:])]
                case "function":
                    stack[-1] = _applied(which, stack[-1])
                case "in":
                    stack[-1] = _among(stack[-1], json.loads(which))
                case "matches":
                    stack[-1] = _truth(stack[-1].labels.str.contains(f"^(?:{which})$"))
                case _:
                    stack.append(_constant(what, which))
    return stack[0]


def column_value(cells: pl.Series) -> Value:
    dtype = cells.dtype
    if is_opaque(dtype):
        raise InputError(f"{cells.name} holds {dtype}, which cannot be tested")
    if cells.null_count() == len(cells):
        return Value("gaps", np.full(len(cells), np.nan), cells.name, cells)
    if holds_numbers(dtype):
        # By way of its text, a Float32 of 0.1 is 0.1.
        plain = cells.cast(pl.String) if dtype == pl.Float32 else cells
        return Value("number", plain.cast(pl.Float64).to_numpy(), cells.name, cells)
    if not dtype.is_temporal():
        return Value("text", None, cells.name, cells)
    if isinstance(dtype, pl.Datetime):
        days = cells.dt.replace_time_zone(None).dt.epoch("us") / clock.MICROSECONDS_PER_DAY
    elif dtype == pl.Date:
        days = cells.cast(pl.Int32)
    else:
        days = cells.cast(pl.Duration("us")).cast(pl.Int64) / clock.MICROSECONDS_PER_DAY
    return Value("number" if dtype == pl.Duration else "time", days.cast(pl.Float64).to_numpy(), cells.name, cells)


def _constant(kind: str, written: str) -> Value:
    value = Value("text", None, repr(written) if kind == "text" else written, pl.Series([written]), True)
    if kind == "text":
        return value
    if kind == "time":
        return value._replace(kind="time", numbers=np.array([_days(written)]))
    return value._replace(kind="number", numbers=np.array([float(written == "true" if kind == "truth" else written)]))


def _days(written: str) -> float:
    try:
        day, hour = re.fullmatch(r"(\d{4}[-/]\d+[-/]\d+)?[T ]?(\d+:\d+(?::\d+)?)?", written).groups()  # type: ignore[union-attr]
        moment = time(*map(int, hour.split(":"))) if hour else time()  # type: ignore[arg-type]
        days = (date(*map(int, re.split("[-/]", day))) - _EPOCH) / _DAY if day else 0.0
    except (AttributeError, ValueError, OverflowError):
        raise InputError(f"{written!r} is no date. Write one like 2024-03-31 or 2024-03-31 08:00") from None
    return days + timedelta(hours=moment.hour, minutes=moment.minute, seconds=moment.second) / _DAY


def _truth(mask: pl.Series) -> Value:
    return Value("truth", mask.cast(pl.Float64).fill_null(UNKNOWN).to_numpy(), "the test")


def _insist(value: Value, use: str, *kinds: str) -> None:
    if value.kind not in (*kinds, "gaps"):
        remedy = f" If it is a number, pass --kind {value.name}=number" * (
            value.kind == "text" and not value.is_constant
        )
        raise InputError(
            f"{value.name} is {_NOUNS[value.kind]}, which does not go with {use}{'.' * bool(remedy)}{remedy}"
        )


def _as_truth(value: Value, use: str) -> np.ndarray:
    if value.cells is None or value.cells.dtype != pl.Boolean:
        _insist(value, repr(use), "truth")
    return np.nan_to_num(value.numbers, nan=UNKNOWN)


def _combined(sign: str, left: Value, right: Value) -> Value:
    if sign in ("and", "or", "if"):
        first, second = _as_truth(left, sign), _as_truth(right, sign)
        join = np.minimum if sign == "and" else np.maximum
        return Value("truth", join(TRUE - first if sign == "if" else first, second), "the test")
    _insist(left, repr(sign), "number", *["time"] * (sign in "+-"))
    _insist(
        right, repr(sign), "number", *["time"] * ((sign, left.kind) in (("-", "time"), ("-", "gaps"), ("+", "number")))
    )
    kinds = [left.kind, right.kind]
    kind: Any = "gaps" if "gaps" in kinds else "time" if kinds.count("time") == 1 else "number"
    return Value(kind, _finite(OPERATORS[sign](left.numbers, right.numbers)), f"{left.name} {sign} {right.name}"[:80])


def _finite(numbers: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _applied(function: str, value: Value) -> Value:
    name = f"{function}({value.name})"[:80]
    if function == "not":
        return Value("truth", TRUE - _as_truth(value, "not"), "the test")
    if function == "present":
        if value.kind == "text":
            return _truth((value.labels.str.strip_chars() != "").fill_null(False))
        return _truth(pl.Series(~np.isnan(value.numbers)))
    if function == "length":
        return Value("number", value.labels.str.len_chars().cast(pl.Float64).to_numpy(), name)
    _insist(value, function, "time" if function == "year" else "number")
    if function == "year":
        days = pl.Series(np.floor(value.numbers)).cast(pl.Int32, strict=False).cast(pl.Date)
        return Value("number", days.dt.year().cast(pl.Float64).to_numpy(), name)
    return Value(value.kind, _finite(FUNCTIONS[function](value.numbers)), name)


def _like(value: Value, other: Value) -> Value:
    """A constant in quotes, as the date or number that it is compared with."""
    if not (value.is_constant and value.kind == "text" and other.kind in ("time", "number")):
        return value
    written = value.labels[0]
    try:
        return _constant("truth" if written in ("true", "false") else other.kind, written)
    except ValueError:
        raise InputError(f"{other.name} is {_NOUNS[other.kind]}, but {written!r} is not") from None


def _compared(sign: str, left: Value, right: Value) -> Value:
    left, right = _like(left, right), _like(right, left)
    kinds = {left.kind, right.kind}
    for side in (left, right):
        _insist(side, repr(sign), "number", "time", *["text"] * (sign in _ON_TEXT or "gaps" in kinds))
    if "text" in kinds:
        return _truth(_ON_TEXT.get(sign, operator.eq)(left.labels, right.labels))
    if kinds == {"number", "time"}:
        raise InputError(
            f"{left.name} is {_NOUNS[left.kind]}, but {right.name} is {_NOUNS[right.kind]}. "
            "Write a date like 2024-03-31, or use year()"
        )
    difference = left.numbers - right.numbers
    slack = ROUNDING * np.maximum(abs(left.numbers), abs(right.numbers))
    if sign in _ON_TEXT and (left.cells is None) != (right.cells is None):
        # A column holds a formula's result only to its own decimals.
        slack = slack + left.slack + right.slack
    order = np.where(abs(difference) <= slack, 0, np.sign(difference))
    kept = np.isin(
        order,
        [-1] * (sign in ("<", "<=", "!=")) + [0] * (sign in ("=", "<=", ">=")) + [1] * (sign in (">", ">=", "!=")),
    )
    return Value("truth", np.where(np.isnan(difference), UNKNOWN, kept), "the test")


def _among(value: Value, items: list[str]) -> Value:
    _insist(value, "'in'", "number", "time", "text")
    if value.kind in ("text", "gaps"):
        return _truth(value.labels.is_in(items))
    allowed = np.concatenate([_like(_constant("text", item), value).numbers for item in items])
    return Value("truth", np.where(np.isnan(value.numbers), UNKNOWN, np.isin(value.numbers, allowed)), "the test")
