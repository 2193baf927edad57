from datetime import date

import pytest


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("version", ["1.10", "1.1", "2.0"], "id"),
        ("科目", ["1001.01", "1001.10", "1002"], "id"),
        ("章节", ["1.2.10", "1.2.11", "2.1.13"], "id"),
        ("host", ["192.168.100.101", "192.168.100.102", "192.168.1.5"], "id"),
        ("q", ["1,2", "2,3", "1", "1,2,3", "1,3"], "category"),
        ("q", ["1,2", "2,3", "1", "2,4", "1,3", "3,4"], "category"),
    ],
)
def test_labels_that_look_like_numbers_are_kept(column, name, cells, kind):
    assert column(cells, name)[:2] == (cells, kind)


def test_decimals_and_millions_are_still_numbers(column):
    assert column(["1,2", "2,3", "1", "2,1", "1,3", "3,4"])[0] == [1.2, 2.3, 1, 2.1, 1.3, 3.4]
    assert column(["1.100.200.000", "2.100.200.100"], separator=";")[0] == [1_100_200_000, 2_100_200_100]
    assert column(["2023.09", "2023.10"], "price")[0] == [2023.09, 2023.1]
    assert column(["2023.25", "2023.5"], "time")[0] == [2023.25, 2023.5]


@pytest.mark.parametrize("september", ["2023.09", "2023.9"])
def test_a_dotted_october_stays_october(column, september):
    values, _, found = column([september, "2023.10"], "月份")
    assert values == [date(2023, 9, 1), date(2023, 10, 1)]
    assert column(["2024.11"], "月份", settled=found.settled)[0] == [date(2024, 11, 1)]


def test_nobody_is_born_in_the_future(column):
    assert column(["25/3/38", "1/2/05"], "Date of birth")[0] == [date(1938, 3, 25), date(2005, 2, 1)]


def test_myriads_come_onto_one_scale(column):
    assert column(["8000", "1.2万", "3.5万", "1.1亿"])[0] == [8000, 12_000, 35_000, 110_000_000]
    values, _, found = column(["1.2万", "3.5万", "4万"])
    assert values == [1.2, 3.5, 4]
    assert column(["8000", "2万", "1亿"], settled=found.settled)[0] == [0.8, 2, 10_000]
    assert column(["120", "350", "410", "400万"], "收入(万元)")[0] == [120, 350, 410, 400]


def test_a_class_average_is_no_pupil(reading):
    assert reading("姓名,语文\n甲,90\n乙,70\n丙,80\n最高分,90\n平均分,80\n").table.height == 3
    assert reading("name,mark\nA,90\nB,10\nC,80\nMin,10\nMax,90\nAverage,60\n").table.height == 3
    assert reading("name,mark\nA,90\nB,10\nMax,80\nAverage,60\n").table.height == 3
