"""The spelling check, which format 1 had inside AutoCells, becomes a step that follows it."""

from typing import Any

from tabwash.base import Step
from tabwash.core.catalogue import method_class
from tabwash.recipe.storage.format_1.registry import Fields, record, step

_HOST, _SPELLING = "detect.auto_cells", "detect.spelling"
_SHARED = ("n_features_in_", "inputs_", "feature_names_in_")

record("Spellings")(lambda fields: dict(zip(fields["labels"], fields["counts"].tolist(), strict=True)))


@step(_HOST)
def _switched_off(params: Fields, learned: Fields) -> None:
    if not params.get("spelling", True):
        del learned["spellings_"]


def without_spelling(method: str, params: Fields) -> Fields:
    return {name: value for name, value in params.items() if (method, name) != (_HOST, "spelling")}


def with_spelling_tables(tables: list[dict[str, Any]], whys: list[str]) -> list[tuple[dict[str, Any], str]]:
    """A recipe's steps, each with its comment."""
    steps = []
    for table, why in zip(tables, whys, strict=True):
        steps.append((_without(table), why))
        if table.get("method") == _HOST and table.get("spelling", True):
            steps.append(({"method": _SPELLING}, ""))
    return steps


def _without(table: dict[str, Any]) -> dict[str, Any]:
    own = without_spelling(str(table.get("method")), table)
    return own | {"detector": _without(own["detector"])} if isinstance(own.get("detector"), dict) else own


def with_spelling_steps(steps: dict[str, Step]) -> dict[str, Step]:
    upgraded: dict[str, Step] = {}
    for label, host in steps.items():
        upgraded[label] = host
        if (counts := host.__dict__.pop("spellings_", None)) is not None:
            number = 1 + sum(name.startswith(_SPELLING) for name in upgraded)
            upgraded[_SPELLING if number == 1 else f"{_SPELLING} #{number}"] = _spelling(host, counts)
    return upgraded


def _spelling(host: Step, counts: dict[str, dict[str, int]]) -> Step:
    spelling = method_class(_SPELLING)()
    vars(spelling).update(
        {name: value for name, value in vars(host).items() if name in _SHARED},
        kinds_=dict.fromkeys(counts, "category"),
        time_=[],
        by_=[],
        quantities_={},
        holds_labels_=True,
        litter_={name: ["padding"] for name in counts},
        unique_=[],
        vocabularies_={},
    )
    for name, known in counts.items():
        spelling.remember(name, known, list(known))
    return spelling
