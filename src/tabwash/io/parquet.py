"""A Parquet file's frame."""

import io
from pathlib import Path

import polars as pl

from tabwash.core.errors import InputError
from tabwash.io import limits
from tabwash.io.types.zones import zone_named

PANDAS_INDEX = "__index_level_"  # how the name starts under which pandas stores a nameless index


def read_parquet(path: Path) -> pl.DataFrame:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with path.open("rb") as stream:
            file = pq.ParquetFile(stream)
            schema = file.schema_arrow
            limits.check_size(len(schema), file.metadata.num_rows)
            # Polars knows zones by name only, and no offset such as +05:30.
            offsets = {
                at: one.type for at, one in enumerate(schema) if getattr(one.type, "tz", None) and ":" in one.type.tz
            }
            # Nor does it keep the order of another program's categories.
            ordered = [one.name for one in schema if getattr(one.type, "ordered", False)]
            if not offsets and not ordered:
                return pl.read_parquet(path, glob=False, hive_partitioning=False)
            table = file.read().unify_dictionaries()
        for at, kind in offsets.items():
            instants = table.column(at).cast(pa.timestamp(kind.unit, "UTC"))
            zone = zone_named(pl.Series(instants), kind.tz)
            table = table.set_column(at, schema[at].name, instants.cast(pa.timestamp(kind.unit, zone)))
        frame = pl.DataFrame(table)
        return frame.with_columns(
            frame[name].cast(pl.String).cast(pl.Enum(table[name].chunk(0).dictionary.to_pylist()))
            for name in ordered
            if frame.height and frame.schema[name] == pl.Categorical
        )
    except (pa.ArrowException, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        cause = "damaged or truncated" if path.stat().st_size else "empty"
        raise InputError(f"The Parquet file is {cause}. Export it again.") from None


def foreign_as_text(frame: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Of each column of an extension type, which no step can handle: its `text` as pandas shows it, and its `value`."""
    foreign = [column for column in frame if isinstance(column.dtype, pl.BaseExtension)]
    if not foreign:
        return {}
    import pandas as pd

    # pandas learns its own types on the way through Parquet.
    packed = io.BytesIO()
    pl.DataFrame(foreign).write_parquet(packed)
    shown = pd.read_parquet(packed)
    return {
        column.name: pl.DataFrame(
            {"text": pl.Series(list(map(str, shown[column.name]))).set(column.is_null(), None), "value": column}
        )
        for column in foreign
    }
