"""Whether a column of text holds numbers, and which."""

import math
import re
from dataclasses import replace

import polars as pl

from tabwash.core.clock import label_text
from tabwash.core.messages import msg
from tabwash.core.sampling import thinned
from tabwash.io import words
from tabwash.io.types import codes, numbers, proposals
from tabwash.io.types.decimal_marks import PROVING_CELLS, decimal_mark
from tabwash.io.types.typed import COLUMNS, Context, Note, Typed, first_row, is_enough, strays
from tabwash.io.types.units import Measure, measure_of
from tabwash.io.workbook import number_formats

NUMBER_SHARE = 0.9  # of whole numbers, which may be codes among other codes, for the rest to be stray text
MEASURED_SHARE = 0.6  # the same where there are decimals, or the text is a few words such as "error"
# Up to this many different words among whole numbers are remarks such as "error", not codes.
FEW_WORDS = 3
RARE_SHARE, OTHER_LEVELS_SHARE = 0.02, 0.25
FEW_LEVELS = 12  # with no more distinct whole numbers, frequent text is one more level: 0, 1, 2, 3+

_DECIMAL_COMMA = msg("The comma is the decimal mark in {columns}.", columns=COLUMNS)


def plain_numbers(cells: pl.Series, floats: pl.Series, context: Context) -> Typed | None:
    """The quick way, for a column of ungrouped numbers and gaps whose point is beyond doubt. None for any other."""
    if not _reads_all(cells, floats):
        return None
    values = _narrow(cells, floats)
    if values.dtype.is_integer() or context.has_own_numbers(cells):
        return Typed(values, plain=cells)
    if "," in (context.options.decimal, context.marks.get(cells.name)):
        return None
    if context.separator in (None, ",") and not context.is_workbook:
        return Typed(values, plain=cells)
    return Typed(values, plain=cells, mark=".") if context.options.decimal or _shows_decimal(cells, r"\.") else None


def comma_numbers(cells: pl.Series, context: Context) -> Typed | None:
    """The quick way for the same with decimal commas."""
    if context.options.decimal == "." or not any("," in cell for cell in cells.head(100) if cell):
        return None
    if not _shows_decimal(cells, ",") or cells.str.contains(".", literal=True).any():
        return None
    plain = cells.str.replace(",", ".", literal=True)
    floats = plain.cast(pl.Float64, strict=False)
    if not _reads_all(cells, floats):
        return None
    return Typed(_narrow(plain, floats), plain=plain, mark=",", notes=[Note(_DECIMAL_COMMA, first_row(plain != cells))])


def _reads_all(cells: pl.Series, floats: pl.Series) -> bool:
    if floats.null_count() in (cells.null_count(), len(cells)):
        return floats.null_count() < len(cells)
    failed = cells.filter(floats.is_null()).unique()
    if len(failed) > len(words.MARKERS):
        return False
    return all(not cell or cell.isspace() or words.is_marker(cell.strip()) for cell in failed)


def _shows_decimal(cells: pl.Series, mark: str) -> bool:
    """Whether several of the first cells have a mark that cannot be one of thousands, and are no few among them."""
    pattern = re.compile(rf"{mark}([0-9][0-9]?|[0-9]{{4,}})$|^-?(0|[0-9]{{4,}}){mark}|[0-9][eE]")
    first = {cell for cell in cells.head(300).to_list() if cell and mark[-1] in cell}
    return sum(pattern.search(cell) is not None for cell in first) >= max(PROVING_CELLS, len(first) / 20)


def _narrow(plain: pl.Series, floats: pl.Series) -> pl.Series:
    """Integers if every number is written as one; NaN and infinity made null."""
    floats = finite(floats)
    if any("." in cell for cell in plain.head(8) if cell and cell[-1].isdigit()):
        return floats
    integers = plain.cast(pl.Int64, strict=False)
    return integers if integers.null_count() == floats.null_count() < len(floats) else floats


def finite(floats: pl.Series) -> pl.Series:
    """NaN and infinity made null."""
    return floats if math.isfinite(floats.sum()) else floats.set(~floats.is_finite().fill_null(True), None)


