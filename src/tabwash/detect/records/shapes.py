"""Pattern inference: the regular expression that nearly all of a column's codes match, and repairs."""

import re
import unicodedata
from collections.abc import Iterator

import polars as pl

from tabwash.core.records import Record

# A pattern needs so many different cells, and one shape in this share of them.
FEWEST_CELLS, STRONG = 20, 0.75
# Another shape, or another width of a run, is in use from this share on, and no error.
IN_USE = 0.04
# Longer cells are prose. It also bounds the search for a repair.
LONGEST = 40

_RUNS = r"[0-9]+|\p{L}+|(?s:.)"
_LETTERS = ("[A-Z]", "[a-z]", r"\p{L}")
_LOOKALIKES = str.maketrans("OoIl", "0011")


class Shape(Record):
    # For Polars.
    regex: str
    # For people: 9 for a digit and A or a for a letter, as in AA-9999.
    example: str
    # The share of the fitted cells that match.
    share: float


def shapes_of(labels: pl.Series) -> pl.Series:
    return labels.str.replace_all(r"\p{Ll}", "a").str.replace_all(r"[\p{L}--a]", "A").str.replace_all("[0-9]", "9")


def fit_shape(labels: pl.Series) -> Shape | None:
    """None unless the cells are codes: digits, signs, and letters in runs of a fixed length."""
    if labels.n_unique() < FEWEST_CELLS or labels.str.contains("[0-9]").mean() < STRONG:  # type: ignore[operator]
        return None
    outlines = shapes_of(labels).str.replace_all("[Aa]+", "A").str.replace_all("9+", "9").alias("outline")
    counts = outlines.value_counts().sort("count", "outline", descending=[True, False])
    if counts["count"][0] < STRONG * len(labels) or len(counts["outline"][0]) > LONGEST:
        return None
    used = counts.filter(pl.col("count") >= max(3, IN_USE * len(labels)))["outline"]
    options = [_expression(labels.filter(outlines == outline), outline) for outline in used]
    if options[0] is None:
        return None
    loose = ["".join({"A": r"\p{L}+", "9": "[0-9]+"}.get(sign, _literal(sign)) for sign in outline) for outline in used]
    regex = "|".join(option or other for option, other in zip(options, loose, strict=True))
    matches = labels.str.contains(f"^(?:{regex})$")
    share = float(matches.sum() / len(labels))
    example = shapes_of(labels.filter(matches)).mode().sort()[0] if share >= STRONG else ""
    return Shape(regex, example, share) if example else None


def _literal(sign: str) -> str:
    return "\\" + sign if sign in "\\.+*?()|[]{}^$" else sign


def _expression(labels: pl.Series, outline: str) -> str | None:
    runs = labels.str.extract_all(_RUNS)
    parts = []
    for place, sign in enumerate(outline):
        if sign not in "A9":
            parts.append(_literal(sign))
            continue
        run = runs.list.get(place)
        widths = run.str.len_chars().alias("width").value_counts(sort=True)
        used = widths.filter(pl.col("count") >= min(widths["count"][0], max(3, IN_USE * len(run))))["width"].to_list()
        if sign == "9":
            parts.append("[0-9]" + _digits(run, used, outline.count("9") > 1))
        elif len(used) > (1 if " " in outline else 2):
            return None
        else:
            letters = next(one for one in _LETTERS if run.str.contains(f"^{one}+$").sum() >= (1 - IN_USE) * len(run))
            parts.append(letters + (f"{{{min(used)},{max(used)}}}" if len(used) > 1 else f"{{{used[0]}}}"))
    return "".join(parts)


def _digits(run: pl.Series, widths: list[int], in_groups: bool) -> str:
    """How often a digit repeats. A number that is not padded gains and loses digits as it grows and shrinks."""
    if len(widths) > 1:
        return "+"
    width = widths[0]
    usual = run.filter(run.str.len_chars() == width).sort()
    if width > 6 or (width > 1 and usual[0].startswith("0")):
        return f"{{{width}}}"
    if width < (3 if in_groups else 4):
        return "+"
    return f"{{{1 if usual[0][:2] == '10' else width},{'' if usual[-1][0] == '9' else width}}}"


def repairs(labels: pl.Series, regex: str) -> list[tuple[str | None, bool]]:
    """For each label, the one repair that makes it match, if there is just one; and whether there is any."""
    inside = labels.str.extract_all(rf"(?:^|\b)(?:{regex})").to_list()
    tried = pl.DataFrame(
        [(at, *edit) for at, label in enumerate(labels) if len(label) <= LONGEST for edit in _edits(label)],
        schema={"at": pl.Int64, "rank": pl.Int64, "new": pl.String},
        orient="row",
    ).filter(pl.col("new").str.contains(f"^(?:{regex})$"))
    best = tried.filter(pl.col("rank") == pl.col("rank").min().over("at")).group_by("at").agg(pl.col("new").unique())
    edited = dict(best.iter_rows())
    found = [
        edited.get(at) or _whole(label, parts) for at, (label, parts) in enumerate(zip(labels, inside, strict=True))
    ]
    return [(some[0] if len(some) == 1 else None, bool(some)) for some in found]


def _whole(label: str, parts: list[str]) -> list[str]:
    """The matches that do not stop in the middle of a number or a word."""
    return [part for part in parts if not (part[-1].isalnum() and re.search(re.escape(part) + r"[^\W_]", label))]


def _edits(label: str) -> Iterator[tuple[int, str]]:
    """The label after one small edit, those that lose least first."""
    plain = unicodedata.normalize("NFKC", label)
    yield from ((0, plain), (0, plain.upper()), (0, plain.lower()))
    for at in range(len(label)):
        yield 0, label[:at] + label[at].translate(_LOOKALIKES) + label[at + 1 :]
        yield 0, label[:at] + label[at + 1 : at + 2] + label[at] + label[at + 2 :]
        yield 1, label[:at] + label[at + 1 :]
