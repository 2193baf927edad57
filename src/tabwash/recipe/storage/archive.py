"""fitted.zip: the recipe, and what it learned as JSON and .npy files. Loading runs no code."""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from tabwash.base.step import Step
from tabwash.core import process
from tabwash.core.errors import InputError
from tabwash.core.records import insist
from tabwash.core.version import __version__
from tabwash.recipe.outcome import Fitted
from tabwash.recipe.storage.codec import Decoder, pack
from tabwash.recipe.storage.format_1 import plans, records
from tabwash.recipe.storage.plan_file import from_toml, to_toml
from tabwash.recipe.storage.versions import FORMAT, check_readable

MANIFEST = "fitted.json"
RECIPE = "recipe.toml"
# A zip's own checksums cover each member, and would not notice one that was edited or swapped.
SEAL = "checksum.json"
# Room for a neighbour method that holds ten million rows of 25 columns.
MOST_UNPACKED_BYTES = 2 * 2**30
MOST_TEXT_BYTES = 256 * 2**20
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, SyntaxError, TokenError, MemoryError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError),
)
# `apply` writes out the recipe that it has read. Only the command can know that nobody has altered a step since.
_as_read: WeakKeyDictionary[Fitted, bytes] = WeakKeyDictionary()


def save(fitted: Fitted, path: Path) -> None:
    if fitted in _as_read:
        path.write_bytes(_as_read[fitted])
        return
    arrays: list[np.ndarray] = []
    manifest = {
        "format": FORMAT,
        "version": __version__,
        "columns": fitted.columns,
        "sheet": fitted.sheet,
        "assumptions": pack(fitted.plan.assumptions, arrays),
        "steps": {label: pack(step, arrays) for label, step in fitted.steps.items()},
        "arrays": len(arrays),
    }
    texts = {MANIFEST: json.dumps(manifest, allow_nan=False), RECIPE: to_toml(fitted.plan)}
    _check_size(path.name, sum(map(len, texts.values())), sum(array.nbytes + 256 for array in arrays))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        # Members opened by name carry a fixed date, so the same input gives the same bytes.
        for name, content in texts.items():
            with archive.open(name, "w") as member:
                member.write(content.encode())
        for number, array in enumerate(arrays):
            with archive.open(f"arrays/{number}.npy", "w") as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
        with archive.open(SEAL, "w") as member:
            member.write(_seal(texts[MANIFEST].encode(), texts[RECIPE].encode(), arrays))


def _seal(manifest: bytes, recipe: bytes, arrays: list[np.ndarray]) -> bytes:
    digest = hashlib.sha256(manifest + recipe)
    for array in arrays:
        digest.update(f"{array.dtype.str}{array.shape}".encode() + array.tobytes())
    return json.dumps({"sha256": digest.hexdigest()}).encode()


def load(path: str | Path) -> Fitted:
    if not Path(path).is_file():
        raise InputError(f"There is no file {path}. Give the fitted.zip that `tabwash clean` wrote.")
    try:
        content = Path(path).read_bytes() if process.is_command and Path(path).stat().st_size < 2**26 else None
        with zipfile.ZipFile(io.BytesIO(content) if content else path) as archive:
            fitted, format = _read(archive, str(path))
        if content and format == FORMAT:
            _as_read[fitted] = content
        return fitted
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged, or is not a fitted.zip ({str(error)[:200] or type(error).__name__}). "
            "Copy it again, or fit anew with `tabwash clean`."
        ) from None


def _read(archive: zipfile.ZipFile, source: str) -> tuple[Fitted, int]:
    text_bytes = sum(archive.getinfo(name).file_size for name in (MANIFEST, RECIPE, SEAL))
    _check_size(source, text_bytes, sum(member.file_size for member in archive.infolist()) - text_bytes)
    manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
    check_readable(source, manifest["format"], manifest.get("version"))
    arrays = [_array(archive, f"arrays/{number}.npy") for number in range(manifest["arrays"])]
    if archive.read(SEAL) != _seal(archive.read(MANIFEST), archive.read(RECIPE), arrays):
        raise ValueError("its content was changed after saving")
    decoder = Decoder(arrays)
    if manifest["format"] == 1:
        from tabwash.recipe.storage.format_1.decoder import MigratingDecoder

        decoder = MigratingDecoder(arrays)
    steps = {label: decoder.unpack(packed) for label, packed in manifest["steps"].items()}
    insist(all(isinstance(step, Step) and step.needs() is not None for step in steps.values()), "the steps")
    columns, sheet, assumptions = (decoder.unpack(manifest[key]) for key in ("columns", "sheet", "assumptions"))
    insist(all(isinstance(name, str) for name in [*columns, *assumptions, sheet or ""]), "the names")
    plan = from_toml(archive.read(RECIPE).decode(), source)
    if manifest["format"] == 1:
        plans.upgrade_steps(steps, plan)
        steps = records.with_spelling_steps(steps)
    return Fitted(replace(plan, assumptions=list(assumptions)), steps, list(columns), sheet), manifest["format"]


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        # Reading to the end is what checks the member's checksum.
        insist(not member.read(1) and array.dtype.kind in "biufmMU" and array.dtype.isnative, name)
    return array


def _check_size(name: str, text_bytes: int, array_bytes: int) -> None:
    if text_bytes > MOST_TEXT_BYTES or text_bytes + array_bytes > MOST_UNPACKED_BYTES:
        raise InputError(
            f"{name} comes to {(text_bytes + array_bytes) / 2**20:,.0f} MB unpacked; the limit is "
            f"{MOST_UNPACKED_BYTES / 2**20:,.0f} MB, of which {MOST_TEXT_BYTES / 2**20:,.0f} MB may be text. "
            "Fit on a sample of the rows, then use `tabwash apply` on the whole file."
        )
