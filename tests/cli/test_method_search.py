import re

import pytest

from tabwash.core import catalogue, method_docs


@pytest.mark.parametrize(
    ("word", "method"),
    [
        ("kalman", "series.smooth"),
        ("Kalman", "sensors.kalman_fusion"),
        ("lagrange", "impute.interpolate"),
        ("ewma", "detect.moving_average"),
        ("iforest", "detect.isolation_forest"),
        ("xgboost", "impute.predict"),
        ("孤立森林", "detect.isolation_forest"),
    ],
)
def test_a_word_finds_its_method(command, word, method):
    assert method in command("methods", word)[1]


def test_every_method_has_a_chinese_name():
    assert [
        name for name in catalogue.METHODS if not re.search("[一-鿿]", "".join(method_docs.other_names(name)))
    ] == []
