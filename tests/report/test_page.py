import re
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tabwash
from tabwash.core.exhibits import HistogramExhibit, LinesExhibit, ScatterExhibit
from tabwash.report import render
from tabwash.report.axes import Axis
from tabwash.report.columns import _counts
from tabwash.report.figures import figure


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.html = render(result.outcome, result.summary, result.findings)
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def test_the_first_screen_answers_the_three_questions(people):
    page = Page(tabwash.clean(people.with_columns(people["height"].scatter(3, None)), fill="all"))
    first = page.text.partition("Problems, worst first")[0]
    assert all(part in first for part in ("201 rows", "1 gap filled in height", "weight is 53"))


def test_users_text_stays_text_and_the_page_needs_no_network(people):
    names = {"height": "price_$_min_$ 销量", "weight": '<script>x</script>" onload="x'}
    table = people.with_columns(label=pl.lit("<img src=x>")).rename(names)
    page = Page(tabwash.clean(table, steps=["detect.lof", "detect.z_score", "relate.overview"]))
    assert all(text in page.text for text in (*names.values(), "<img src=x>"))
    assert not page.tags & {"script", "img", "link"}
    assert not page.attributes & {"onload", "src"}


def test_several_detectors_stand_side_by_side(people):
    page = Page(tabwash.clean(people, steps=["detect.lof", "detect.autoencoder epochs=5"]))
    for part in ("Agreement on flags", "Scores of detect.lof", "threshold", "Projection", "loss"):
        assert part.lower() in page.text.lower()
    assert "Agreement" not in Page(tabwash.clean(people)).text


def test_the_page_stays_small_for_long_wide_noisy_logs():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(20_000, 70))
    values[rng.random(values.shape) < 0.02] = np.nan
    table = pl.DataFrame(values).with_columns(time=pl.from_epoch(pl.int_range(20_000) * 60))
    page = Page(tabwash.clean(table, steps=["detect.z_score k=3.3", "impute.statistic"]))
    assert page.html.count('role="img"') > 120
    assert len(page.html.encode()) < 3_000_000


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(st.lists(st.floats(-1e150, 1e150) | st.just(np.nan), min_size=1, max_size=30))
def test_any_numbers_can_be_drawn(numbers):
    values = np.array(numbers)
    exhibits = [
        HistogramExhibit("h", values, {"threshold": 1.0}),
        ScatterExhibit("s", values, values[::-1]),
        LinesExhibit("l", np.arange(len(values)), {"v": values}, band=(values, values)),
    ]
    for exhibit in exhibits:
        assert not any(word in str(figure(exhibit).chart) for word in ("nan", "inf"))


def test_ticks_are_round_numbers_and_calendar_dates():
    assert [label for _, label in Axis(0.1, 0.72, 0, 100).ticks(4)] == ["0.2", "0.4", "0.6"]
    spring = np.array(["2024-02-20", "2024-05-10"], dtype="datetime64[s]").astype(float)
    assert [label for _, label in Axis(*spring, 0, 100, dated=True).ticks(4)] == ["2024-03", "2024-04", "2024-05"]


def test_a_suggested_step_can_be_pasted_into_the_recipe(tmp_path):
    table = pl.DataFrame({"pay": [f"{n % 9 + 5}k-{n % 7 + 15}k" for n in range(60)], "units": range(1, 61)})
    result = tabwash.clean(table, steps=[])
    recipe = result.save(tmp_path) / "recipe.toml"
    lines = re.search(r"\[\[steps\]\].*?columns = .*?\n", Page(result).text, re.S)[0]
    recipe.write_text(recipe.read_text(encoding="utf-8") + lines, encoding="utf-8")
    again = tabwash.clean(table, recipe=recipe)
    assert again.table.width > 2
    assert "[[steps]]" not in Page(again).text


def test_a_table_of_which_only_a_sample_is_at_hand_lists_its_findings_and_says_so(people):
    people = people.with_columns(people["weight"].scatter(200, 530))
    whole, sample = (tabwash.clean(table, steps=[], range={"weight": (0, 200)}) for table in (people, people[:50]))
    html = render(sample.outcome, whole.summary, whole.findings)
    assert all(part in html for part in ("weight is 530", "line 201", "of the sample"))


def test_a_long_histogram_keeps_both_of_two_alternating_series():
    assert _counts(np.tile([10.0, 90.0], 175_000), np.array([0, 50, 100])).tolist() == pytest.approx(
        [175_000] * 2, abs=5
    )


def test_a_sample_too_draws_the_series_with_most_findings():
    hour, site = np.divmod(np.arange(30 * 200), 30)
    values = np.random.default_rng(0).normal(20, 1, len(hour)).round(2) + 50 * ((hour == 100) & (site == 29))
    times = np.datetime64("2024-01-01", "us") + hour * np.timedelta64(1, "h")
    result = tabwash.clean(pl.DataFrame({"time": times, "site": [f"s{one:02}" for one in site], "level": values}))
    summary = result.summary | {"input": result.summary["input"] | {"rows": 10 * len(hour)}}
    assert re.search(r'aria-label="level[^"]*s29"', render(result.outcome, summary, result.findings))
