"""What clings to a label without being part of it: padding, trailing signs, and escapes that were never undone."""

import html
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from tabwash.core.text import INVISIBLE


class Litter(NamedTuple):
    # In the syntax that Python and Polars share.
    pattern: str
    removed: Callable[[str], str]


# A sentence ends in a stop, a grade in + or -, and C# in #.
_JUNK = r"([^\s*~^|\\,;，；、_-])\s*[_-]*[*~^|\\,;，；、]+$|([a-z]{3})[#@$]+$"
# UTF-8 that was read as Windows-1252.
_MOJIBAKE = "[ÃÂ][\u0080-\u00bf]|â€"


def _unescaped(label: str) -> str:
    if re.search(_MOJIBAKE, label):
        with suppress(UnicodeError):
            label = label.encode("cp1252").decode()
    label = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]).replace("\xa0", " "), label)
    return re.sub(r"(?<=[^\W\d])(?:''|\\')(?=[^\W\d])", "'", label)


# In the order in which they are removed.
LITTER = {
    "escape": Litter(rf"[^\W\d](''|\\')[^\W\d]|&(amp|nbsp|quot|lt|gt|apos|#\d+);|{_MOJIBAKE}", _unescaped),
    "padding": Litter(rf"^\s|\s$|[{INVISIBLE}]", lambda label: re.sub(f"[{INVISIBLE}]", "", label).strip()),
    "junk": Litter(_JUNK, lambda label: re.sub(_JUNK, r"\1\2", label)),
}
