"""Synthetic logs, a quarter of an hour apart."""

import numpy as np
import polars as pl

from tests.tables import flagged, moments

DAY = 96


def log(first_day=0, **columns):
    steps = first_day * DAY + np.arange(len(next(iter(columns.values()))))
    times = moments(15 * steps, "m")
    return pl.DataFrame({"time": times, **columns}, nan_to_null=True)


def water(days=30, seed=0, level=12.0, swing=3.0):
    """A daily cycle on a slow season, with a little noise."""
    steps, rng = np.arange(days * DAY), np.random.default_rng(seed)
    cycle = np.sin((steps / DAY - 0.4) * 2 * np.pi) / 2 + np.sin(steps / DAY / 10) / 3
    return (level + swing * (cycle + rng.normal(0, 0.01, len(steps)))).round(3)


def sunshine(days=30, seed=0):
    steps, rng = np.arange(days * DAY), np.random.default_rng(seed)
    clear = np.maximum(np.sin((steps / DAY - 0.25) * 2 * np.pi), 0)
    return (2500 * clear * np.repeat(rng.uniform(0.4, 1, days), DAY) * rng.uniform(0.85, 1, len(steps))).round(1)


def places(findings):
    """Of a frame of findings, those that are more than unusual."""
    return sorted(flagged(findings)["row", "last_row", "column", "kind"].rows())
