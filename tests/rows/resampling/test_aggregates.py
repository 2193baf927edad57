import polars as pl
import pytest

from tabwash.rows.resampling.aggregates import choose_aggregates

NAMES = {
    "sum": "rain (mm)|raining (s)|Precip_Tot|daily sales|unitsSold|energy_kWh|降水量/mm|销量|销售额（万元）|用电量",
    "mean": "T (degC)|rain (mm/h)|rain_rate|unit price|brain_weight|wind speed|wd_std|duration_min|"
    "平均销量|降雨概率|风速",
    "circular": "wd (deg)|WindDir|wind_direction|heading|风向|10分钟平均风向",
    "max": "max. wv (m/s)|wind gust|High|最高气温",
    "min": "Tmin|Low|最低气温",
    "last": "cumulative rain|Close|累计销量",
    "first": "RECORD|No|Open|序号",
    "mode": "sonic_diag|status|状态",
}


def chosen(frame, **options):
    return [how for how, why in choose_aggregates(frame, frame.columns, **options).values() if why]


@pytest.mark.parametrize("how", NAMES)
def test_names_tell_the_aggregate(how):
    names = NAMES[how].split("|")
    frame = pl.DataFrame({name: [10, 350, 20] for name in names})
    assert dict(zip(names, chosen(frame), strict=True)) == dict.fromkeys(names, how)


def test_units_and_values_tell_it_too():
    frame = pl.DataFrame({"a": [10, 350], "b": [10, 30], "c": [1.0, 2.0], "rain": [1, 2], "wd": ["N", "SW"]})
    units = {"a": "deg", "b": "deg", "c": "kWh", "rain": "mm/h"}
    assert chosen(frame, units=units) == ["circular", "mean", "sum", "mean", "mode"]


def test_a_meter_is_not_summed():
    rises = pl.Series([1, 3, 2, 5] * 10)
    assert chosen(pl.DataFrame({"energy (kWh)": rises.cum_sum(), "energy used (kWh)": rises})) == ["last", "sum"]


def test_identifiers_are_not_averaged_and_a_statement_closes_on_its_last_balance():
    frame = pl.DataFrame({"邮编": [100000, 518000], "Debit": [3.5, 2.0], "Balance": [9.5, 7.5], "box": [7, 9]})
    chosen = choose_aggregates(frame, frame.columns, kinds={"box": "id"})
    assert [how for how, _ in chosen.values()] == ["first", "sum", "last", "first"]
