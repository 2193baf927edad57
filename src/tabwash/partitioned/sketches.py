"""Finders that need the whole table: each batch is sketched, the sketches are reduced a share at a time, and judged."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from uuid import NAMESPACE_OID, uuid5

import numpy as np
import polars as pl

from tabwash.base import Finder
from tabwash.base.whole_table import HASH, Sketch, WholeTableFinder, stacked
from tabwash.core.errors import InputError
from tabwash.core.findings import Finding
from tabwash.partitioned.dealing import Batch, Dealt
from tabwash.partitioned.scratch import get_all, put
from tabwash.partitioned.workers import Workers
from tabwash.recipe.outcome import Fitted

# The rows of the table whose sketches one worker reduces at a time.
SHARE_ROWS = 2_000_000

# By step, findings that count the rows of the whole table.
Judged = Mapping[str, list[Finding]]


def judge(dealt: Dealt, fitted: Fitted, workers: Workers) -> Judged:
    """Finders that follow each other see the same table, so one pass over the batches serves them all."""
    judged: dict[str, list[Finding]] = {}
    before = 0
    shares = -(-dealt.stored.height // SHARE_ROWS)
    for _, block in groupby(fitted.steps, lambda label: isinstance(fitted.steps[label], Finder)):
        labels = list(block)
        steps = {label: step for label in labels if isinstance(step := fitted.steps[label], WholeTableFinder)}
        if steps:
            jobs = [(number, dealt, before, list(steps), dict(judged), shares) for number in range(dealt.count)]
            heights, names = zip(*workers.map(_sketch, jobs, "Sketching"), strict=True)
            for label, step in steps.items():
                folders = {name: folder for of_batch in names for name, folder in of_batch[label].items()}
                reduced = workers.map(_reduce, [(share, dealt, label, folders) for share in range(shares)], label)
                judged[label] = [replace(found, step=label) for found in step._judge(stacked(reduced), sum(heights))]
        before += len(labels)
    return judged


def _sketch(
    number: int, dealt: Dealt, before: int, labels: list[str], judged: Judged, shares: int
) -> tuple[int, dict[str, dict[str, str]]]:
    """Stores the batch's sketches. Gives its height, and by step the folder of each frame."""
    batch, fitted = Batch.load(dealt, number), dealt.fitted()
    outcome = batch.replay(replace(fitted, steps=dict(list(fitted.steps.items())[:before])), judged)
    if outcome.origin is None:
        raise InputError(f"{labels[0]} cannot run on parts after resampling. Put it before, or resample first.")
    own = batch.own[outcome.origin]
    frame, rows = outcome.table.filter(own), batch.rows[outcome.origin][own]
    folders: dict[str, dict[str, str]] = {}
    for label in labels:
        step, folders[label] = fitted.steps[label], {}
        assert isinstance(step, WholeTableFinder)
        for name, lines in step._sketch(step._enter(frame)[0], rows).items():
            # Names may be the user's columns, which make no safe file names.
            folder = folders[label][name] = f"sketch-{uuid5(NAMESPACE_OID, repr((label, name))).hex}"
            share_of = lines[HASH].to_numpy() % np.uint64(shares) if HASH in lines.columns else np.zeros(lines.height)
            for share in range(shares):
                put(lines.filter(share_of == share), dealt.stored.scratch, f"{folder}-{share}", number)
    return frame.height, folders


def _reduce(share: int, dealt: Dealt, label: str, folders: dict[str, str]) -> Sketch:
    step, scratch = dealt.fitted().steps[label], dealt.stored.scratch
    assert isinstance(step, WholeTableFinder)
    pieces = {name: get_all(scratch, f"{folder}-{share}") for name, folder in folders.items()}
    return step._reduce({name: pl.concat(some, how="diagonal_relaxed") for name, some in pieces.items()})
