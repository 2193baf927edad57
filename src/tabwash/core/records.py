"""Learned values that can be saved: frozen dataclasses of plain values and arrays."""

from dataclasses import FrozenInstanceError, dataclass
from typing import Any, dataclass_transform

RECORDS: dict[str, type["Record"]] = {}


@dataclass_transform(frozen_default=True, eq_default=False)
class Record:
    """A subclass is a frozen dataclass that a fitted file stores under its class name.

    The name and the fields are therefore part of the file format. Loading calls the constructor, so
    `__post_init__` is the place to `insist` on shapes and indices.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # The methods below serve all records, since generating them for each would slow every start.
        dataclass(eq=False, repr=False)(cls)
        other = RECORDS.get(cls.__name__, cls)
        if other.__module__ != cls.__module__:
            raise TypeError(f"{cls.__module__} and {other.__module__} both have a record {cls.__name__}")
        RECORDS[cls.__name__] = cls

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.__dict__:
            raise FrozenInstanceError(f"cannot assign to field {name!r}")
        self.__dict__[name] = value

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.as_dict().items())})"

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}  # type: ignore[attr-defined]


def insist(condition: object, what: str) -> None:
    """Refuse learned values that do not fit together, as those of a damaged file may not."""
    if not condition:
        raise ValueError(f"the learned values are inconsistent: {what}")
