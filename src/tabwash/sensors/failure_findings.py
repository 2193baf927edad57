"""The stretches in which a fusion left a sensor out, as findings."""

import numpy as np

from tabwash.core import time_text
from tabwash.core.clock import stretches
from tabwash.core.findings import Finding
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.numerics import smoothing
from tabwash.sensors import agreement


def failure_findings(table: Table, readings: np.ndarray, weights: np.ndarray) -> list[Finding]:
    """One finding for each long stretch in which a sensor gave readings and had no weight."""
    findings = []
    for series in table.series:
        for place, name in enumerate(table.columns):
            rows = series.rows[~np.isnan(readings[series.rows, place])]
            if len(rows) < agreement.WINDOW or not (left_out := weights[rows, place] == 0).any():
                continue
            # A failed sensor crosses the truth now and then, which does not end its failure.
            share = smoothing.moving_mean(left_out.astype(float), 10 * agreement.WINDOW, center=True)
            for start, stop in zip(*stretches(left_out | (share > 0.25)), strict=True):
                if len(failed := rows[start:stop][left_out[start:stop]]) >= 2 * agreement.WINDOW:
                    findings.append(_failure(table, name, failed))
    return findings


def _failure(table: Table, name: str, rows: np.ndarray) -> Finding:
    first, last = (time_text.when(table, row) for row in rows[[0, -1]])
    reason = msg(
        "{column} stands still or disagrees with the other sensors in {n:,} readings from {first} to {last}, "
        "which were left out of the fusion",
        column=name,
        n=len(rows),
        first=first,
        last=last,
    )
    return Finding(rows, name, "sensor", reason, score=1 + len(rows) / agreement.WINDOW, actionable=False)
