import re
from datetime import date, datetime, time

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tabwash
from tabwash.detect import Rule

ORDERS = pl.DataFrame(
    {
        "unit price": [0.1, 3.335, -1.0, None],
        "数量(件)": [3, 3, 2, 1],
        "total": [0.3, 10.01, 5.0, 4.0],
        "status": ["sent", "on hold", "Sent", None],
        "zip": ["01234", "1234", "O'Hare", " "],
        "start": [date(2024, 1, 1), date(2024, 3, 1), date(2024, 2, 1), None],
        "end": [datetime(2024, 1, 1, 8), datetime(2024, 2, 1), datetime(2025, 2, 1), None],
        "opens": [time(8), time(7, 30), None, None],
        "paid": [True, False, True, None],
        "in": [1, 2, 3, 4],
        "a`b": [1, 2, 3, 4],
        "note": [None] * 4,
    }
)


@pytest.mark.parametrize(
    ("rule", "rows"),
    [
        ("unit price > 0", [2]),
        ("total = unit price * 数量(件)", [2]),
        ("total ＞＝ 数量(件)", [0]),
        ("0 < `unit price` <= 0.1", [1, 2]),
        ("total between 1 and 5", [0, 1]),
        ("total not between 1 and 5 or `in` = 3", [3]),
        ("`a``b` <> 2", [1]),
        ("status in [sent, on hold]", [2]),
        ("status NOT IN ('sent'，“Sent”)", [0, 2]),
        ("数量(件) in [1, 3.0]", [2]),
        ("zip matches '[0-9]{5}'", [1, 2, 3]),
        ("zip = 01234 or zip = 'O''Hare'", [1, 3]),
        ("length(zip) >= 5", [1, 3]),
        ("zip is present and status is not missing", [3]),
        ("end >= start", [1]),
        ("end - start <= 30", [2]),
        ("start + 1 > '2024-01-02' and start < 2024/3/1", [0, 1]),
        ("year(end) == 2024", [2]),
        ("opens >= 8:00", [1]),
        ("if status = 'on hold' then total < 10", [1]),
        ("if paid then not (total > 1)", [2]),
        ("paid = true", [1]),
        ("note = 'x' and note > start and note + 1 > 2", []),
        ("note is present", [0, 1, 2, 3]),
    ],
)
def test_a_rule_is_broken_by_these_rows(rule, rows):
    found = Rule(rule).fit(ORDERS).detect(ORDERS)
    assert sorted(found["row"]) == rows
    assert set(found["level"]) <= {"error"}


def test_the_finding_is_in_the_rule_s_subject_and_proposes_what_follows():
    rules = ["total = unit price * 数量(件)", "status in [sent, on hold]", "if paid = false then zip = 'x'"]
    found = Rule(rules).fit(ORDERS).detect(ORDERS)
    assert sorted(found.select("column", "expected").rows()) == [("status", "sent"), ("total", "-2"), ("zip", None)]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("end >= strat", "'strat' at character 8 where a column belongs. Did you mean 'start'?"),
        ("status = sent", "A label goes in 'quotes'"),
        ("total >", "has the end where a column"),
        ("total > 1 total", "'total' at character 11 where an operator"),
        ("status in [a, b", "the end where ']' belongs"),
        ("zip matches '(a'", "unclosed group"),
        ("zip matches 'a)|(b'", "unopened group"),
        ("zip matches '((a{999}){999}){999}'", "too large"),
        ("start > 2024-02-30", "'2024-02-30' is no date"),
        ("start > 2024", "start is a date or time, but 2024 is a number"),
        ("status > 1", "status is text"),
        ("total + 1", "tests nothing"),
        ("1 < 2", "names no column"),
        ("__import__('os').system('ls')", "'__import__' at character 1"),
        ("(" * 500, "nested too deeply"),
    ],
)
def test_a_bad_rule_is_refused_with_its_fault(rule, message):
    with pytest.raises(tabwash.InputError, match=re.escape(message)):
        Rule(rule).fit(ORDERS)


def test_a_pattern_that_would_backtrack_for_ever_finishes():
    table = pl.DataFrame({"word": ["a" * 5000 + "!"]})
    assert Rule("word matches '(a+)+'").fit(table).detect(table).height == 1


PIECES = "total status start paid note opens 1 'a' 2024-01-01 = < + - / ( ) [ ] , "
PIECES += "and not if then in is present matches between length year"


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES.split()), min_size=1, max_size=7))
def test_any_text_is_a_rule_or_gets_a_message(pieces):
    try:
        findings = Rule(" ".join(pieces), columns=[]).fit_run(ORDERS).findings
    except tabwash.InputError as error:
        assert "The rule" in str(error)
    else:
        assert all(found.column in pieces for found in findings)


def test_declared_rules_are_stored_and_replayed(tmp_path):
    table = ORDERS.select("status", "total")
    tabwash.clean(table.head(2), rule="status in [sent, on hold]", steps=[]).save(tmp_path)
    for result in (tabwash.load(tmp_path).apply(table), tabwash.clean(table, recipe=tmp_path / "recipe.toml")):
        assert result.findings.select("row", "level").rows() == [(2, "error")]


def test_a_part_is_within_its_whole_but_an_offset_or_a_tail_is_no_rule():
    rng = np.random.default_rng(1)
    whole, level = rng.lognormal(size=1000), rng.normal(10, 3, 1000)
    table = pl.DataFrame({"whole": whole, "part": whole * rng.random(1000)})
    table[3, "part"] = whole[3] + 1
    assert Rule().fit(table).detect(table)["row"].to_list() == [3]
    table = pl.DataFrame({"level": level, "above": level + rng.normal(2.5, 1, 1000), "cold": rng.normal(2.5, 1, 1000)})
    assert (table["cold"] < 0).any()
    assert Rule().fit(table).detect(table).is_empty()


def discovered(**columns):
    table = pl.DataFrame(columns)
    return Rule().fit(table).detect(table).select("row", "expected").rows()


def test_a_year_with_its_last_digits_swapped_is_absurd_but_a_long_tail_is_not():
    days = [date(2024, 1 + row % 12, 5) for row in range(40)]
    assert discovered(day=[*days, date(2042, 3, 5)]) == [(40, "2024-03-05")]
    assert discovered(day=[*days, date(2039, 3, 5)]) == []
    assert discovered(printed=[*range(2010, 2024)] * 5 + [1995, 1980, 1962, 1940, 1916]) == []
    assert discovered(born=[*range(1945, 2004, 2), 1875]) == [(30, "1975")]


def test_the_few_who_have_left_show_an_order():
    joined = [date(2010 + row % 12, 6, 1) for row in range(30)]
    left = [date(day.year + 1, 2, 1) for day in joined[:8]] + [date(2017, 1, 1)] + [None] * 21
    assert discovered(joined=joined, left=left) == [(8, None)]


def test_a_name_in_double_quotes_is_the_column_unless_it_is_the_label_asked_for():
    def breaches(rule):
        return Rule(rule).fit(ORDERS).detect(ORDERS)["row"].sort().to_list()

    assert breaches('"unit price" > 0') == [2]
    assert breaches('total >= "unit price"') == []
    assert breaches('status = "total"') == [0, 1, 2]
    with pytest.raises(tabwash.InputError, match="The functions are abs"):
        breaches("len(zip) = 5")
