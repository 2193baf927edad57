"""Bytes to text."""

import locale
import os
import re
from itertools import islice

import webencodings

from tabwash.core.errors import InputError
from tabwash.io.options import encoding_named

# Each candidate with the bytes beyond ASCII that it needs. On fewer, it would take over text in the usual ones.
_CANDIDATES = {"utf-8": 0, "gb18030": 0, "big5": 0, "cp932": 0, "cp1252": 0, "cp1250": 12, "cp1251": 12}
_CANDIDATES |= dict.fromkeys(("cp949", "cp874", "cp1253", "cp1254", "cp1255", "cp1256"), 64)
# The code page in which Excel saves CSV files, by the system's language.
_OWN_PAGES = {"cp1250": "cs|hr|hu|pl|ro|sk|sl", "cp1251": "be|bg|ru|uk", "cp949": "ko", "cp874": "th", "cp1253": "el"}
_OWN_PAGES |= {"cp1254": "tr", "cp1255": "he", "cp1256": "ar|fa"}
_MOST_WORDS = 20_000
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1e]")
_BINARY_SHARE = 0.02  # of control characters in a file's start; random bytes have 9%, a padded export far fewer
_EXPORT = "Give a CSV, TSV, JSON lines, Excel or Parquet file."


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8 without a byte-order mark, and the name of the encoding that it had."""
    name = "utf-8"
    if encoding or not data.isascii():
        try:
            text, used = webencodings.decode(data, encoding_named(encoding or _guess(data)), errors="strict")
        except UnicodeError as error:
            _refuse_binary(data[:4096].decode("latin-1"))
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"Line {line:,} is not valid {encoding or getattr(error, 'encoding', 'text')}. The file is cut short, "
                "or has another encoding: name it with --encoding, such as gb18030, big5 or latin-1."
            ) from None
        data, name = text.lstrip("\ufeff").encode(errors="replace"), used.name
    start = data[:4096].decode(errors="ignore")
    _refuse_binary(start)
    _refuse_markup(start.lstrip())
    return data, name


def _guess(data: bytes) -> str:
    """From the distinct words beyond ASCII: digits and repeats drown them, and they may start late in the file."""
    import chardet

    found = islice(re.finditer(rb"[\x80-\xff][\x40-\xff]*", data), _MOST_WORDS)
    stems = ((data[max(0, word.start() - 12) : word.start()], word[0]) for word in found)
    words = b" ".join(dict.fromkeys(re.split(rb"[^A-Za-z]", stem)[-1] + rest for stem, rest in dict.fromkeys(stems)))
    evidence = len(words) - len(words.decode("ascii", errors="ignore"))
    language = (os.environ.get("LC_ALL") or os.environ.get("LANG") or "").lower()
    own = [
        page for page, names in _OWN_PAGES.items() if page == locale.getencoding() or re.match(f"({names})_", language)
    ]
    candidates = [name for name, least in _CANDIDATES.items() if evidence >= least or name in own]
    name = chardet.detect(words + b" ", include_encodings=candidates, compat_names=False)["encoding"] or "cp1252"
    # Windows in Taiwan writes its own Big5, whose punctuation differs from Hong Kong's.
    return {"big5hkscs": name if "_hk" in language else "cp950", "cp1252": "windows-1252"}.get(name, name)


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
