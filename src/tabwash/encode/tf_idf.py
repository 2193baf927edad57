"""Tf-idf of hashed character n-grams, which needs no word boundaries and so serves Chinese too."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy import sparse

from tabwash.core.records import Record, insist

# Of a longer text, the beginning says what it is about.
MOST_CHARACTERS = 2_000
MOST_GRAMS = 20_000
# Characters at a time, which bounds the memory.
CHUNK = 1_000_000
# From here up a character is a word or a syllable, so one or two of them say as much as three or four letters.
FIRST_IDEOGRAPH = 0x2E80
_BITS = 22
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class TfIdf(Record):
    # Ascending hashes of the n-grams that enough rows share, and the weight of each.
    grams: np.ndarray
    idf: np.ndarray

    def __post_init__(self) -> None:
        insist(self.grams.shape == self.idf.shape, "n-grams")

    @classmethod
    def of(cls, texts: pl.Series, least_rows: int) -> "TfIdf":
        counts = texts.drop_nulls().alias("text").value_counts().sort("text")
        rows, start = np.zeros(2**_BITS), 0
        for chunk in _counted(counts["text"]):
            times = counts["count"][start : (start := start + chunk.shape[0])].to_numpy()
            np.add.at(rows, chunk.indices, np.repeat(times, np.diff(chunk.indptr)))
        shared = np.flatnonzero(rows >= least_rows)
        grams = np.sort(shared[np.argsort(-rows[shared], kind="stable")[:MOST_GRAMS]])
        return cls(grams.astype(np.int32), (1 + np.log((1 + len(texts)) / (1 + rows[grams]))).astype(np.float32))

    def vectors(self, texts: pl.Series) -> Iterator[sparse.csr_array]:
        """(texts, grams) in chunks of rows: of length 1, or 0 for a gap or a text without a known n-gram."""
        for chunk in _counted(texts.fill_null("")):
            known = chunk[:, self.grams]
            known.data = (1 + np.log(known.data)) * self.idf[known.indices]
            lengths = np.sqrt(known.multiply(known).sum(axis=1))
            known.data /= np.repeat(lengths, np.diff(known.indptr))
            yield known


def _counted(texts: pl.Series) -> Iterator[sparse.csr_array]:
    plain = texts.str.head(MOST_CHARACTERS).str.normalize("NFKC").str.to_lowercase()
    padded = " " + plain.str.replace_all(r"[\s\x00]+", " ").str.strip_chars() + " "
    sizes = padded.str.len_chars().to_numpy().astype(np.int64)
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // CHUNK)) + 1
    for start, stop in zip([0, *cuts], [*cuts, len(sizes)], strict=True):
        letters = np.frombuffer("".join(padded[start:stop]).encode("utf-32-le"), np.uint32).astype(np.uint64)
        owners = np.repeat(np.arange(stop - start), sizes[start:stop])
        hashes, is_ideographic = np.zeros(len(letters), np.uint64), np.zeros(len(letters), bool)
        rows, grams = [], []
        for n in range(1, 5):
            last = letters[n - 1 :]
            hashes = (hashes[: len(last)] + last) * _MIXER
            is_ideographic = is_ideographic[: len(last)] | (last >= FIRST_IDEOGRAPH)
            kept = (owners[: len(last)] == owners[n - 1 :]) & (is_ideographic == (n <= 2))
            rows.append(owners[: len(last)][kept])
            grams.append((hashes[kept] >> np.uint64(64 - _BITS)).astype(np.int32))
        places = np.concatenate(rows), np.concatenate(grams)
        counts = sparse.csr_array((np.ones(len(places[0]), np.float32), places), shape=(stop - start, 2**_BITS))
        # SciPy 1.13 does not do so by itself.
        counts.sum_duplicates()
        yield counts
