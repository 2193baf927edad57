"""The scratch folder that tasks share. A file appears whole, so a task cut short leaves nothing half written."""

import uuid
from pathlib import Path

import polars as pl

from tabwash.core.errors import InputError

# Columns that travel with the data: the row's number across all parts, and its line in its own file.
ROW, LINE = "tabwash:row", "tabwash:line"


def put(frame: pl.DataFrame, scratch: Path, folder: str, number: int) -> None:
    if not scratch.is_dir():
        raise InputError(f"A worker cannot see {scratch}. Input and output must lie on a disk that all workers share.")
    (scratch / folder).mkdir(exist_ok=True)
    draft = scratch / folder / f"{uuid.uuid4().hex}.draft"
    with draft.open("wb") as file:
        frame.write_ipc(file, compression="lz4")
    draft.replace(draft.with_name(f"{number:08}.arrow"))


def get(scratch: Path, folder: str, number: int, columns: list[str] | None = None) -> pl.DataFrame:
    with (scratch / folder / f"{number:08}.arrow").open("rb") as file:
        return pl.read_ipc(file, columns=columns)


def get_all(scratch: Path, folder: str) -> list[pl.DataFrame]:
    return [get(scratch, folder, int(path.stem)) for path in sorted((scratch / folder).glob("*.arrow"))]


def common_schema(schemas: list[pl.Schema]) -> pl.Schema:
    """Whole numbers in one part and decimals in another are decimals in all."""
    return pl.concat([schema.to_frame() for schema in schemas], how="diagonal_relaxed").schema


def conformed(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    return pl.DataFrame([frame[name].cast(dtype) for name, dtype in schema.items() if name in frame.schema])
