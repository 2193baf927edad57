import numpy as np
import pytest

from tabwash.numerics.exact_relations import Formula, find_equations, find_formulas

A, B = np.random.default_rng(0).lognormal(3, 0.5, (2, 200)).round(1)


def test_only_whole_coefficients_make_an_equation():
    sample = np.column_stack([A, B, 1.8 * A + 32, A + B])[:, [0, 2, 1, 3]]
    names = ["a", "fahrenheit", "b", "total"]
    assert str(find_formulas(names[:2], sample[:, :2])["fahrenheit"]) == "1.8 × a + 32"
    assert find_equations(names[:2], sample[:, :2]) == []
    assert list(map(str, find_equations(["a", "b", "total"], sample[:, [0, 2, 3]]))) == ["total = a + b"]


@pytest.mark.parametrize("product", [False, True])
def test_a_formula_solved_for_a_source_gives_that_source(product):
    formula = Formula(["a", "b"], np.array([2.0, -1.0, 0.5]), product)
    columns = {"a": A, "b": B, "c": formula.apply({"a": A, "b": B})}
    np.testing.assert_allclose(formula.solved_for("c", "a").apply(columns), A)


@pytest.mark.parametrize("wrong", [1.5, 10, 0.1])
def test_typing_errors_in_a_small_table_do_not_hide_its_formula(wrong):
    sample = np.column_stack([A, B, A + B])[:60]
    sample[[7, 30], 2] *= wrong
    assert str(find_formulas(["a", "b", "total"], sample)["total"]) == "a + b"


@pytest.mark.parametrize(
    ("values", "formula"),
    [
        ((A.round() / 4).round(1), "0.25 × a"),
        (((A.round() + 2 * B.round()) / 3).round(), "0.333333 × a + 0.666667 × b"),
        ((1e4 * A.round() / B.round() ** 2).round(1), "10000 × a / b²"),
    ],
)
def test_a_rounded_result_gives_the_true_coefficients(values, formula):
    sample = np.column_stack([A.round(), B.round(), values])[:50]
    assert str(find_formulas(["a", "b", "c"], sample)["c"]) == formula
