"""How dates are spelt: what looks like one, and the strftime format of each spelling."""

import re

import polars as pl

from tabwash.core.patterns import lazy_pattern
from tabwash.io.options import DATE_ORDERS

_MOST_FORMATS, _MOST_SHAPES = 24, 500  # tried in one column

_MONTHS = {
    "Jan": "january|januar|jänner|janvier|janv|enero|ene|gennaio|gen|janeiro|januari|jan",
    "Feb": "february|februar|février|févr|febrero|febbraio|fevereiro|fev|februari|feb",
    "Mar": "march|märz|mär|mrz|mars|marzo|março|maart|mrt|mar",
    "Apr": "april|avril|avr|abril|abr|aprile|apr",
    "May": "mayo|maggio|mag|maio|mai|mei|may",
    "Jun": "june|juni|juin|junio|giugno|giu|junho|jun",
    "Jul": "july|juli|juillet|juil|julio|luglio|lug|julho|jul",
    "Aug": "augustus|august|août|agosto|ago|aug",
    "Sep": "september|septembre|septiembre|settembre|setembro|sept|set|sep",
    "Oct": "october|oktober|okt|octobre|octubre|ottobre|ott|outubro|out|oct",
    "Nov": "november|novembre|noviembre|novembro|nov",
    "Dec": "december|dezember|dez|décembre|déc|diciembre|dicembre|dic|dezembro|dec",
}
# CST, IST and BST are absent: each names several zones.
_ZONES = {"UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9}
_ZONES |= {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_WEEKDAY = "(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?"
_WRAPPING = "'\"#\\[\\]"  # as databases and logs set a time off
_REWRITES = (
    (rf"^\s*[{_WRAPPING}]+|[{_WRAPPING}]+\s*$", ""),
    (rf"(?i)^({_WEEKDAY})\.?,? |\(?(星期|周|週)[一二三四五六日天]\)?", " "),
    (r"(?i)([0-9])(st|nd|rd|th)\b", "${1}"),
    (r"(?i)([0-9]) ?([ap])\.?m\b\.?", "${1} ${2}M"),
    (r"上午 ?([0-9:]+)", " ${1} AM"),
    (r"下午 ?([0-9:]+)", " ${1} PM"),
    (r"(?i)( (?:1[3-9]|2[0-3])(?::[0-9]{2}){1,2}) PM|( 0?0(?::[0-9]{2}){1,2}) AM", "${1}${2}"),
    (r"(:[0-9]{2}),([0-9]+)", "${1}.${2}"),
    (r" ?(UTC|GMT)([-+][0-9]{2})", "${2}"),
    (r" de |\s+", " "),
    *(
        (
            rf"^([0-9]{{4}})[-年 ]?(?:[Qq]{n}|第?[{n}{han}]季度?)$|^[Qq]{n}[-/ ]([0-9]{{4}})$",
            f"${{1}}${{2}}-{3 * n - 2:02}",
        )
        for n, han in enumerate("一二三四", 1)
    ),
    (r"^ ?(\w{3} [0-9]+) ([0-9:.]{8,})( [A-Z]{3,4}| [-+][0-9]{4}|) ([0-9]{4})$", "${1} ${4} ${2}${3}"),
)

_DATE_FORMS = [
    (lazy_pattern(pattern), layout)
    for pattern, layout in (
        (r"\d{4}(?P<a>[-/._]|\. )\d\d?(?P=a)\d\d?", "%Y{a}%m{a}%d"),
        (r"(?P<y>\d{4}|\d\d)(?P<a> ?[年년] ?)\d\d?(?P<b> ?[月월] ?)\d\d?(?P<c> ?[日号일]|)", "{year}{a}%m{b}%d{c}"),
        (r"\d\d?(?P<a>[-/.]|\. )\d\d?(?P=a)(?P<y>\d{4}|\d\d)", "{ordered}"),
        (r"\d{4} \d\d? \d\d?(?!\d)", "%Y %m %d"),
        (r"\d\d?(?P<a> )\d\d? (?P<y>\d{4})", "{ordered}"),
        (r"\d\d?(?P<a>\.? |[-/.]?)MON(?P<b>,? |[-/]?)(?P<y>\d{4}|\d\d)", "%d{a}%b{b}{year}"),
        (r"MON(?P<a>[-/ ])\d\d?(?P<b>,? |[-/,])(?P<y>\d{4}|\d\d)", "%b{a}%d{b}{year}"),
        (r"\d{4}(?P<a>[-/ ])MON(?P=a)\d\d?", "%Y{a}%b{a}%d"),
        (r"(19|20)\d{6}(?=[ T_]\d)", "%Y%m%d"),
        (r"\d{4}(?P<a>[-/M])\d\d?$", "%Y{a}%m"),
        (r"\d{4}(?P<a> ?[年년] ?)\d\d?(?P<b> ?[月월]份?)$", "%Y{a}%m{b}"),
        (r"\d\d(?P<a>[-/])(19|20)\d\d$", "%m{a}%Y"),
        (r"MON(?P<a>,? |[-/])\d{4}$", "%b{a}%Y"),
        (r"MON-\d\d$", "%b-%y"),
    )
    for pattern in [pattern.replace("MON", f"(?:{'|'.join(_MONTHS)})")]
]
_CLOCK_FORMS = [
    (
        lazy_pattern(rf"(?P<joint>,? |[T_:-]| - |){pattern}(?P<half> (?i:[AP]M))?(?P<zone> ?(Z|[-+]\d\d(:?\d\d)?))?"),
        layout,
    )
    for pattern, layout in (
        (r"\d\d?(?P<a>[:.-])\d\d?(?P=a)\d\d?(?P<fraction>\.\d+)?", "{hour}{a}%M{a}%S%.f"),
        (r"\d\d?(?P<a>[:.h])\d\d?", "{hour}{a}%M"),
        (r"\d\d?(?P<a>[时点時])\d\d?分\d\d?秒", "{hour}{a}%M分%S秒"),
        (r"\d\d?(?P<a>[时点時])\d\d?分", "{hour}{a}%M分"),
        (r"(?<=[ T_])\d{6}", "{hour}%M%S"),
        (r"(?<=[ T_])\d{4}", "{hour}%M"),
        (r"(?<=[ T日号])\d\d?(?P<a>[时点時h]?)", "{hour}{a}"),
    )
]
DATE_LIKE = (
    rf"(?i)^[\s{_WRAPPING}]*(({_WEEKDAY})\.?,? )?("
    r"\d\d? \d\d? (19|20)\d\d\b|(19|20)\d\d \d\d? \d\d?($| \d\d?:)|"
    r"\d{1,4} ?[-/._年년－／．] ?\d\d? ?[-/._月월－／．] ?\d|\d{8}[ T_]\d"
    r"|\d{4} ?[-/M年년] ?\d\d?( ?[月월]份?)?$|\d\d[-/]\d{4}$"
    rf"|(\d{{1,4}}(st|nd|rd|th| de)?[-/. ]*)?({'|'.join(_MONTHS.values())})( de)?[-/., ]*\d\d?(\d|[a-z]*[-/, ]+\d\d))"
)
CLOCK_LIKE = r"^\d\d?([:.]\d\d[:.]\d\d(\.\d+)?|:\d\d)( ?[AaPp][Mm])?$"
_LOOKS_TEMPORAL = lazy_pattern(f"{DATE_LIKE}|{CLOCK_LIKE}")


def looks_temporal(cell: str) -> bool:
    return _LOOKS_TEMPORAL.match(cell) is not None


def format_of(cell: str, order: str) -> str | None:
    """The strftime format of one tidied cell.

    >>> format_of("1/3/24 7:05 PM", "dmy"), format_of("2024年3月1日", "dmy")
    ('%d/%m/%y %I:%M %p', '%Y年%m月%d日')
    """
    for pattern, layout in _DATE_FORMS:
        if date := pattern.match(cell):
            parts = date.groupdict()
            year = "%y" if len(parts.get("y", "")) == 2 else "%Y"
            ordered = parts.get("a", "").join({"d": "%d", "m": "%m", "y": year}[letter] for letter in order)
            clock = _clock_format(cell, date.end()) if date.end() < len(cell) else ""
            if clock is not None:
                return layout.format(**parts, year=year, ordered=ordered) + clock
    return None


def _clock_format(cell: str, start: int) -> str | None:
    for pattern, layout in _CLOCK_FORMS:
        if clock := pattern.fullmatch(cell, start):
            half, zone = clock["half"], clock["zone"]
            written = layout.format(**clock.groupdict(), hour="%I" if half else "%H")
            offset = (" %#z" if zone[0] == " " else "%#z") if zone else ""
            return clock["joint"] + written + (" %p" if half else "") + offset
    return None


def order_of(layout: str) -> str | None:
    """The order that a format gives to a date whose digits leave it open."""
    found = re.match(r"%([dmy])\W+%([dm])\W+%([dyY])", layout)
    order = "".join(found.groups()).lower() if found else None
    return order if order in DATE_ORDERS else None


def tidy(cells: pl.Series) -> pl.Series:
    """Plain digits, English short month names and numeric offsets; no weekdays."""
    text = pl.col("text").str.normalize("NFKC")
    if cells.str.contains(r"[^0-9/.:\- ]|  ").any():
        for pattern, replacement in _REWRITES:
            text = text.str.replace_all(pattern, replacement)
    tidied = cells.to_frame("text").select(text.str.strip_chars()).to_series()
    if tidied.str.contains(r"\p{Latin}{3}").any():
        for month, spellings in _MONTHS.items():
            tidied = tidied.str.replace(rf"(?i)(^|\P{{L}})(?:{spellings})\.?(\P{{L}}|$)", f"${{1}}{month}${{2}}")
        for zone in set(tidied.str.extract("([A-Z]{3,4})$").unique()) & set(_ZONES):
            tidied = tidied.str.replace(f"([0-9M]) ?{zone}$", f"${{1}}{_ZONES[zone]:+03}:00")
    return tidied


def formats_in(text: pl.Series, order: str) -> list[str]:
    """The formats of tidied cells, found from one cell of each shape."""
    shapes = text.str.replace_all("[0-9]", "0").str.replace("|".join(_MONTHS), "Jan")
    examples = text.filter(shapes.is_first_distinct() & text.str.contains(DATE_LIKE)).head(_MOST_SHAPES)
    return list(dict.fromkeys(filter(None, (format_of(cell, order) for cell in examples))))[:_MOST_FORMATS]
