"""What a column's name says about it, in English, Chinese and the larger European languages.

Every pattern is matched against `words_of(name)`.
"""

import re
import unicodedata
from functools import lru_cache

from tabwash.core.patterns import lazy_pattern

_LETTER = "[a-zß-ÿ]"
# What may follow a name's head noun without changing what it names.
_TAIL = r"(?:[ \d]|avg|mean|average|min|max|smp|raw|value|val|reading|in|out|inside|outside|indoor|outdoor|wert|值)*$"


def _any_of(words: str, parts: str = "", *, as_head: bool = False) -> re.Pattern[str]:
    """Whole `words`, or `parts` of words for the languages that write compounds without spaces."""
    choices = [f"(?<!{_LETTER})(?:{'|'.join(words.split())})(?!{_LETTER})", *parts.split()]
    return lazy_pattern(f"(?:{'|'.join(choices)}){_TAIL if as_head else ''}")


# Ids and times.
IDENTIFIER = lazy_pattern(
    r"(^| )(id|uuid|guid|code|zip|zipcode|postcode|plz|sku|isbn|ean|upc|iban|imei|ssn|fips|diag)$|^id "
    r"|^(user|customer|order|item|product|station|device|patient|movie)id$|[\u4e00-\u9fff]id$"
    r"|(^| )(account|serial|order|invoice|phone|card|part|row|record|ticket|case|customer|batch|lot|id|station"
    r"|sample|policy|employee|student|patient|room|item|product|model|check|cheque|receipt|voucher|document|doc"
    r"|transaction|reference|ref|contract|member|tracking|bill|po|flight|house|store|meter) (number|num|no|nr)$"
    r"|^(kunden|artikel|rechnungs|auftrags|bestell|beleg|personal|serien|chargen|konto) ?(nummer|nr)$"
    r"|(编号|編號|序号|序號|代码|代碼|编码|編碼|号码|號碼|单号|單號|学号|學號|工号|工號|卡号|账号|帳號|证号|證號|站号"
    r"|批号|货号|考号|型号|邮编|身份证|流水号|凭证号|票号|合同号|会员号|客户号|序列号|批次号|住院号|门诊号|病历号|病案号"
    r"|样品号|样本号|设备号|房间号|房号|床号|座位号|户号|表号|税号|料号|条码|条形码)$"
)
# These identify only if they count up or down: NO is also a gas, and an index may be a price index.
COUNTER = lazy_pattern(
    r"^(no|nr|n°|idx|index|row|rownames|record|key|serial|seq|obs|sample|subject|case|unnamed 0)$|\w (no|nr|number)$"
)
# These identify only if they count up, or the numbers are long. Some words merely end so.
NUMBERING = lazy_pattern(r"[a-z]{3}(?<!pa|gr|qu|vo|ox|br)(?<!flu|val|sol|cov)(?<!b)id$|\w (nr|number)$|nummer$")
# These identify only if the numbers are long: a survey counts phones.
TELEPHONE = lazy_pattern(r"(^| )(phone|telephone|mobile|tel|fax)$|(电话|電話|手机|手機|手机号|telefon|handy)$")
DATE = lazy_pattern(
    r"(^| )(date|datetime|timestamp|time|day|dt|ts|epoch|unix|datum|fecha|data|ymd|yyyymmdd)( |$)"
    r"|date$| at$|日期|时间|時間|时刻|年月"
)
PERIOD = lazy_pattern(r"(^| )(month|period|monat)$|月份|月度|期间|期間|账期")
CALENDAR_PART = _any_of("year quarter month week weekday day doy dow kw", "jahr quartal monat woche 年 季 月 周 星期")
# In these, 1.10 follows 1.9.
OUTLINE = lazy_pattern(r"^(section|chapter|clause|wbs)$|(^| )(version|ver|firmware)$|(版本号?|章节|条款|科目)$")
BIRTH = lazy_pattern(r"(^| )(birth|born|dob|birthday|birthdate|geburtsdatum)( |$)|出生|生日")
CALENDAR_DATE = lazy_pattern(r"(^| )(date|datetime|datum|fecha)( |$)|^timestamp$|日期")
CLOCK = lazy_pattern(r"^(time|hour|clock|uhrzeit|zeit|heure|hora|ora|时间|時間|时刻)$")
# A number that orders the rows.
ELAPSED = lazy_pattern(
    r"^(t|time|elapsed|elapsed time|timestamp|zeit|时间|時間) (s|ms|sec|seconds|min|minutes|h|hours|秒)$"
    r"|^(time|timestamp|elapsed|elapsed time|seconds|millis|year|jahr|année|año|时间|時間|年|年份|年度)$"
)
# What tells series apart, the most telling first.
SERIES = (
    lazy_pattern(
        r"(^| )(station|site|sensor|device|location|logger|meter|machine|well|node|probe|symbol|ticker)"
        r"( ?(id|name|code|no|number))?$|站|测点|監測點|监测点|点位|设备|設備|传感器|断面|股票"
    ),
    lazy_pattern(
        r"^(parameter|variable|pollutant|metric|channel|tag|indicator|series|指标|污染物|参数)( (id|name|code))?$"
    ),
)
# In a long table, the column that holds the readings of every parameter.
VALUE = _any_of("value val result reading measurement", "wert 值 结果", as_head=True)
# Year, month, day, hour, minute and second. `mm` is the month or the minute, whichever is still wanted.
TIME_PARTS = tuple(
    lazy_pattern(f"^({names})$")
    for names in (
        "year|yr|yy|yyyy|jahr|année|annee|año|ano|anno|年|年份",
        "month|mon|mo|mm|monat|mois|mes|mese|月|月份",
        "day|dy|dd|da|day of month|dayof month|tag|jour|día|dia|giorno|日",
        "hour|hr|hh|stunde|heure|hora|ora|时|時|小时|小時|时次",
        "minute|min|mm|mi|mn|分|分钟",
        "second|sec|ss|秒",
    )
)

