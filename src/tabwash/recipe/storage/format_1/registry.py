"""How each record and method of format 1 differs from today's. What is not listed has not changed."""

from collections.abc import Callable
from itertools import combinations, pairwise
from typing import Any

import polars as pl

from tabwash.core import clock

Fields = dict[str, Any]
# Gets the stored fields, with the records inside them already migrated. Gives today's record, or any value that the
# migration of whatever holds it will take apart.
RecordMigration = Callable[[Fields], Any]
# Gets the stored parameters and learned attributes, and changes them in place.
StepMigration = Callable[[Fields, Fields], None]

RECORD_MIGRATIONS: dict[str, RecordMigration] = {}
STEP_MIGRATIONS: dict[str, list[StepMigration]] = {}
# A label with more separators than this is not worth every reading of it.
_MOST_PIECES = 12


def record(stored_name: str) -> Callable[[RecordMigration], RecordMigration]:
    return lambda migration: RECORD_MIGRATIONS.setdefault(stored_name, migration)


def renamed(stored_name: str, cls: type, **new_names: str) -> None:
    """A record that differs in names alone. The keywords are stored fields, with today's names for them."""
    record(stored_name)(lambda fields: cls(**{new_names.get(name, name): value for name, value in fields.items()}))


def step(*methods: str) -> Callable[[StepMigration], StepMigration]:
    def register(migration: StepMigration) -> StepMigration:
        for method in methods:
            STEP_MIGRATIONS.setdefault(method, []).append(migration)
        return migration

    return register


def group_keys(stored_key: str, by: list[str]) -> list[str]:
    """Today's keys of all groups that shared this one, which was their labels joined by " / " without quotes."""
    pieces = stored_key.split(" / ")
    if not 1 < len(by) <= len(pieces) <= _MOST_PIECES:
        return [stored_key]
    bounds = [(0, *cuts, len(pieces)) for cuts in combinations(range(1, len(pieces)), len(by) - 1)]
    labels = [[" / ".join(pieces[start:stop]) for start, stop in pairwise(one)] for one in bounds]
    return list(clock.groups(pl.DataFrame(labels, schema=by, orient="row"), by))
