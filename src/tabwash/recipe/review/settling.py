"""Verdicts matched to a run's findings, and the action that is taken on them."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from tabwash.base.actions import act
from tabwash.core import clock, text
from tabwash.core.choices import Action
from tabwash.core.effect import Effect
from tabwash.core.findings import Finding
from tabwash.core.messages import msg
from tabwash.io import Reading
from tabwash.recipe.review.verdicts import Verdicts, key_of, row_labels


class Settling:
    """One run's view of the verdicts. Findings count the input's rows."""

    def __init__(self, verdicts: Verdicts, reading: Reading, planned: Action) -> None:
        self.verdicts, self.height = verdicts, reading.table.height
        self.action = verdicts.action or planned
        groups = clock.groups(reading.table, reading.profile.by) if verdicts.judged else {}
        self.judged = verdicts.findings(groups, self.height) if verdicts.judged else []
        self.labels = row_labels(self.judged, self.height)
        self._unmatched = list(self.judged)

    def marked(self, findings: list[Finding]) -> list[Finding]:
        for found in findings if self.judged else ():
            if judged := self.verdicts.judged.get(key_of(found)):
                found.verdict = judged.verdict
        return findings

    def unseen(self, findings: list[Finding]) -> list[Finding]:
        """Without the rows that have a verdict."""
        seen = set(np.flatnonzero(self.labels >= 0).tolist())
        return [rest for found in findings if len((rest := found.without(seen)).rows)]

    def no_longer_found(self, findings: list[Finding]) -> list[Finding]:
        """The judged findings that are not among these, which stay on the list all the same. Each is given once."""
        matched = {key_of(found) for found in findings if found.verdict}
        earlier, self._unmatched = [found for found in self._unmatched if key_of(found) not in matched], []
        return earlier

    def once_each(self, findings: list[Finding]) -> list[Finding]:
        """Without the copy of a judged finding that a later step has found again."""
        found_again = {key_of(found) for found in findings if found.verdict and found.step}
        return [found for found in findings if found.step or key_of(found) not in found_again]

    def effect(self, frame: pl.DataFrame, origin: np.ndarray, findings: list[Finding], time: Collection[str]) -> Effect:
        """The action on these findings. `origin` holds the input row of each of the frame's rows."""
        if self.action == "flag":
            return Effect(frame)
        columns = {None, *frame.columns} - {*time}
        # A verdict may name a row that an earlier step has dropped.
        gone = set(np.setdiff1d(np.arange(self.height), origin).tolist()) if self.judged else set()
        present = (found.without(gone) for found in self.verdicts.to_act_on(findings, self.judged))
        chosen = [
            replace(found, rows=np.searchsorted(origin, found.rows))
            for found in present
            if len(found.rows) and found.column in columns and found.kind != "code"
        ]
        effect = act(frame, chosen, self.action)
        if self.action != "drop" and (whole := sum(len(found.rows) for found in chosen if found.column is None)):
            effect.notes.append(
                msg(
                    "No one value is to blame in {rows}, so --outliers {action} leaves them as they are. "
                    "--outliers drop removes them.",
                    rows=text.count(whole, "flagged row"),
                    action=self.action,
                )
            )
        return effect
