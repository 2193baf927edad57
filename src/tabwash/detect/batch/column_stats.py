"""Summary statistics of one column, the same for the fitted table and for a new one."""

import zlib
from collections.abc import Sequence

import numpy as np
import polars as pl

from tabwash.core import clock
from tabwash.core.frames import holds_numbers
from tabwash.core.records import Record, insist
from tabwash.core.table import label_counts

LEVELS = np.array([0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])
MEDIAN = len(LEVELS) // 2
# Stretches of consecutive rows, which show how much a statistic moves within one file.
BLOCKS, BLOCK_ROWS = 16, 20
# How labels are written. A label may have none of these styles.
STYLES = {
    "lower": r"^[^\p{Lu}]*\p{Ll}[^\p{Lu}]*$",
    "upper": r"^[^\p{Ll}]*\p{Lu}[^\p{Ll}]*$",
    "mixed": r"\p{Lu}.*\p{Ll}|\p{Ll}.*\p{Lu}",
    "digits": r"^[\d.,+-]+$",
}


class Mean(Record):
    """A mean or share, with its batch-means variance."""

    value: float
    rows: int
    # Of one row, and between stretches of rows beyond what that explains.
    variance: float
    wander: float

    @classmethod
    def of(cls, values: np.ndarray) -> "Mean":
        if not len(values):
            return cls(0.0, 0, 0.0, 0.0)
        variance, blocks = float(values.var()), min(BLOCKS, len(values) // BLOCK_ROWS)
        if blocks < 2:
            return cls(float(values.mean()), len(values), variance, 0.0)
        size = len(values) // blocks
        means = values[: blocks * size].reshape(blocks, size).mean(axis=1)
        return cls(float(values.mean()), len(values), variance, max(0.0, float(means.var(ddof=1)) - variance / size))

    def standard_error(self, rows: int) -> float:
        """Of its difference from the mean of so many new rows. Wander does not average out."""
        seen = max(self.rows, 1)
        return float(np.sqrt((self.variance + 1 / (seen + 1) ** 2) * (1 / max(rows, 1) + 1 / seen) + self.wander))


class NumberStats(Record):
    # At LEVELS: of the values, and of the log10 of the sizes of those that are not 0.
    quantiles: np.ndarray
    magnitudes: np.ndarray
    magnitude: Mean
    zero: Mean
    negative: Mean
    whole: float
    # The least difference between two values; 0 if all are equal.
    step: float
    # Whether the values only rise or only fall down the file, as those of a counter or of a period's number do.
    monotone: bool

    def __post_init__(self) -> None:
        insist(self.quantiles.shape == self.magnitudes.shape == LEVELS.shape, "quantiles")

    @classmethod
    def of(cls, values: np.ndarray) -> "NumberStats":
        magnitudes, steps = np.log10(np.abs(values[values != 0])), np.sign(np.diff(values))
        return cls(
            _quantiles(values),
            _quantiles(magnitudes),
            Mean.of(magnitudes),
            Mean.of(values == 0),
            Mean.of(values < 0),
            float((values == np.round(values)).mean()),
            float(np.diff(distinct).min()) if len(distinct := np.unique(values)) > 1 else 0.0,
            bool(steps.min(initial=0) == 0 or steps.max(initial=0) == 0),
        )


class LabelStats(Record):
    # Only of labels that may be stored.
    shares: dict[str, Mean]
    styles: dict[str, Mean]
    # One byte of the commonest label's checksum: enough to miss it, too little to read it back.
    commonest_checksum: int
    commonest: Mean
    # The share of the file's last third whose labels the rest does not have.
    turnover: float

    @property
    def unnamed(self) -> float:
        return 1 - sum(share.value for share in self.shares.values())

    @classmethod
    def of(cls, labels: pl.Series, named: Sequence[str]) -> "LabelStats":
        counts, cut = label_counts(labels), 2 * len(labels) // 3
        distinct = counts["label"]
        places = labels.cast(pl.Enum(distinct)).to_physical().to_numpy()
        place_of = {label: place for place, label in enumerate(distinct)} if named else {}
        return cls(
            {label: Mean.of(places == place_of.get(label, -1)) for label in named},
            {style: Mean.of(distinct.str.contains(pattern).to_numpy()[places]) for style, pattern in STYLES.items()},
            checksum(distinct[0]),
            Mean.of(places == 0),
            float(1 - np.isin(places[cut:], places[:cut]).mean()),
        )


class ColumnStats(Record):
    blank: Mean
    # The share of the commonest value among the known ones, and the most rows in a row that had one value.
    modal: float
    longest_run: int
    numbers: NumberStats | None
    labels: LabelStats | None

    @classmethod
    def of(cls, column: pl.Series, known: pl.Series, named: Sequence[str], longest_run: int = 0) -> "ColumnStats":
        """From a column and its `known_values`."""
        blank = Mean.of(column.is_null().to_numpy())
        if not len(known):
            return cls(blank, 0.0, longest_run, None, None)
        return cls(
            blank,
            float(known.unique_counts().to_numpy().max() / len(known)),
            longest_run,
            NumberStats.of(known.to_numpy()) if known.dtype == pl.Float64 else None,
            LabelStats.of(known, named) if known.dtype == pl.String else None,
        )


def known_values(column: pl.Series, kind: str) -> pl.Series:
    """Without gaps: finite floats, times, or else text."""
    known = column.drop_nulls()
    if kind == "number" and holds_numbers(known.dtype):
        floats = known.cast(pl.Float64)
        return floats.filter(floats.is_finite())
    return known if known.dtype.is_temporal() else clock.label_text(known)


def checksum(label: str) -> int:
    return zlib.crc32(label.encode()) & 0xFF


def _quantiles(values: np.ndarray) -> np.ndarray:
    """In half the digits of a float, so that they are no copies of cells."""
    if not len(values):
        return np.zeros(len(LEVELS))
    mantissas, exponents = np.frexp(np.sort(values)[(LEVELS * (len(values) - 1)).round().astype(int)])
    return np.ldexp(np.round(mantissas * 2**20) / 2**20, exponents)