def written_numbers(cells: pl.Series, sample: pl.Series, context: Context) -> Typed | None:
    """The thorough way. None if the column is not one of numbers."""
    kind = context.kind_of(cells.name)
    if kind not in ("number", "time") and not _may_be_numbers(sample):
        return None
    # Each distinct cell is read once.
    known = cells.drop_nulls()
    distinct = known.unique(maintain_order=True)
    parts = numbers.parts_of(distinct)
    mark, is_guess = decimal_mark(cells, parts["digits"].unique(maintain_order=True), context)
    plain = numbers.to_plain(parts["digits"], mark or ".")
    if mark == "," and context.has_own_numbers(distinct):
        plain = distinct.zip_with(distinct.cast(pl.Float64, strict=False).is_not_null(), plain)
    # One lone 5- is more likely a slip, or "at most", than a ledger's way to write -5.
    if (is_dashed := distinct.str.contains(r"^\s*[0-9]+-\s*$")).sum() == 1:
        plain = plain.set(is_dashed, None)
    pinned = context.options.formats.get(cells.name, "") if kind == "number" else None
    counted = parts.with_columns(value=plain.cast(pl.Float64, strict=False), count=known.unique_counts())
    measure = measure_of(counted, cells.name, pinned)
    plain = plain.set(~measure.fits, None)
    if (is_moved := measure.powers != 0).any():
        moved = label_text(numbers.shifted(plain, measure.powers))
        plain = moved.zip_with(is_moved, plain)
    read = _narrow(plain, plain.cast(pl.Float64, strict=False))
    places = cells.replace_strict(distinct, pl.int_range(len(distinct), eager=True), default=None)
    sure = proposals.sure_numbers(distinct, read, mark or ".", measure.name)
    values = voting = read.gather(places).alias(cells.name)
    spelt, notes = parts.with_columns(cell=distinct, plain=plain), []
    if sure.count():
        plain = plain.fill_null(sure)
        read = _narrow(plain, plain.cast(pl.Float64, strict=False))
        values = read.gather(places).alias(cells.name)
        # Other spellings of the unit that most cells have are no stray text.
        voting = values if measure.unit and 2 * voting.count() > values.count() else voting
        said = msg("Numbers such as 1.2K or 500 g in {columns} are put on the scale of the others.", columns=COLUMNS)
        notes.append(Note(said, first_row(sure.is_not_null())))
    if kind not in ("number", "time") and not _mostly_numbers(cells, voting):
        return None
    notes = [replace(note, row=first_row(places == note.row)) for note in _notes(spelt, measure, mark) + notes]
    findings = proposals.number_findings(cells, values, mark or ".", measure.name)
    if measure.unit == "%":
        findings += proposals.fractions_among_percentages(cells.name, values, (parts["unit"] == "").gather(places))
    unit = measure.name or None
    layout = unit and number_formats.showing(unit, read, is_before=bool(parts["before"].any()) and not measure.scale)
    typed = Typed(values, format=unit, unit=unit, mark=mark, is_guess=is_guess, plain=plain.gather(places))
    return replace(typed, number_format=layout, notes=notes, findings=findings)


