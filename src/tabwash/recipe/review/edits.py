"""Decisions typed into the list of findings: a three-way merge of its lines with what was written there."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from tabwash.core.choices import NORMAL_WORDS, OUTLIER_WORDS
from tabwash.core.errors import InputError
from tabwash.core.findings import LEVELS, SCHEMA, Finding, Key, Problem
from tabwash.core.messages import msg, render
from tabwash.recipe.review.decisions import Decisions, choices, reached
from tabwash.recipe.review.listing import Listing
from tabwash.recipe.review.typed_values import Refusal, respelt

VERDICT_WORDS = dict.fromkeys(OUTLIER_WORDS, "outlier") | dict.fromkeys(NORMAL_WORDS, "normal")
_SPELLINGS = {
    "keep": ("dismiss", "保留"),
    "replace": ("accept", "替换", "替換", "采纳"),
    "blank": ("清空", "置空"),
    "clip": ("截断", "截斷"),
    "drop": ("delete", "删除", "刪除"),
    # Leaves the finding open, or takes a decision back.
    "flag": ("待定",),
}
ACTION_WORDS = {word: action for action, others in _SPELLINGS.items() for word in (action, *others)}
ALL_WORDS = ("all", "全部")

_Line = dict[str, Any]


class _Edit(NamedTuple):
    verdict: str | None
    action: str | None
    typed: str | None
    whole: bool


def marked_lines(table: pl.DataFrame, source: str) -> pl.DataFrame:
    """The lines that may hold a decision, each with its `place` in the file."""
    if absent := [name for name in ("row", "column") if name not in table.columns]:
        raise InputError(f"{source} has lost its column {absent[0]!r}. Put it back, with its heading.")
    if not {"verdict", "action", "expected"} & set(table.columns):
        raise InputError(f"{source} has lost its column 'verdict'. Put it back, with its heading.")
    said = pl.any_horizontal(pl.col("verdict", "action").is_not_null(), pl.col("expected") != pl.col("proposed"))
    return _lines(table).filter(said | (pl.col("expected").is_not_null() & pl.col("proposed").is_null()))


def _lines(table: pl.DataFrame) -> pl.DataFrame:
    absent = [pl.lit(None, pl.String).alias(name) for name in SCHEMA if name not in table.columns]
    cells = table.with_columns(absent).select(pl.col(SCHEMA.names()).cast(pl.String).replace("", None))
    return cells.with_row_index("place", offset=2)


def edits(
    table: pl.DataFrame, source: str, listing: Listing, stored: Decisions, decimal_comma: bool = False
) -> list[Finding]:
    """The decisions in a table of findings, all text, that differ from those of the run that wrote it."""
    own: dict[Key, Finding] = {}
    firsts = _lines(table).drop_nulls("kind").unique("problem", keep="first")
    members, columns = dict(zip(firsts["problem"], range(firsts.height), strict=True)), set(table.columns)
    for_all: list[tuple[_Line, Finding, _Edit]] = []
    for line in marked_lines(table, source).iter_rows(named=True):
        with _at(source, line, listing):
            names_problem = line["problem"] and not (line["row"] or line["kind"])
            if names_problem and line["problem"] not in members:
                raise Refusal(msg("no other line has the problem {number}.", number=line["problem"]))
            found = _finding(firsts.row(members[line["problem"]], named=True) if names_problem else line, listing)
            if not found:
                continue
            if names_problem:
                edit = _edit(line, replace(found, verdict=None, action=None, typed=None), {}, True)
            else:
                # A column that was deleted has changed nothing.
                as_written = {"verdict": found.verdict, "action": found.action, "expected": found.typed}
                line |= {name: cell for name, cell in as_written.items() if name not in columns}
                edit = _edit(line, found, stored.judged, "proposed" in columns or not line["reason"])
            if edit and edit.typed and found.column and re.fullmatch("[1-9][0-9]*", edit.typed):
                edit = edit._replace(typed=edit.typed.zfill(listing.code_width(found.column)))
            if edit and (edit.whole or names_problem):
                for_all.append((line, found, edit))
            elif edit:
                made = listing.decision(found, edit.action, edit.typed, edit.verdict, decimal_comma)
                first = own.setdefault(found.key, made)
                if (first.verdict, first.action, first.typed) != (made.verdict, made.action, made.typed):
                    raise Refusal(msg("row {row} is decided in two ways. Keep one.", row=line["row"]))
    outright: list[Problem] = []
    for line, found, edit in for_all:
        outright.append(listing.problem_of.get(found.key) or Problem(0, [found]))
        with _at(source, line, listing):
            made = listing.decision(found, edit.action, edit.typed, edit.verdict, decimal_comma)
            wanted = "type" if made.typed else edit.action or "keep"
            for other in [found, *reached(outright[-1], stored.judged if made.verdict else {})]:
                if wanted in choices(other):
                    own.setdefault(other.key, listing.decision(other, edit.action, made.typed, edit.verdict))
    return listing.with_scopes(stored, list(own.values()), outright)


def keys_of(table: pl.DataFrame, source: str, listing: Listing) -> list[Key]:
    """Which finding each line is about."""
    keys = []
    for line in _lines(table).iter_rows(named=True):
        with _at(source, line, listing):
            found = _finding(line, listing) if line["row"] or line["kind"] else None
        keys.append(found.key if found else (None, None, line["column"], line["kind"]))
    return keys


@contextmanager
def _at(source: str, line: _Line, listing: Listing) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        where = msg("{file}, line {line}", file=source, line=line["place"])
        said = msg("{place}: {reason}", place=where, reason=refusal.args[0])
        raise InputError(render(said, listing.outcome.language)) from None


def _finding(line: _Line, listing: Listing) -> Finding | None:
    """A line that the user added may give no more than the row and the decision."""
    try:
        first, last = (line[name] and int(float(line[name].replace(",", "."))) for name in ("row", "last_row"))
        score = float((line["score"] or "1").replace(",", "."))
    except (ValueError, OverflowError):
        raise Refusal(msg("row, last_row and score must be numbers.")) from None
    if found := listing.find(first, last, line["column"], line["kind"], line["value"]):
        return found
    if first is None:
        if line["kind"]:
            return None
        raise Refusal(msg("a decision needs the row that it is about, or the number of a problem."))
    found = listing.added(first, first if last is None else last, line["column"], line["kind"])
    if not line["reason"]:
        return found
    level: Any = next((level for level in LEVELS if level == line["level"]), "suspect")
    return replace(found, reason=line["reason"], level=level, score=score, expected=line["proposed"])


def _edit(line: _Line, found: Finding, judged: Mapping[Key, Finding], shows_edits: bool) -> _Edit | None:
    """What the line asks for, if it is not as it was written. Of cells that disagree, the edited one counts."""
    verdict, (action, whole) = _verdict(line["verdict"]), _action(line["action"])
    typed = line["expected"] if line["expected"] != line["proposed"] else None
    if typed and not shows_edits:
        # Without the column `proposed`, as in format 1, a value counts as typed only if it cannot be ours.
        is_quoted = re.search(rf"(?<![\d.]){re.escape(typed)}(?!\.?\d)", line["reason"])
        may_be_ours = is_quoted or not found.step or respelt(found.expected, typed)
        typed = None if respelt(found.proposal, typed) or (may_be_ours and action != "replace") else typed
    typed = found.typed if found.typed and respelt(found.typed, line["expected"]) else typed
    if not (verdict or action or typed):
        # Perhaps an older copy of the file, saved over the newer: no decision is lost to that.
        return None
    new_verdict, new_action, new_value = verdict != found.verdict, action != found.action or whole, typed != found.typed
    if not (new_verdict or new_action or new_value):
        return None
    if action == "flag":
        return _Edit(verdict if new_verdict else None, None, None, whole)
    if typed and new_value and not (action and new_action):
        action, new_action = "replace", True
    if new_action and action:
        if new_verdict and verdict == "normal" and action != "keep":
            raise Refusal(
                msg("the verdict is normal, but the line asks to {action}. Clear one of them.", action=action)
            )
        return _Edit(verdict if new_verdict else None, action, typed, whole)
    earlier = judged.get(found.key)
    if earlier and not new_action and (verdict or earlier.verdict) == earlier.verdict:
        return _Edit(earlier.verdict, earlier.action, typed, False)
    return _Edit(verdict, None, None, False)


def _word(cell: str | None) -> str:
    return unicodedata.normalize("NFKC", cell or "").strip(" \t.。").lower()


def _verdict(cell: str | None) -> str | None:
    if (word := _word(cell)) and word not in VERDICT_WORDS:
        raise Refusal(
            msg(
                "the verdict {cell!r} is unknown. Type outlier or normal (or 1, 0, yes, no, 是, 否), "
                "or leave it empty.",
                cell=cell,
            )
        )
    return VERDICT_WORDS.get(word)


def _action(cell: str | None) -> tuple[str | None, bool]:
    """The action, and whether it is for the whole problem."""
    word = bare = _word(cell)
    for every in ALL_WORDS:
        bare = bare.removesuffix(every).removeprefix(every).strip()
    if word and bare not in ACTION_WORDS:
        raise Refusal(
            msg(
                "the action {cell!r} is unknown. Type keep, replace, blank, clip or drop, and 'all' after it for the "
                "whole problem; flag takes a decision back.",
                cell=cell,
            )
        )
    return ACTION_WORDS.get(bare), bare != word
