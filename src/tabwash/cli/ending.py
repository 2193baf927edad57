"""How a run ends: what it prints, and its exit status."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tabwash.cli import digest, printing
from tabwash.cli.terminal import fail, say
from tabwash.core.messages import render

if TYPE_CHECKING:
    import polars as pl

FAILED = 1


class Ending(NamedTuple):
    fail_on: Sequence[str] = ()
    as_json: bool = False

    @classmethod
    def of(cls, fail_on: list[str] | None, as_json: bool) -> "Ending":
        """Made before the run, so that a mistyped option costs no time."""
        from tabwash.recipe import gate

        return cls(gate.criteria(fail_on or []), as_json)

    def conclude(self, written: "Sequence[tuple[Path, dict[str, Any], pl.DataFrame]]") -> None:
        """Takes each table's folder, summary and findings, once they are written."""
        from tabwash.recipe import gate

        if self.as_json:
            printing.as_json([summary for _, summary, _ in written])
        for folder, summary, findings in () if self.as_json else written:
            for line in digest.lines(folder, summary, findings):
                say(render(line, summary["language"]))
        for _, summary, findings in written:
            if (failing := gate.failing(findings, self.fail_on)).height:
                why = render(digest.why_failed(summary, failing), summary["language"])
                fail(" ".join(why.splitlines()), FAILED)
