"""Synthetic inputs for the stored fixtures. Seed 0 is fitted; seed 1 is tomorrow's file, with more gaps and errors."""

import numpy as np
import polars as pl

from tests.tables import blank, planted

DEPOTS = {"A1": "Aberdeen", "B2": "Bristol", "C3": "Cardiff", "D4": "Dundee", "E5": "Exeter"}


def with_gaps(table, rng, share, names):
    return blank(table, **{name: rng.random(table.height) < share for name in names})


def stamps(rows, minutes=60, day=0):
    return pl.select(time=pl.from_epoch(1_709_251_200 + 86_400 * day + 60 * minutes * pl.int_range(rows)))["time"]


def orders(seed, rows=300):
    """A sum, a product, a code list, a fee that only deliveries have, and a misspelled label."""
    rng = np.random.default_rng(seed)
    size, code = rng.integers(0, 3, rows), rng.choice(list(DEPOTS), rows)
    delivered = rng.random(rows) < 0.7
    weight = (10 + 12 * size + rng.normal(0, 1.5, rows)).round(1)
    price, units = (5 + 0.8 * weight + rng.normal(0, 1, rows)).round(2), rng.integers(2, 30, rows)
    net, packing = (price * units).round(2), rng.uniform(5, 60, rows).round(2)
    table = pl.DataFrame(
        {
            "order_id": [f"{seed}-{row:04}" for row in range(rows)],
            "size": np.array(["small", "medium", "large"])[size],
            "code": code,
            "depot": [DEPOTS[key] for key in code],
            "handover": np.where(delivered, "delivered", "collected"),
            "fee": np.where(delivered, 2 + 0.2 * weight + rng.normal(0, 0.3, rows), np.nan).round(2),
            "weight": weight,
            "price": price,
            "units": units,
            "net": net,
            "packing": packing,
            "total": (net + packing).round(2),
        }
    ).fill_nan(None)
    table = with_gaps(table, rng, 0.03 + 0.03 * seed, ["size", "depot", "weight", "price", "total"])
    table = planted(table, depot={17 + seed: "Aberden"}, weight={40 + seed: 95.0, 77: -999.0})
    return planted(table, total={9: 9_000.0}, price={120: 1.5}, size={33: "medum"}) if seed else table


def soils(seed, rows=300):
    """Parts of 100 whose blanks mean none, and a yield that depends on a district with many labels."""
    rng = np.random.default_rng(seed)
    district, rain = rng.integers(0, 50, rows), rng.normal(600, 80, rows).round()
    sand, silt = rng.uniform(20, 45, rows).round(1), rng.uniform(10, 30, rows).round(1)
    gravel = np.where(rng.random(rows) < 0.25, np.nan, rng.uniform(4, 15, rows).round(1))
    table = pl.DataFrame(
        {
            "district": [f"district {number}" for number in district],
            "rain": rain,
            "harvest": (rain / 20 + 5 * np.sin(district * 2.4) + rng.normal(0, 0.4, rows)).round(1),
            "sand": sand,
            "silt": silt,
            "gravel": gravel,
            "clay": (100 - sand - silt - np.nan_to_num(gravel)).round(1),
        }
    ).fill_nan(None)
    return planted(with_gaps(table, rng, 0.08, ["harvest"]), rain={25 + seed: 6_100.0})


def weather(seed, rows=168):
    """Three masts with a daily cycle, a wind that crosses north, outages, a spike and a frozen sensor."""
    rng = np.random.default_rng(seed)
    cycle, masts = np.sin(np.arange(rows) * 2 * np.pi / 24), []
    for number, (site, mast) in enumerate([("North / East", "low"), ("North / East", "high"), ("Harbour", "low")]):
        air = 10 + 3 * number + 5 * cycle + rng.normal(0, 0.25, rows).cumsum()
        columns = {
            "time": stamps(rows, day=7 * seed),
            "site": site,
            "mast": mast,
            "air": (air + rng.normal(0, 0.1, rows)).round(1),
            "humidity": (90 - 2 * air + rng.normal(0, 0.4, rows)).round(1),
            "wind_direction": (350 + 25 * cycle + rng.normal(0, 4, rows).cumsum()).round() % 360,
        }
        masts.append(pl.DataFrame(columns))
    table = with_gaps(pl.concat(masts), rng, 0.03, ["air", "humidity", "wind_direction"])
    table = planted(table, air={50 + seed: 41.0} | dict.fromkeys(range(200, 205)))
    if seed:
        table = planted(table, humidity=dict.fromkeys(range(380, 420), 55.5), wind_direction={90: 170.0})
        table = pl.concat([table[:130], table[133:]])
    return table


