"""Between a step's specification, which holds plain values, and the estimator itself."""

import dataclasses
import typing
from collections.abc import Mapping
from typing import Any

import numpy as np

from tabwash.base.estimator import clone
from tabwash.base.sklearn_adapter import SklearnAdapter
from tabwash.base.step import Step, annotations_of
from tabwash.core import catalogue, parameters, text
from tabwash.core.errors import InputError, suggest
from tabwash.recipe.spec import StepSpec
from tabwash.recipe.step_text import parse_step

# In a recipe `method` names the step, so a parameter of that name goes by this one.
VARIANT = "variant"


def build(spec: StepSpec) -> Step:
    """The unfitted estimator, its parameters checked."""
    cls: Any = spec.cls or catalogue.method_class(spec.method)
    known = sorted(field.name for field in dataclasses.fields(cls))
    for name in spec.params:
        if name not in known:
            raise InputError(f"{spec.method} has no parameter {name!r}. {suggest(name, known)}")
    annotations = annotations_of(cls)
    step = cls(**{name: _as_meant(value, annotations[name]) for name, value in spec.params.items()})
    step.check_parameters()
    return step


def specify(step: Any) -> StepSpec:
    """A step given as text, as one of our estimators, or as any scikit-learn transformer."""
    if isinstance(step, str | StepSpec):
        return parse_step(step) if isinstance(step, str) else step
    if not isinstance(step, Step):
        if not (hasattr(step, "fit") and hasattr(step, "transform")):
            raise InputError(f"A recipe's step must be a method or its name, such as 'detect.lof', not {step!r}.")
        return StepSpec(type(step).__name__, {"transformer": step}, cls=SklearnAdapter)
    cls = type(step)
    fields = cls.__dataclass_fields__
    given = step.get_params(deep=False).items()
    params = {name: value for name, value in given if not _is_default(value, fields[name].default)}
    name = catalogue.name_of(cls)
    return StepSpec(name or cls.__name__, params, cls=None if name else cls)


def plain(value: Any) -> Any:
    """A parameter as the plain values that TOML and JSON hold. `build` reads them back."""
    if isinstance(value, Step):
        value = specify(value)
    if isinstance(value, StepSpec) and value.cls is None:
        params = {VARIANT if name == "method" else name: item for name, item in value.params.items()}
        return {"method": value.method, **plain(params)}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return "none" if value is None else value
    if hasattr(value, "isoformat"):
        return value.isoformat()
    raise InputError(
        f"{value.method if isinstance(value, StepSpec) else type(value).__name__} is your own estimator. It works "
        "in memory, but a saved recipe holds only the methods that `tabwash methods` lists."
    )


def from_plain(table: Mapping[str, Any], why: str = "") -> StepSpec:
    method = catalogue.canonical(str(table["method"]))
    params = {name: item for name, item in table.items() if name != "method"}
    if VARIANT in params and VARIANT not in annotations_of(catalogue.method_class(method)):
        params["method"] = params.pop(VARIANT)
    return StepSpec(method, params, why)


def _is_default(value: Any, default: Any) -> bool:
    return value is default or (type(value) is type(default) and value == default)


def _with_steps(value: Any) -> Any:
    """Methods that stand inside a parameter, as "detect.lof k=20" or {method = ...}, become estimators."""
    if isinstance(value, str) and catalogue.is_method(value.strip().partition(" ")[0]):
        return build(parse_step(value))
    if isinstance(value, Mapping):
        if catalogue.is_method(str(value.get("method"))):
            return build(from_plain(value))
        return {key: _with_steps(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_steps(item) for item in value]
    return clone(value) if isinstance(value, Step) else value


def _as_meant(value: Any, annotation: Any) -> Any:
    """Text has fewer types than Python: "none" for None, one item for a list, 1 for the label "1"."""
    # A column or a label may be spelled like a method.
    value = _with_steps(value) if _takes_steps(annotation) else value
    readings = [value, _with_nones(value), [value]]
    if isinstance(value, int | float):
        readings.append(text.cell(value))
    return next((reading for reading in readings if parameters.suits(reading, annotation)), value)


def _takes_steps(annotation: Any) -> bool:
    if arguments := typing.get_args(annotation):
        return any(map(_takes_steps, arguments))
    return isinstance(annotation, type) and issubclass(annotation, Step)


def _with_nones(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_nones(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_nones(item) for item in value]
    return None if isinstance(value, str) and value.lower() == "none" else value
