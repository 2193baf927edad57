"""The words that stand in cells around and among the values."""

import re

# Compared in lower case, and only in number and time columns.
MARKERS = frozenset({
    "na", "n/a", "n.a.", "n.a", "<na>", "#n/a", "#na", "#n/a n/a", "#nv", "nan", "-nan", "+nan", "nan%", "nat",
    "none", "null", "(null)", "<null>", "nil", "\\n", "1.#qnan", "-1.#ind", "0000-00-00", "0000-00-00 00:00:00",
    "missing", "empty", "unknown", "no data", "nodata", "not available", "(blank)", "k.a.",
    "(空白)", "无", "無", "空", "缺", "缺失", "缺测", "缺測", "未知", "暂无", "无数据",
    "?", "??", "???", "？", ".", "..", "...", "…", "……", "/", "//", "///", "////", "\\", ":", "*", "**", "***", "****",
    *(dash * length for dash in "-–—－_" for length in range(1, 7)),
})  # fmt: skip
# Markers that are everyday labels too. A column of nothing else is left as it is.
LABEL_LIKE_MARKERS = frozenset({"na", "none", "empty", "unknown", "无", "無", "未知"})

# Text that stands for a measurement: it is stray, but speaks for a number column, however often it occurs.
CENSORED = (
    r"(?i)^([<>≤≥＜＞]=?\s*([-+]?[\d.,]+|lod|loq|dl|mdl|rl)|[\d.]+\s?L$|#(div/0!|value!|ref!|name\?|num!|null!)$"
    r"|(n\.?d\.?|bdl|lod|loq|trace|tr|[-+]?inf|[-+]?infinity|not detected|未检出|未檢出|微量|痕量|低于检出限)$)"
)

CURRENCY = r"(?:US|HK|NT|R|A|C)?\$|[€£¥₹₩₽]|USD|EUR|GBP|CNY|RMB|CHF"
# Units that may follow every value of a column. Single capitals are absent: 12A and 3C are labels.
UNIT = (
    r"[%‰°]|° ?[CF]|[mkµμu]?g|[mckµμu]?m|(?:[mµμu]?g|mmol)/(?:m3|[dm]?[Ll]|kg)|m[23]|m/s|km/h|mph|rpm|lbs?|oz|ft|m[Ll]"
    r"|pp[mb]|[hkM]?Pa|m?bar|psi|[kM]?Wh|[kM]W|m[VA]|[kMG]?Hz|dBm?|[kKMGT]B|ms|sec|min|days?|years?|kcal|zł|kr"
    r"|元|平米|平方米|公里|千?米|厘米|公斤|千?克|吨|岁|年|天|小时|分钟|人|个|件|次|度"
)
# A unit or a currency, perhaps per something: 元/月.
MEASURE = rf"(?:{UNIT}|{CURRENCY})(?:/[^\W\d]{{1,5}}[23]?)?"
# Names of one unit that are no plain shortening of each other, in the singular. A fitted file may hold a value.
SAME_UNITS = {"ounce": "oz", "pound": "lb", "kilogram": "kg", "kilo": "kg", "gram": "g", "hour": "hr", "year": "yr"}
SAME_UNITS |= {"feet": "ft", "foot": "ft", "litre": "l", "liter": "l"}
SAME_UNITS |= {"公斤": "kg", "千克": "kg", "克": "g", "平方米": "平米", "公里": "千米"}
# Each currency's sign. A bare $ is absent: it depends on the column.
SIGNS = {"EUR": "€", "GBP": "£", "INR": "₹", "KRW": "₩", "RUB": "₽", "BRL": "R$", "¥": "元", "CNY": "元", "RMB": "元"}
SIGNS |= {"USD": "US$", "AUD": "A$", "CAD": "C$", "HKD": "HK$", "MXN": "MX$", "NZD": "NZ$", "SGD": "S$", "TWD": "NT$"}
SIGNS |= {"美元": "US$", "欧元": "€", "英镑": "£", "港元": "HK$", "港币": "HK$", "人民币": "元"}
SAME_UNITS |= SIGNS
# CAD101 may be a course, so these other names alone make no column one of numbers.
ANY_CURRENCY = "|".join([CURRENCY, *map(re.escape, sorted({*SIGNS, *SIGNS.values()} - {"元"}))])
_UNIT_CELL = re.compile(
    rf"[(\[（【].*[)\]）】]|[万亿]?(?:{UNIT}|{CURRENCY})|[A-Za-z万亿]|[°%‰℃℉㎡]\S{{0,6}}"
    r"|\S{0,12}[A-Za-z°µμ²³\u4e00-\u9fff] ?/ ?\S{1,12}"
    r"|(?i:deg(rees?)?[ _]?[a-z]?|volts?|amps?|meters?|metres?|seconds?|percent|counts?|units?|unitless|arb|pcs|text"
    r"|ts|rn|smp|avg|tot|max|min|std|wvc|ntu|psu|lux|kn|nm|hr?s?|yr|mo|dy|mn|utc|[a-z]+[ .]?[a-z]*\^?-[123].*"
    r"|[ymd]{2,4}[-/.][ymd]{2,4}.*|hh:mm.*|float|int|string|单位|單位)"
)

_SUM = (
    "total|totals|sum|summe|gesamt|insgesamt|totale|totaal|suma|somme|итого|всего|all|overall|全国|全省|全市|全区|全年"
)
# Words that head a totals line, and that could head a data row too.
TOTAL = re.compile(rf"(?i)({_SUM})( \S+){{0,2}}\s*[:：]?")
STATISTIC = re.compile(
    r"(?i)(average|avg|mean|median|min(imum)?|max(imum)?|count|std|stdev|sd|mittelwert"
    r"|平均|最[高低]分|最[大小]值|中位数|标准差)\.?\s*[:：]?"
)
# Words that never head a data row.
CERTAIN_TOTAL = re.compile(
    r"(?i)(grand total|gesamtergebnis|total général|[合总總共]\s*[计計]|总和|汇总|平均[值分]|均值)\s*[:：]?"
)
SUBTOTAL = r"(?i)^\s*(sub-? ?total|zwischensumme|sous-total|\S*小\s*[计計])\s*[:：]?\s*$"
NOTE = re.compile(
    r"(?i)(notes?|footnotes?|(data )?sources?|remarks?|legend|quelle|hinweis|anmerkung|fuente|nota|注\d?|註"
    r"|附注|备注|備註|注释|说明|說明|数据来源|资料来源|資料來源|来源|单位|制表人?|填表人|审核人?)\s*[:：]"
    r"|[*†©※#]|```|[-=_]{4,}|(generated|exported|printed|downloaded|created|last updated?|copyright|end of)\b"
    r"|\(?\d+ (rows?|records?)\b"
)


def is_marker(cell: str) -> bool:
    return cell.lower() in MARKERS


def is_unit(cell: str) -> bool:
    return _UNIT_CELL.fullmatch(cell) is not None


def is_sentence(cell: str) -> bool:
    """Whether a cell reads as a note rather than as a name."""
    return len(cell.split()) > 4 or re.search(r"[:：]\s*\D|：|[。；]|[\u4e00-\u9fff]{16}", cell) is not None
