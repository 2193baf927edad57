"""Which columns a step of a recipe works on, as the table changes from step to step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from tabwash.base.detector import Finder
from tabwash.base.step import Step
from tabwash.core.effect import Effect
from tabwash.core.errors import InputError, suggest
from tabwash.core.parameters import as_list
from tabwash.core.quantity import Quantity
from tabwash.profile import kind_of
from tabwash.recipe.spec import StepSpec


@dataclass(frozen=True)
class Roles:
    kinds: dict[str, str]
    time: Sequence[str]
    by: Sequence[str]
    target: str | None
    quantities: Mapping[str, Quantity]
    target_codes: Sequence[float] = ()
    binned: frozenset[str] = frozenset()
    uncertainties: frozenset[str] = frozenset()

    def hand_to(self, step: Step, spec: StepSpec, seed: int) -> None:
        """Set what the recipe left open. Ids, free text, the time, the groups and the target are no measurements."""
        handed: dict[str, Any] = {"random_state": seed}
        handed |= {role: list(getattr(self, role)) for role in step.context if getattr(self, role)}
        if step.transforms_time and step.columns is not None:
            handed.pop("time", None)
        handed = {name: value for name, value in handed.items() if name not in spec.params}
        for role in ("columns", "time", "by"):
            if spec.params.get(role) is not None:
                # A column may be named 2020, which reads as a number.
                handed[role] = [str(name) if str(name) in self.kinds else name for name in as_list(getattr(step, role))]
        step.set_params(**handed)
        if step.columns is None and not step.whole_rows:
            keys = {*self.time, *self.by, *as_list(step.time), *as_list(step.by), self.target}
            keys |= self.uncertainties if isinstance(step, Finder) else set()
            kinds = {name: kind for name, kind in self.kinds.items() if name not in keys and kind != "id"}
            kinds |= {name: "category" for name in kinds if step.takes_bins and name in self.binned}
            step.set_params(columns=step.default_columns(kinds))

    def y(self, frame: pl.DataFrame) -> pl.Series | None:
        if self.target is not None and self.target not in frame.columns:
            raise InputError(f"There is no target column {self.target!r}. {suggest(self.target, frame.columns)}")
        if self.target is None:
            return None
        target = frame[self.target]
        # The table keeps the target as it came, but no step should learn from a code for no reading.
        return target.set(target.cast(pl.Float64).is_in(self.target_codes), None) if self.target_codes else target

    def after(self, before: pl.DataFrame, effect: Effect) -> "Roles":
        """The roles once a step has had its effect on the frame."""
        frame, quantities, binned = effect.frame, self.quantities, self.binned
        if not (effect.action or effect.keeps_quantities or effect.regridded or effect.kept is not None):
            # A direction that was scaled is a direction no more.
            quantities = {name: one for name, one in quantities.items() if name in frame and name not in effect.reasons}
            binned = binned.difference(effect.reasons).union(effect.binned)
        old, new = before.schema, frame.schema
        if old == new:
            return replace(self, quantities=quantities, binned=binned)
        uncertainties = self.uncertainties.union(effect.uncertainties)
        kinds = {
            name: self.kinds[name]
            if old.get(name) == dtype
            else "number"
            if dtype.is_numeric()
            else kind_of(frame[name])
            for name, dtype in new.items()
        }
        time = list(self.time)
        if any(old[name] != new.get(name) for name in time):
            # Regridding may join several time columns into one, and features may take the time apart.
            time = [name for name, dtype in new.items() if dtype.is_temporal() and old.get(name) != dtype][:1]
        by = [name for name in self.by if name in new]
        return replace(
            self, kinds=kinds, time=time, by=by, quantities=quantities, binned=binned, uncertainties=uncertainties
        )
