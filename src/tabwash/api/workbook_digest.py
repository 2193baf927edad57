"""A digest of a workbook that outlasts saving it and deciding in it, but no other work of a person's."""

import hashlib
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

import polars as pl

from tabwash.api.decision_files import FINDINGS_SHEETS
from tabwash.core.findings import SCHEMA
from tabwash.io.workbook import number_formats

# What spreadsheets write of their own accord, and what sorting and filtering leave. Any other element is work.
_ROUTINE = frozenset({
    "worksheet", "sheetPr", "outlinePr", "pageSetUpPr", "dimension", "sheetView", "pane", "selection", "sheetFormatPr",
    "autoFilter", "filterColumn", "filters", "filter", "customFilters", "customFilter", "sortState", "sortCondition",
    "formula1", "formula2", "dataValidations", "phoneticPr", "printOptions", "pageMargins", "pageSetup", "headerFooter",
    "drawing", "legacyDrawing", "ignoredError", "ext",
})  # fmt: skip
_PARTS = re.compile(r"xl/(pivot|media|externalLinks|queryTables|threadedComments|embeddings|vba).*[^/]")
_ANCHOR, _FORMULA = re.compile(rb"<(?:\w+:)?\w+Anchor[ >]"), re.compile(rb"<(?:\w+:)?f[ >]")


def workbook_digest(path: Path) -> str:
    """Of cells, their formats, and all that is attached to them; not of widths or filters.

    The workbook must be one that we wrote, or that the reader has checked.
    """
    import fastexcel

    content = path.read_bytes()
    book = fastexcel.read_excel(content)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        digest = hashlib.sha256(repr((book.sheet_names, sorted(_marks(archive)))).encode())
    decided_in = next((name for name in FINDINGS_SHEETS if name in book.sheet_names), None)
    if decided_in:
        digest.update(_without_decisions(pl.DataFrame(book.load_sheet(decided_in, dtypes="string"))).encode())
    for name in (name for name in book.sheet_names if name != decided_in):
        # As text, a number has only nine decimals. Spreadsheets keep fifteen digits, and round the last at will.
        texts, numbers = (book.load_sheet(name, header_row=None, dtypes=kind) for kind in ("string", "float"))
        for cells in (pl.DataFrame(texts), pl.DataFrame(numbers).select(pl.all().round_sig_figs(13))):
            digest.update(cells.write_csv().encode())
    return digest.hexdigest()


def _without_decisions(findings: pl.DataFrame) -> str:
    """What a review does not carry on, in any order of the lines: a remark typed over a reason, or below the last."""
    decided = [name for name in ("verdict", "action", "expected") if name in findings]
    if decided and "reason" in findings:
        findings = findings.filter(pl.col("reason").is_not_null() | pl.all_horizontal(pl.col(decided).is_null()))
    rest = findings[[name for name in SCHEMA if name in findings and name not in decided]]
    return "\n".join(sorted(line for line in rest.write_csv().splitlines() if line.strip(",")))


def _marks(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    """Each with its cell or column. Programs name and number their parts and styles as they like."""
    styles = fromstring(archive.read("xl/styles.xml"))
    looks, layouts = _looks(styles), _layouts(styles)
    for defined in fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}definedName"):
        if defined.get("name") != "_xlnm._FilterDatabase":
            yield "", defined.attrib["name"]
    for name in archive.namelist():
        if found := _PARTS.fullmatch(name):
            yield "", found[1]
        elif re.fullmatch(r"xl/comments.*\.xml", name):
            for note in fromstring(archive.read(name)).iterfind(".//{*}comment"):
                yield note.attrib["ref"], "".join("".join(note.itertext()).split())
        elif re.fullmatch(r"xl/drawings.*\.xml", name):
            yield from (("", "drawing") for _ in _ANCHOR.finditer(archive.read(name)))
        elif re.fullmatch(r"xl/worksheets.*\.xml", name):
            yield from _sheet_marks(content := archive.read(name), looks, layouts)
            yield from _emphasised_words(content)
        elif name == "xl/sharedStrings.xml":
            yield from _emphasised_words(archive.read(name))


