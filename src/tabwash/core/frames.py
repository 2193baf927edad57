"""The table edge: pandas, Polars and NumPy become one Polars frame, and go back as they came."""

import datetime
import decimal
import numbers
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.errors import InputError

# The objects that a column can hold as values, by those that can share one.
_FAMILIES = (str, numbers.Real | decimal.Decimal, datetime.date, datetime.time, datetime.timedelta)


def holds_numbers(dtype: pl.DataType) -> bool:
    """True and false count as 1 and 0."""
    return dtype.is_numeric() or dtype == pl.Boolean


def as_floats(column: pl.Series, strict: bool = True) -> np.ndarray:
    """With NaN for gaps. It may be read-only."""
    floats = column.cast(pl.Float64, strict=strict)
    # Filling first is three times as fast on a long column, but its fixed cost would slow a short one.
    return (floats.fill_null(np.nan) if len(floats) > 50_000 and floats.has_nulls() else floats).to_numpy()


def free_name(wanted: str, frame: pl.DataFrame) -> str:
    return free_name(f"{wanted}_", frame) if wanted in frame else wanted


def is_opaque(dtype: pl.DataType) -> bool:
    """Whether the cells are lists, bytes or objects, which are neither compared nor written as labels."""
    return dtype.is_nested() or dtype in (pl.Object, pl.Binary)


def is_pandas(data: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, pandas.DataFrame | pandas.Series)


