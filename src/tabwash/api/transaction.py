"""One writer at a time in a folder, and renames under a journal, so that the next run finishes a killed one."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple

from tabwash.core.errors import InputError

# Both lie in the folder itself, which is on the right disk and can be written to. Neither outlasts a run.
LOCK, WORK = ".tabwash.lock", ".tabwash-work"
JOURNAL, NEW, OLD = f"{WORK}/journal.json", f"{WORK}/new", f"{WORK}/old"

_held: ContextVar[frozenset[Path]] = ContextVar("held", default=frozenset())


class Exchange(NamedTuple):
    """Files by their paths in the folder."""

    # Each with the digest under which it may be deleted. Any other content is kept under another name.
    leaving: dict[str, str | None]
    # They wait in NEW.
    arriving: list[str]


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_inside(name: object) -> bool:
    """Whether a path that was read from a file stays within its folder, on any system."""
    path = PureWindowsPath(name if isinstance(name, str) else "")
    return bool(path.parts) and not path.anchor and ".." not in path.parts


@contextmanager
def locked(out: Path, wait: float = 0) -> Iterator[None]:
    """Take the folder, or refuse after so many seconds. Re-entrant. The system frees it when a run is killed."""
    from filelock import FileLock, Timeout

    place = out.resolve()
    if place in _held.get():
        yield
        return
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, but results go into a folder. Choose another with --out.")
    # The sheets of a workbook change together, under the journal of the folder that holds them.
    settle(place.parent, wait)
    made = [folder for folder in (place, *place.parents) if not folder.exists()]
    lock, token = FileLock(place / LOCK), _held.set(_held.get() | {place})
    try:
        with as_input_error(out):
            try:
                lock.acquire(timeout=wait)
            except Timeout:
                raise InputError(
                    f"Another run of tabwash is using {out}. Wait for it, or choose another folder with --out."
                ) from None
            _recover(place)
        yield
    finally:
        _held.reset(token)
        if lock.is_locked:
            if not (place / JOURNAL).exists():
                shutil.rmtree(place / WORK, ignore_errors=True)
            # Whoever opened the file meanwhile sees that it is gone, and tries again. On Windows, release deletes it.
            with suppress(OSError):
                (place / LOCK).unlink()
            lock.release()
        _prune(made)


def settle(out: Path, wait: float) -> None:
    """Before reading from a folder: let renames that are under way end, and finish those of a killed run."""
    if (out / JOURNAL).exists():
        with locked(out, wait):
            pass


@contextmanager
def as_input_error(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = " If a file is open in another program, close it." if isinstance(error, PermissionError) else ""
        raise InputError(f"Nothing was written to {out}: {error.strerror or error}.{advice}") from None


def prune_above(out: Path, names: Iterable[str | Path]) -> None:
    """Remove the subfolders that these files have left empty."""
    _prune([out / folder for name in names for folder in Path(name).parents[:-1]])


def _prune(folders: list[Path]) -> None:
    for folder in sorted(set(folders), reverse=True):
        with suppress(OSError):
            folder.rmdir()


def commit(out: Path, exchange: Exchange) -> dict[Path, Path]:
    """Renames alone, which need no disk space and are taken back if one fails. Gives the files that were kept."""
    moves = _moves(out, exchange)
    begun: list[tuple[Path, Path]] = []
    (out / WORK / "draft").write_text(json.dumps(exchange), encoding="utf-8")
    (out / WORK / "draft").replace(out / JOURNAL)
    try:
        _rename(moves, begun)
    except BaseException:
        for origin, place in reversed(begun):
            with suppress(FileNotFoundError):
                place.rename(origin)
        (out / JOURNAL).unlink()
        prune_above(out, (place.relative_to(out) for _, place in begun))
        raise
    (out / JOURNAL).unlink()
    shutil.rmtree(out / OLD, ignore_errors=True)
    return {origin: place for origin, place in moves if out / WORK not in (*origin.parents, *place.parents)}


def _recover(out: Path) -> None:
    """The journal is written once all new files are whole, so a run that left one can be finished."""
    if (out / JOURNAL).exists():
        try:
            exchange = Exchange(*json.loads((out / JOURNAL).read_bytes()))
            sound = all(map(is_inside, [*exchange.leaving.keys(), *exchange.arriving]))
        except (ValueError, TypeError, AttributeError):
            sound = False
        if not sound:
            raise InputError(f"{out / JOURNAL} is damaged. Take what you need from {out / WORK}, and delete it.")
        # All that went there was unchanged, and is not needed again.
        shutil.rmtree(out / OLD, ignore_errors=True)
        _rename(_moves(out, exchange), [])
        (out / JOURNAL).unlink()
        prune_above(out, exchange.leaving)
    shutil.rmtree(out / WORK, ignore_errors=True)


def _moves(out: Path, exchange: Exchange) -> list[tuple[Path, Path]]:
    """What is left to do, from any point of the exchange. Files are judged as they are now."""
    waiting = [name for name in exchange.arriving if (out / NEW / name).exists()]
    arrived = set(exchange.arriving) - set(waiting)
    moves, kept = [], []
    for name in dict.fromkeys([*exchange.leaving, *waiting]):
        path = out / name
        if name in arrived or not (path.exists() or path.is_symlink()):
            continue
        if path.is_file() and exchange.leaving.get(name) and exchange.leaving[name] == digest(path):
            moves.append((path, out / OLD / name))
        else:
            kept.append(name)
    number = next(n for n in count(1) if not any((out / _aside(name, n)).exists() for name in kept))
    moves += [(out / name, out / _aside(name, number)) for name in kept]
    return moves + [(out / NEW / name, out / name) for name in waiting]


def _aside(name: str, number: int) -> PurePosixPath:
    """earlier-findings-1.csv. A part leaves its folder, where it would be read as more rows of the new table."""
    path = PurePosixPath(name)
    if path.name.startswith("part-"):
        return path.parent.with_name(f"earlier-{path.parent.name}-{number}") / path.name
    return path.with_name(f"earlier-{path.stem}-{number}{path.suffix}")


def _rename(moves: list[tuple[Path, Path]], begun: list[tuple[Path, Path]]) -> None:
    for origin, place in moves:
        place.parent.mkdir(parents=True, exist_ok=True)
        begun.append((origin, place))
        origin.rename(place)
