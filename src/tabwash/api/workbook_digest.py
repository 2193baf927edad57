"""A digest of a workbook that outlasts saving it and deciding in it, but no other work of a person's."""

import hashlib
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import polars as pl

from tabwash.api.decision_files import FINDINGS_SHEETS

_ADDED = re.compile(rb"<(?:\w+:)?(?:f|hyperlink|mergeCell|cfRule|threadedComment|\w+Anchor)[ >]")


def workbook_digest(path: Path) -> str:
    """Of cells, notes, colours, emphasis, formulas and drawings; not of widths or filters.

    The workbook must be one that we wrote, or that the reader has checked.
    """
    import fastexcel

    content = path.read_bytes()
    book = fastexcel.read_excel(content)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        digest = hashlib.sha256(repr((book.sheet_names, sorted(_marks(archive)))).encode())
    decided_in = next((name for name in FINDINGS_SHEETS if name in book.sheet_names), None)
    for name in (name for name in book.sheet_names if name != decided_in):
        # As text, a number has only nine decimals. Spreadsheets keep fifteen digits, and round the last at will.
        texts, numbers = (book.load_sheet(name, header_row=None, dtypes=kind) for kind in ("string", "float"))
        for cells in (pl.DataFrame(texts), pl.DataFrame(numbers).select(pl.all().round_sig_figs(13))):
            digest.update(cells.write_csv().encode())
    return digest.hexdigest()


def _marks(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    """Each with its cell. Programs name and number their parts and styles as they like."""
    looks = _looks(ElementTree.fromstring(archive.read("xl/styles.xml")))
    styled = re.compile(rb' r="(\w+)" s="(%s)"' % b"|".join(looks))
    for name in archive.namelist():
        if name.startswith("xl/comments") and name.endswith(".xml"):
            for note in ElementTree.fromstring(archive.read(name)).iterfind(".//{*}comment"):
                yield note.attrib["ref"], "".join("".join(note.itertext()).split())
        elif name.startswith(("xl/worksheets", "xl/drawings", "xl/threadedComments")) and name.endswith(".xml"):
            content = archive.read(name)
            yield from ((cell.decode(), looks[style]) for cell, style in styled.findall(content))
            yield from (("", "added") for _ in _ADDED.finditer(content))


def _looks(styles: ElementTree.Element) -> dict[bytes, str]:
    """By the number of each style that is not plain, its colours and emphasis."""

    def colours(element: ElementTree.Element, path: str) -> list[str]:
        return [one.get("rgb", "")[-6:] or str(one.attrib) for one in element.iterfind(path)]

    fills = [colours(fill, "*[@patternType='solid']/{*}fgColor") for fill in styles.iterfind("{*}fills/*")]
    fonts = [
        [tag for tag in ("b", "i", "u", "strike") if _is_on(font.find(f"{{*}}{tag}"))]
        + [colour for colour in colours(font, "{*}color") if colour not in ("000000", "{'theme': '1'}")]
        for font in styles.iterfind("{*}fonts/*")
    ]
    used = (
        (fills[int(one.get("fillId", 0))], fonts[int(one.get("fontId", 0))]) for one in styles.iterfind("{*}cellXfs/*")
    )
    return {b"%d" % at: str(look) for at, look in enumerate(used) if any(look)}


def _is_on(setting: ElementTree.Element | None) -> bool:
    return setting is not None and setting.get("val") not in ("0", "false", "none")
