from tabwash.core.messages import msg
from tabwash.core.parameters import Share
from tabwash.core.table import Table
from tabwash.select.selector import Selector


class MissingShare(Selector):
    """Drop the columns in which too large a share of the values is missing.

    Parameters:
        threshold: The largest share that is kept.

    >>> MissingShare().fit([[1, None], [2, None], [3, 7]]).dropped_
    {'x1': '66.7% of its values are missing, which is over 50%'}
    """

    threshold: Share = 0.5

    takes = frozenset({"number", "category", "text", "time"})

    def _select(self, table: Table) -> dict[str, str]:
        shares = self.facts_["missing"] = {
            name: table.frame[name].null_count() / table.height for name in table.columns
        }
        return {
            name: msg(
                "{share:.1%} of its values are missing, which is over {value:g}%",
                share=share,
                value=100 * self.threshold,
            )
            for name, share in shares.items()
            if share > self.threshold
        }
