"""What a person has decided about findings. A decision is a finding with a verdict, and holds all that it needs."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.choices import Action
from tabwash.core.findings import Cause, Finding, Key, Kind, Problem
from tabwash.recipe.storage.codec import pack_sentence, unpack_sentence

# The rows of these only show where something is lacking; there is nothing in them to change.
_OF_NO_VALUE: tuple[Kind, ...] = ("absent", "silence", "batch", "leak")
ACTIONS = ("keep", "replace", "blank", "clip", "drop")
_PLAIN = ("column", "kind", "level", "score", "value", "expected", "step", "on_grid")
_DECIDED = ("verdict", "action", "typed", "for_all")


@dataclass(frozen=True)
class Decisions:
    # Oldest first. Of two that change one cell, the later counts.
    judged: Mapping[Key, Finding] = field(default_factory=dict)
    # Asked for at review: it applies to confirmed findings without an action, in place of the recipe's own.
    action: Action | None = None
    # The columns that the user has added to the findings, after the four of the key.
    notes: pl.DataFrame | None = None

    def then(self, later: Iterable[Finding]) -> "Decisions":
        """With these on top. One without a verdict takes the earlier one back."""
        judged = dict(self.judged)
        for found in later:
            key = found.key
            judged.pop(key, None)
            if found.verdict:
                judged[key] = found
        return replace(self, judged=judged)


def choices(found: Finding) -> list[str]:
    """The actions that make sense for it. `replace` takes the proposal, and `type` a value of the person's."""
    if not len(found.rows) or found.kind in _OF_NO_VALUE:
        return ["keep"]
    if found.column is None:
        return ["keep", "drop"]
    proposes = found.proposal is not None if len(found.rows) == 1 else _offers(found.replacements)
    return ["keep", *["replace"] * proposes, "type", "blank", *["clip"] * _offers(found.bounds), "drop"]


def _offers(values: np.ndarray | None) -> bool:
    return values is not None and any(text.cell(value) is not None for value in values.tolist())


def decided(found: Finding, action: str | None, typed: str | None = None, verdict: str | None = None) -> Finding:
    """The verdict follows from the action unless it is given. With neither, the finding is open again."""
    verdict = verdict or (action and ("normal" if action == "keep" else "outlier"))
    action = action or ("keep" if verdict == "normal" else None)
    return replace(found, verdict=verdict, action=action, typed=typed if action == "replace" else None, for_all=False)


def reached(problem: Problem, judged: Mapping[Key, Finding]) -> list[Finding]:
    """What a decision on the whole problem is about: exceptions stand while any of the others is open."""
    return [found for found in problem.findings if found.key not in judged] or problem.findings


def with_scope(problem: Problem, judged: Mapping[Key, Finding], outright: bool) -> list[Finding]:
    """The problem's decisions whose `for_all` has to change.

    They speak for the problem if all agree. That is too little for errors, duplicates and whole files, where
    the next case is a new one, unless the problem was decided `outright` or is about one value. What one TBD or
    UNKNOWN stood for says nothing of the next, so that too must be decided outright.
    """
    made = [judged[key] for found in problem.findings if (key := found.key) in judged]
    agree = len(made) == len(problem.findings) and len({(one.verdict, one.action, one.typed) for one in made}) == 1
    worst = problem.worst
    is_grave = (worst.level == "error" or worst.kind in ("duplicate", "batch")) and not is_about_value(worst)
    is_own = any(
        one.action == "replace" and (one.kind == "placeholder" or (one.kind == "text" and one.typed)) for one in made
    )
    whole = agree and worst.cause is not None and (outright or not (is_grave or is_own))
    return [replace(one, for_all=whole) for one in made if one.for_all != whole]


def is_about_value(found: Finding) -> bool:
    return found.cause is not None and found.cause.key == found.value


def to_line(found: Finding) -> str:
    """A decision as one line of JSON."""
    record: dict[str, Any] = {name: getattr(found, name) for name in (*_DECIDED, *_PLAIN)}
    record |= {"score": float(found.score), "rows": found.rows.tolist(), "reason": pack_sentence(found.reason)}
    for name, values in (("replacements", found.replacements), ("bounds", found.bounds)):
        record[name] = None if values is None else [text.cell(value) for value in values.tolist()]
    record["cause"] = found.cause and [found.cause.key, pack_sentence(found.cause.headline)]
    record["evidence"] = None if found.evidence is None else found.evidence.tolist()
    given = {name: value for name, value in record.items() if value is not None and value is not False}
    return json.dumps(given, ensure_ascii=False)


def from_line(line: str) -> Finding:
    record = {"column": None} | json.loads(line)
    for name, dtype in (("rows", np.intp), ("evidence", np.intp), ("replacements", object), ("bounds", object)):
        if name in record:
            record[name] = np.array(record[name], dtype=dtype)
    cause = Cause(*map(unpack_sentence, record["cause"])) if "cause" in record else None
    return Finding(**record | {"cause": cause, "reason": unpack_sentence(record.get("reason", ""))})
