"""Bring the Chinese catalogue up to date with the source, and compile it.

Run it, translate the entries that it names in the .po file, and run it again.
"""

import ast
import io
import re
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import jinja2
from babel.messages import mofile, pofile
from babel.messages.catalog import Catalog
from jinja2.ext import extract_from_ast

PACKAGE = Path(__file__).parents[1] / "src" / "tabwash"
PO = PACKAGE / "locale" / "zh" / "LC_MESSAGES" / "tabwash.po"
MO = PO.with_suffix(".mo")
# How many of each function's first arguments are ids.
IDS = {"msg": 1, "plural": 2}
# Without dates, so that the files change only when a message does.
HEADER = b'msgid ""\nmsgstr ""\n"Language: zh\\n"\n"Content-Type: text/plain; charset=utf-8\\n"\n\n'


def ids_in(package: Path) -> list[str]:
    """Every message's id, in the order of the source. Raises a ValueError at one that is no literal."""
    ids = []
    for path in sorted([*package.rglob("*.py"), *package.rglob("*.html")], key=Path.as_posix):
        extract = _in_python if path.suffix == ".py" else _in_template
        for line, found in sorted(extract(path.read_text(encoding="utf-8")), key=lambda call: call[0]):
            if not found or None in found:
                raise ValueError(f"{path}, line {line}: a message's id must be a literal")
            ids += found
    return list(dict.fromkeys(ids))


def _in_python(source: str) -> Iterator[tuple[int, list[str | None]]]:
    """Babel's own extractor passes over an id that is no literal, and takes half of `"a" + b`."""
    for call in ast.walk(ast.parse(source)) if re.search(r"\b(msg|plural|count)\(", source) else ():
        if not isinstance(call, ast.Call):
            continue
        name = getattr(call.func, "id", None) or getattr(call.func, "attr", None)
        given = [one.value if isinstance(one, ast.Constant) else None for one in call.args]
        if name in IDS:
            yield call.lineno, given[: IDS[name]]
        # A first argument that is a literal marks str.count.
        elif name == "count" and len(given) > 1 and given[0] is None:
            nouns = given[1:] if len(given) > 2 else [given[1], given[1] and given[1] + "s"]
            yield call.lineno, [noun and "{n:,} " + noun for noun in nouns]


def _in_template(source: str) -> Iterator[tuple[int, list[str | None]]]:
    for line, name, given in extract_from_ast(jinja2.Environment().parse(source), IDS):
        yield line, list(given if isinstance(given, tuple) else [given])[: IDS[name]]


def read() -> Catalog:
    return pofile.read_po(io.BytesIO(PO.read_bytes()))


def write(translations: dict[str, str]) -> None:
    catalogue = Catalog("zh", fuzzy=False)
    for id, translation in translations.items():
        catalogue.add(id, translation).flags.clear()
    entries = io.BytesIO()
    pofile.write_po(entries, catalogue, width=None, omit_header=True)
    PO.write_bytes(HEADER + entries.getvalue().rstrip() + b"\n")
    catalogue.creation_date = catalogue.revision_date = datetime(2000, 1, 1, tzinfo=UTC)
    with MO.open("wb") as file:
        mofile.write_mo(file, catalogue)


def main() -> int:
    known = {entry.id: entry.string for entry in read() if not entry.fuzzy}
    translations = {id: known.get(id, "") for id in ids_in(PACKAGE)}
    write(translations)
    missing = [id for id, translation in translations.items() if not translation]
    print(*missing, f"{len(missing)} of {len(translations)} messages to translate in {PO}", sep="\n")
    return bool(missing)


if __name__ == "__main__":
    sys.exit(main())