@dataclass(frozen=True, eq=False)
class InputAdapter:
    """A user's table as a Polars frame, with NaN made null, and the way back."""

    frame: pl.DataFrame
    source: Any
    # The column that stands in for a pandas time index.
    index_column: str | None = None

    @property
    def named(self) -> bool:
        if is_pandas(self.source):
            return all(isinstance(name, str) for name in self.source.columns)
        return isinstance(self.source, pl.DataFrame)

    def matched(self, names: list[str], had_names: bool, estimator: str) -> "InputAdapter":
        """The table with the fitted columns' names, given by position where either has no names."""
        # Labels that are no text, such as years, count as names where they are those of the fitted table.
        if (had_names and self.named) or set(self.frame.columns) - {self.index_column} == set(names):
            return self
        if (width := self.frame.width - bool(self.index_column)) != len(names):
            raise InputError(f"X has {width} features, but {estimator} is expecting {len(names)} features as input.")
        return replace(self, frame=self.frame.rename(dict(zip(self.frame.columns, names, strict=False))))

    def restore(self, frame: pl.DataFrame, rows: np.ndarray | slice | None = slice(None)) -> Any:
        """The frame in the user's kind. `rows` are its rows' places in the input; None for new rows."""
        if is_pandas(self.source):
            return self._to_pandas(frame, rows)
        if isinstance(self.source, pl.DataFrame):
            return frame
        if not frame.width:
            return np.empty((frame.height or self.frame.height, 0))
        if all(holds_numbers(dtype) for dtype in frame.dtypes):
            return frame.to_numpy(writable=True)
        return np.array(frame.rows(), dtype=object).reshape(frame.shape)

    def frame_like(self, frame: pl.DataFrame) -> Any:
        """A frame about the table, such as its findings: pandas for pandas, otherwise Polars."""
        return frame.to_pandas() if is_pandas(self.source) else frame

    def for_file(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The frame with the text of each foreign object in place of its stand-in. Real bytes stay."""
        if not is_pandas(self.source):
            return frame
        held = zip(self.frame.columns, (values for _, values in self.source.items()), strict=False)
        return frame.with_columns(
            frame[name].cast(pl.String)
            for name, values in held
            if frame.schema.get(name) == pl.Binary and not any(isinstance(item, bytes) for item in values)
        )

    def _to_pandas(self, frame: pl.DataFrame, rows: np.ndarray | slice | None) -> Any:
        import pandas as pd

        source = self.source.iloc[slice(None) if rows is None else rows]
        before = self.frame if rows is None else self.frame[rows]
        labels = dict(zip(self.frame.columns, source.columns, strict=False))
        columns = {}
        for column in frame.drop(self.index_column or [], strict=False):
            label = labels.get(column.name, column.name)
            if column.name not in labels:
                columns[label] = column.to_pandas().array
            elif rows is not None and column.equals(before[column.name], check_dtypes=True):
                columns[label] = source[label].reset_index(drop=True)
            else:
                columns[label] = _like(column, before[column.name].dtype, self.source[label])
        index = pd.RangeIndex(frame.height) if rows is None else source.index
        if rows is None and self.index_column in frame.columns:
            index = pd.Index(frame[self.index_column].to_pandas().array, name=source.index.name)
        restored = pd.DataFrame(columns, index=pd.RangeIndex(len(index))).set_axis(index)
        if source.columns.nlevels == 1:
            return restored.rename_axis(columns=source.columns.name)
        return restored.rename_axis(columns=source.columns.names) if restored.columns.nlevels > 1 else restored


def _like(column: pl.Series, polars_dtype: pl.DataType, source: Any) -> Any:
    """A changed column in pandas, in its former dtype where that still holds its values."""
    import pandas as pd

    pandas_dtype = source.dtype
    if column.dtype == polars_dtype == pl.Binary and pandas_dtype.kind == "O":
        objects = {_stand_in(item): item for item in source}
        return pd.Series([objects.get(item, item) for item in column], dtype=object)
    if column.dtype == polars_dtype and isinstance(pandas_dtype, pd.PeriodDtype):
        return column.to_pandas().dt.to_period(pandas_dtype.freq)
    if isinstance(pandas_dtype, pd.CategoricalDtype) and not column.dtype.is_float():
        values = column.to_list()
        known = list(pandas_dtype.categories)
        if isinstance(polars_dtype, pl.Enum) and not column.dtype.is_numeric():
            by_label = dict(zip(polars_dtype.categories, known, strict=True))
            values = [by_label.get(value, value) for value in values]
        categories = dict.fromkeys([*known, *(value for value in values if value is not None)])
        if len(categories) == len(known) or column.dtype == polars_dtype:
            return pd.Categorical(values, list(categories), ordered=bool(pandas_dtype.ordered))
    if column.dtype == polars_dtype and not (pandas_dtype == np.bool_ and column.has_nulls()):
        with suppress(TypeError, ValueError):
            return column.to_pandas(use_pyarrow_extension_array=True).astype(pandas_dtype)
    return column.to_pandas().array


def adapt(data: Any, *, time_index: str | bool = False, least_rows: int = 0) -> InputAdapter:
    """Take in a table. With `time_index` (True, or the name to match), a pandas time index is a column."""
    if isinstance(data, pl.Series):
        data = data.to_frame()
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if isinstance(data, pl.DataFrame):
        return InputAdapter(_without_nan(data), data)
    if is_pandas(data):
        return _enter_pandas(data.to_frame() if data.ndim == 1 else data, time_index)
    return _enter_array(data, least_rows)


def check_names(names: Iterable[str]) -> None:
    for name in names:
        if name.startswith("^") and name.endswith("$"):
            raise InputError(
                f"Column {name!r} starts with ^ and ends with $, which Polars takes as a pattern. Rename it."
            )


def _without_nan(frame: pl.DataFrame) -> pl.DataFrame:
    check_names(frame.columns)
    floats = frame.select(pl.selectors.float().is_nan().any())
    marred = [frame[has_nan.name].fill_nan(None) for has_nan in floats if has_nan[0]]
    return frame.with_columns(marred) if marred else frame


def _enter_pandas(data: Any, time_index: str | bool) -> InputAdapter:
    names = [str(label) for label in data.columns]
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f"Two columns are named {repeated[0]!r}. Give each column its own name.")
    columns = [to_series(data.iloc[:, position], name) for position, name in enumerate(names)]
    index_column = None
    wanted = (
        data.index.dtype.name.startswith(("datetime", "timestamp", "period", "timedelta", "duration"))
        if time_index is True
        else time_index == data.index.name
    )
    if time_index and wanted and str(data.index.name or "index") not in names:
        index_column = str(data.index.name or "index")
        columns.append(to_series(data.index.to_series(), index_column))
    return InputAdapter(pl.DataFrame(columns, height=len(data)), data, index_column)


def _enter_array(data: Any, least_rows: int) -> InputAdapter:
    from sklearn.utils import check_array

    if isinstance(data, list | tuple):
        # As objects, or NumPy would turn the numbers beside a label into text.
        data = np.array(data, dtype=object)
        data = data[:, None] if data.ndim == 1 else data
    array = check_array(_unmasked(data), dtype=None, ensure_all_finite=False, ensure_min_samples=least_rows)
    if array.dtype == np.float64 and array.size:
        return InputAdapter(_from_floats(array), array)
    columns = [to_series(array[:, position], f"x{position}") for position in range(array.shape[1])]
    if foreign := [column.name for column in columns if column.dtype == pl.Binary and array.dtype == object]:
        # In scikit-learn's words. A frame's column of objects passes through, but an array has one type.
        raise TypeError(f"Column {foreign[0]!r}: each argument must be a string or a number.")
    return InputAdapter(pl.DataFrame(columns), array)


def _unmasked(data: Any) -> Any:
    if not isinstance(data, np.ma.MaskedArray):
        return data
    if not np.ma.is_masked(data):
        return data.data
    if data.dtype.kind in "fiub":
        return np.where(data.mask, np.nan, data.data)
    return np.where(data.mask, np.array(None), data.data.astype(object))


def _from_floats(array: np.ndarray) -> pl.DataFrame:
    """The common case, turned in blocks that fit the cache instead of being read once per column."""
    columns, block = np.empty(array.shape[::-1]), max(16, 20_000 // array.shape[1])
    for start in range(0, len(array), block):
        columns[:, start : start + block] = array[start : start + block].T
    return pl.DataFrame([pl.Series(f"x{at}", values, nan_to_null=True) for at, values in enumerate(columns)])


def to_series(values: Any, name: str) -> pl.Series:
    """One column or target of any kind, with NaN made null."""
    if is_pandas(values) and values.ndim == 1:
        if values.dtype.name.startswith("period"):
            values = values.dt.to_timestamp()
        if values.dtype.name.startswith("interval"):
            values = values.astype("category")
        if values.dtype == "category":
            return _from_categories(values, name)
        if values.dtype == object or values.dtype.kind == "c":
            return _from_objects(values.astype(object).where(values.notna(), None), name)
        values = pl.from_pandas(values.reset_index(drop=True))
    if not isinstance(values, pl.Series):
        array = np.asarray(_unmasked(values), dtype=object if isinstance(values, list) else None)
        array = array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array
        if array.ndim != 1:
            raise InputError(f"{name} must be one column of values, but its shape is {array.shape}.")
        if array.dtype == object:
            return _from_objects(array, name)
        values = pl.Series(np.ascontiguousarray(array))
    return _without_nan(values.alias(name).to_frame()).to_series()


def _from_categories(values: Any, name: str) -> pl.Series:
    """Ordered categories and intervals become an Enum of their labels, which keeps the order."""
    categories, codes = values.cat.categories, values.cat.codes.to_numpy()
    if values.cat.ordered or categories.dtype.name.startswith("interval"):
        labels = list(dict.fromkeys(text.cell(item) or "" for item in categories))
        if len(labels) < len(categories):
            raise InputError(f"Column {name!r} has two categories that are spelled the same. Rename one.")
        known = pl.Series(name, labels, dtype=pl.Enum(labels))
    else:
        known = _from_objects(categories.astype(object), name)
        known = known.cast(pl.Categorical) if known.dtype == pl.String else known
    return known.gather(pl.Series(codes, dtype=pl.Int64).replace(-1, None))


def _from_objects(objects: Iterable[Any], name: str) -> pl.Series:
    cells = [item.item() if isinstance(item, np.generic) else item for item in objects]
    cells = [None if isinstance(item, float) and item != item else item for item in cells]
    types = {type(item) for item in cells} - {type(None)}
    families = {next((family for family in _FAMILIES if issubclass(kind, family)), None) for kind in types}
    if None in families:
        return pl.Series(name, [_stand_in(item) for item in cells], dtype=pl.Binary)
    # Polars would make a count of microseconds of a date among numbers, and null of what it cannot hold.
    if len(families) <= 1:
        column = pl.Series(name, cells, dtype=None if types else pl.Float64, strict=False)
        is_rounded = column.dtype.is_float() and any(type(item) is int and abs(item) > 2**53 for item in cells)
        if column.dtype != pl.Object and not is_rounded and column.null_count() == sum(item is None for item in cells):
            return column
    return pl.Series(name, [None if item is None else str(item) for item in cells], dtype=pl.String)


def _stand_in(item: Any) -> bytes | None:
    """For a list, a UUID or any other object: bytes, which steps compare but leave alone."""
    return item if item is None or isinstance(item, bytes) else str(item).encode(errors="backslashreplace")


def positional(columns: list[pl.Series]) -> pl.DataFrame:
    """The columns as c0, c1, ..., so that in expressions no name is taken for a pattern or clashes with ours."""
    return pl.DataFrame([column.alias(f"c{position}") for position, column in enumerate(columns)])


def write_cells(column: pl.Series, rows: np.ndarray, new: np.ndarray | pl.Series) -> pl.Series:
    """The column with new values (NaN or null for a gap) at these rows, in its own dtype if they fit."""
    if not len(rows):
        return column
    values = to_series(new, column.name)
    dtype: Any = column.dtype
    if dtype == pl.Boolean and values.dtype == pl.String:
        values = values.replace_strict({"true": "1", "false": "0"}, default=values)
    if holds_numbers(dtype) and values.dtype == pl.String:
        numbers = values.cast(pl.Float64, strict=False)
        values = numbers if numbers.null_count() == values.null_count() else values
    if dtype == pl.Null or (values.dtype == pl.String and not _holds_labels(dtype, values)):
        column, dtype = column.cast(values.dtype), values.dtype
    elif (dtype.is_integer() or dtype == pl.Boolean) and not _holds_exactly(dtype, values):
        dtype = pl.Float64
    via = pl.String if dtype in (pl.Categorical, pl.Enum) else dtype
    order = np.argsort(rows)
    return column.cast(via).clone().scatter(rows[order], values.cast(via)[order]).cast(dtype)


def _holds_labels(dtype: pl.DataType, labels: pl.Series) -> bool:
    if isinstance(dtype, pl.Enum):
        return labels.cast(dtype, strict=False).null_count() == labels.null_count()
    return dtype in (pl.String, pl.Categorical)


def _holds_exactly(dtype: pl.DataType, values: pl.Series) -> bool:
    return values.cast(dtype, strict=False).cast(values.dtype).equals(values)
