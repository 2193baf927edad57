"""With Chinese data and --lang zh, the only English left is keywords: files, options, methods and proper names."""

import datetime
import re
from contextlib import closing
from html import unescape
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
from click.testing import CliRunner

from tabwash.cli.commands import app
from tabwash.core.findings import SCHEMA
from tests.tables import moments
from tests.workbench.visitor import Visitor

OUT = Path("结果")
ZH = ("--lang", "zh", "--out", str(OUT), "--force")
KEYWORDS = {
    *SCHEMA,
    *("tabwash", "open", "review", "apply", "findings", "keep", "replace", "blank", "drop", "all", "estimate"),
    *("good", "suspect", "bad", "filled", "missing", "mean", "circular", "last", "Regrid"),
    *("utf", "ISO", "MIC", "Pearson", "Cram"),
}
# Options, and the names of files, methods and new columns.
NAMES = re.compile(r"\.(csv|zip)\b|--[a-z-]+|\w*[a-z][._][\w.]+|_[a-z_]+")


def english(words):
    return {
        word: said for said in words for word in re.findall("[A-Za-z]{3,}", NAMES.sub("", said)) if word not in KEYWORDS
    }


def on_page(html):
    html = re.sub(r"(?s)<(style|script|code|pre|kbd)\b.*?</\1>", "", html)
    labels = re.findall(r'(?:title|label|placeholder|working|gone)="([^"]*)"', html)
    return [unescape(words) for words in labels + re.split("<[^>]*>", html)]


def in_results(out):
    words = on_page((out / "report.html").read_text(encoding="utf-8"))
    for name in ("findings.csv", "changes.csv"):
        words += pl.read_csv(out / name, infer_schema=False)["reason"].drop_nulls().to_list()
    if (out / "clean.xlsx").exists():
        data, summary, *lists = openpyxl.load_workbook(out / "clean.xlsx")
        words += [cell.comment.text for row in data for cell in row if cell.comment]
        words += [cell for row in summary.iter_rows(2, values_only=True) for cell in row if cell]
        words += [
            cell
            for sheet in lists
            for head, *cells in zip(*sheet.values, strict=True)
            if head == "reason"
            for cell in cells
        ]
    return words


def in_workbench(out):
    with closing(Visitor(out)) as visitor:
        parts = [visitor.ask("/").text, visitor.ask("/problems").json["items"]]
        parts += [visitor.ask("/detail", problem=number).json["detail"] for number in visitor.problems()]
        decided = visitor.ask("/decide", {"action": "blank"}, problem=1).json
    return "".join([*parts, decided["said"], decided["status"]])


def run(*arguments):
    ran = CliRunner().invoke(app, list(arguments), catch_exceptions=False)
    assert english([*ran.output.splitlines(), *in_results(OUT)]) == {}
    return ran.output


def payroll():
    rng, n = np.random.default_rng(0), 150
    base, bonus, place = rng.integers(60, 120, n) * 100, rng.integers(100, 2000, n), rng.integers(0, 3, n)
    table = pl.DataFrame(
        {
            "工号": pl.Series([f"{at:05}" for at in range(n)]).scatter(100, "00099"),
            "部门": pl.Series(np.array(["销售部", "研发部", "财务部"])[place]).scatter([5, 6], ["销售部 ", "未知"]),
            "城市": pl.Series(np.array(["上海", "深圳", "北京"])[place]).scatter(30, "杭州"),
            "入职": [datetime.date(2015, 1, 1) + datetime.timedelta(int(day)) for day in rng.integers(0, 3000, n)],
            "手机号": pl.Series([f"13{at}" for at in rng.integers(10**8, 10**9, n)]).scatter(60, "1380013800"),
            "工资": pl.Series(base).scatter(40, int(base[40]) * 10),
            "奖金": pl.Series(bonus).cast(str).scatter(50, "待定"),
            "实发": pl.Series(base + bonus).scatter(70, None),
        }
    )
    return pl.concat([table, table[33]])


def log():
    rng, hours = np.random.default_rng(0), np.delete(np.arange(240), range(150, 156))
    stations = []
    for name in ("东站", "西站"):
        air = (15 + 6 * np.sin(hours / 24 * 2 * np.pi) + rng.normal(0, 0.3, len(hours))).round(1)
        humidity = (100 - 2 * air + rng.normal(0, 1, len(hours))).round(1)
        air[50], air[70:72], air[100:130] = 60, np.nan, air[100:130] * 1.8 + 32
        humidity[20:22], humidity[180:215], humidity[80:95] = -999, humidity[180], np.nan
        times = moments(hours, start="2024-05-01")
        stations.append(pl.DataFrame({"时间": times, "站点": name, "气温": air, "相对湿度": humidity}).fill_nan(None))
    return pl.concat(stations)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    payroll().write_csv("工资.csv")


def test_a_ledger_its_workbook_its_review_and_a_broken_successor():
    assert "奖金为“待定”，不是数值" in run("clean", "工资.csv", "--format", "xlsx", *ZH)
    findings = pl.read_csv(OUT / "findings.csv", infer_schema=False)
    findings.with_columns(action=pl.when(pl.col("expected").is_not_null()).then(pl.lit("采纳"))).write_csv(
        OUT / "findings.csv"
    )
    assert "替换" in run("review", str(OUT))
    assert english(on_page(in_workbench(OUT))) == {}
    OUT.rename("上月")
    payroll().with_columns(pl.col("工资") * 1000, 城市=None).write_csv("下月.csv")
    assert "疑似换了单位" in run("apply", "上月/fitted.zip", "下月.csv", *ZH)


def test_features():
    assert "回归" in run("clean", "工资.csv", "--features", "--target", "实发", *ZH)


def test_a_log_in_two_files_with_flags_on_a_grid(either_place):
    log().head(300).write_csv("甲.csv")
    log().tail(-300).write_csv("乙.csv")
    assert "°F" in run("clean", "甲.csv", "乙.csv", "--flags", "--resample", "D", *ZH)
