import re

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tabwash
from tabwash import detect
from tabwash.base.whole_table import HASH, stacked
from tabwash.core.findings import findings_frame, problems_of, worst_first

KINDS = ["key", "dependency", "spelling", "placeholder", "pattern", "rule", "duplicate"]
CHECKS = [detect.Placeholder, detect.Spelling, detect.Pattern, detect.Dependency, detect.Key, detect.Rule]


def of_records(result):
    found = result.findings.filter(pl.col("kind").is_in(KINDS))
    return {(row, name): tuple(rest) for row, name, *rest in found.select("row", "column", "kind", "expected").rows()}


def test_each_fault_is_found_once_and_nothing_is_written(spoilt):
    table, faults = spoilt
    result = tabwash.clean(table)
    assert of_records(result) == faults
    assert result.table.equals(table)


def test_what_was_learned_judges_a_small_file_tomorrow(staff, spoilt, tmp_path):
    table, faults = spoilt
    result = tabwash.clean(staff)
    assert of_records(result) == {}
    result.save(tmp_path)
    assert of_records(tabwash.load(tmp_path).apply(table.head(31))) == faults


def test_replace_writes_only_what_is_sure(spoilt):
    changes = tabwash.clean(spoilt[0], outliers="replace", fill="none").changes
    written = changes.filter(pl.col("column") != "工资", pl.col("action") != "read")
    assert sorted(written.select("row", "new").rows()) == [(15, "男"), (16, "男"), (22, "员工22"), (23, None)]


def test_the_listed_rules_can_be_switched_on(spoilt, tmp_path):
    tabwash.clean(spoilt[0]).save(tmp_path)
    recipe = tmp_path / "recipe.toml"
    recipe.write_text(re.sub(r'(?m)^# (rules = \[|  "|\])', r"\1", recipe.read_text("utf-8")), "utf-8")
    errors = tabwash.clean(spoilt[0], recipe=recipe).findings.filter(level="error", kind="rule")
    assert {(12, "离职日期"), (15, "性别"), (21, "工资"), (8, "手机号")} <= set(errors.select("row", "column").rows())


@pytest.mark.parametrize("check", CHECKS)
def test_batches_and_shares_give_the_findings_of_the_whole(check, spoilt):
    step = check().fit(table := spoilt[0])
    batches = np.array_split(np.random.default_rng(0).permutation(table.height), [1, 100])
    merged = stacked([step._sketch(step._enter(table[np.sort(rows)])[0], np.sort(rows)) for rows in batches])
    shares = [
        {
            name: lines.filter(pl.col(HASH) % 3 == share if HASH in lines else share == 0)
            for name, lines in merged.items()
        }
        for share in range(3)
    ]
    in_parts, whole = step._judge(stacked(list(map(step._reduce, shares))), table.height), step.run(table).findings
    assert_frame_equal(*(findings_frame(problems_of(worst_first(found))) for found in (in_parts, whole)))
    assert whole
    assert [str(found.evidence) for found in worst_first(in_parts)] == [
        str(found.evidence) for found in worst_first(whole)
    ]


def test_the_placeholders_of_a_column_are_one_problem_and_many_cells_one_finding():
    table = pl.DataFrame({"item": ["Tea", "ERROR", "Cake", "None", "NA"] * 1200 + ["暂无", " n/a"]})
    (problem,) = problems_of(detect.Placeholder().fit_run(table).findings)
    assert sorted((found.value, len(found.rows)) for found in problem.findings) == [
        (" n/a", 1),
        ("ERROR", 1200),
        ("暂无", 1),
    ]


@pytest.mark.parametrize("name", ["files/telco_churn.csv", "files/ames_train.csv", "tables/diamonds.csv"])
def test_sound_tables_get_no_flood(data_dir, name):
    table = pl.read_csv(data_dir / name, infer_schema_length=None)
    assert sum(len(check().fit_run(table).findings) for check in CHECKS) <= 10


def test_error_is_a_label_beside_other_outcomes():
    table = pl.DataFrame({"level": ["INFO", "WARN", "ERROR"] * 20 + ["N/A"]})
    assert detect.Placeholder().fit(table).detect(table)["value"].to_list() == ["N/A"]
