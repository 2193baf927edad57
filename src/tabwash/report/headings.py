"""A step's table as a reader sees it. In the frame, headings are keywords and messages are only their English."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from tabwash.base import Step
from tabwash.core.messages import msg

HEADINGS = {
    "column": msg("column"),
    "other": msg("other column"),
    "group": msg("group"),
    "rows": msg("rows"),
    "count": msg("count"),
    "size": msg("size"),
    "kind": msg("kind"),
    "label": msg("label"),
    "code": msg("code"),
    "minimum": msg("minimum"),
    "q1": msg("lower quartile"),
    "median": msg("median"),
    "q3": msg("upper quartile"),
    "maximum": msg("maximum"),
    "mean": msg("mean"),
    "sum": msg("sum"),
    "variance": msg("variance"),
    "missing": msg("missing"),
    "inner_low": msg("lower inner fence"),
    "inner_high": msg("upper inner fence"),
    "outer_low": msg("lower outer fence"),
    "outer_high": msg("upper outer fence"),
    "statistic": msg("statistic"),
    "critical": msg("critical value"),
    "outlier": msg("outlier"),
    "p_value": msg("p-value"),
    "p_value_any_shape": msg("p-value, any shape"),
    "cluster": msg("cluster"),
    "core": msg("core rows"),
    "gap": msg("gap"),
    "component": msg("component"),
    "eigenvalue": msg("eigenvalue"),
    "share of variance": msg("share of variance"),
    "largest loading": msg("largest loading"),
    "variable": msg("variable"),
    "coefficient": msg("coefficient"),
    "standardised": msg("standardised"),
    "partial F": msg("partial F"),
    "outliers' mean": msg("outliers' mean"),
    "normal mean": msg("normal mean"),
    "assumption": msg("assumption"),
    "outcome": msg("outcome"),
    "output": msg("new column"),
    "meaning": msg("meaning"),
    "old": msg("old"),
    "new": msg("new"),
    "aggregate": msg("aggregate"),
    "why": msg("why"),
    "reason": msg("why"),
    "kept": msg("kept"),
    "lag": msg("lag"),
    "start": msg("start"),
    "end": msg("end"),
    "error before": msg("error before"),
    "error after": msg("error after"),
    "as a share": msg("as a share"),
    "gain": msg("gain"),
    "offset": msg("offset"),
    "held-out error": msg("held-out error"),
    "resolution": msg("resolution"),
    "term": msg("term"),
    "slope": msg("slope"),
    "noise": msg("noise"),
    "weight": msg("weight"),
    "drift": msg("drift"),
    "reliability": msg("reliability"),
    "contribution": msg("contribution"),
    "range": msg("range"),
    "center": msg("centre"),
    "scale": msg("scale"),
    "base": msg("base"),
    "function": msg("function"),
    "power": msg("power"),
    "unit": msg("unit"),
    "low": msg("lower end"),
    "high": msg("upper end"),
    "give": msg("give"),
    "bin": msg("bin"),
    "stand_in": msg("stand-in"),
    "likeness": msg("likeness"),
    "rank": msg("rank"),
    "importance": msg("importance"),
    "correlation": msg("correlation"),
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
