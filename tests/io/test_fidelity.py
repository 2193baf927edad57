"""The output against the source's own text, over tables of awkward cells."""

import csv
import re
from collections import defaultdict
from decimal import Decimal

import polars as pl
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import tabwash
from tabwash.core.errors import InputError
from tabwash.io import ReadOptions, read, write_table
from tabwash.recipe import log


def cells(pattern):
    return st.from_regex(re.compile(pattern, re.ASCII), fullmatch=True)


FAMILIES = [
    cells(pattern)
    for pattern in (
        r"-?\d{1,4}",
        r"0\d{2,9}",
        r"\d{15,20}",
        r"[-+]?\d{0,3}\.\d{1,3}0?",
        r"\d{1,3}\.\d{14,21}",
        r"\d{1,2}(\.\d{1,5})?[eE][-+]?\d{1,2}",
        r"[VE]\d\d(\.\d\d?)?",
        r"[1-9]\d{0,2}(,\d{3}){1,2}(\.\d\d)?",
        r"[1-9]\d{0,2}(\.\d{3})?,\d{1,3}",
        r"\$\(?[1-9]\d?\.\d\d\)?",
        r"[1-9]\d?(\.\d)?( ?kg|lb|%)",
        r"[1-9]\d?(\.\d)?(万|亿|千)",
        r"20[0-2]\d-[01]\d(-[0-2]\d([T ][01]\d:[0-5]\d(:[0-5]\d)?(Z|\+05:30)?)?)?",
        r"[12]?\d/[01]?\d/20[0-2]\d",
        r"[0-2]?\d:[0-5]\d(:[0-5]\d)?",
        r"4[45]\d{3}",
        r"NA|ERROR|<0\.5|-|| 7 |1,2",
    )
]


@st.composite
def columns(draw):
    """Mostly of one family, as real columns are."""
    usual, odd = draw(st.sampled_from(FAMILIES)), draw(st.sampled_from(FAMILIES))
    return draw(st.lists(usual, min_size=2, max_size=9)) + draw(st.lists(odd, max_size=2))


def meaning(cell):
    """What tells a converted cell from another: its sign, scale and significant digits, whatever the marks are."""
    if re.search(r"\d[-/:]\d", cell):
        return tuple(sorted(int(part) for part in re.findall(r"\d+", cell) if int(part)))
    digits = re.sub(r"\D", "", re.split(r"(?<=\d)[eE]", cell)[0]).strip("0")
    return digits and (digits, cell.lstrip().startswith("-") or "(" in cell)


def save(path, table, separator=","):
    height = max(map(len, table.values()))
    rows = zip(range(height), *([*cells, *[""] * height] for cells in table.values()), strict=False)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([["row", *table], *rows])
    return ReadOptions(header=1, separator=separator, verbatim=True)


def assert_accounted_for(source, written, name, changes):
    output = pl.read_csv(written, infer_schema=False)[name].fill_null("")
    entries = changes.filter(pl.col("column").fill_null(name) == name)
    logged = dict(entries.drop_nulls("row").select("row", "old").rows())
    sources_of = defaultdict(set)
    for row, (old, new) in enumerate(zip(source, output, strict=False)):
        if new == old or not (new or old.strip()):
            pass
        elif row in logged:
            assert not logged[row] or meaning(logged[row]) == meaning(old)
            continue
        else:
            assert new and "read" in entries["action"]
            assert meaning(new) == meaning(old) or re.match(r"\d{4}-\d\d-\d\d|\d\d:", new)
        sources_of[new].add(meaning(old))
    assert all(len(meanings) == 1 for new, meanings in sources_of.items() if new)


ASKS = "--decimal|--dates|in one order"


@settings(max_examples=60)
@given(columns(), st.sampled_from(["x", "date", "code", "amount"]), st.sampled_from(",;\t"))
def test_each_cell_is_as_it_was_or_the_log_says_why(tmp_path, source, name, separator):
    try:
        (found,) = read(tmp_path / "in.csv", save(tmp_path / "in.csv", {name: source}, separator))
    except InputError as error:
        assert re.search(ASKS, str(error))
        reject()
    write_table(found.table, tmp_path / "out.csv", format="csv", appearance=found.appearance, verbatim=True)
    assert_accounted_for(source, tmp_path / "out.csv", name, log.of_reading(found))
    for value, cell in zip(found.table[name], pl.read_csv(tmp_path / "out.csv", infer_schema=False)[name], strict=True):
        if isinstance(value, int | float):
            assert abs(Decimal(value) - Decimal(cell)) <= abs(Decimal(cell)) / 10**15
    assert read(tmp_path / "in.csv", found.settled)[0].table.equals(found.table)


@settings(max_examples=4)
@given(st.lists(columns(), min_size=5, max_size=5))
def test_the_same_of_a_whole_default_run(tmp_path, sources):
    table = dict(zip("abcde", sources, strict=True))
    save(tmp_path / "in.csv", table)
    try:
        result = tabwash.clean(tmp_path / "in.csv", header=1, verbatim=True)
    except InputError as error:
        assert re.search(ASKS, str(error))
        reject()
    out = result.save(tmp_path / "out", force=True)
    for name, source in table.items():
        assert_accounted_for(source, out / "clean.csv", name, result.changes)
