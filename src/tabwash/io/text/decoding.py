"""Bytes to text."""

import locale
import os
import re

import chardetng_py
import webencodings

from tabwash.core.errors import InputError
from tabwash.io.options import encoding_named

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1e]")
_BINARY_SHARE = 0.02  # of control characters in a file's start; random bytes have 9%, a padded export far fewer
_REGIONS = {b"tw": "zh_tw|taiwan", b"hk": "zh_hk|hong kong", b"cn": "zh|chinese"}
_EXPORT = "Give a CSV, TSV, Excel or Parquet file."


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text and the name of its encoding."""
    fallback = encoding_named(encoding) if encoding else chardetng_py.detect(data, allow_utf8=True, tld=_region())
    try:
        text, used = webencodings.decode(data, fallback, errors="strict")
    except UnicodeError as error:
        _refuse_binary(data[:4096].decode("latin-1"))
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"Line {line:,} is not valid {encoding or getattr(error, 'encoding', 'text')}. The file is cut short, "
            "or has another encoding: name it with --encoding, such as gb18030, big5 or latin-1."
        ) from None
    _refuse_binary(text[:4096])
    _refuse_markup(text[:4096].lstrip())
    return text, used.name


def _region() -> bytes | None:
    """A Chinese system's region, which settles a short GBK or Big5 text as Excel would."""
    language = os.environ.get("LC_ALL") or os.environ.get("LANG") or locale.setlocale(locale.LC_CTYPE)
    return next((region for region, names in _REGIONS.items() if re.search(rf"\b({names})", language, re.I)), None)


def _refuse_binary(start: str) -> None:
    for label, high_bytes, low_bytes in (("utf-16le", start[1::2], start[::2]), ("utf-16be", start[::2], start[1::2])):
        if 2 * high_bytes.count("\0") > len(high_bytes) > 0 and len(_CONTROL.findall(low_bytes)) <= len(start) / 100:
            raise InputError(f"The file looks like UTF-16 without a byte-order mark. Pass --encoding {label}.")
    # Padding is a run of NULs that ends a field.
    unpadded = re.sub(r"(?<=[ -~\n])\0+(?=[,;\t\r\n\"]|$)|(?<=\n)\0+", "", start)
    if len(_CONTROL.findall(unpadded)) > _BINARY_SHARE * len(unpadded):
        raise InputError(f"The file is binary, not a table in text. {_EXPORT}")


def _refuse_markup(start: str) -> None:
    if re.match(r"<(\?xml|!doctype|html|table|meta|head|body)\b", start, re.I):
        raise InputError("The file is a web page or XML, not a table. If Excel opens it, save it there as .xlsx.")
    if re.match(r'(\[\s*)?\{\s*"[^"\n]*"\s*:', start):
        raise InputError(f"The file is JSON, not a table. {_EXPORT}")
