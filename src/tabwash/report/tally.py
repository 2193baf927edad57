"""The counts in the headlines."""

from typing import NamedTuple, Self

import polars as pl

from tabwash.core import text
from tabwash.core.messages import msg


class Standing(NamedTuple):
    """How far the findings are settled. Rows that are only unusual ask for nothing, and count once decided."""

    problems: int
    open: int
    by_recipe: int
    decided: int

    @classmethod
    def of(cls, findings: pl.DataFrame) -> Self:
        waiting = findings.filter(pl.col("verdict").is_null(), pl.col("level") != "unusual")
        left = waiting.filter(pl.col("action").is_null())
        return cls(left["problem"].n_unique(), left.height, waiting.height - left.height, findings["verdict"].count())

    def phrases(self) -> list[str]:
        problems, findings = text.count(self.problems, "problem"), text.count(self.open, "finding")
        left = msg("{findings} open, in {problems}", findings=findings, problems=problems)
        settled = {
            msg("{findings} decided at review", findings=text.count(self.decided, "finding")): self.decided,
            msg("{findings} acted on by the recipe", findings=text.count(self.by_recipe, "finding")): self.by_recipe,
        }
        return [left if self.open else msg("none open"), *(phrase for phrase, amount in settled.items() if amount)]
