from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest


def id_card(body):
    """With the check character of GB 11643, by the standard's own table."""
    weights = [7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2]
    return body + "10X98765432"[sum(int(digit) * weight for digit, weight in zip(body, weights, strict=True)) % 11]


@pytest.fixture
def staff():
    """A sound payroll."""
    rng, rows = np.random.default_rng(0), range(240)
    joined = [date(2015, 1, 1) + timedelta(int(days)) for days in rng.integers(0, 2000, 240)]
    offices = rng.integers(0, 8, 240)
    return pl.DataFrame(
        {
            "工号": [f"{row + 1:04}" for row in rows],
            "姓名": [f"员工{row}" for row in rows],
            "性别": rng.choice(["男", "女"], 240),
            "身份证号": [id_card(f"11010119{70 + row % 29}0{1 + row % 9}1{row % 10}{row:03}") for row in rows],
            "手机号": [f"138{number:08}" for number in rng.choice(10**8, 240, replace=False)],
            "zip": [f"Z{office}{office}5" for office in offices],
            "city": np.array(["Birmingham", "Dothan", "Florence", "Montgomery"])[offices // 2],
            "入职日期": joined,
            "离职日期": [
                day + timedelta(int(rng.integers(30, 900))) if row % 4 == 0 else None for row, day in enumerate(joined)
            ],
            "工资": rng.integers(1000, 9999, 240),
        }
    )


@pytest.fixture
def spoilt(staff):
    """It with faults, and the kind and proposal that each cell should get."""
    other = "Dothan" if staff["city"][30] != "Dothan" else "Florence"
    faults = {
        (7, "身份证号"): ("1101011993050942", "pattern", None),
        (9, "身份证号"): ("110101199605096237", "pattern", None),
        (8, "手机号"): ("1381234", "pattern", None),
        (12, "离职日期"): (date(2014, 10, 19), "rule", None),
        (15, "性别"): ("M", "spelling", "男"),
        (16, "性别"): ("男性", "spelling", "男"),
        (17, "工号"): ("0001", "key", "0018"),
        (20, "入职日期"): (date(2106, 5, 1), "rule", "2016-05-01"),
        (21, "工资"): (-2000, "rule", "2000"),
        (22, "姓名"): (" 员工22", "spelling", "员工22"),
        (23, "city"): ("UNKNOWN", "placeholder", None),
        (30, "city"): (other, "dependency", staff["city"][30]),
    }
    table = staff.clone()
    for cell, (value, *_) in faults.items():
        table[cell] = value
    return table, {cell: tuple(rest) for cell, (_, *rest) in faults.items()}
