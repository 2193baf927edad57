"""Fitted steps as JSON plus arrays, and back. Nothing is pickled, so loading runs no code."""

import datetime
import math
import re
import string
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from tabwash.base.step import Step
from tabwash.core import catalogue
from tabwash.core.errors import InputError
from tabwash.core.messages import Message
from tabwash.core.records import RECORDS, Record, insist

_MOMENTS: dict[str, Any] = {"datetime": datetime.datetime, "date": datetime.date, "time": datetime.time}
_FRAME_TYPES = {str(dtype): dtype for dtype in (pl.Float64, pl.Int64, pl.Boolean, pl.String, pl.Null)}


def pack(value: Any, arrays: list[np.ndarray]) -> Any:
    """The value as JSON. Each JSON object has one key, its type; arrays are appended and stand as numbers."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if isinstance(value, Message):
        return {"message": pack([value.id, dict(value.values)], arrays)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [pack(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": pack(list(value), arrays)}
    if isinstance(value, dict):
        return {"dict": [pack(list(pair), arrays) for pair in value.items()]}
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"objects": pack(value.tolist(), arrays)}
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, pl.DataFrame):
        return {"frame": [[c.name, _frame_type(c.dtype), pack(c.to_list(), arrays)] for c in value]}
    if isinstance(value, Record):
        return {"record": [type(value).__name__, pack(value.as_dict(), arrays)]}
    if isinstance(value, Step) and (name := catalogue.name_of(type(value))):
        learned = {key: item for key, item in vars(value).items() if _is_learned(key)}
        return {"step": [name, pack(value.get_params(deep=False), arrays), pack(learned, arrays)]}
    for tag, kind in _MOMENTS.items():
        if isinstance(value, kind):
            return {tag: value.isoformat()}
    raise InputError(
        f"A {type(value).__name__} cannot be saved: a fitted file holds only tabwash's own methods, as plain "
        "values. It works in memory; to save the recipe, use one of the methods that `tabwash methods` lists."
    )


class Decoder:
    """The reverse of `pack`. Anything malformed raises ValueError, TypeError or LookupError.

    An older format's decoder overrides `record` and `step`, which get their parts already decoded.
    """

    def __init__(self, arrays: list[np.ndarray]) -> None:
        self.arrays = arrays

    def unpack(self, packed: Any) -> Any:
        if isinstance(packed, list):
            return [self.unpack(item) for item in packed]
        if not isinstance(packed, dict):
            return packed
        ((tag, content),) = packed.items()
        if tag == "step":
            # Loading the class first also makes its records known.
            catalogue.method_class(content[0])
        content = self.unpack(content)
        match tag:
            case "step":
                return self.step(*content)
            case "record":
                return self.record(*content)
            case "message":
                return _message(*content)
            case "float":
                return float(content)
            case "tuple":
                return tuple(content)
            case "dict":
                return dict(content)
            case "objects":
                return np.array(content, dtype=object)
            case "array":
                return self.arrays[content]
            case "frame":
                return pl.DataFrame([pl.Series(name, cells, _FRAME_TYPES[dtype]) for name, dtype, cells in content])
        return _MOMENTS[tag].fromisoformat(content)

    def record(self, name: str, fields: dict[str, Any]) -> Any:
        return RECORDS[name](**fields)

    def step(self, method: str, params: dict[str, Any], learned: dict[str, Any]) -> Step:
        step: Step = catalogue.method_class(method)(**params)
        step.check_parameters()
        insist(all(map(_is_learned, learned)), f"the names of {method}")
        step.__dict__.update(learned)
        return step


def pack_sentence(said: Any) -> Any:
    """A message as [id, values], so that it can later be read in another language. Briefer than `pack`."""
    if isinstance(said, Message):
        return [said.id, {name: pack_sentence(value) for name, value in said.values.items()}]
    said = said.item() if isinstance(said, np.number) else said
    return said if said is None or isinstance(said, int | float) else str(said)


def unpack_sentence(packed: Any) -> Any:
    if not isinstance(packed, list):
        return packed
    id, values = packed
    return _message(id, {name: unpack_sentence(value) for name, value in dict(values).items()})


def _message(id: str, values: dict[str, Any]) -> Message:
    """A template from a file may name its values, but may not reach into them or pad them to any width."""
    insist(_fields(id) <= values.keys(), "a message")
    return Message(id, values)


@lru_cache(maxsize=1024)
def _fields(id: str) -> frozenset[str]:
    fields = [(name, spec or "") for _, name, spec, _ in string.Formatter().parse(id) if name is not None]
    insist(
        all(name.isidentifier() and re.fullmatch(r"[+,]*(\.\d)?[dfg%]?", spec) for name, spec in fields), "a message"
    )
    return frozenset(name for name, _ in fields)


def _is_learned(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _frame_type(dtype: pl.DataType) -> str:
    return str(pl.Int64 if dtype.is_integer() else pl.Float64 if dtype.is_float() else _FRAME_TYPES[str(dtype)])
