"""A day's file against its history: python -m benchmarks.daily [--every N]

The default recipe is fitted on the first half of each river log, without turbidity, and applied to each later day that
has no label: as it is, and with one fault planted in one column, both taken in turn. A fault is caught if a finding
that is not merely unusual names its column and the sound day had none there.
"""

import sys
from collections import Counter

import numpy as np
import polars as pl

import tabwash
from benchmarks.common import print_table
from benchmarks.faults import labelled, logs, sensors

# The step, in ranges of the day itself or of the median fitted day, whichever is more.
SWINGS = 3
PLANTS = {
    "blank": lambda values, swing: np.full(len(values), np.nan),
    "frozen": lambda values, swing: np.full(len(values), values[0]),
    "step": lambda values, swing: values + SWINGS * max(swing, np.ptp(values)) * after_noon(values),
    "Fahrenheit": lambda values, swing: (1.8 * values + 32).round(2),
}


def after_noon(values):
    return np.arange(len(values)) >= len(values) // 2


def split(path, labels):
    """The history, and the later days that are whole and have no label."""
    table = tabwash.clean(path, steps=[], fill="none").table
    time, names = table.columns[0], sensors(table.columns)
    has_label = np.any([labelled(labels, name, table.height) for name in names], axis=(0, 1))
    table = table.select(time, *names, has_label=has_label, date=pl.col(time).dt.date())
    days = table.partition_by("date", include_key=False)
    usual = np.median([day.height for day in days])
    later = [day for day in days[len(days) // 2 :] if day.height >= usual and not day["has_label"].any()]
    return pl.concat(days[: len(days) // 2]).drop("has_label"), [day.drop("has_label") for day in later]


def planted(day, turn, swings):
    """The faults of one day: each sort in the next column, and another unit in the temperature."""
    for place, (sort, plant) in enumerate(PLANTS.items()):
        name = "temp" if sort == "Fahrenheit" else day.columns[1 + (turn + place) % (day.width - 1)]
        if name in day.columns:
            values = plant(day[name].cast(pl.Float64).to_numpy(), swings[name])
            yield sort, name, day.with_columns(pl.Series(name, values, nan_to_null=True))


def blamed(recipe, day):
    return set(recipe.apply(day).findings.filter(pl.col("level") != "unusual")["column"])


def ranges_of(history):
    """The peer: a schema of the fitted file's ranges and gaps, as pandera infers one."""
    limits = {one.name: (one.min(), one.max(), one.has_nulls()) for one in history[:, 1:]}
    return lambda day: {
        name
        for name, (low, high, has_gaps) in limits.items()
        if not day[name].is_between(low, high).all() or (day[name].has_nulls() and not has_gaps)
    }


def main():
    every = int(sys.argv[sys.argv.index("--every") + 1]) if "--every" in sys.argv else 1
    counts = {"tabwash": Counter(), "Schema of ranges and gaps": Counter()}
    for path, labels in logs():
        history, days = split(path, labels)
        recipe, time = tabwash.clean(history).recipe, pl.col(history.columns[0])
        ranges = history.group_by(time.dt.date()).agg(pl.all().max() - pl.all().min())
        swings = ranges[:, 1:].median().row(0, named=True)
        methods = (lambda day, recipe=recipe: blamed(recipe, day), ranges_of(history))
        for turn, day in enumerate(days[::every]):
            for blame, count in zip(methods, counts.values(), strict=True):
                sound = blame(day)
                count.update({("sound", bool(sound))})
                for sort, name, broken in planted(day, turn, swings):
                    if name not in sound:
                        count.update((key, caught) for caught in [name in blame(broken)] for key in (sort, "all"))
    sorts = ["sound", "all", *PLANTS]
    rows = [
        [method, *(f"{count[sort, True] / (n := count[sort, True] + count[sort, False]):.1%} of {n}" for sort in sorts)]
        for method, count in counts.items()
    ]
    print_table(["Method", "Sound days with a finding", "Faults caught", *PLANTS], rows)


if __name__ == "__main__":
    main()