def _notes(cells: pl.DataFrame, measure: Measure, mark: str | None) -> list[Note]:
    """Each way in which the distinct cells are converted, with the first that it applies to."""
    digits, is_read = cells["digits"], cells["plain"].is_not_null()
    thousands = (
        msg("The point marks thousands in {columns}.", columns=COLUMNS)
        if mark == ","
        else msg("The comma marks thousands in {columns}.", columns=COLUMNS)
    )
    rescaled = (
        msg("The numbers in {columns} are all given in {scale}.", columns=COLUMNS, scale=measure.scale)
        if measure.scale
        else msg("Words such as 万 in {columns} are multiplied out.", columns=COLUMNS)
    )
    has_unit = (cells["unit"] != "") | ((cells["scale"] != "") & bool(measure.scale))
    is_alias = is_read & ~cells["unit"].str.strip_suffix("s").is_in(["", measure.unit.removesuffix("s")])
    alias = cells["unit"].filter(is_alias).first()
    ways = {
        _DECIMAL_COMMA: digits.str.contains(",") & (mark == ","),
        thousands: digits.str.contains(r"\." if mark == "," else ",") & (cells["plain"] != cells["cell"]),
        msg("The unit {unit} is taken off the numbers in {columns}.", unit=measure.name, columns=COLUMNS): has_unit,
        msg("{other} is taken for {unit} in {columns}.", other=alias, unit=measure.unit, columns=COLUMNS): is_alias,
        msg("Amounts such as 3万5 in {columns} are read as they are spoken.", columns=COLUMNS): (
            cells["cell"].str.contains(r"\d\p{Han}+\d")
        ),
        rescaled: measure.powers != 0,
        msg("Brackets, or a minus behind, make a number negative in {columns}.", columns=COLUMNS): (
            cells["cell"].str.contains(r"[(（]|[0-9]-")
        ),
        msg("A dash in place of an amount is zero in {columns}.", columns=COLUMNS): ~cells["cell"].str.contains(r"\d"),
    }
    notes = [Note(sentence, first_row(applies & is_read)) for sentence, applies in ways.items()]
    # What is left are spaces, wide digits and typographic signs.
    others = (cells["cell"] != cells["plain"]) & ~pl.select(pl.any_horizontal(*ways.values())).to_series()
    notes.append(Note(msg("The numbers in {columns} are written plainly.", columns=COLUMNS), first_row(others), False))
    return [note for note in notes if note.row is not None]


def _may_be_numbers(sample: pl.Series) -> bool:
    # Brackets on every number hold area codes or standard errors; full groups in every one, telephone numbers.
    if len(sample) > 1 and sample.str.contains(r"^\([0-9.]+\)$|^[0-9]{3}( [0-9]{3}){2,}$").all():
        return False
    numeric = sum(map(numbers.looks_numeric, thinned(sample, 100)))
    censored = sample.str.contains(words.CENSORED).sum()
    return 4 * numeric >= min(len(sample), 50) > 0 or 2 * censored >= len(sample) > 0


def _mostly_numbers(cells: pl.Series, values: pl.Series) -> bool:
    count = values.count()
    stray = strays(cells, values).str.strip_chars()
    if not count or not len(stray):
        return count > 0
    known = values.drop_nulls()
    is_whole = bool((known == known.floor()).all())
    other = stray.filter(~stray.str.contains(words.CENSORED))
    if is_whole and _are_levels(known, stray.filter(~stray.str.contains(words.CENSORED) | stray.str.starts_with(">"))):
        return False
    if codes.are_among_codes(cells.filter(values.is_not_null()), other, is_whole=is_whole):
        return False
    # Such as "37 (boys) 42 (girls)": answers that no single number holds.
    qualified = other.filter(other.str.contains(r"^[0-9].*\p{L}{3}.*[\s(][0-9]")).n_unique()
    if qualified >= max(FEW_WORDS, RARE_SHARE * count):
        return False
    unexplained = {cell for cell in other.head(200) if not numbers.looks_numeric(cell)}
    # Sizes such as 38, 40, S and XL.
    if len(unexplained) > 1 and known.n_unique() <= FEW_LEVELS and len(other) > OTHER_LEVELS_SHARE * count:
        return False
    if is_whole and len(other) and codes.are_keys(cells):
        return False
    is_measured = not is_whole or len(unexplained) <= FEW_WORDS
    supporting = count + len(stray) - len(other)
    return is_enough(supporting, supporting + len(other), MEASURED_SHARE if is_measured else NUMBER_SHARE)


def _are_levels(known: pl.Series, text: pl.Series) -> bool:
    """Whether a few whole numbers and some text are all answers to one question."""
    levels = known.n_unique()
    is_frequent = text.n_unique() < len(text) >= RARE_SHARE * len(known) and len(known) >= 2 * levels
    return levels <= FEW_LEVELS and (is_frequent or bool(text.str.contains(r"^[0-9]+ ?(\+|-[0-9]|more|以上)").any()))
