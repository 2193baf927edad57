import numpy as np
import polars as pl
import pytest

from tabwash.base.actions import act
from tabwash.detect import Spelling


def column(common, *rare):
    return pl.DataFrame({"label": [common] * 40 + ["something else"] * 30 + list(rare)})


@pytest.mark.parametrize(
    ("common", "variant"),
    [
        *(("Beijing", variant) for variant in ("beijing", " Beijing", "Ｂｅｉｊｉｎｇ", "Beijing\u200b", "Bei jing")),
        *(("Beijing", typo) for typo in ("Beijng", "Biejing", "Beijingg", "Beiging")),
        ("Month-to-month", "month to month"),
        ("New York", "New Yrok"),
        ("Male", "Mael"),
        ("Yes", "Yess"),
        ("A1", "Ａ１"),
        ("AB21 XYC", "AB21XYC"),
        ("高一(1)班", "高一1班"),
        ("北京", "北\u3000京"),
        ("北京", "北京市"),
        ("华信科技有限公司", "华信科技有限公"),
        ("Williams", "Williams#"),
        ("已完成", "已完成，"),
    ],
)
def test_a_near_spelling_is_replaced_by_the_common_label(common, variant):
    frame = column(common, variant)
    (found,) = Spelling().fit_run(frame).findings
    assert (found.rows.tolist(), found.kind, found.expected) == ([70], "spelling", common)
    assert act(frame, [found], "replace").frame.equals(column(common, common))


@pytest.mark.parametrize(
    "pair",
    ["A1,A2", "GLQ,ALQ", "Type A,Type B", "Grade II,Grade III", "RRAn,RRNn", "GasA,GasW", "Twnhs,TwnhsE", "No,Not",
     "Sensor 11,Sensor 12", "湖南,湖北", "北京市东城区,北京市西城区", "Male,Female", "1-2,12", "A+,A-", "Fair,Fairly",
     "1(2),12", "山西省,陕西省", "苏州市,宿州市", "财务部,法务部"],
)  # fmt: skip
def test_distinct_codes_and_words_are_left_alone(pair):
    frame = column(*pair.split(","))
    assert Spelling().fit(frame).detect(frame).is_empty()


@pytest.mark.parametrize(
    "pair", ["乌鲁木齐,乌鲁木其", "客户服务部,客户服物部", "长沙,常沙", "市场部,市場部", "A座,A坐"]
)
def test_a_homophone_is_proposed_and_not_written_unasked(pair):
    common, typed = pair.split(",")
    frame = column(common, typed)
    (found,) = Spelling().fit_run(frame).findings
    assert (found.value, found.expected, found.actionable) == (typed, common, False)


def test_names_that_sound_alike_are_different_people():
    names = [family + given for family in "张王李刘陈" for given in ("芳", "静", "磊", "敏", "军", "洋")]
    frame = pl.DataFrame({"name": ["张伟"] * 8 + ["张玮"] + names})
    assert Spelling().fit(frame).detect(frame).is_empty()


def test_a_label_that_is_common_itself_is_no_typo():
    frame = column("Iceland", *["Ireland"] * 15)
    assert Spelling().fit(frame).detect(frame).is_empty()


def test_a_new_variant_is_found_on_replay():
    fitted = Spelling().fit(column("Beijing"))
    findings = fitted.run(pl.DataFrame({"label": ["BEIJING", "Shenzhen", None] * 30})).findings
    assert [found.rows.tolist() for found in findings] == [[row] for row in range(0, 90, 3)]
    assert {found.reason for found in findings} == {
        "label is 'BEIJING', which differs only in case from 'Beijing' (40 rows)"
    }


def test_a_real_word_beside_a_common_one_is_not_replaced_unasked():
    frame = column("INLAND", "ISLAND", "INLADN", "INLAND AREA")
    findings = Spelling().fit_run(frame).findings
    assert {found.value: found.actionable for found in findings} == {
        "ISLAND": False,
        "INLADN": True,
        "INLAND AREA": False,
    }


def test_litter_comes_off_free_text_unless_it_is_the_column_s_habit():
    wrong = {"D''Auria": "D'Auria", "R&amp;D": "R&D", "cafÃ©": "café", "Lyon-*": "Lyon", "Bo\t": "Bo"}
    frame = pl.DataFrame({"name": [f"name {row}" for row in range(30)] + [*wrong, "C#", "A-", "etc."]})
    assert dict(Spelling().fit(frame).detect(frame).select("value", "expected").rows()) == wrong
    padded = frame.head(30).select(pl.col("name") + " ")
    assert Spelling().fit(padded).detect(padded).is_empty()


def test_where_typos_abound_short_words_count_but_codes_do_not():
    answers = pl.DataFrame({"met": ["Yes"] * 60 + ["No"] * 60 + ["Ys", "Yes", "eYs", "Yegs", "Noo", "o"]})
    assert set(Spelling().fit(answers).detect(answers)["value"]) == {"Ys", "eYs", "Yegs", "Noo", "o"}
    states = pl.DataFrame({"state": ["CA", "TX", "NY", "FL", "MI"] * 50 + ["VA", "NV", "AL", "MO", "TN"]})
    states = states.with_columns(size=pl.Series(["S", "M", "L", "XL", "XXL"] * 50 + ["XS", "XXS", "3XL", "XXXL", "S"]))
    assert Spelling().fit(states).detect(states).is_empty()


def test_a_typo_is_found_among_more_labels_than_can_all_be_compared():
    rng = np.random.default_rng(0)
    words = ["".join(letters) + "ton" for letters in rng.choice(list("bdeiklmnorsu"), (3000, 9))]
    typos = {words[0][1:]: words[0], words[1][:-1]: words[1]}
    frame = pl.DataFrame({"town": words * 10 + list(typos)})
    assert dict(Spelling().fit(frame).detect(frame).select("value", "expected").rows()) == typos


@pytest.mark.parametrize("rows", [2000, 30_000])
def test_names_that_are_close_by_chance_are_no_typos(rows):
    rng = np.random.default_rng(0)
    syllables = [first + second for first in "bdklmnrst" for second in "aeio"]
    names = np.array(["".join(parts).title() for parts in rng.choice(syllables, (5000, 3))])
    frame = pl.DataFrame({"name": names[(5000 ** rng.random(rows)).astype(int)]})
    assert Spelling().fit(frame).detect(frame).is_empty()


def test_a_typo_in_a_short_list_is_proposed():
    frame = pl.DataFrame({"city": ["Birmingham", "Chicago", "Cambridge", "Denver", "Portland"] * 4 + ["Birmingam"]})
    (found,) = Spelling().fit_run(frame).findings
    assert (found.expected, found.actionable) == ("Birmingham", False)


@pytest.mark.parametrize("labels", ["汉族,回族,满族,汉", "Kent County,Cook County,Lake County,Kent"])
def test_a_label_without_the_ending_that_the_others_share(labels):
    *common, short = labels.split(",")
    frame = pl.DataFrame({"label": common * 20 + [short]})
    (found,) = Spelling().fit_run(frame).findings
    assert (found.value, found.expected, found.actionable) == (short, common[0], False)
