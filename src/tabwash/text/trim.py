from typing import Literal

import polars as pl

from tabwash.core.messages import msg
from tabwash.core.text import INVISIBLE
from tabwash.text.rewriter import Rewriter

# Full-width letters, digits, and the signs of numbers and codes. Chinese commas and brackets are right as they are.
_WIDE = [chr(code) for code in range(0xFF01, 0xFF5F) if chr(code).isalnum() or chr(code) in "＃＄％＆＊＋－．／＝＠＿"]


class Trim(Rewriter):
    """Tidy the spaces, width and case of text.

    Spaces around a cell go, and so do invisible characters. A cell of nothing else becomes a gap.

    Parameters:
        spaces: Whether a run of spaces inside a cell becomes one plain space. Line breaks stay.
        width: Whether full-width letters and digits become ordinary ones.
        case: Write all text in this case. By default it is kept.

    >>> Trim(case="title").fit_transform(pl.DataFrame({"city": [" new  york", "Ｐａｒｉｓ"]}))["city"].to_list()
    ['New York', 'Paris']
    """

    spaces: bool = True
    width: bool = True
    case: Literal["lower", "upper", "title"] | None = None

    def rewritten(self, labels: pl.Series) -> pl.Series:
        labels = labels.str.replace_all(f"[{INVISIBLE}]", "").str.strip_chars()
        if self.spaces:
            labels = labels.str.replace_all(r"[^\S\r\n]+", " ")
        if self.width:
            labels = labels.str.replace_many(_WIDE, [chr(ord(wide) - 0xFEE0) for wide in _WIDE])
        return getattr(labels.str, f"to_{self.case}case")() if self.case else labels

    def _reason(self, name: str) -> str:
        return msg("the spaces, width or case of the text are tidied")
