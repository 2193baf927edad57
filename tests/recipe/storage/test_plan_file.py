import tomllib
from dataclasses import replace

import pytest

import tabwash
from tabwash import InputError
from tabwash.detect import KNN, Outliers, Range
from tabwash.io import ReadOptions
from tabwash.recipe.build import build, specify
from tabwash.recipe.spec import Plan, StepSpec
from tabwash.recipe.storage.plan_file import from_toml, to_toml

AWKWARD = ["pm2.5", "销量", 'say "hi"', "a\nb", "method", "\x1b\\e", ""]


def test_a_plan_comes_back_from_its_text():
    steps = [
        StepSpec("impute.markers", {"values": {name: [-200, "x"] for name in AWKWARD}}, "Why,\nin two lines."),
        StepSpec("detect.z_score", {"k": [2, 3.5], "columns": AWKWARD}),
    ]
    plan = Plan(ReadOptions(dates="dmy", by=[], kinds=dict.fromkeys(AWKWARD, "number")), steps, "clip", 7)
    again = from_toml(to_toml(plan), "recipe.toml")
    assert replace(again, steps=steps) == plan
    assert [(spec.why, build(spec).get_params()) for spec in again.steps] == [
        (spec.why, build(spec).get_params()) for spec in steps
    ]


def test_a_recipe_writes_out_the_defaults_that_it_relies_on():
    written = tomllib.loads(to_toml(Plan(ReadOptions(), [specify(Outliers(KNN(method="median")))])))
    assert (written["format"], written["version"]) == (2, tabwash.__version__)
    assert written["steps"][0]["action"] == Outliers().action
    assert (
        written["steps"][0]["detector"] | {"method": "detect.knn", "variant": "median", "metric": "euclidean"}
        == written["steps"][0]["detector"]
    )


def test_format_1_wrote_a_variant_over_its_method():
    content = 'format = 1\n[[steps]]\nmethod = "cubic"\n'
    content += '[[steps]]\nmethod = "detect.outliers"\ndetector = {method = "largest"}'
    first, second = map(build, from_toml(content, "recipe.toml").steps)
    assert (type(first).__name__, first.method, type(second.detector), second.detector.method) == (
        "Interpolate",
        "cubic",
        KNN,
        "largest",
    )


def test_nested_methods_and_none_survive():
    plan = Plan(ReadOptions(), [specify(Outliers(Range({"age": (0, None)}), "clip"))])
    step = build(from_toml(to_toml(plan), "recipe.toml").steps[0])
    assert (step.action, step.detector.limits) == ("clip", {"age": [0, None]})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("outlier = 'drop'\nsteps = []", "'outlier' at the top is unknown. Did you mean 'outliers'"),
        ("outliers = 'remove'\nsteps = []", "outliers must be one of"),
        ("steps = []\n[read]\nencodng = 'gbk'", "Did you mean 'encoding'"),
        ("[[steps]]\nmethod = 'detect.z_score'\nkk = 3", "step 1: detect.z_score has no parameter 'kk'"),
        ("[[steps]]\nmetod = 'detect.lof'", "step 1: it has no key 'method', only metod"),
        ("format = 3\nsteps = []", "Upgrade"),
        ("seed = 1", r"no \[\[steps\]\]"),
        ("steps = [", "not valid TOML"),
        ("steps = [1]", "steps must be a list"),
        ("steps = " + "[" * 5000, "not valid TOML"),
    ],
    ids=lambda value: value[:30],
)
def test_mistakes_are_named(content, message):
    with pytest.raises(InputError, match=message):
        from_toml(content, "recipe.toml")
