"""A change to what is stored needs a new format, a migration and new fixtures.

A new method or record does not, nor a new name without which the older files do what they did.
"""

import json

import pytest

from tests.stored.schema import SNAPSHOT, schema


@pytest.fixture(scope="module")
def frozen_and_current():
    return json.loads(SNAPSHOT.read_text(encoding="utf-8")), schema()


@pytest.mark.parametrize("part", ["fields", "learned"])
def test_records_and_learned_values_keep_their_names(frozen_and_current, part):
    frozen, current = (one[part] for one in frozen_and_current)
    # A record's fields keep their order too.
    ordered = list if part == "fields" else sorted
    assert {name: current.get(name) for name in frozen} == {name: ordered(names) for name, names in frozen.items()}


def test_no_parameter_is_lost(frozen_and_current):
    frozen, current = (one["parameters"] for one in frozen_and_current)
    assert [(name, one) for name, names in frozen.items() for one in names if one not in current.get(name, ())] == []
