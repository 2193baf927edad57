"""A step's table as a reader sees it. In the frame, headings are keywords and messages are only their English."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from tabwash.base import Step
from tabwash.core.messages import msg

_AS_THEY_ARE = (
    msg("column"), msg("group"), msg("rows"), msg("count"), msg("size"), msg("kind"), msg("label"), msg("code"),
    msg("minimum"), msg("median"), msg("maximum"), msg("mean"), msg("sum"), msg("variance"), msg("missing"),
    msg("statistic"), msg("outlier"), msg("cluster"), msg("gap"), msg("component"), msg("eigenvalue"),
    msg("share of variance"), msg("largest loading"), msg("variable"), msg("coefficient"), msg("standardised"),
    msg("partial F"), msg("outliers' mean"), msg("normal mean"), msg("assumption"), msg("outcome"), msg("meaning"),
    msg("old"), msg("new"), msg("aggregate"), msg("why"), msg("kept"), msg("lag"), msg("start"), msg("end"),
    msg("error before"), msg("error after"), msg("as a share"), msg("gain"), msg("offset"), msg("held-out error"),
    msg("resolution"), msg("term"), msg("slope"), msg("noise"), msg("weight"), msg("drift"), msg("reliability"),
    msg("contribution"), msg("range"), msg("scale"), msg("base"), msg("function"), msg("power"), msg("unit"),
    msg("give"), msg("bin"), msg("likeness"), msg("rank"), msg("importance"), msg("correlation"),
)  # fmt: skip
HEADINGS = {str(heading): heading for heading in _AS_THEY_ARE} | {
    "other": msg("other column"),
    "q1": msg("lower quartile"),
    "q3": msg("upper quartile"),
    "inner_low": msg("lower inner fence"),
    "inner_high": msg("upper inner fence"),
    "outer_low": msg("lower outer fence"),
    "outer_high": msg("upper outer fence"),
    "critical": msg("critical value"),
    "p_value": msg("p-value"),
    "p_value_any_shape": msg("p-value, any shape"),
    "core": msg("core rows"),
    "output": msg("new column"),
    "reason": msg("why"),
    "center": msg("centre"),
    "low": msg("lower end"),
    "high": msg("upper end"),
    "stand_in": msg("stand-in"),
    "pearson": msg("Pearson correlation"),
    "spearman": msg("rank correlation"),
    "mic": msg("MIC"),
    "chi_square": msg("Chi-square"),
    "mutual_information": msg("Mutual information"),
    "non_linearity": msg("non-linearity"),
}


def worded(table: pl.DataFrame | Mapping[str, Sequence[Any]], step: Step) -> Mapping[str, Sequence[Any]]:
    """A heading that is one of the user's own columns stays as it is."""
    if not isinstance(table, pl.DataFrame):
        return table
    said = {str(message): message for message in step.wording()}
    columns: dict[str, Any] = {}
    for cells in table:
        name = cells.name
        heading = name if name in step.kinds_ else said.get(name) or HEADINGS.get(name, name)
        is_worded = said and cells.dtype == pl.String and name != "column"
        columns[name if heading in columns else heading] = (
            [said.get(cell, cell) for cell in cells] if is_worded else cells
        )
    return columns
