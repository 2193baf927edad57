"""The templates' environment. It escapes all text, and puts every message into the reader's language."""

from contextlib import suppress
from functools import cache

import jinja2

from tabwash.core.choices import Language
from tabwash.core.messages import Message, msg, plural, render
from tabwash.core.text import listing
from tabwash.core.version import __version__
from tabwash.report import terms
from tabwash.report.figures import MOST_LETTERS, clipped
from tabwash.report.svg import WIDTHS


class _Compiled(jinja2.FileSystemBytecodeCache):
    """Compiling the templates takes as long as drawing a small table's page. A full disk only loses that gain."""

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


@cache
def environment(language: Language) -> jinja2.Environment:
    def said(words: object) -> object:
        return render(words, language) if isinstance(words, Message) else words

    def shortened(words: object, most: int = MOST_LETTERS) -> str:
        return "" if words is None else clipped(said(words), most)

    made = jinja2.Environment(
        loader=jinja2.PackageLoader("tabwash.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=said,
        # Folding constants costs more than it saves in a page that is drawn once.
        optimized=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # Jinja refuses a temporary folder that is not the user's alone.
    with suppress(OSError, RuntimeError):
        made.bytecode_cache = _Compiled(pattern=f"tabwash-{__version__}-%s.cache")
    made.filters.update(n="{:,}".format, clipped=shortened)
    made.globals.update(msg=msg, listing=listing, plural=plural, language=language, terms=terms, widths=WIDTHS)
    return made
