"""What a step hands to the report: tables and chart data, with no word on how they are drawn.

The report thins long lines and large point clouds, and cuts long tables short.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
import polars as pl


@dataclass(eq=False)
class Exhibit:
    """A heading and a few plain sentences. The subclasses add a table or a chart."""

    title: str
    _: KW_ONLY
    caption: str = ""


@dataclass(eq=False)
class TableExhibit(Exhibit):
    # As lists by heading, messages stay messages and are translated. A frame holds only their English.
    table: pl.DataFrame | Mapping[str, Sequence[Any]]


@dataclass(eq=False)
class LinesExhibit(Exhibit):
    # Numbers or datetime64, ascending.
    x: np.ndarray
    lines: dict[str, np.ndarray]
    x_label: str = ""
    # Low and high edges of a shaded band, which belongs to the last line.
    band: tuple[np.ndarray, np.ndarray] | None = None


@dataclass(eq=False)
class BarsExhibit(Exhibit):
    bars: dict[str, float]


@dataclass(eq=False)
class HistogramExhibit(Exhibit):
    values: np.ndarray
    # Labelled vertical rules, such as a threshold.
    rules: dict[str, float] = field(default_factory=dict)


@dataclass(eq=False)
class ScatterExhibit(Exhibit):
    x: np.ndarray
    y: np.ndarray
    marked: np.ndarray | None = None
    x_label: str = ""
    y_label: str = ""


@dataclass(eq=False)
class HeatExhibit(Exhibit):
    # A square matrix of values from -1 to 1.
    labels: list[str]
    matrix: np.ndarray
