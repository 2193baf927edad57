from dataclasses import KW_ONLY
from typing import Any, Literal

import numpy as np
import polars as pl

from tabwash.base import Detector, TimeStep
from tabwash.base.estimator import clone
from tabwash.core import catalogue, text
from tabwash.core.effect import Effect
from tabwash.core.errors import InputError
from tabwash.core.exhibits import Exhibit
from tabwash.core.findings import Finding
from tabwash.core.messages import msg
from tabwash.core.parameters import as_list
from tabwash.core.table import Table
from tabwash.sensors import charts, votes
from tabwash.sensors.bank import PerSensor, per_sensor


class DecisionFusion(TimeStep, Detector):
    """Run a detector on each sensor and fuse their alarms: majority, any, all, weighted or Dempster-Shafer.

    A sensor that is missing or frozen abstains, and the others decide. Its evidence is its detector's score, from 0
    at the median to 1 at the threshold. Weighted votes count the log odds of each sensor's reliability (Nitzan and
    Paroush 1982). Dempster's rule raises an alarm where the belief in one exceeds the belief that all is normal.

    Parameters:
        detector: Any detector; each sensor gets its own copy. By default 3.5 robust deviations from the median.
        vote: majority (a tie is no alarm), any, all, weighted or dempster_shafer.
        reliability: How often each sensor is right, from 0 to 1: one number, a list or a table by column. By default
            its agreement with the majority.
        weights: For weighted, the weights themselves, in the same forms.

    >>> readings = np.random.default_rng(0).normal(20, 1, (50, 3))
    >>> readings[10], readings[20], readings[30] = [35, 20, 20], [35, 34, 20], [35, np.nan, np.nan]
    >>> np.flatnonzero(DecisionFusion().fit(readings).is_outlier(readings)).tolist()
    [20, 30]
    """

    detector: Detector | None = None
    vote: Literal["majority", "any", "all", "weighted", "dempster_shafer"] = "majority"
    _: KW_ONLY
    reliability: PerSensor | None = None
    weights: PerSensor | None = None

    def beliefs(self, X: Any) -> Any:
        """Each row's Dempster-Shafer masses, as a frame: alarm, normal and unknown."""
        table, edge = self._enter(X)
        masses = votes.dempster_shafer(self._evidence(table), self.reliability_)
        return edge.frame_like(pl.DataFrame(masses, schema=["alarm", "normal", "unknown"], orient="row"))

    def _fit(self, table: Table) -> None:
        if not table.columns:
            raise InputError("DecisionFusion needs a number column at least. Name the sensors in `columns`.")
        detector = self.detector or catalogue.method_class("detect.z_score")(k=3.5, center="median")
        self.detectors_ = [self._fitted(detector, table, [name]) for name in table.columns]
        self.stuck_ = self._fitted(catalogue.method_class("detect.stuck")(), table, table.columns)
        scores = self._scores(table)
        self.typical_ = np.ma.median(np.ma.masked_invalid(scores), axis=0).filled(0)
        evidence = self._scaled(scores)
        self.reliability_ = votes.agreement_with_majority(evidence)
        if self.reliability is not None:
            self.reliability_ = per_sensor(self, "reliability", table.columns)
        trust = np.clip(self.reliability_, 0.5, votes.MOST_RELIABLE)
        self.weights_ = np.log(trust / (1 - trust)) if self.vote == "weighted" else np.ones(len(trust))
        if self.weights is not None:
            if self.vote != "weighted":
                raise InputError(f"DecisionFusion: the vote {self.vote} takes no weights. Set vote=weighted.")
            self.weights_ = per_sensor(self, "weights", table.columns)
        if not (0 <= self.reliability_.min() <= self.reliability_.max() <= 1 and self.weights_.min() >= 0):
            raise InputError("DecisionFusion: a reliability must be from 0 to 1, and a weight at least 0.")
        self._set_threshold(1.0, self._decide(evidence))

    def _fitted(self, detector: Detector, table: Table, columns: list[str]) -> Detector:
        keys = {key: getattr(table, key) for key in detector.context if getattr(detector, key) is None}
        return clone(detector).set_params(columns=columns, **keys).fit(_narrowed(table, detector, columns), table.y)

    def _scores(self, table: Table) -> np.ndarray:
        scores = np.column_stack(
            [detector.outlier_score(table.frame[detector.inputs_]) for detector in self.detectors_]
        )
        scores[np.isnan(table.matrix())] = np.nan
        for found in self.stuck_.run(table.frame).findings:
            scores[found.rows, table.columns.index(str(found.column))] = np.nan
        return scores

    def _scaled(self, scores: np.ndarray) -> np.ndarray:
        thresholds = np.array([detector.threshold_ for detector in self.detectors_])
        margins = np.where(thresholds > self.typical_, thresholds - self.typical_, 1.0)
        return np.maximum(1 + (scores - thresholds) / margins, 0)

    def _evidence(self, table: Table) -> np.ndarray:
        return self._scaled(self._scores(table))

    def _decide(self, evidence: np.ndarray) -> np.ndarray:
        if self.vote == "dempster_shafer":
            alarm, normal, _ = votes.dempster_shafer(evidence, self.reliability_).T
            return np.where(alarm > 0, 1 + alarm - normal, 0.0)
        if self.vote in ("any", "all"):
            return np.nan_to_num((np.fmax if self.vote == "any" else np.fmin).reduce(evidence, axis=1))
        return np.nan_to_num(votes.majority(evidence, self.weights_))

    def _row_scores(self, table: Table) -> np.ndarray:
        return self._decide(self._evidence(table))

    def _run(self, table: Table) -> Effect:
        evidence = self._evidence(table)
        scores, findings = self._decide(evidence), []
        for rows in table.runs(scores > self.threshold_, in_order=True):
            row = int(rows[scores[rows].argmax()])
            reason = _reason(table, row, evidence[row])
            if len(rows) > 1:
                reason = msg("{n:,} rows in a row; at the worst, {reason}", n=len(rows), reason=reason)
            findings.append(Finding(rows, None, "alarm", reason, score=1 + float(scores[row]) - self.threshold_))
        return self._effect(table, scores, findings)

    def _learned(self) -> pl.DataFrame:
        return pl.DataFrame({"column": list(self.kinds_), "reliability": self.reliability_, "weight": self.weights_})

    def _exhibits(self, table: Table) -> list[Exhibit]:
        evidence = self._evidence(table)
        band = np.fmin.reduce(evidence, axis=1), np.fmax.reduce(evidence, axis=1)
        caption = msg(
            "Above {threshold:.3g} is an alarm. The band spans the single sensors' evidence.", threshold=self.threshold_
        )
        weights = ~np.isnan(evidence) * (self.reliability_ if self.vote == "dempster_shafer" else self.weights_)
        return [
            *charts.lines(table, msg("The fused decision"), {self.vote: self._decide(evidence)}, caption, band),
            charts.shares(msg("Each sensor's weight"), table.columns, weights, msg("Over the rows in which it voted.")),
        ]


def _narrowed(table: Table, detector: Detector, columns: list[str]) -> pl.DataFrame:
    """Each detector sees only what it needs, or many sensors would cost their number squared."""
    own = [name for name in (*as_list(detector.time), *as_list(detector.by)) if name in table.frame.columns]
    return table.frame[list(dict.fromkeys(map(str, [*columns, *table.time, *table.by, *own])))]


def _reason(table: Table, row: int, evidence: np.ndarray) -> str:
    names = np.array(table.columns)
    alarms = [
        msg("{column} is {value}", column=name, value=text.cell(table.frame[name][row]))
        for name in names[evidence > 1].tolist()
    ]
    reason = msg(
        "alarm from {n} of {sensors}", n=len(alarms), sensors=text.count(int((evidence >= 0).sum()), "working sensor")
    )
    silent = names[np.isnan(evidence)].tolist()
    return text.clauses(
        msg("{reason}: {alarms}", reason=reason, alarms=text.listing(alarms)) if alarms else reason,
        msg("no vote from {sensors}", sensors=text.listing(silent)) if silent else None,
    )
