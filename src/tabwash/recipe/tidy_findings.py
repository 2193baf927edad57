"""One fault, one finding: what the reader noticed, and what several finders say of the same cells."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import zip_longest

import numpy as np
import polars as pl

from tabwash.base import Finder, Step
from tabwash.core import text
from tabwash.core.findings import Cause, Finding, Key, Kind, Level, problems_of, worst_first
from tabwash.core.messages import msg, values_in
from tabwash.io import Reading
from tabwash.recipe.log import READING
from tabwash.recipe.ranking import ranked

# The kind of a finding about a value that may be a code. It stands at the first of its rows.
CODE: Kind = "code"
MOST_CELLS_LISTED = 10
# Checks of records overlap: a misspelt label also breaks the column's pattern, and its code list.
_OF_RECORDS: tuple[Kind, ...] = ("key", "dependency", "spelling", "placeholder", "pattern", "rule")


def of_reading(reading: Reading) -> list[Finding]:
    """The reader's own findings, and one for each stray text. Cells that held the same text are one problem."""
    told = {(row, found.column) for found in reading.findings for row in found.rows.tolist()}
    strays = [
        _stray(row, name, old, reading.profile.kinds.get(name) == "time")
        for row, name, old in reading.emptied.filter("stray").select("row", "column", "old").iter_rows()
        if (row, name) not in told
    ]
    return [replace(found, step=READING) for found in [*reading.findings, *strays]]


def _stray(row: int, name: str, old: str, is_time: bool) -> Finding:
    what = (
        msg("{column} is {text!r}, which is not a time", column=name, text=old)
        if is_time
        else msg("{column} is {text!r}, which is not a number", column=name, text=old)
    )
    reason = text.clauses(what, msg("it is left missing and not guessed at"))
    return Finding(np.array([row]), name, "text", reason, "error", value=old, actionable=False, cause=Cause(old, what))


def of_doubts(reading: Reading, changes: pl.DataFrame) -> list[Finding]:
    """The repeated far values and odd zeros that no step has made missing."""
    suspects = [
        (doubt.column, doubt.value, doubt.first_row, doubt.reason, doubt.level) for doubt in reading.profile.doubts
    ]
    for name, codes in reading.profile.sentinels.items():
        for code in codes:
            if len(rows := (reading.table[name] == code).arg_true()):
                reason = msg(
                    "{column} is {code} in {rows}, which looks like a code for no reading; "
                    'if it is, use --missing "{column}={code}"',
                    column=name,
                    code=text.number(code),
                    rows=text.count(len(rows), "row"),
                )
                suspects.append((name, code, rows[0], reason, "suspect"))
    blanked = changes.filter(pl.col("action") == "missing", pl.col("row").is_in([row for _, _, row, *_ in suspects]))
    gone = set(blanked.select("row", "column").iter_rows())
    return [_doubt(*suspect) for suspect in suspects if (suspect[2], suspect[0]) not in gone]


def _doubt(name: str, value: float, row: int, reason: str, level: Level) -> Finding:
    found = Finding(np.array([row]), name, CODE, reason, level, score=10.0, actionable=False, step=READING)
    return replace(found, value=text.number(value), cause=Cause(text.number(value), reason))


def merged(findings: list[Finding], steps: Mapping[str, Step]) -> list[Finding]:
    """Without the findings that a more definite one explains. That one takes the higher score of the two."""
    yielding = _yielding(steps)
    definite: dict[str | None, dict[int, Finding]] = defaultdict(dict)
    explained = set()
    of_records = [found for found in findings if found.kind in _OF_RECORDS and found.level != "unusual"]
    proposals = {(*found.key[:3], found.proposal) for found in of_records if found.kind == "dependency"}

    def precedence(found: Finding) -> tuple[bool, bool]:
        """Of two checks that propose the same, the spelling says why, and its correction holds for the next file."""
        return not found.verdict, not (found.kind == "spelling" and (*found.key[:3], found.proposal) in proposals)

    for found in sorted(worst_first(of_records), key=precedence):
        # What the user has declared is always told.
        if found.column is None or found.level == "error" or not _explained(found, definite[found.column]):
            definite[found.column].update(dict.fromkeys(found.rows.tolist(), found))
        else:
            explained.add(found)
    for found in findings:
        if found.level == "error" or found.kind in ("stuck", "fault"):
            definite[found.column].update(dict.fromkeys(found.rows.tolist(), found))
    definite.pop(None, None)
    findings = [
        found
        for found in findings
        if found not in explained and not (found.step in yielding and _explained(found, definite.get(found.column, {})))
    ]
    by_row = {
        row: found
        for found in sorted(findings, key=lambda found: found.score)
        if found.column is not None and found.actionable and found.level != "unusual"
        # How a code is written has no part in what makes a row's values odd.
        if found.kind not in ("pattern", "key")
        for row in found.rows.tolist()
    }
    return [
        found
        for found in findings
        if found.column is not None or not (found.step in yielding and _explained(found, by_row))
    ]


def _yielding(steps: Mapping[str, Step]) -> set[str]:
    return {label for label, step in steps.items() if isinstance(step, Finder) and step.yields_to_definite}


