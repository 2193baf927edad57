"""Which aggregate suits a column, judged from its English or Chinese name, its unit and its values."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from tabwash.profile import kind_of
from tabwash.profile.quantities import RATE_UNIT, direction_kind, pattern, words_and_unit

# A meter moves one way far more often than the other; an amount per step falls about as often as it rises.
# More of either would miss short or often reset meters; less would take growing sales for one.
METER_MOVES, METER_ODDS = 24, 8


_SERIAL = re.compile(r"^(?:no|id|index|row|record|serial|seq)$|\bid$|序号|编号|流水号")
_CODE = pattern("code status state flag mode diag qc type class category", "代码 编码 状态 标志 类型 类别 标识")
_MAXIMUM = pattern("max maximum highest high peak gust gusts tmax tempmax maxtemp", "最大 最高 峰值 极大 阵风")
_MINIMUM = pattern("min minimum lowest low tmin tempmin mintemp", "最小 最低 谷值 极小")
_NOT_EXTREME = pattern(
    r"per.min (?:duration|time|length|delay|wait|sunshine|l|ml|m3|rev|\d+).min "
    "(?:high|low).(?!temp|price)[a-z]+ off.peak",
    "分钟",
)
_OPENING = pattern("^open$ open.price", "开盘")
_CLOSING = pattern("^close$ adj.close close.price ^balance$", "收盘 ^余额$ ^结存$")
_RUNNING = pattern(
    "cum cumul cumsum cumulative cumulated accumulated accum ytd mtd to.date running.total lifetime odometer "
    "counter totali[sz]er meter.reading",
    "累计 累积 表底 表码 示数 止码",
)
_AMOUNT = pattern(
    "rain rainfall raining precip precipitation prcp snowfall evaporation sunshine sales sold revenue turnover "
    "profit spend cost costs expenses? amount quantity qty orders transactions count cnt visits visitors clicks "
    "views pageviews impressions downloads passengers trips rentals calls volume consumption energy production tot "
    "^debit$ ^credit$ ^vol$",
    "降水 降雨 雨量 降雪 蒸发 日照时 销量 销售 营业额 营收 收入 利润 支出 费用 成本 金额 数量 订单 单量 次数 笔数 件数 "
    "人次 客流 车流量 访问量 点击量 成交量 成交额 电量 用水量 用气量 耗量 能耗 产量",
)
_NOT_AMOUNT = pattern(
    "rate intensity per avg average mean median price unit probability prob chance pct percent ratio share "
    "index rank growth margin level depth stock inventory balance flow temp temperature density fraction ph",
    "率 强度 均 价 比 指数 排名 增速 增长 库存 余额 浓度 等级",
)
_AMOUNT_UNIT = re.compile(r"[kmg]?wh|千瓦时|件|笔|人次")
_DIRECTIONS = {
    "degrees": ("circular", "it is a direction in degrees"),
    "radians": ("circular_radians", "it is a direction in radians"),
    "codes": ("mode", "it holds direction codes"),
}


def choose_aggregates(
    frame: pl.DataFrame,
    columns: Sequence[str],
    units: Mapping[str, str] | None = None,
    by: Sequence[str] = (),
    kinds: Mapping[str, str] | None = None,
) -> dict[str, tuple[str, str]]:
    """Each column's aggregate and the reason for it. `by` names the columns that tell series apart.

    >>> frame = pl.DataFrame({"降水量": [0.2, 0.0], "wd (deg)": [340, 20], "rain (mm/h)": [1.2, 0.0]})
    >>> {column: name for column, (name, why) in choose_aggregates(frame, frame.columns).items()}
    {'降水量': 'sum', 'wd (deg)': 'circular', 'rain (mm/h)': 'mean'}
    """
    units, kinds = units or {}, kinds or {}
    return {
        column: _choose(frame, column, kinds.get(column) or kind_of(frame[column]), units.get(column, ""), by)
        for column in columns
    }


def _choose(frame: pl.DataFrame, column: str, kind: str, unit: str, by: Sequence[str]) -> tuple[str, str]:
    values = frame[column]
    if values.dtype.is_temporal():
        return "first", "it holds times"
    words, unit = words_and_unit(column, unit)
    if _SERIAL.search(words):
        return "first", "it numbers the rows"
    if not values.dtype.is_numeric():
        return "mode", "it holds categories"
    values = values.cast(pl.Float64).fill_nan(None).drop_nulls()
    is_whole = bool((values == values.round()).all())
    if is_whole and _CODE.search(words) and not _AMOUNT.search(words):
        return "mode", "it holds codes"
    if kind == "id":
        return "first", "it identifies, and measures nothing"
    if direction := direction_kind(words, unit, values.to_numpy()):
        return _DIRECTIONS[direction]
    if _RUNNING.search(words):
        return "last", "it is a running total"
    if not _NOT_EXTREME.search(words):
        for wording, name, why in (
            (_MAXIMUM, "max", "it holds maxima"),
            (_MINIMUM, "min", "it holds minima"),
            (_OPENING, "first", "it holds opening values"),
            (_CLOSING, "last", "it holds closing values"),
        ):
            if wording.search(words):
                return name, why
    if _AMOUNT.search(words) or _AMOUNT_UNIT.fullmatch(unit) or re.search(r"\b[kmg]?wh$", words):
        if _NOT_AMOUNT.search(words) or RATE_UNIT.search(unit) or re.search(r"\bmm ?(?:h|hr|d|day)$", words):
            return "mean", "it is a rate or a level, not an amount"
        if _is_meter(frame, column, by):
            return "last", "it hardly ever falls, like a running total"
        return "sum", "it is an amount per step"
    return "mean", "it is a measurement"


def _is_meter(frame: pl.DataFrame, column: str, by: Sequence[str]) -> bool:
    change = pl.col(column).cast(pl.Float64).fill_nan(None).forward_fill().diff()
    moves = frame.select(change.over(by) if by else change).to_series().drop_nulls()
    # Either way round, since a file may be newest first.
    rare, usual = sorted([int((moves > 0).sum()), int((moves < 0).sum())])
    return usual >= max(METER_MOVES, METER_ODDS * rare) and moves.n_unique() > 1