def long_weather(seed):
    return weather(seed).unpivot(index=["time", "site", "mast"], variable_name="parameter")


def invoices(seed, rows=200):
    """A product that the few discounted rows break, and a heavy-tailed amount."""
    rng = np.random.default_rng(seed)
    price, units = rng.uniform(5, 80, rows).round(2), rng.integers(1, 20, rows)
    discount = np.where(np.arange(rows) % 40 == 7, 0.1, 0)
    columns = {"price": price, "units": units, "discount": discount, "total": (price * units * (1 - discount)).round(2)}
    table = pl.DataFrame(columns | {"amount_paid": rng.lognormal(4, 1.3, rows).round(2)})
    return planted(table, total=dict.fromkeys([20, 21, *([47] if seed else [])]))


def station(seed, rows=150):
    """Chinese headers and labels. Tomorrow's dates could be read month first, so the recipe must know the order."""
    rng = np.random.default_rng(seed)
    days = stamps(rows, minutes=24 * 60, day=306 * seed).dt.date()
    air = 15 + 8 * np.sin(np.arange(rows) / 20) + rng.normal(0, 0.5, rows)
    columns = {
        "日期": days,
        "温度(℃)": air.round(1),
        "湿度(%)": (85 - 1.5 * air + rng.normal(0, 1, rows)).round(1),
        "天气": np.where(air > 16, "晴", "多云"),
    }
    table = with_gaps(pl.DataFrame(columns), rng, 0.05, ["温度(℃)", "湿度(%)", "天气"])
    table = planted(table, **{"温度(℃)": {35 + seed: 58.0}, "湿度(%)": {64: -999.0}})
    if seed:
        table = table.filter(pl.col("日期").dt.day() <= 12)
    return table.with_columns(pl.col("日期").dt.strftime("%d/%m/%Y"))


def customers(seed, rows=240):
    """A long tail, few and many labels, a date, a near copy, a constant, noise, and a target."""
    rng = np.random.default_rng(seed)
    income, age = rng.lognormal(10, 0.8, rows).round(), rng.integers(18, 80, rows)
    plan, town = rng.integers(0, 3, rows), rng.integers(0, 36 + 2 * seed, rows)
    risk = np.log(income) - 10 + (age - 50) / 20 + plan - 1 + 2 * np.sin(town * 2.4) + rng.normal(0, 0.5, rows)
    columns = {
        "joined": stamps(800, minutes=24 * 60).dt.date().gather(rng.integers(0, 800, rows)),
        "income": income,
        "age": age,
        "age_months": 12 * age + rng.integers(0, 12, rows),
        "plan": np.array(["basic", "plus", "family"])[plan],
        "town": [f"town {number}" for number in town],
        "country": "UK",
        "noise": rng.normal(0, 1, rows).round(2),
        "left": np.where(risk > 0, "yes", "no"),
    }
    return planted(with_gaps(pl.DataFrame(columns), rng, 0.06, ["income", "plan"]), age={12 + seed: 240})