def listed(findings: list[Finding], steps: Mapping[str, Step]) -> list[Finding]:
    """Once each, as their problems rank. Where the user chose several detectors, the reason says whose it is."""
    same: dict[Key, list[Finding]] = defaultdict(list)
    yielding = _yielding(steps)
    told = _codes_with_their_stretches(_without_echoes(_without_copied_times(findings), yielding))
    for found in worst_first(_by_whole_rows(told, yielding)):
        same[found.key].append(found)
    routine = {label for label, step in steps.items() if isinstance(step, Finder) and step.routine}
    several = len({found.step for found in findings} - {"", READING, *routine}) > 1
    entries = []
    for worst, *others in same.values():
        action = next((found.action for found in (worst, *others) if found.action), None)
        finders = [found.step for found in (worst, *others) if found.level == worst.level and found.step]
        reason = worst.reason
        if str(worst.column).isdigit() and reason.startswith(f"{worst.column} "):
            # Columns without a header are named by number, and "3 is 0" would puzzle.
            reason = msg("column {reason}", reason=reason)
        if several and finders and finders != [READING]:
            reason = text.clauses(reason, msg("by {steps}", steps=text.listing(list(dict.fromkeys(finders)))))
        if len(worst.rows) and (others or reason is not worst.reason):
            worst, others = replace(worst, reason=reason, action=action), []
        entries += [worst, *others]
    return [found for problem in ranked(problems_of(entries)) for found in problem.findings]


def _without_copied_times(findings: list[Finding]) -> list[Finding]:
    """Times that repeat only because their rows stand twice in a row. To drop those would lose the originals too."""
    copies = (found.rows.tolist() for found in findings if found.kind == "duplicate" and len(found.rows))
    doubled = {(rows[0] - len(rows), rows[-1]) for rows in copies}

    def is_copied(found: Finding) -> bool:
        # Its rows are the first and the last of each place.
        ends = found.rows.tolist() if found.kind == "repeated" and not (found.verdict or found.action) else []
        return bool(ends) and doubled.issuperset(zip_longest(ends[::2], ends[1::2]))

    return [found for found in findings if not is_copied(found)]


def _codes_with_their_stretches(findings: list[Finding]) -> list[Finding]:
    """A stretch of a logger's code is one finding, which says where it lies and how to declare the code."""
    codes = {(one.column, one.value): one for one in findings if one.kind == CODE and not (one.verdict or one.action)}
    held = {
        found: code
        for found in findings
        if found.kind in ("fault", "stuck") and (code := codes.get((found.column, found.value)))
    }
    told = set(held.values())
    return [
        replace(found, reason=text.clauses(found.reason, held[found].reason)) if found in held else found
        for found in findings
        if found not in told
    ]


def _without_echoes(findings: list[Finding], yielding: set[str]) -> list[Finding]:
    """Without what only follows from another finding. It is left out here, after the recipe's action has had its turn.

    A possible code makes values odd; its spikes stay, to be found in time. A wrong cell makes its row odd. A stretch
    that a person has kept is not asked about again because a second check sees it.
    """
    codes = {(found.column, found.value): found for found in findings if found.kind == CODE}
    odd_rows = {found.key[0] for found in findings if found.kind == "row"}
    told = {
        (found.key[0], found.column)
        for found in findings
        if found.column is not None and found.level != "unusual" and found.key[0] in odd_rows
    }
    kept: dict[tuple[str | None, str], set[int]] = defaultdict(set)
    for found in findings:
        if found.verdict == "normal":
            kept[found.column, found.kind].update(found.rows.tolist())
    listed, of_codes = [], defaultdict(list)
    for found in findings:
        if found.verdict or found.action or found.step not in yielding:
            listed.append(found)
        elif found.kind == "value" and (code := codes.get((found.column, found.value))):
            of_codes[code].append(found)
        elif (
            found.kind == "row" and len(found.rows) == 1 and (found.key[0], next(values_in(found.reason), None)) in told
        ):
            continue
        elif not _is_within(found, kept.get((found.column, found.kind))):
            listed.append(found)
    lone = {
        code: one
        for code, (one, *more) in of_codes.items()
        if not (more or code.verdict) and one.key[:2] == code.key[:2]
    }
    return [_proposing(found, lone[found]) if found in lone else found for found in listed]


def _is_within(found: Finding, rows: set[int] | None) -> bool:
    """A shift is told by its first row, and a stretch by most of its rows."""
    return bool(rows and (found.key[0] in rows or 2 * len(found.without(rows).rows) < len(found.rows)))


def _proposing(code: Finding, odd: Finding) -> Finding:
    """A lone 9999 may be a slip and no code, and the check that found it odd knows what belongs there."""
    return replace(code, expected=odd.expected, replacements=odd.replacements, evidence=odd.evidence)


def _by_whole_rows(findings: list[Finding], yielding: set[str]) -> list[Finding]:
    """A row with a great many odd values is one odd row."""
    cells = defaultdict(list)
    for found in findings:
        if found.step in yielding and found.kind == "value" and len(found.rows) == 1 and not found.verdict:
            cells[int(found.rows[0])].append(found)
    crowds = [worst_first(crowd) for crowd in cells.values() if len(crowd) > MOST_CELLS_LISTED]
    gone = {id(found) for crowd in crowds for found in crowd}
    return [found for found in findings if id(found) not in gone] + [
        Finding(
            worst.rows,
            None,
            "row",
            msg("{n:,} of the row's values are flagged; at the worst, {worst}", n=len(others) + 1, worst=worst.reason),
            score=worst.score,
            step=worst.step,
            on_grid=worst.on_grid,
        )
        for worst, *others in crowds
    ]


def _explained(found: Finding, others: dict[int, Finding]) -> bool:
    if found.verdict or not others:
        return False
    covering = [others[row] for row in found.rows.tolist() if others.get(row, found) is not found]
    if 2 * len(covering) <= len(found.rows):
        return False
    covering[0].score = max(covering[0].score, found.score)
    return True