# What a number measures.
DIRECTION = _any_of(
    "dir direction wd wdir winddir winddirection wind.deg heading azimuth yaw cog dirección direzione "
    "^bearing$ ^course$ wind.bearing",
    "richtung richting 风向 風向 方向 航向 方位 流向 波向 浪向",
)
NOT_DIRECTION = _any_of(
    "speed velocity acc accel acceleration force radiation irradiance rate x y z",
    "geschwindigkeit einrichtung vorrichtung 速 位移 应力",
)
ANGLE = _any_of("angle bearing phase", "winkel 角")
# A figure that is worked out from a quantity, and keeps neither its sort nor its limits.
DERIVED = _any_of(
    "std sd stdev sigma var variance error err residual diff difference delta change anomaly offset drift slope log "
    "scaled normali[sz]ed standardi[sz]ed",
    "differenz abweichung fehler 标准差 误差 偏差 变化 距平 温差",
)
CODE = _any_of(
    "code status flags? diag qc type class category",
    "[a-z]code [a-z]status 代码 编码 状态 标志 类型 类别 标识",
    as_head=True,
)
ROW_NUMBER = lazy_pattern(r"^(row|record|serial|seq)$|^(flag|qc) |(^| )id( |$)|序号|编号|流水号")
STATE = _any_of(
    "state mode on on.off enabled running setpoint ^set\\s[a-z]+ setting switch relay gear ^is\\s[a-z]+",
    "sollwert stufe zustand betriebsart 开关 启停 模式 档位 设定 设定温度",
    as_head=True,
)
MAXIMUM = _any_of("max maximum highest high peak gusts? tmax tempmax maxtemp", "böe höchst 最大 最高 峰值 极大 阵风")
MINIMUM = _any_of("min minimum lowest low tmin tempmin mintemp", "tiefst 最小 最低 谷值 极小")
NOT_EXTREME = _any_of(
    r"per.min (?:duration|time|length|delay|wait|sunshine|l|ml|m3|rev).min (?:high|low).(?!temp|price)[a-z]+ off.peak",
    r"\d.?min 分钟",
)
OPENING = _any_of("^open$ open.price opening.balance", "开盘 期初")
CLOSING = _any_of("^close$ adj.close close.price ^(?:closing.)?balance$ ^saldo$", "收盘 期末 ^余额$ ^结存$ kontostand")
BALANCE = _any_of("balance saldo", "kontostand 余额 结存 结余")
RUNNING = _any_of(
    "cum cumul cumsum cumulative cumulated accumulated accum ytd mtd to.date running.total lifetime odometer "
    "counter totali[sz]er meter.reading",
    "zähler zaehler kumuliert 累计 累积 累計 表底 表码 示数 止码",
)
# These allow a counter, whatever else the name says: a total flow, a power meter.
TOTAL = _any_of("total sum meter", "gesamt summe 总 總")
DAILY = _any_of("daily today", "tages 今日 当日 日累计")
PRECIPITATION = _any_of(
    "rain rainfall precip precipitation prcp snowfall pluie précipitations? lluvia precipitación pioggia regen",
    "niederschlag regenmenge neerslag 降水 降雨 雨量 降雪",
)
AMOUNT = _any_of(
    "raining evaporation sunshine sales (?:^|units.|items.|tickets.)sold revenue turnover profit spend costs? "
    "expenses? qty orders transactions visits visitors clicks views pageviews impressions downloads passengers trips "
    "rentals calls requests pulses ^steps$ step.count vehicles arrivals consumption production "
    "tot$ ^debit$ ^credit$ ^subtotal$",
    "umsatz absatz verbrauch kosten besucher stückzahl impulse bestellungen 车辆数 步数 "
    "sonnenschein verdunstung 蒸发 日照时 销量 销售 营业额 营收 收入 利润 支出 费用 成本 "
    "金额 订单 单量 次数 笔数 件数 人次 客流 车流量 访问量 点击量 成交量 成交额 用电量 发电量 用水量 用气量 耗量 "
    "能耗 产量 需求量",
)
# These name a stock as often as a flow.
AMOUNT_OR_LEVEL = _any_of(
    "amount quantity count cnt volume ^vol$ energy usage total$ [kmg]wh", "menge anzahl energie betrag 数量 电量"
)
LEVEL = _any_of(
    "level lvl stage depth stock inventory balance storage stored tank reservoir remaining soc niveau nivel",
    "füllstand ladestand fuellstand wasserstand pegel bestand schneehöhe 水位 液位 料位 雪深 库存 库容 余额 剩余",
)
# What does not add up over time, whatever else the name says.
INTENSIVE = _any_of(
    "rate intensity per avg average mean median price unit probability prob chance pct percent ratio share index rank "
    "growth margin flow temp temperature density fraction ph humidity rh pressure speed voltage current power cpu "
    "memory latitude longitude lat lon",
    "temperatur feucht druck leistung preis intensität wahrscheinlichkeit 率 强度 均 价 比 指数 排名 增速 增长 "
    "浓度 等级 温 湿度 压 速",
)
MONEY = _any_of(
    "prices? amount costs? fees? salary pay paid income revenue sales profit balance budget rent ^total$ total.charges",
    "preis betrag kosten umsatz gehalt 价 金额 费 工资 薪 收入 利润 余额 成本",
)
# Names that leave no doubt about what is possible.
PH = _any_of("ph", "酸碱度", as_head=True)
RELATIVE_HUMIDITY = _any_of(
    "rh relative.humidity rel.?hum(?:idity)?", "相对湿度 相對濕度 relative.*feuchte", as_head=True
)
# These are shares of a whole where the unit is %.
SHARE = _any_of(
    "humidity humid hum humidité humedad cloud.cover probability soc state.of.charge",
    "feuchte feuchtigkeit bewölkung 湿度 濕度 云量 概率",
    as_head=True,
)
WIND = _any_of("wd wdir viento vent", "wind 风 風")
WIND_SPEED = _any_of("wind.?speed ws wspd wind.gust", "windgeschwindigkeit 风速 風速", as_head=True)
TEMPERATURE = _any_of("t tc [a-z]*temp tair airt dew.?point", "temperatur taupunkt 温 溫")
LATITUDE = _any_of("latitude", "breitengrad 纬度", as_head=True)
LONGITUDE = _any_of("longitude", "längengrad 经度", as_head=True)


@lru_cache(maxsize=2**14)
def words_of(name: str) -> str:
    """A column's name as lower-case words.

    >>> words_of("customerID"), words_of("Time (s)"), words_of("soil_pH")
    ('customer id', 'time s', 'soil ph')
    """
    symbols = re.sub(r"(?<![a-z])(pH|kWh?|[hk]Pa|m[VA])", lambda symbol: symbol[0].lower(), name)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", symbols))
    return re.sub(r"[\W_]+", " ", spaced).strip().lower()


def says(pattern: re.Pattern[str], name: str) -> bool:
    return pattern.search(words_of(name)) is not None


def is_time_part(name: str) -> bool:
    return any(says(part, name) for part in TIME_PARTS)
