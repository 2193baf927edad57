import numpy as np
import pytest

from tabwash.numerics.covariance import Gaussian, fit_gaussian


def example(rows, missing):
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(6, 6))
    model = Gaussian(rng.normal(size=6), mixing.T @ mixing + np.eye(6))
    matrix = rng.multivariate_normal(model.mean, model.covariance, rows)
    return model, np.where(rng.random(matrix.shape) < missing, np.nan, matrix)


def textbook(model, row, column):
    """A cell's mean and variance given the row's other known cells."""
    known = np.flatnonzero(~np.isnan(row) & (np.arange(len(row)) != column))
    slopes = np.linalg.solve(model.covariance[np.ix_(known, known)], model.covariance[known, column])
    variance = model.covariance[column, column] - slopes @ model.covariance[known, column]
    return model.mean[column] + slopes @ (row - model.mean)[known], variance


def test_every_way_to_predict_a_cell_equals_the_textbook():
    model, matrix = example(60, missing=0.5)
    expected, variance = np.array([[textbook(model, row, column) for row in matrix] for column in range(6)]).T
    np.testing.assert_allclose(model.fill(matrix), np.where(np.isnan(matrix), expected, matrix))
    np.testing.assert_allclose(model.conditional(matrix), (expected, variance**0.5))
    refilled, left = model.refill(matrix, slice(2, 3))
    np.testing.assert_allclose((refilled[:, 2], left), (expected[:, 2], variance[:, 2]))


def test_a_filled_rows_distance_is_that_of_its_known_cells():
    model, _ = example(1, missing=0)
    row = np.array([1.0, 2.0, *[np.nan] * 4])
    offset = (row - model.mean)[:2]
    expected = offset @ np.linalg.solve(model.covariance[:2, :2], offset)
    assert model.squared_distances(model.fill(row[None])) == pytest.approx([expected])


def test_em_recovers_the_covariance_that_mean_filling_shrinks():
    model, matrix = example(4000, missing=0.3)
    scale = np.sqrt(np.outer(*[np.diag(model.covariance)] * 2))
    np.testing.assert_allclose(fit_gaussian(matrix).covariance / scale, model.covariance / scale, atol=0.08)
