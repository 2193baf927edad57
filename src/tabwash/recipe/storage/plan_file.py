"""recipe.toml: a plan as text that a person can read and edit."""

import json
import re
import tomllib
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from tabwash.base.step import Step, annotations_of
from tabwash.core import parameters
from tabwash.core.choices import Action
from tabwash.core.errors import InputError, naming, suggest
from tabwash.core.version import __version__
from tabwash.io import ReadOptions
from tabwash.recipe.build import build, from_plain, plain, specify
from tabwash.recipe.options import Seed
from tabwash.recipe.review.rules import Rule
from tabwash.recipe.spec import Plan, StepSpec
from tabwash.recipe.storage.format_1 import plans, records
from tabwash.recipe.storage.versions import FORMAT, check_readable

_KEYS = {
    "format": int,
    "version": str,
    "outliers": Action,
    "seed": Seed,
    "scores": bool,
    "read": Mapping[str, Any],
    "steps": list[Mapping[str, Any]],
    "findings": list[Mapping[str, Any]],
}
# A table with more entries than this gets a line for each.
INLINE_ENTRIES = 3


def to_toml(plan: Plan) -> str:
    unset = ReadOptions()
    settings = {key: value for key, value in vars(plan.read).items() if value != getattr(unset, key)}
    lines = [
        "# A tabwash recipe. Edit it, then: tabwash clean FILE --recipe recipe.toml",
        _pair("format", FORMAT),
        _pair("version", __version__) + " # of the tabwash that wrote it",
        _pair("outliers", plan.outliers) + " # flag, blank, replace, clip or drop",
        _pair("seed", plan.seed),
        _pair("scores", plan.scores),
        *([] if plan.steps else ["steps = []"]),
        "\n[read]",
        *_table("read", settings),
    ]
    for spec in plan.steps:
        lines.append("\n" + step_to_toml(_with_defaults(spec)))
    for rule in plan.rules:
        lines += [
            "\n[[findings]]",
            *_table("findings", {key: one for key, one in vars(rule).items() if one is not None}),
        ]
    return "\n".join(lines) + "\n"


def step_to_toml(spec: StepSpec) -> str:
    comments = ["# " + "".join(filter(str.isprintable, line)) for line in spec.why.splitlines()]
    return "\n".join(["[[steps]]", *comments, *_table("steps", plain(spec))])


def _with_defaults(spec: StepSpec) -> StepSpec:
    """So that a later version's new default does not change what the recipe does. TOML has no None to write."""
    if spec.cls:
        return spec
    built = build(spec).get_params(deep=False)
    own = {name: value for name, value in built.items() if name not in Step.__dataclass_fields__ and value is not None}
    params = {**own, **spec.params}
    inner = {name: _with_defaults(specify(value)) for name, value in own.items() if isinstance(value, Step)}
    return replace(spec, params=params | inner)


def _table(name: str, values: Mapping[str, Any]) -> list[str]:
    large = [key for key, value in values.items() if isinstance(value, Mapping) and len(value) > INLINE_ENTRIES]
    lines = [_pair(key, value) for key, value in values.items() if key not in large]
    for key in large:
        lines += [f"\n[{name}.{key}]", *map(_pair, values[key], values[key].values())]
    return lines


def _pair(key: str, value: Any) -> str:
    return f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else toml_value(key)} = {toml_value(value)}"


def toml_value(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(map(_pair, value, value.values())) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    # JSON's text and whole numbers are TOML's too, but for the character DEL.
    return str(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def read_plan(path: str | Path) -> Plan:
    try:
        content = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: a recipe must be text saved as UTF-8, such as the recipe.toml of a run.") from None
    except OSError as error:
        raise InputError(f"{path}: the recipe cannot be read: {error.strerror}.") from None
    return from_toml(content, str(path))


def from_toml(content: str, source: str) -> Plan:
    try:
        return _plan(tomllib.loads(content), _comments(content))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{source} is not valid TOML: {error}.") from None
    except ValueError as error:
        raise InputError(f"{source}: {error}") from None


def _plan(document: dict[str, Any], comments: list[str]) -> Plan:
    if isinstance(format := document.get("format", FORMAT), int):
        check_readable("this recipe", format, document.get("version"))
    _check_keys(document, list(_KEYS), "at the top")
    parameters.check("the recipe", document, _KEYS)
    if "steps" not in document:
        raise InputError("the recipe has no [[steps]]. To only read the file, write: steps = []")
    read = document.get("read", {})
    _check_keys(read, [field.name for field in fields(ReadOptions)], "under [read]")
    read = {key: [value] if key in ("time", "by") and isinstance(value, str) else value for key, value in read.items()}
    tables = [plans.with_method(table) if format == 1 else table for table in document["steps"]]
    whys = comments if len(comments) == len(tables) else [""] * len(tables)
    written = records.with_spelling_tables(tables, whys) if format == 1 else zip(tables, whys, strict=True)
    steps = [_step(number, *step) for number, step in enumerate(written, start=1)]
    settings = {key: document[key] for key in ("outliers", "seed", "scores") if key in document}
    plan = Plan(ReadOptions(**read), steps, **settings, rules=list(map(_rule, document.get("findings", []))))
    return plans.upgraded(plan) if format == 1 else plan


def _check_keys(table: Mapping[str, Any], known: list[str], where: str) -> None:
    for key in table:
        if key not in known:
            raise InputError(f"the key {key!r} {where} is unknown. {suggest(key, known)}")


def _rule(table: dict[str, Any]) -> Rule:
    _check_keys(table, [field.name for field in fields(Rule)], "under [[findings]]")
    parameters.check("[[findings]]", table, annotations_of(Rule))
    if "action" not in table and "trust" not in table:
        raise InputError("each [[findings]] table needs an action: flag, keep, blank, replace, clip or drop.")
    return Rule(**table)


def _step(number: int, table: dict[str, Any], why: str) -> StepSpec:
    with naming(f"step {number}"):
        if "method" not in table:
            raise InputError(f"it has no key 'method', only {', '.join(table) or 'a heading'}.")
        spec = from_plain(table, why)
        build(spec)
    return spec


def _comments(content: str) -> list[str]:
    """The comment lines that open each step, which say why it is there."""
    whys: list[list[str]] = []
    opening = False
    for line in map(str.strip, content.splitlines()):
        if line == "[[steps]]":
            whys.append([])
        elif opening and line.startswith("#"):
            whys[-1].append(line.lstrip("# "))
            continue
        opening = line == "[[steps]]"
    return ["\n".join(lines) for lines in whys]
