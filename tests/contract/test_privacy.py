"""A method that stores rows or rare labels must say so, and the default plan stores none."""

import json
import zipfile

import numpy as np
import polars as pl
import pytest

import tabwash
from tabwash.recipe.storage.codec import pack
from tests.tables import moments

WIDTH, FAMILIES = 6, 50
ROWS = WIDTH * FAMILIES
NUMBERS = [f"x{place}" for place in range(WIDTH)]


def telltale_table():
    """Each row has exactly two equal numbers, which an average of rows has not.

    The rows are rotations of each other, so all columns hold the same values, and whatever is done to a column by
    itself (centring, scaling, unskewing) leaves the two equal.
    """
    rng = np.random.default_rng(0)
    families = 50 + 3 * rng.normal(size=(FAMILIES, 1)) + rng.normal(size=(FAMILIES, WIDTH))
    families[np.arange(FAMILIES), 1 + np.arange(FAMILIES) % 3] = families[:, 0]
    families[:3, 5] = np.nan
    numbers = rng.permutation(np.concatenate([np.roll(families, shift, axis=1) for shift in range(WIDTH)]))
    # Four rows to a person, so that the column counts as labels and determines the diagnosis.
    people = np.arange(ROWS) // 4
    return (
        pl.DataFrame(numbers, schema=NUMBERS)
        .fill_nan(None)
        .with_columns(
            mail=pl.Series([f"secret{person}@example.org" for person in people]),
            diagnosis=pl.Series(
                [None if row % 37 == 1 else ["cold", "flu", "gout"][n % 3] for row, n in enumerate(people)]
            ),
            ward=pl.Series(["secret ward" if row < 4 else "ABC"[row % 3] for row in range(ROWS)]),
        )
    )


def numbers_in(packed):
    if isinstance(packed, dict | list):
        return [
            number for item in (packed.values() if isinstance(packed, dict) else packed) for number in numbers_in(item)
        ]
    return [packed] if isinstance(packed, float) else []


def telltale_lines(matrix):
    """How many of its lines have one pair of equal, untidy numbers, and otherwise different ones."""
    count = 0
    # The mean of a label's indicator takes only a few values, which are equal by chance.
    values, times = np.unique(matrix, return_counts=True)
    matrix = np.where(np.isin(matrix, values[times > 4 * WIDTH]) | np.isinf(matrix), np.nan, matrix)
    for line in matrix if WIDTH // 2 < matrix.shape[1] <= 20 * WIDTH else ():
        _, times = np.unique(line[np.isfinite(line) & (np.abs(line - line.round(3)) > 1e-6)], return_counts=True)
        count += len(times) >= 3 and sorted(times)[-2:] == [1, 2]
    return count


def is_table(array):
    """The covariances of columns that are rotations of each other come in equal pairs too."""
    return array.ndim > 1 and array.size and not (array.shape == array.T.shape and np.allclose(array, array.T))


def holds_rows(packed, arrays, table):
    floats = [array for array in arrays if array.dtype.kind == "f"]
    matrices = [np.unique(array.reshape(-1, array.shape[-1]), axis=0) for array in floats if is_table(array)]
    if any(max(telltale_lines(matrix), telltale_lines(matrix.T)) > max(3, len(matrix) / 4) for matrix in matrices):
        return True
    stored = np.concatenate([numbers_in(packed), *(array.ravel() for array in floats)]).clip(-1e30, 1e30)
    fitted = table["x0"].drop_nulls().to_numpy()
    return np.isin(fitted.astype(np.float32), stored.astype(np.float32)).mean() > 0.2


def holds_labels(packed, arrays):
    return "secret" in json.dumps(packed) + "".join(str(array.tolist()) for array in arrays if array.dtype.kind == "U")


def stored(step):
    arrays = []
    return pack(step, arrays), arrays


def test_the_telltales_are_seen_in_a_method_that_keeps_them():
    table = telltale_table()
    assert holds_rows(*stored(tabwash.detect.KNN().fit(table[NUMBERS])), table)
    assert holds_labels(*stored(tabwash.encode.Ordinal().fit(table)))
    assert not holds_rows(*stored(tabwash.scale.Standard().fit(table)), table)


def test_a_method_that_stores_rows_or_rare_labels_says_so(method):
    table = telltale_table()
    step = method().fit(table, np.arange(ROWS) % 2)
    packed, arrays = stored(step)
    says_rows, says_labels = step.holds()
    assert says_rows or not holds_rows(packed, arrays, table)
    assert says_rows or says_labels or not holds_labels(packed, arrays)


@pytest.mark.parametrize("in_time", [False, True])
@pytest.mark.parametrize("fill", ["safe", "estimate"])
def test_the_default_fitted_file_holds_no_row_and_no_person(tmp_path, fill, in_time):
    table = telltale_table()
    if in_time:
        table = table.with_columns(time=moments(np.arange(ROWS)))
    result = tabwash.clean(table, fill=fill, by="")
    result.save(tmp_path)
    with zipfile.ZipFile(tmp_path / "fitted.zip") as archive:
        packed = [json.loads(archive.read("fitted.json")), archive.read("recipe.toml").decode()]
        arrays = [np.load(archive.open(name)) for name in archive.namelist() if name.endswith(".npy")]
    assert not holds_rows(packed, arrays, table)
    assert not holds_labels(packed, arrays)
    assert not any(any(step.holds()) for step in result.recipe.steps.values())
