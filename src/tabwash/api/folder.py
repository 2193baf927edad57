"""Output folders: results appear whole or not at all, and nothing is overwritten unasked."""

import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tabwash.core.errors import InputError

FINDINGS, SUMMARY, CHANGES, FITTED = "findings.csv", "summary.json", "changes.csv", "fitted.zip"
REPORT, RECIPE, PARTS = "report.html", "recipe.toml", "clean"
TABLES = ("clean.csv", "clean.xlsx", "clean.parquet")


def earlier_results(out: Path) -> list[Path]:
    """The files of an earlier run in this folder."""
    found = [out / name for name in (*TABLES, CHANGES, FINDINGS, REPORT, RECIPE, FITTED, SUMMARY, "decisions.jsonl")]
    return [path for path in [*found, *sorted((out / PARTS).glob("part-*"))] if path.exists()]


def check_free(out: Path, force: bool, inputs: Iterable[Path | None] = ()) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, but results go into a folder. Choose another with --out.")
    earlier = earlier_results(out)
    for path in (path for path in inputs if path and path.exists()):
        if any(path.samefile(result) for result in earlier):
            raise InputError(f"Results in {out} would overwrite the input, {path}. Choose another folder with --out.")
    if earlier and not force:
        raise InputError(f"{earlier[0]} is already there. Use --force to replace it, or --out for another folder.")


def nearest_existing(out: Path) -> Path:
    """The folder, or the one that it will be made in: on the same disk, so that files move there by renaming."""
    return next(folder for folder in (out.absolute(), *out.absolute().parents) if folder.exists())


@contextmanager
def staged(out: Path, replacing: Iterable[Path] = ()) -> Iterator[Path]:
    """A scratch folder whose files move into `out` when the block ends well. Those in `replacing` then go."""
    scratch = nearest_existing(out) / f".tabwash-{uuid.uuid4().hex[:8]}"
    try:
        (scratch / "new").mkdir(parents=True)
        yield scratch / "new"
        if out.exists():
            _swap(scratch, out, list(replacing))
        else:
            out.parent.mkdir(parents=True, exist_ok=True)
            (scratch / "new").rename(out)
    except OSError as error:
        advice = " If it is open in another program, close it." if isinstance(error, PermissionError) else ""
        raise InputError(f"Nothing was written to {out}: {error.strerror or error}.{advice}") from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _swap(scratch: Path, out: Path, replacing: list[Path]) -> None:
    """Renames alone, which need no disk space and are taken back if one fails or is interrupted."""
    new = [(path, out / path.relative_to(scratch / "new")) for path in sorted((scratch / "new").rglob("*"))]
    arrivals = [(path, place) for path, place in new if path.is_file()]
    old = dict.fromkeys(path for path in [*replacing, *(place for _, place in arrivals)] if path.exists())
    moves = [(path, scratch / f"old-{number}") for number, path in enumerate(old)] + arrivals
    begun = []
    try:
        for origin, place in moves:
            place.parent.mkdir(parents=True, exist_ok=True)
            begun.append((origin, place))
            origin.rename(place)
    except BaseException:
        for origin, place in reversed(begun):
            with suppress(FileNotFoundError):
                place.rename(origin)
        raise
