import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from tabwash.encode import NGrams
from tabwash.encode.tf_idf import TfIdf


def grams(text):
    padded = f" {' '.join(text.lower().split())} "
    pieces = [padded[start : start + n] for n in range(1, 5) for start in range(len(padded) - n + 1)]
    return [piece for piece in pieces if any(letter in "数据" for letter in piece) == (len(piece) <= 2)]


@given(st.lists(st.text("abC 数据", max_size=12), max_size=8))
def test_similarities_are_those_of_scikit_learns_tf_idf(texts):
    texts = [*texts, "cab"]
    theirs = TfidfVectorizer(analyzer=grams, sublinear_tf=True).fit_transform(texts)
    (ours,) = TfIdf.of(pl.Series(texts), 1).vectors(pl.Series(texts))
    np.testing.assert_allclose((ours @ ours.T).toarray(), (theirs @ theirs.T).toarray(), atol=1e-5)


def test_what_few_rows_say_is_not_stored():
    notes = pl.DataFrame({"note": ["all is well"] * 20 + ["zyx qwv"] * 4})
    encoder = NGrams(columns="note").fit(notes)
    assert not encoder.transform(notes)[-1].to_numpy().any()
    assert encoder.holds() == (False, False)
