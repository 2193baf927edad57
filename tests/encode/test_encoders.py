import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.preprocessing import TargetEncoder

from tabwash import encode
from tabwash.core.errors import InputError

CITIES = pl.DataFrame({"city": ["北京", "上海", "北京", "上海"]})


@pytest.mark.parametrize(
    ("step", "reserved"),
    [(encode.OneHot(), (0, 0, 1)), (encode.Ordinal(), (-1,)), (encode.Target(), (0.25,))],
    ids=repr,
)
def test_an_unseen_label_gets_the_reserved_place_and_is_counted(step, reserved):
    assert not any("unseen" in note for note in step.fit_run(CITIES, [1, 0, 0, 0]).notes)
    effect = step.run(pl.DataFrame({"city": ["深圳", "北京", "深圳"]}))
    assert effect.frame.row(0) == reserved
    assert any("2 values" in note and "深圳" in note for note in effect.notes)


def test_one_hot_pools_rare_labels_and_keeps_gaps_apart():
    table = pl.DataFrame({"c": ["a", "a", "b", "b", "z", None]})
    encoded = encode.OneHot(min_count=2).fit_transform(table)
    assert encoded.columns == ["c_a", "c_b", "c_other", "c_missing"]
    assert encoded.to_numpy().tolist() == np.eye(4)[[0, 0, 1, 1, 2, 3]].tolist()
    assert encode.OneHot(drop="binary").fit_transform(CITIES).columns == ["city_北京", "city_other"]
    assert encode.OneHot().fit(CITIES).transform(pl.DataFrame({"city": [None]})).row(0) == (0, 0, 1)


def test_one_hot_never_reuses_a_name():
    table = pl.DataFrame({"c": ["other", "red"], "c_red": [7, 8]})
    encoded = encode.OneHot().fit_transform(table)
    assert encoded.to_dict(as_series=False) == {
        "c_other": [1, 0],
        "c_red_": [0, 1],
        "c_other_": [0, 0],
        "c_red": [7, 8],
    }


def test_one_hot_refuses_an_absurd_width():
    table = pl.DataFrame({"customer": [f"c{row}" for row in range(5000)]})
    with pytest.raises(InputError, match=r"5,000 columns of 'customer'.*max_levels"):
        encode.OneHot(columns="customer").fit(table)
    assert encode.OneHot(columns="customer", max_levels=3).fit_transform(table).width == 4


def test_ordinal_follows_the_natural_or_the_given_order():
    sizes = pd.Categorical(["L", "S", "M"], ["S", "M", "L"], ordered=True)
    table = pd.DataFrame({"size": sizes, "floor": ["10", "9", None], "grade": ["良", "优", "差"]})
    step = encode.Ordinal({"grade": ["差", "良", "优"]})
    encoded = step.fit_transform(table)
    np.testing.assert_array_equal(encoded.T, [[2, 0, 1], [1, 0, np.nan], [1, 2, 0]])
    assert step.inverse_transform(encoded)["grade"].tolist() == ["良", "优", "差"]
    with pytest.raises(InputError, match="'grade' holds 优"):
        encode.Ordinal({"grade": ["差", "良"]}).fit(table)


def branches(rows=1200, labels=300):
    rng = np.random.default_rng(0)
    codes = rng.integers(labels, size=rows)
    return pl.DataFrame({"branch": [f"b{code}" for code in codes]}), codes, rng


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_target_means_equal_scikit_learns(classes):
    table, _, rng = branches(200, 15)
    y = rng.integers(classes, size=200) if classes else rng.normal(size=200)
    expected = TargetEncoder(smooth=4.0).fit(table.to_numpy(), y).transform(table.to_numpy())
    np.testing.assert_allclose(encode.Target(smoothing=4).fit(table, y).transform(table).to_numpy(), expected)


def test_fitted_rows_never_see_their_own_target():
    table, _, rng = branches()
    y = rng.normal(size=table.height)
    step = encode.Target(smoothing=0)
    crossed = step.fit_transform(table, y)["branch"]
    assert abs(np.corrcoef(crossed, y)[0, 1]) < 0.1 < 0.4 < np.corrcoef(step.transform(table)["branch"], y)[0, 1]
    assert step.fit_run(table, y).frame["branch"].equals(crossed)


def test_smoothing_follows_the_evidence():
    table, codes, rng = branches()
    noise, effects = rng.normal(size=table.height), rng.normal(size=300)[codes]
    assert encode.Target().fit(table, noise).transform(table)["branch"].std() < 0.1
    assert np.corrcoef(encode.Target().fit_transform(table, effects + noise)["branch"], effects)[0, 1] > 0.75


def cosines(step, column):
    vectors = step.learned().filter(column=column)[:, 2:].to_numpy()
    vectors = vectors - vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors @ vectors.T


@pytest.mark.parametrize("algorithm", ["cbow", "skip_gram"])
@pytest.mark.parametrize("sentence", ["row", "sequence"])
def test_word2vec_puts_labels_of_like_company_close_and_repeats(algorithm, sentence):
    pytest.importorskip("gensim")
    rng = np.random.default_rng(0)
    user = rng.integers(20, size=600)
    item, shop = (np.array(list(labels))[2 * (user % 2) + rng.integers(2, size=600)] for labels in ("abcd", "wxyz"))
    table = pl.DataFrame({"user": user, "item": item, "shop": shop})
    step, again = (encode.Word2Vec(4, algorithm, sentence, epochs=10, by="user").fit(table) for _ in range(2))
    close = cosines(step, "item")
    assert min(close[0, 1], close[2, 3]) > 0.8 > 0 > close[0, 2]
    assert step.transform(table).equals(again.transform(table))
    assert step.transform(pl.DataFrame({"item": ["new"], "shop": [None]})).null_count().sum_horizontal()[0] == 0


def test_a_rare_label_with_an_indicator_counts_as_held():
    table = pl.DataFrame({"name": ["shop"] * 40 + ["depot"] * 40 + ["Jane Roe"] * 2})
    assert encode.Target(min_count=20, indicate=2).fit(table, np.arange(82.0)).holds_labels_
    assert not encode.Target(min_count=20, indicate=20).fit(table, np.arange(82.0)).holds_labels_
