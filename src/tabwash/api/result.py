"""What a run gives back, and saving it."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import polars as pl

from tabwash.api import folder, writing
from tabwash.api.source import Source
from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.forks import fork_safe
from tabwash.recipe.outcome import RunResult
from tabwash.recipe.review.decisions import Decisions
from tabwash.recipe.summary import Tally, summarise

if TYPE_CHECKING:
    from tabwash.api.recipe import Recipe


@dataclass(eq=False, repr=False)
class Result:
    """Frames come back as pandas if pandas went in, otherwise as Polars."""

    outcome: RunResult
    source: Source
    verdicts: Decisions | None = None

    @cached_property
    @fork_safe
    def table(self) -> Any:
        adapter, outcome = self.source.adapter, self.outcome
        if adapter is None:
            return outcome.table
        same_rows = outcome.origin is not None and outcome.reading.table.height == adapter.frame.height
        return adapter.restore(outcome.table, outcome.origin if same_rows else None)

    @cached_property
    @fork_safe
    def changes(self) -> Any:
        return self._like_input(self.outcome.changes_table())

    @cached_property
    @fork_safe
    def findings(self) -> Any:
        return self._like_input(self.findings_table)

    @cached_property
    @fork_safe
    def findings_table(self) -> pl.DataFrame:
        return self.outcome.findings_table()

    @cached_property
    @fork_safe
    def summary(self) -> dict[str, Any]:
        return summarise(self.outcome, Tally.of(self.outcome), self.findings_table)

    @property
    def assumptions(self) -> list[str]:
        return self.summary["assumptions"]

    @property
    def recipe(self) -> "Recipe":
        """The fitted recipe, to apply to other tables."""
        from tabwash.api.recipe import Recipe

        return Recipe.of(self.outcome.fitted)

    def save(
        self, out: str | os.PathLike[str], *, format: str | None = None, force: bool = False, verbatim: bool = False
    ) -> Path:
        """Write the clean table, the log, the findings, the report, the recipe and the summary into a folder."""
        return _save({"": self}, Path(out), format, force, verbatim)

    def _like_input(self, frame: pl.DataFrame) -> Any:
        return self.source.adapter.frame_like(frame) if self.source.adapter else frame

    def __repr__(self) -> str:
        rows, columns = self.outcome.table.shape
        changes, findings = text.count(self.outcome.changes.height, "change"), len(self.outcome.findings)
        return f"<Result: {rows:,} x {columns:,}, {changes}, {text.count(findings, 'finding')}>"


@dataclass(eq=False)
class Sheets(Mapping[str, Result]):
    """The results of a workbook with several filled sheets, by sheet name."""

    results: dict[str, Result]

    def __getitem__(self, sheet: str) -> Result:
        return self.results[sheet]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def _which(self) -> NoReturn:
        first = next(iter(self))
        raise InputError(f"The workbook has {len(self)} filled sheets. Use result[{first!r}], or pass sheet={first!r}.")

    table = changes = findings = summary = assumptions = recipe = property(_which)

    def save(
        self, out: str | os.PathLike[str], *, format: str | None = None, force: bool = False, verbatim: bool = False
    ) -> Path:
        """Write each sheet's results into a subfolder."""
        results = dict(zip(subfolders(list(self)), self.values(), strict=True))
        return _save(results, Path(out), format, force, verbatim)


def one_or_several(results: list[Result]) -> Result | Sheets:
    return results[0] if len(results) == 1 else Sheets({str(one.outcome.reading.sheet): one for one in results})


def subfolders(sheets: list[str | None] | list[str]) -> list[str]:
    """A folder name for each sheet that is safe on every system. A lone table needs none."""
    names: list[str] = []
    for sheet in sheets:
        name = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", str(sheet)).strip(" .")[:80] or "sheet"
        while name.lower() in map(str.lower, names) or re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)\d", name):
            name += "_"
        names.append(name)
    return names if len(names) > 1 else [""]


@fork_safe
def _save(results: dict[str, Result], out: Path, format: str | None, force: bool, verbatim: bool) -> Path:
    for name, result in results.items():
        folder.check_free(out / name, force, [result.source.path])
    earlier = [path for name in results for path in folder.earlier_results(out / name)]
    with folder.staged(out, earlier) as scratch:
        for name, result in results.items():
            (scratch / name).mkdir(exist_ok=True)
            writing.write(result, scratch / name, out / name, format, verbatim)
    return out
