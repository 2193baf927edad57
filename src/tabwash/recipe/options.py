"""What a user may ask of `clean`, as typed on the command line or passed as keywords."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal, get_type_hints

from tabwash.core import parameters
from tabwash.core.choices import Action, Fill, Language
from tabwash.core.errors import InputError, suggest
from tabwash.core.parameters import Within
from tabwash.io import ReadOptions
from tabwash.profile import kind_declared
from tabwash.recipe.step_text import parse_word

Seed = Annotated[int, Within(0, 2**32 - 1)]
# These shape the plan, so they make no sense beside a recipe that is the plan.
PLANNING = ("fill", "max_gap", "missing", "range", "key", "rule", "flags", "resample", "features", "steps")


@dataclass(frozen=True)
class Options:
    time: str | Sequence[str] | None = None
    by: str | Sequence[str] | None = None
    target: str | None = None
    fill: Fill | None = None
    # The longest gap that `safe` fills in a series: a number of steps, or a duration such as "2h".
    max_gap: str | int | None = None
    outliers: Action | None = None
    # "COL=VALUE" texts, or values by column.
    missing: str | Sequence[str] | Mapping[str, Any] | None = None
    # "COL=LOW:HIGH" texts, or pairs by column.
    range: str | Sequence[str] | Mapping[str, Any] | None = None
    # Each key is a column, or several joined by commas or in a list.
    key: str | Sequence[str | Sequence[str]] | None = None
    rule: str | Sequence[str] | None = None
    join: bool = False
    flags: bool = False
    scores: bool = False
    resample: str | None = None
    features: bool = False
    steps: Sequence[Any] | None = None
    recipe: str | Path | None = None
    seed: Seed | None = None
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: int | None = None
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    # "COL=KIND" texts, or kinds by column.
    kinds: str | Sequence[str] | Mapping[str, str] | None = None
    verbatim: bool = False
    lang: Language = "en"

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "Options":
        values = {"steps" if name == "step" else name: value for name, value in keywords.items()}
        known = [field.name for field in fields(cls)]
        for name in values:
            if name not in known:
                raise InputError(f"There is no option {name!r}. {suggest(name, known)}")
        if not isinstance(values.get("steps"), list | tuple | None):
            values["steps"] = [values["steps"]]
        parameters.check("clean", values, get_type_hints(cls, include_extras=True))
        options = cls(**values)
        if options.scores and options.resample:
            raise InputError("--scores gives each input row a score, but --resample replaces the rows. Leave one out.")
        if options.recipe and (clash := [name for name in PLANNING if getattr(options, name)]):
            raise InputError(f"--recipe is the whole plan, so it cannot go with {clash[0]}. Edit the recipe instead.")
        return options

    def reading(self, base: ReadOptions | None = None) -> ReadOptions:
        """How to read: these options over those of a recipe."""
        base = base or ReadOptions()
        given: dict[str, Any] = {
            name: value
            for name in ("target", "sheet", "encoding", "separator", "decimal", "header", "dates")
            if (value := getattr(self, name)) is not None
        }
        for name in ("time", "by"):
            if (names := getattr(self, name)) is not None:
                given[name] = [name for name in parameters.as_list(names) if name != ""]
        if self.dates:
            # The recipe's formats would otherwise outvote the order asked for.
            given["formats"] = {}
        kinds = {name: str(kinds[-1]) for name, kinds in _by_column(self.kinds, "--kind", "zip=id").items()}
        quantities = {name: kind for name, kind in kinds.items() if kind_declared(kind)}
        given["kinds"] = base.kinds | {name: kind_declared(kind) or kind for name, kind in kinds.items()}
        return replace(base, **given, quantities=base.quantities | quantities, verbatim=self.verbatim or base.verbatim)

    def declared_missing(self) -> dict[str, list[Any]]:
        declared = _by_column(self.missing, "--missing", "Glucose=0")
        return {
            name: [_number_or_label(value) if isinstance(value, str) else value for value in values]
            for name, values in declared.items()
        }

    def declared_ranges(self) -> dict[str, list[float]]:
        if isinstance(self.range, Mapping):
            return {name: _limits(name, pair) for name, pair in self.range.items()}
        declared = _by_column(self.range, "--range", "age=0:120")
        return {name: _limits(name, pairs[-1]) for name, pairs in declared.items()}


def _by_column(given: Any, option: str, example: str) -> dict[str, list[Any]]:
    if isinstance(given, Mapping):
        return {
            name: list(value) if isinstance(value, list | tuple | set) else [value] for name, value in given.items()
        }
    values: dict[str, list[Any]] = {}
    for item in parameters.as_list(given):
        name, _, value = str(item).replace("＝", "=").rpartition("=")
        if not name or not value.strip():
            raise InputError(f"{option} takes a column, = and a value, such as '{example}', not {item!r}.")
        values.setdefault(name.strip(), []).append(value.strip())
    return values


def _number_or_label(typed: str) -> Any:
    value = parse_word(unicodedata.normalize("NFKC", typed).replace("−", "-"))
    return value if isinstance(value, int | float) and not isinstance(value, bool) else typed


def _limits(name: str, pair: Any) -> list[float]:
    try:
        if isinstance(pair, str):
            pair = [_number_or_label(side) if side else None for side in re.split(r"\s*[:：]\s*", pair)]
        low, high = pair
        return [-math.inf if low is None else float(low), math.inf if high is None else float(high)]
    except (TypeError, ValueError):
        raise InputError(
            f"The range of {name!r} must be LOW:HIGH, such as 0:120. Leave a side empty to keep it open."
        ) from None
