"""The parts of the page, drawn from the report's templates. The script only puts them in place."""

from dataclasses import replace
from typing import Any, NamedTuple

from tabwash.core import text
from tabwash.core.findings import Finding, Problem
from tabwash.recipe.review.decisions import choices
from tabwash.report import problems
from tabwash.report.column_story import rows_in
from tabwash.report.columns import spread_figure
from tabwash.report.problems import Entry, state_of
from tabwash.report.templating import environment
from tabwash.workbench.desk import SELECTION, Desk, Filters

PROBLEMS_A_PAGE, FINDINGS_A_PAGE = 60, 12
MOST_COLUMNS, CONTEXT = 200, 2
# The buttons for a problem follow from so many of its findings.
_SAMPLED = 500


class Target(NamedTuple):
    """What the buttons act on: a whole problem, one of its findings, or one cell of a row on view."""

    problem: int
    at: int | None = None
    cell: tuple[int, str] | None = None
    # The first finding on view, while the whole problem is the target.
    start: int = 0

    def findings(self, desk: Desk, problem: Problem) -> list[Finding]:
        if self.cell:
            return [desk.on_cell(*self.cell)]
        return problem.findings if self.at is None else [problem.findings[self.at]]


def part(desk: Desk, name: str, **values: Any) -> str:
    macros = environment(desk.language).get_template("workbench_parts.html").module
    return str(getattr(macros, name)(**values))


def status(desk: Desk) -> str:
    return part(desk, "status", standing=desk.standing, pending=desk.pending, can_undo=desk.can_undo)


def item(desk: Desk, number: int, filters: Filters) -> str:
    problem = desk.problem(number, filters)
    heading = problems.heading(desk.scene, problem, [desk.now(found) for found in problem.findings])
    return part(desk, "item", problem=heading)


def items(desk: Desk, filters: Filters, after: int) -> str:
    numbers = desk.numbers(filters)
    rest = numbers[numbers > after]
    page = rest[:PROBLEMS_A_PAGE].tolist()
    is_narrowed = not after and len(numbers) > 1 and (filters.column, filters.kind, filters.series) != (None,) * 3
    return part(
        desk,
        "items",
        selected=len(desk.problem(SELECTION, filters).findings) if is_narrowed else 0,
        drawn=[item(desk, number, filters) for number in page],
        last=page[-1] if page else 0,
        more=len(rest) - len(page),
    )


def detail(desk: Desk, target: Target, filters: Filters) -> str:
    problem = desk.problem(target.problem, filters)
    if not problem.findings:
        return part(desk, "nothing", standing=desk.standing)
    now = [desk.now(found) for found in problem.findings]
    start = (target.start if target.at is None else target.at) // FINDINGS_A_PAGE * FINDINGS_A_PAGE
    shown = now[start : start + FINDINGS_A_PAGE] or now[:1]
    focus = now[target.at] if target.at is not None else next((one for one in shown if not state_of(one)), shown[0])
    drawn = problems.detail(desk.scene, shown, focus, MOST_COLUMNS, CONTEXT)
    if not drawn.close_ups and focus.column in desk.stories and desk.scene.is_in_view(focus):
        story = replace(
            desk.stories[focus.column], findings=[one for one in now if one.column == focus.column and not one.on_grid]
        )
        drawn.close_ups = (
            [spread_figure(story, story.name, rows_in([]))] if story.kind in ("number", "category") else []
        )
    edits = {}
    if drawn.rows and not focus.on_grid:
        rows = [line.row for line in (*drawn.rows.lines, *drawn.rows.evidence)]
        cells = desk.corrected_cells(rows, drawn.rows.columns)
        cells |= {target.cell: desk.on_cell(*target.cell)} if target.cell else {}
        edits = {cell: Entry(one, state_of(one), {cell[0]: one.typed or one.proposal}) for cell, one in cells.items()}
    acted_on = [desk.now(found) for found in target.findings(desk, problem)]
    if len(acted_on) > 1:
        acted_on = [found for found in acted_on if not found.verdict] or acted_on
    sample = acted_on[:_SAMPLED]
    possible = {word for found in sample for word in choices(found)}
    first, is_one_cell = sample[0], len(sample) == len(sample[0].rows) == 1
    if all(_clips_as_it_replaces(found) for found in sample):
        possible.discard("clip")
    proposals = {found.proposal if len(found.rows) == 1 or found.kind == "spelling" else None for found in sample}
    return part(
        desk,
        "detail",
        problem=problems.heading(desk.scene, problem, now),
        detail=drawn,
        edits=edits,
        target=target,
        start=start,
        page=FINDINGS_A_PAGE,
        focus=focus,
        where=desk.scene.where(acted_on[0] if target.cell else focus),
        acted_on=acted_on,
        possible=possible - ({"type"} if len({found.column for found in sample}) > 1 else set()),
        proposal=proposals.pop() if len(proposals) == 1 else None,
        bound=text.cell(first.bounds.tolist()[0]) if is_one_cell and first.bounds is not None else None,
        is_editable=not focus.on_grid,
    )


def _clips_as_it_replaces(found: Finding) -> bool:
    offers = [
        None if values is None else list(map(text.cell, values[:9].tolist()))
        for values in (found.bounds, found.replacements)
    ]
    return offers[0] in (None, offers[1])


def after(desk: Desk, target: Target, filters: Filters) -> Target | None:
    """Where a decision leads: the problem's next open finding, or else the next open problem."""
    if target.cell:
        return target._replace(cell=None)
    findings = desk.problem(target.problem, filters).findings
    left = [at for at, found in enumerate(findings) if not state_of(desk.now(found))]
    if left and target.problem == SELECTION:
        return Target(SELECTION, None if target.at is None else min(target.at, len(left) - 1))
    if left:
        return Target(
            target.problem, None if target.at is None else next((at for at in left if at > target.at), left[0])
        )
    number = desk.next_open(target.problem, filters)
    return None if number is None else Target(number)