def _sheet_marks(content: bytes, looks: dict[bytes, str], layouts: dict[bytes, str]) -> Iterator[tuple[str, str]]:
    for cell, style in re.findall(rb' r="(\w+)" s="(%s)"' % b"|".join(looks), content):
        yield cell.decode(), looks[style]
    # Of numbers alone, since programs choose another typeface for Chinese text.
    formatted = set(re.findall(rb' r="([A-Z]+)\d+" s="(%s)"(?: t="n")?>' % b"|".join(layouts), content))
    yield from {(column.decode(), layouts[style]) for column, style in formatted}
    yield from (("", "formula") for _ in _FORMULA.finditer(content))
    for element in fromstring(re.sub(rb"(?s)<((?:\w+:)?sheetData)>.*</\1>", b"", content)).iter():
        if (tag := element.tag.rpartition("}")[2]) == "col":
            if {element.get("hidden"), element.get("outlineLevel")} - {None, "0", "false"}:
                yield element.attrib["min"], tag
        elif tag not in _ROUTINE and (element.attrib or (element.text or "").strip()):
            yield "", tag


def _emphasised_words(content: bytes) -> Iterator[tuple[str, str]]:
    runs = set(re.findall(rb"(?s)<rPr>.*?</rPr>", content))
    return (("", str(look)) for run in runs if (look := _emphasis(fromstring(run))))


def _looks(styles: Element) -> dict[bytes, str]:
    """By the number of each style that is not plain, its colours, font, borders and alignment."""
    fills = [_colours(fill, "*[@patternType='solid']/{*}fgColor") for fill in styles.iterfind("{*}fills/*")]
    fonts = [_emphasis(font) + _other_than(font, "sz", "11") for font in styles.iterfind("{*}fonts/*")]
    borders = [
        [f"{side.tag.rpartition('}')[2]} {line}" for side in border if (line := side.get("style", "none")) != "none"]
        for border in styles.iterfind("{*}borders/*")
    ]
    looks = {}
    for at, style in enumerate(styles.iterfind("{*}cellXfs/*")):
        look = [
            some[int(style.get(key, 0))] for key, some in (("fillId", fills), ("fontId", fonts), ("borderId", borders))
        ]
        settings = (pair for alignment in style.iterfind("{*}alignment") for pair in alignment.items())
        look.append(sorted(name for name, way in settings if way not in ("0", "false", "general", "bottom")))
        if any(look):
            looks[b"%d" % at] = str(look)
    return looks


def _layouts(styles: Element) -> dict[bytes, str]:
    """By the number of each style that is not plain, its typeface and number format, less the escapes."""
    codes = number_formats.BUILT_IN | {0: "General"}
    codes |= {int(one.attrib["numFmtId"]): one.attrib["formatCode"] for one in styles.iterfind("{*}numFmts/*")}
    faces = [_other_than(font, "name", "Calibri") for font in styles.iterfind("{*}fonts/*")]
    layouts = {}
    for at, style in enumerate(styles.iterfind("{*}cellXfs/*")):
        code = re.sub(r'[\\"]', "", codes.get(number := int(style.get("numFmtId", 0)), str(number))).lower()
        if layout := faces[int(style.get("fontId", 0))] + [code] * (code not in ("general", "@")):
            layouts[b"%d" % at] = str(layout)
    return layouts


def _colours(element: Element, path: str) -> list[str]:
    return [one.get("rgb", "")[-6:] or str(one.attrib) for one in element.iterfind(path)]


def _emphasis(font: Element) -> list[str]:
    settings = ((tag, font.find(f"{{*}}{tag}")) for tag in ("b", "i", "u", "strike"))
    on = [tag for tag, one in settings if one is not None and one.get("val") not in ("0", "false", "none")]
    return on + [colour for colour in _colours(font, "{*}color") if colour not in ("000000", "{'theme': '1'}")]


def _other_than(font: Element, tag: str, usual: str) -> list[str]:
    return [way for one in font.iterfind(f"{{*}}{tag}") if (way := one.get("val", usual)) != usual]