def probes(seed, rows=96):
    """Two tanks, each with three probes and a true gauge of one level. One probe drifts with the heat and one lags."""
    rng, tanks = np.random.default_rng(seed), []
    for number, tank in enumerate(["A / 1", "B"]):
        level = 20 + 10 * number + 3 * np.sin(np.arange(rows + 2) / 4) + rng.normal(0, 0.3, rows + 2).cumsum()
        heat = 18 + 4 * np.cos(np.arange(rows) / 9) + rng.normal(0, 0.2, rows)
        clean = {"a": level[2:] + 0.3 * (heat - 18), "b": 1.05 * level[2:], "c": level[:-2], "heat": heat}
        noisy = {name: (values + rng.normal(0, 0.1, rows)).round(2) for name, values in clean.items()}
        pump = np.where(np.arange(rows) % 12 < 4, "on", "off")
        others = {"gauge": level[2:].round(2), "pump": pump, "alarm": (heat > 21.5).astype(np.int64)}
        tanks.append(pl.DataFrame({"time": stamps(rows, day=4 * seed), "tank": tank, **noisy, **others}))
    return planted(with_gaps(pl.concat(tanks), rng, 0.03, ["a", "b", "c"]), b={30 + seed: 70.0})


def people(rows=200):
    """Heights, weights and waists that go together, but for a few rows to pass verdicts on."""
    rng = np.random.default_rng(0)
    height = rng.normal(172, 9, rows)
    weight = height - 105 + rng.normal(0, 2, rows)
    columns = {"height": height, "weight": weight, "waist": 20 + 0.9 * weight + rng.normal(0, 2, rows)}
    table = pl.DataFrame({name: values.round(1) for name, values in columns.items()})
    table = planted(with_gaps(table, rng, 0.04, ["waist"]), weight={10: 140.0, 60: 21.0}, waist={130: 170.0})
    giants = {"height": {90: 228.0, 150: 118.0}, "weight": {90: 123.0, 150: 13.0}, "waist": {90: 131.0, 150: 32.0}}
    return planted(table, **giants)


def every_method(names, seed, rows=120):
    """The finders share the columns a to d. Each other step has copies of its own, named such as scale_log_a."""
    rng = np.random.default_rng(seed)
    level = 12 + 2 * np.sin(np.arange(rows) / 4) + rng.normal(0, 0.5, rows)
    numbers = (level[:, None] + rng.normal(0, 0.3, (rows, 4))).round(1)
    numbers[30 + seed, 0] = 40
    numbers[60:85, 3] = numbers[60, 3]
    numbers[[5, 23, 41, 42, 90, 90], [1, 2, 1, 1, 1, 2]] = np.nan
    labels = np.where(level > 12, "北京", "NA").astype(object)
    labels[7] = None
    time = pl.select(time=pl.from_epoch(1_700_002_800 + 3600 * pl.int_range(rows)))["time"]
    columns = {
        "label": labels.tolist(),
        "kind": rng.choice(["p", "q", "r"], rows),
        "time": time,
        "day": time.dt.date(),
        "y": (level > 12.5).astype(np.int64),
    }
    shared = pl.DataFrame(numbers, schema=list("abcd")).fill_nan(None).hstack(pl.DataFrame(columns))
    return pl.DataFrame([shared[name.rpartition("_")[2]].alias(name) for name in names])


def listings(seed, rows=200):
    """Free text, ranges, padded and variant labels, a key and two dates in order, each with a fault."""
    rng = np.random.default_rng(seed)
    low, start = rng.integers(5, 30, rows), stamps(400, minutes=24 * 60).dt.date().gather(rng.integers(0, 300, rows))
    skills = np.array(["python", "数据分析", "spark", "客户沟通", "excel", "机器学习"])
    has = rng.random((rows, len(skills))) < 0.4
    table = pl.DataFrame(
        {
            "job_id": [f"J{seed}{row:04}" for row in range(rows)],
            "city": rng.choice(["Leeds", "Bristol", "Glasgow"], rows),
            "pay": [f"{one}k-{one + 5 + one % 4}k" for one in low],
            "opens": start,
            "closes": start.cast(pl.Int32) + rng.integers(5, 60, rows),
            "needs": [
                f"Team {row} is hiring, and looks for someone with " + "、".join(skills[own])
                for row, own in enumerate(has)
            ],
            "applicants": (40 + has @ [9, 2, 6, 0, 0, 12] + low + rng.normal(0, 2, rows)).round(),
        }
    ).cast({"closes": pl.Date})
    return planted(
        table,
        city={5: "leeds ", 9: "Glasgov", 14: "UNKNOWN"},
        job_id={21: table["job_id"][20]},
        closes={30: start.min()},
    )
