import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.findings import Cause, Finding
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.detect.records.record_check import SAMPLE_ROWS, LabelCheck, text_columns

# "None", "NA" and "无" are absent: among labels they are answers, such as no garage, or Namibia.
_WORDS = (
    r"unknown|unk|error|err|invalid|missing|undefined|null|(?-i:nan|NaN|NaT)|n/a|n\.a\.?|\\n|tbd|tba|blank|x{3,}"
    r"|not (available|known|provided|specified|recorded)|no data|unspecified|unbekannt|inconnu|desconocido"
    r"|#(n/a|ref!|value!|name\?|div/0!|num!|null!)|\[object object\]|\?+|？+|[-–—_]{2,}|\.{2,}|\*{3,}|/"
    r"|[暂暫][无無](数据|信息|资料)?|未知|不[详詳明]|待定|待补充|未填写?|缺失|错误|空白|无数据"
)
PLACEHOLDER = re.compile(rf"(?i)^\s*[(<（]?({_WORDS})[)>）]?\s*$")
# Beside the labels of a status or a rating, these are labels too.
_OUTCOMES = (
    r"(?i)^(ok|success(ful)?|info|warn(ing)?|debug|pass(ed)?|fail(ed|ure)?|valid|present|\*\*|成功|失败|正常|正确)$"
)
_BAD_OUTCOMES = r"(?i)^(error|err|invalid|missing|\*+|错误|缺失)$"
_LONGEST = 24


def is_placeholder(labels: pl.Series, more: Sequence[str] = ()) -> pl.Series:
    """False for gaps. The pattern runs once for each distinct short label."""
    short = labels.filter(labels.str.len_bytes() <= _LONGEST).unique()
    found = [*short.filter(short.str.contains(PLACEHOLDER.pattern)), *more]
    return labels.is_in(found).fill_null(False) if found else labels.is_null() & False


class Placeholder(LabelCheck):
    """Report words that stand in for a value among labels: UNKNOWN, ERROR, N/A, #REF!, 暂无.

    Those of a column are one problem, and replacing them makes them gaps.

    Parameters:
        words: Further labels that are placeholders.

    >>> orders = pl.DataFrame({"item": ["Tea", "ERROR", "Cake", "Tea"]})
    >>> Placeholder().fit(orders).detect(orders)["reason"].to_list()
    ["item is 'ERROR', a placeholder and not a value"]
    """

    words: Sequence[str] = ()

    def _fit(self, table: Table) -> None:
        self.checked_ = text_columns(table)
        sample = table.sample(SAMPLE_ROWS, self._rng())
        self.statuses_ = [
            name for name in self.checked_ if sample.labels(name).str.contains(_OUTCOMES).sum() > 0.05 * sample.height
        ]

    def _checked(self) -> list[str]:
        return self.checked_

    def _watched(self, labels: pl.Series) -> pl.Series:
        return is_placeholder(labels, self.words)

    def _flaws(self, name: str, counts: pl.DataFrame) -> pl.DataFrame:
        if name in self.statuses_:
            counts = counts.filter(
                ~pl.col("label").str.contains(_BAD_OUTCOMES) | pl.col("label").is_in(list(self.words))
            )
        return counts.with_columns(all=pl.col("label").implode())

    def _finding(self, name: str, flaw: dict[str, Any], rows: np.ndarray) -> Finding:
        words = text.listing([text.quoted(word) for word in flaw["all"]], 3)
        cause = Cause("", msg("{column} has placeholders where values belong: {words}", column=name, words=words))
        reason = msg("{column} is {label!r}, a placeholder and not a value", column=name, label=flaw["label"])
        # Blank and Null are surnames too.
        sure = not (self.kinds_[name] == "text" and flaw["label"].istitle())
        return Finding(rows, name, "placeholder", reason, score=3.0, value=flaw["label"], actionable=sure, cause=cause)
