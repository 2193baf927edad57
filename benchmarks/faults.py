"""Faults of river sensors, against technicians' labels: python -m benchmarks.faults [--each]

An alarm is a finding's span in one column: its own, and those that its reason names as also unusual. It is right if
half of its scored cells lie within two rows of a labelled fault. Labels of a kind that starts with "ignore" are not
scored, nor is turbidity, whose spikes the technicians left unlabelled. Many alarms on one fault earn nothing. The cell
figures say how much of the bad data would be removed. The peer needs `pip install ioos_qc`.
"""

import importlib.util
import re
import sys
from collections import Counter

import numpy as np
import polars as pl

import tabwash
from benchmarks.common import data_dir, print_table
from tabwash.core.clock import stretches

OF_NO_READING = ["absent", "silence", "repeated", "order", "stray", "blank", "duplicate", "batch"]


def logs():
    """Each log's path and labels."""
    for labels in sorted((data_dir() / "faults").glob("*.labels.csv")):
        yield labels.with_name(labels.name.replace(".labels", "")), pl.read_csv(labels)


def sensors(names):
    return [name for name in names[1:] if not name.lower().startswith("tur")]


def labelled(labels, name, height):
    """Which rows of the column are faults, and which are not scored."""
    bad, skipped = np.zeros((2, height), bool)
    for first, last, kind in labels.filter(column=name).select("first_row", "last_row", "kind").iter_rows():
        (skipped if kind.startswith("ignore") else bad)[first : last + 1] = True
    return bad, skipped


def widened(mask):
    return np.convolve(mask, np.ones(5), "same") > 0


def count(alarms, labels, height):
    counts = Counter()
    for name, spans in alarms.items():
        bad, skipped = labelled(labels, name, height)
        near, (right, flagged) = widened(bad), np.zeros((2, height), bool)
        for start, stop in spans:
            flagged[start:stop], scored = True, ~skipped[start:stop]
            if scored.any() and near[start:stop][scored].mean() >= 0.5:
                right[start:stop] = True
            elif scored.any():
                counts["wrong"] += 1
        right = widened(right)
        for start, stop in zip(*stretches(bad), strict=True):
            counts.update(faults=1, found=int(right[start:stop].any()))
        counts.update(hits=int((flagged & bad).sum()), flagged=int((flagged & ~skipped).sum()), bad=int(bad.sum()))
    return counts


def figures(counts):
    events = 2 * counts["found"] / (counts["found"] + counts["wrong"] + counts["faults"])
    cells = 2 * counts["hits"] / (counts["flagged"] + counts["bad"])
    return [f"{counts['found']} of {counts['faults']}", counts["wrong"], round(events, 3), round(cells, 3)]


def alarms_of(findings, columns):
    names, alarms = columns[1:], {name: set() for name in columns[1:]}
    said = findings.filter(pl.col("level") != "unusual", ~pl.col("kind").is_in(OF_NO_READING)).drop_nulls("row")
    for first, last, column, reason in said.select("row", "last_row", "column", "reason").iter_rows():
        text = reason.partition("also unusual then")[2] if column else reason
        for name in [name for name in names if name == column or re.search(rf"\b{name}\b", text)] or names:
            alarms[name].add((first, last + 1))
    return {name: alarms[name] for name in sensors(columns)}


def ours(path, table):
    return alarms_of(tabwash.clean(path).findings, table.columns)


def qartod(path, table):
    """QARTOD's range, spike, rate-of-change and flat-line tests, with limits from each column's own quantiles."""
    from ioos_qc import qartod

    times, alarms = table[:, 0].to_numpy(), {}
    step = np.median(np.diff(times)) / np.timedelta64(1, "s")
    for name in sensors(table.columns):
        values = table[name].cast(pl.Float64).to_numpy()
        low, high = np.nanquantile(values, [0.05, 0.95])
        jump = 8 * np.nanquantile(np.abs(np.diff(values)), 0.99)
        flags = [
            qartod.gross_range_test(values, (2 * low - high, 2 * high - low)),
            qartod.spike_test(values, jump / 2, jump),
            qartod.rate_of_change_test(values, times, jump / step),
            qartod.flat_line_test(values, times, int(96 * step), int(192 * step), 1e-9),
        ]
        flagged = np.isin(np.ma.filled(np.ma.array(flags), 1), [3, 4]).any(axis=0)
        alarms[name] = set(zip(*stretches(flagged), strict=True))
    return alarms


def main():
    methods = {"tabwash.clean": ours, **({"ioos_qc": qartod} if importlib.util.find_spec("ioos_qc") else {})}
    totals, each = {method: Counter() for method in methods}, []
    for path, labels in logs():
        table = tabwash.clean(path, steps=[], fill="none").table
        for method, find in methods.items():
            counts = count(find(path, table), labels, table.height)
            totals[method] += counts
            each.append([path.stem, method, *figures(counts)])
    header = ["Method", "Faults found", "Wrong alarms", "F1 of events", "F1 of cells"]
    if "--each" in sys.argv:
        print_table(["Log", *header], each)
    print_table(header, [[method, *figures(counts)] for method, counts in totals.items()])


if __name__ == "__main__":
    main()
