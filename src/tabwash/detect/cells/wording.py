"""The remark on a slipped decimal point, which the checks in the row and in time share."""

import math

from tabwash.core import text
from tabwash.core.messages import msg


def slip_remark(mended: float) -> str | None:
    if math.isnan(mended):
        return None
    return msg("{mended} would fit, so the decimal point may have slipped", mended=text.number(mended))
