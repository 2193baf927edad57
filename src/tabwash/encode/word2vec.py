from typing import Literal

import numpy as np
import polars as pl

from tabwash.core.errors import InputError, require
from tabwash.core.messages import msg
from tabwash.core.parameters import Count
from tabwash.core.table import Table
from tabwash.encode.encoder import Encoder

# gensim ignores what follows a sentence's first 10,000 words.
SENTENCE_WORDS = 10_000
# By default training sees about so many words, in 5 to 100 epochs: small tables need many.
TRAINING_WORDS = 1_000_000


class Word2Vec(Encoder):
    """Give each label a vector, so that labels that keep the same company lie close.

    Mikolov and others (2013), with negative sampling, trained by gensim (extra `embed`) on one thread so that it
    is repeatable. A column becomes COLUMN_0, COLUMN_1, ... Gaps, rare and unseen labels get its mean vector.

    Parameters:
        dimensions: The length of the vectors.
        algorithm: cbow predicts a label from its neighbours; skip_gram the neighbours from the label.
        sentence: row takes a row's labels as a sentence. sequence takes one column's labels in each group of `by`,
            in order of `time`. auto is row for several columns, and sequence for one.
        window: In a sequence, how many labels on each side are neighbours. In a row, all are.
        epochs: Passes over the data. By default from 5 for a large table to 100 for a small one.

    >>> baskets = pl.DataFrame({"drink": ["tea", "cola"] * 5, "food": ["cake", "fries"] * 5})
    >>> Word2Vec(dimensions=2).fit_transform(baskets).columns
    ['drink_0', 'drink_1', 'food_0', 'food_1']
    """

    dimensions: Count = 8
    algorithm: Literal["cbow", "skip_gram"] = "cbow"
    sentence: Literal["auto", "row", "sequence"] = "auto"
    window: Count = 5
    epochs: Count | None = None

    context = frozenset({"time", "by"})
    reserved_place = msg("they get the column's mean vector")

    def needs(self) -> list[str]:
        return list(self.kinds_)

    def _fit(self, table: Table) -> None:
        self._refuse_width(self.dimensions, "each column", "Lower `dimensions`.")
        self._fit_levels(table)
        by_row = self.sentence == "row" or (self.sentence == "auto" and len(table.columns) > 1)
        if by_row and len(table.columns) == 1:
            raise InputError(
                f"Word2Vec: {table.columns[0]!r} alone makes no sentence. Add columns, or set sentence=sequence."
            )
        # A word is its column's position and its code, so that equal labels in two columns stay apart.
        words = {
            name: [f"{place} {code}" for code in range(len(self.levels_[name]))]
            for place, name in enumerate(table.columns)
        }
        said = [np.array([*words[name], "", ""], dtype=object)[self._codes(table, name)] for name in table.columns]
        spoken = list(zip(*said, strict=True)) if by_row else _sequences(table, said)
        sentences = [[word for word in sentence if word] for sentence in spoken]
        vectors = self._train(sentences, len(said) if by_row else self.window, by_row) if any(sentences) else {}
        self.vectors_ = {}
        for name in table.columns:
            own = np.array([vectors.get(word, np.zeros(self.dimensions)) for word in words[name]], dtype=float)
            mean = own.mean(axis=0) if len(own) else np.zeros(self.dimensions)
            self.vectors_[name] = np.vstack([*own, mean, mean])
        self._name_columns({name: [f"{name}_{axis}" for axis in range(self.dimensions)] for name in table.columns})

    def _train(self, sentences: list[list[str]], window: int, by_row: bool) -> dict[str, np.ndarray]:
        model = require("gensim.models", "embed").Word2Vec(
            sentences,
            vector_size=self.dimensions,
            sg=int(self.algorithm == "skip_gram"),
            window=window,
            shrink_windows=not by_row,  # The order of a table's columns means nothing.
            min_count=1,
            sample=0,  # Thinning frequent words would discard nearly all of a small vocabulary.
            epochs=self.epochs or int(np.clip(TRAINING_WORDS // sum(map(len, sentences)), 5, 100)),
            workers=1,
            seed=int(self._rng().integers(2**31)),
        )
        return dict(zip(model.wv.index_to_key, model.wv.vectors, strict=True))

    def _make(self, table: Table, source: str) -> list[pl.Series]:
        codes = self._codes(table, source)
        return [pl.Series(axis[codes]) for axis in self.vectors_[source].T]

    def _learned(self) -> pl.DataFrame:
        rows = [
            (name, label, *vector.tolist())
            for name, levels in self.levels_.items()
            for label, vector in zip(levels, self.vectors_[name], strict=False)
        ]
        return pl.DataFrame(rows, ["column", "label", *map(str, range(self.dimensions))], orient="row")


def _sequences(table: Table, columns: list[np.ndarray]) -> list:
    return [
        words[series.rows[start : start + SENTENCE_WORDS]]
        for words in columns
        for series in table.series
        for start in range(0, len(series.rows), SENTENCE_WORDS)
    ]
