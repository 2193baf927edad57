"""Cell-level scores of an output folder against a dirty table and its clean copy, matched by position.

wrong     The dirty cell differs from the truth by more than outer spaces or a number's spelling.
ignored   Cells that are blank in the dirty table, or that say "missing" in both.
flagged   In findings.csv (error or suspect, with a column) or changes.csv, or changed in clean.csv.
proposed  The changed value, or else the finding's `expected`. Blanking a wrong cell is no repair.
harmed    A right cell that was changed.
"""

import csv
import re
from collections import Counter
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from pathlib import Path

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "empty", "?", "-", "--"}
NUMBER = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?")  # 007 is a code, not 7.
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]


def read(path):
    with Path(path).open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return [[cell.strip() for cell in row] for row in csv.reader(file) if row]


def same(a, b):
    a, b = (x.replace(",", "") if THOUSANDS.fullmatch(x) else x for x in (a, b))
    if a == b or not (NUMBER.fullmatch(a) and NUMBER.fullmatch(b)):
        return a == b
    return abs(Decimal(a) - Decimal(b)) <= abs(Decimal(b)) * Decimal("1e-14")


def iso(out, text):
    """Whether `out` is an ISO date or time that `text` can be read as."""
    found = re.fullmatch(r"(?:(\d{4})-(\d\d)-(\d\d))?[T ]?(?:(\d\d):(\d\d)(?::[\d.]+)?(?:Z|[+-][\d:]+)?)?", out)
    if not out or not found:
        return False
    with suppress(ValueError):
        if datetime.fromisoformat(out) == datetime.fromisoformat(text):
            return True
    text = re.sub(f"({'|'.join(MONTHS)})[a-z]*", lambda m: f" {MONTHS.index(m[1]) + 1} ", text.lower())
    parts = [int(p) for p in re.findall(r"\d+", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", text.strip()))]
    if found[1]:
        year, m, d = (int(p) for p in found.groups()[:3])
        orders = [o for y in (year, year % 100) for o in ([y, m, d], [d, m, y], [m, d, y])]
        if parts[:3] not in orders and not (d == 1 and parts in ([year, m], [m, year], [m, year % 100])):
            return False
        parts = parts[3:]
    hour, minute = [*parts, 0, 0][:2]
    return not found[4] or (hour % 12, minute) == (int(found[4]) % 12, int(found[5]))


def respelt(out, text):
    """Whether `out` is only the writer's way to spell `text`."""
    bare = re.fullmatch(r"[^\d.+-]{0,4}([+-]?[\d,]*\.?\d+)\D{0,12}", text)
    number = bool(bare) and same(out, bare[1].replace(",", ""))
    return same(out, text) or out == "'" + text or number or iso(out, text)


def flags_in(folder, names, dirty):
    """The proposal, or None, by flagged (row, column position)."""
    flags = {}
    for file in ("changes.csv", "findings.csv"):
        head, *lines = read(folder / file)
        for entry in (dict(zip(head, line, strict=True)) for line in lines):
            if entry["row"] and entry["column"] in names and entry.get("level") != "unusual":
                first, j = int(entry["row"]), names.index(entry["column"])
                rows = range(first, int(entry.get("last_row") or first) + 1)
                if file == "findings.csv" and re.match(r"[^(]*\b[Ii]n [\d,]+ rows", entry["reason"]):
                    rows = [i for i, row in enumerate(dirty) if same(row[j], dirty[first][j])]
                for i in rows:
                    flags[i, j] = entry.get("expected") or flags.get((i, j))
    return flags


def tally(dirty, truth, output, flags):
    """Counts of cells. Leading columns that the truth lacks are an index."""
    counts = Counter()
    for i, (row, true_row, out_row) in enumerate(zip(dirty, truth, output, strict=True)):
        for j, t in enumerate(true_row, start=len(row) - len(true_row)):
            d, o = row[j], out_row[j]
            wrong = not same(d, t)
            if d == "" or (not wrong and d.lower() in MISSING):
                continue
            written = None if o == d or iso(o, d) or (respelt(o, d) and not (wrong and same(o, t))) else o
            flagged = (i, j) in flags or written is not None
            counts.update(cells=1, wrong=wrong, flagged=flagged, hits=flagged and wrong)
            counts.update(harmed=written is not None and not wrong)
            if (new := written or flags.get((i, j)) or written) is not None:
                right = wrong and (respelt(new, t) or (new == "" and t.lower() in MISSING))
                counts.update(repaired=right, proposed=right or new != "" or not wrong)
    return counts


def score(dirty_path, clean_path, folder):
    dirty, (names, *output) = read(dirty_path)[1:], read(folder / "clean.csv")
    return tally(dirty, read(clean_path)[1:], output, flags_in(folder, names, dirty))


def f1(counts):
    """Of detection, and of the proposed repairs."""
    pairs = (("hits", "flagged"), ("repaired", "proposed"))
    return [2 * counts[right] / max(1, counts[made] + counts["wrong"]) for right, made in pairs]
