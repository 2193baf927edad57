"""Chinese numerals, alone or mixed with digits, as digits and at most one word of scale."""

import re
from decimal import Decimal

import polars as pl

# After 千, these make it the prefix of a unit.
KILO_UNITS = "米克瓦卡帕"
_PLACES = {"亿": 8, "万": 4, "千": 3, "百": 2, "十": 1}
_DIGITS, _OTHERS = "一二三四五六七八九两兩壹贰叁肆伍陆柒捌玖", "零〇点拾佰仟萬億"
_PLAIN = str.maketrans(_DIGITS + _OTHERS, "1234567892212345678900.十百千万亿")
_PLACE = "[十百千万亿拾佰仟萬億]"
# A bare last digit before any other word may count that word: 50万3室.
_LAST_DIGITS = r"[0-9]+(?![0-9%]|[.,][0-9])(?=$|[\W元块公平米吨斤人多左以到至起])"
_MIXED = rf"(?<![0-9.,])(?:[0-9]+{_PLACE}+零?)+(?:[0-9]+{_PLACE}+|{_LAST_DIGITS})"
_WORDED = rf"(?<!{_PLACE})(?<![几数])[十拾{_DIGITS}](?:[〇零{_DIGITS}]|{_PLACE}|点(?=[零{_DIGITS}]))*"
# A lone numeral is part of many words, as of 一般 and 三星. It counts only before a measure word, or set apart.
_MEASURE = re.compile(
    "[个元块角年月周天日岁人名位室厅卫厨房居层楼间套件次度米克斤吨升倍成折]|小时|分钟|公[里斤]|平[米方]|厘米"
)
_APART = re.compile(r"$|[\W到至]|以[上下内]|左右")


def mixed_in_digits(text: str) -> str:
    """
    >>> mixed_in_digits("3万5 1亿2000万元 1万零50 50万3室")
    '3.5万 1.2亿元 1.005万 50万3室'
    """
    return re.sub(_MIXED, _in_digits, text)


def in_digits(cells: pl.Series, *, words_too: bool = False) -> pl.Series:
    """Words are read only in cells without digits: the amount of 一次性500元 is 500.

    >>> in_digits(pl.Series(["两室一厅", "月薪八千五", "一般", "两三年"]), words_too=True).to_list()
    ['2室1厅', '月薪8.5千', '一般', '两三年']
    """
    wanted = f"[0-9]{_PLACE}+零?[0-9]" + words_too * f"|^[^0-9]*[十拾{_DIGITS}][^0-9]*$"
    if not len(found := cells.filter(cells.str.contains(wanted)).unique()):
        return cells
    new = [mixed_in_digits(cell) if re.search("[0-9]", cell) else re.sub(_WORDED, _if_counting, cell) for cell in found]
    return cells.replace(found, new)


def _if_counting(found: re.Match[str]) -> str:
    cell, numeral = found.string, found[0]
    if len(numeral) > 1:
        # 两三 is two or three; 一九八六 is a year.
        is_vague = re.search(f"[{_DIGITS}]{{2}}", numeral.partition("点")[0])
        counts = not is_vague or re.fullmatch("[12][0-9]{3}", numeral.translate(_PLAIN))
    else:
        is_apart = _APART.match(cell, found.end()) and not re.search(r"[^\W到至]$", cell[: found.start()])
        counts = is_apart or _MEASURE.match(cell, found.end())
    return _in_digits(found) if counts else numeral


def _in_digits(found: re.Match[str]) -> str:
    numeral = found[0].translate(_PLAIN).replace("0十", "01十")
    try:
        value = _value(numeral)
    except ArithmeticError:
        return found[0]
    scale = next((word for word in "亿万千" if word in numeral), "")
    if scale == "千" != numeral[-1] and re.match(f"[{KILO_UNITS}]", found.string[found.end() :]):
        scale = ""
    return f"{value.scaleb(-_PLACES.get(scale, 0)).normalize():f}{scale}"


def _value(numeral: str) -> Decimal:
    """By its highest place. A last digit without a place has the next lower one, as in speech: 3万5 is 35,000."""
    for word, power in _PLACES.items():
        head, is_there, rest = numeral.partition(word)
        if is_there:
            lower = _value(rest).scaleb(power - 1 if len(rest) == 1 else 0)
            # Skipped places take a 零. Without it 3万25 and 1亿2千 are anyone's guess.
            if word in rest or lower >= 10**power or (rest[:1] not in "0" and lower < 10 ** (power - 2)):
                raise ArithmeticError(numeral)
            return _value(head or "1").scaleb(power) + lower
    return Decimal(numeral or 0)
