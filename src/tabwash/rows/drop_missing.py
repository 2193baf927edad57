from typing import Literal

import numpy as np

from tabwash.base import RowFilter
from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.parameters import Count, Share
from tabwash.core.table import Table


class DropMissing(RowFilter):
    """Drop rows with gaps in the chosen columns.

    Parameters:
        how: any drops a row with one gap; all drops only rows with nothing else.
        count: Instead, drop rows with at least this many gaps.
        share: Instead, drop rows with more than this share of gaps.

    >>> DropMissing(count=2).fit_apply([[1, None, 3], [None, None, 6]]).shape
    (1, 3)
    """

    how: Literal["any", "all"] = "any"
    count: Count | None = None
    share: Share | None = None

    def _drops(self, table: Table) -> np.ndarray:
        gaps = np.zeros(table.height, dtype=np.int64)
        for name in table.columns:
            gaps += table.frame[name].is_null().to_numpy()
        width = len(table.columns)
        if self.count is None and self.share is None:
            return gaps > 0 if self.how == "any" else gaps == width
        return (gaps >= (self.count or width + 1)) | (gaps / width > (1 if self.share is None else self.share))

    def _reason(self) -> str:
        if self.count is None and self.share is None:
            return (
                msg("some of the row's values are missing")
                if self.how == "any"
                else msg("all of the row's values are missing")
            )
        rules = [msg("at least {count}", count=self.count)] if self.count else []
        rules += [] if self.share is None else [msg("over {share:.0%}", share=self.share)]
        return msg("{amount} of the row's values are missing", amount=text.alternatives(rules))
