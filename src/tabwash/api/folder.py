"""Output folders: results appear whole or not at all, and replace only unchanged files that tabwash wrote."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from tabwash.api.manifest import ACCOUNT, SUMMARY, earlier_files, files_in, own_summary
from tabwash.api.transaction import NEW, Exchange, as_input_error, commit, digest, locked, prune_above
from tabwash.core.errors import InputError


def subfolders(sheets: Sequence[str | None]) -> list[str]:
    """A folder name for each sheet that is safe on every system. A lone table needs none."""
    names: list[str] = []
    for name in map(_safe, sheets):
        while name.lower() in map(str.lower, names) or re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)\d", name):
            name += "_"
        names.append(name)
    return names if len(names) > 1 else [""]


def _safe(sheet: str | None) -> str:
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", str(sheet)).strip(" .")[:80] or "sheet"


def sheet_folders(out: Path) -> list[str]:
    """Those of a workbook's earlier results: two or more from one file, each named after its sheet."""
    by_workbook = defaultdict(list)
    for place in sorted(path.parent for path in out.glob(f"*/{SUMMARY}")):
        source = (own_summary(place) or {}).get("input", {})
        if source.get("sheet") is not None and place.name.rstrip("_") == _safe(source["sheet"]).rstrip("_"):
            by_workbook[str(source["name"])].append(place.name)
    return [name for names in by_workbook.values() if len(names) > 1 for name in names]


def _concerned(out: Path, places: Sequence[str]) -> list[str]:
    """The folder, and those of its sheets, new and old. On some systems jan and Jan are one."""
    new = {_identity(out / place) for place in places if (out / place).exists()}
    return list(dict.fromkeys(["", *places, *(old for old in sheet_folders(out) if _identity(out / old) not in new)]))


def _earlier(out: Path, places: Sequence[str]) -> dict[str, str | None]:
    return {
        str(PurePosixPath(place, name)): written
        for place in _concerned(out, places)
        for name, written in earlier_files(out / place).items()
    }


def check_free(out: Path, force: bool, inputs: Sequence[Path] = (), places: Sequence[str] = ("",)) -> None:
    """What can be refused before the long work. `places` are the subfolders that get results."""
    names = [*_earlier(out, places), *(str(PurePosixPath(place, name)) for place in places for name in ACCOUNT)]
    _check_names(out, names, force, inputs)


def _check_names(out: Path, names: list[str], force: bool, inputs: Sequence[Path]) -> None:
    taken = [out / name for name in names if (out / name).exists()]
    identities = set(map(_identity, taken))
    for path in inputs:
        if path.exists() and _identity(path) in identities:
            raise InputError(f"Results in {out} would overwrite the input, {path}. Choose another folder with --out.")
    if taken and not force:
        raise InputError(f"{taken[0]} is already there. Use --force to replace it, or --out for another folder.")


def _identity(path: Path) -> tuple[int, int]:
    facts = path.stat()
    return facts.st_dev, facts.st_ino


@dataclass
class Stage:
    # Where the new files are written.
    scratch: Path
    # Afterwards: each file that stood in the way and could not be deleted, with its new name.
    kept: dict[Path, Path] = field(default_factory=dict)


@contextmanager
def staged(
    out: Path, force: bool, inputs: Sequence[Path], places: Sequence[str], absorbed: Mapping[str, str]
) -> Iterator[Stage]:
    """The files of the block take the place of the earlier results if it ends well.

    `absorbed` holds the digests of edited files whose content the new ones carry on, so that they too may go.
    """
    with locked(out):
        check_free(out, force, inputs, places)
        with ExitStack() as locks, as_input_error(out):
            for place in _concerned(out, places):
                if (out / place).exists():
                    locks.enter_context(locked(out / place))
            stage = Stage(out / NEW)
            shutil.rmtree(stage.scratch, ignore_errors=True)
            stage.scratch.mkdir(parents=True)
            yield stage
            # A summary says that its results are whole, so it comes last.
            arriving = sorted(files_in(stage.scratch), key=lambda name: PurePosixPath(name).name == SUMMARY)
            _check_names(out, arriving, force, inputs)
            read = {name: was for name, was in absorbed.items() if (out / name).is_file() and digest(out / name) == was}
            leaving = _earlier(out, places) | read
            stage.kept = commit(out, Exchange(leaving, arriving))
        prune_above(out, leaving)
