"""What every method shares: parameters, the choice of columns, and the way in from a user's table."""

import typing
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from functools import cache
from typing import Any, ClassVar, Literal, Self, dataclass_transform

import numpy as np
import polars as pl

from tabwash.base.estimator import BaseEstimator, check_is_fitted
from tabwash.core import parameters, text
from tabwash.core.effect import Effect
from tabwash.core.errors import InputError, suggest
from tabwash.core.exhibits import Exhibit
from tabwash.core.forks import fork_safe, guard_methods
from tabwash.core.frames import InputAdapter, adapt, holds_numbers, to_series
from tabwash.core.marks import MarkedFrame, Marks
from tabwash.core.parameters import Names, as_list
from tabwash.core.quantity import Quantity
from tabwash.core.table import Table
from tabwash.profile import kind_of, quantities_of

Scope = Literal["row", "group", "table"]
ALL_KINDS = frozenset({"number", "category", "time", "id", "text"})


@dataclass_transform(eq_default=False)
@dataclass(eq=False, repr=False)
class Step(BaseEstimator):
    """A method. Its annotated class fields are its parameters; what it learns ends in `_` and is saved.

    Parameters:
        columns: The columns to work on, by name or position. By default, all that suit the method.
        time: The time column, or the columns that make up the time.
        by: The columns that tell groups or series apart, such as the station.
        random_state: The seed. The same input gives the same output.
        n_jobs: The number of threads. By default, all cores.
    """

    _: KW_ONLY
    columns: Names = None
    time: Names = None
    by: Names = None
    random_state: int | None = 0
    n_jobs: int | None = None

    # The kinds of column that are chosen by default.
    takes: ClassVar[frozenset[str]] = frozenset({"number"})
    # Which of the file's `time` and `by` a recipe hands to the step.
    context: ClassVar[frozenset[str]] = frozenset()
    # Whether the step asks `table.quantity` what its columns measure. The answers are saved with it.
    asks_quantities: ClassVar[bool] = False
    # Whether `fit` needs `y`. Any step may look at `table.y` in `_fit`; none sees it afterwards.
    needs_target: ClassVar[bool] = False
    # Whether the learned values include rows of the fitted table, which a user is told on saving.
    holds_rows: ClassVar[bool] = False
    # Whether they include labels that are rare, or those of a column with many. A user is told of that too.
    # A step that can tell from the fitted table sets `holds_labels_`, or `holds_rows_`.
    holds_labels: ClassVar[bool] = False
    # Whether the step is about rows as a whole, so that a recipe lets it see ids and the target too.
    whole_rows: ClassVar[bool] = False
    # Whether it looks only at a reading's surroundings, so that a long series may be cut into overlapping pieces.
    local: ClassVar[bool] = False
    # Whether `fit_run` gives the fitted rows other values than `run` would.
    cross_fitted: ClassVar[bool] = False
    # Whether it only turns codes into gaps, which comes before any other look at the table.
    declares_gaps: ClassVar[bool] = False
    # Whether it would work on the time as well as on the columns that were named, if it were handed the time.
    transforms_time: ClassVar[bool] = False
    # Whether it compares a table with the fitted one, so that a recipe does not run it on that one itself.
    judges_new_tables: ClassVar[bool] = False
    # Whether a recipe hands it the numbers that an earlier step gave to bins, as if they were labels.
    takes_bins: ClassVar[bool] = False

    def __init_subclass__(cls, **options: Any) -> None:
        guard_methods(cls)
        super().__init_subclass__(**options)
        dataclass(eq=False, repr=False)(cls)

    @property
    def scope(self) -> Scope:
        """What the fitted step must see at once: one row, one group's series, or the whole table."""
        return "row"

    @fork_safe
    def fit(self, X: Any, y: Any = None) -> Self:
        self.check_parameters()
        adapter = self._adapter(X, least_rows=1)
        frame = adapter.frame
        if not frame.height:
            raise InputError(f"{self._name} cannot learn from a table without rows.")
        self.n_features_in_ = frame.width - bool(adapter.index_column)
        self.inputs_ = frame.columns[: self.n_features_in_]
        self.__dict__.pop("feature_names_in_", None)
        if adapter.named:
            self.feature_names_in_ = np.array(self.inputs_, dtype=object)
        self.time_ = self._resolve(self.time, frame) or ([adapter.index_column] if adapter.index_column else [])
        self.by_ = self._resolve(self.by, frame)
        self.kinds_ = self._choose(frame)
        marks = X.marks if isinstance(X, MarkedFrame) else Marks()
        table = Table(frame, self.kinds_, self.time_, self.by_, self._target(y, frame.height), marks=marks)
        self.quantities_ = self._quantities(table) if self.asks_quantities else {}
        self._fit(replace(table, quantities=self.quantities_))
        return self

    @fork_safe
    def run(self, X: Any) -> Effect:
        """The step's result as a Polars frame, with its reasons and findings. This is what a recipe calls."""
        return self._run(self._enter(X)[0])

    def fit_run(self, X: Any, y: Any = None) -> Effect:
        """Fit, and run on the same rows. Only a cross-fitted step makes this differ from `fit` then `run`."""
        return self.fit(X, y).run(X)

    @fork_safe
    def learned(self) -> pl.DataFrame:
        """What the step learned, as a table."""
        check_is_fitted(self)
        return self._learned()

    @fork_safe
    def exhibits(self, X: Any) -> list[Exhibit]:
        """Tables and charts about the step's work on this input, for the report."""
        return [] if type(self)._exhibits is Step._exhibits else self._exhibits(self._enter(X)[0])

    def wording(self) -> list[str]:
        """The messages in its frames, which hold only their English, so that the report can translate them."""
        return []

    def explanation(self) -> list[str]:
        """Sentences on what labelled rows have taught the step, if it learns from any."""
        return []

    def holds(self) -> tuple[bool, bool]:
        """Whether the fitted step, or one inside it, holds rows, and whether it holds rare or many labels."""
        inner = [step.holds() for step in _steps_in(list(vars(self).values()))]
        own = (getattr(self, "holds_rows_", self.holds_rows), getattr(self, "holds_labels_", self.holds_labels))
        rows, labels = (any(held) for held in zip(own, *inner, strict=True))
        return rows, labels

    def declared_gaps(self) -> dict[str, list[str]]:
        """By column, the texts that the user has declared to mean missing."""
        return {}

    def references(self) -> list[str]:
        """The columns that served only as the truth to fit against. A recipe replays without them."""
        return []

    def needs(self) -> list[str]:
        """The columns that a new table must have."""
        # Unless columns were named, a step about whole rows takes whichever are there: the target may not be.
        chosen = {} if self.whole_rows and self.columns is None else self.kinds_
        return list(dict.fromkeys([*chosen, *self.time_, *self.by_]))

    def check_parameters(self) -> None:
        cls: type = type(self)
        parameters.check(self._name, self.get_params(deep=False), annotations_of(cls))

    def default_columns(self, kinds: Mapping[str, str]) -> list[str]:
        """Of columns with these kinds, those that the step works on unless told otherwise."""
        return [name for name, kind in kinds.items() if kind in self.takes]

    # A method supplies these, or the narrower hooks of the base that it stands on.

    def _fit(self, table: Table) -> None:
        """Learn from the table. There may be no chosen columns, one row, or nothing but gaps."""

    def _run(self, table: Table) -> Effect:
        raise NotImplementedError

    def _learned(self) -> pl.DataFrame:
        return pl.DataFrame({"column": list(self.kinds_)}, schema={"column": pl.String})

    def _exhibits(self, table: Table) -> list[Exhibit]:
        return []

    def _notes(self, table: Table) -> list[str]:
        """Sentences about this run that belong among the assumptions."""
        return []

    # The way in.

    @property
    def _name(self) -> str:
        return type(self).__name__

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(self.random_state)

    def _adapter(self, X: Any, least_rows: int = 0) -> InputAdapter:
        by_name = self.time if isinstance(self.time, str) else False
        X = X.frame if isinstance(X, MarkedFrame) else X
        return adapt(X, time_index=by_name or (self.time is None and "time" in self.context), least_rows=least_rows)

    def _enter(self, X: Any) -> tuple[Table, InputAdapter]:
        """New input, matched to the fitted columns by name, or by position where either has no names."""
        check_is_fitted(self)
        adapter = self._adapter(X).matched(self.inputs_, hasattr(self, "feature_names_in_"), self._name)
        present = set(adapter.frame.columns)
        if absent := [name for name in self.needs() if name not in present]:
            raise InputError(f"{self._name} was fitted with {text.listing(absent)}, which this table lacks.")
        kinds = {name: kind for name, kind in self.kinds_.items() if name in present}
        marks = X.marks if isinstance(X, MarkedFrame) else Marks()
        return Table(adapter.frame, kinds, self.time_, self.by_, None, self.quantities_, marks), adapter

    def _quantities(self, table: Table) -> dict[str, Quantity]:
        handed = table.marks.quantities
        found = quantities_of(table, [name for name in table.numbers if name not in handed])
        return {name: handed.get(name) or found[name] for name in table.numbers}

    def _resolve(self, names: Names, frame: pl.DataFrame) -> list[str]:
        """Names or positions as names, which must exist. A number is a column's label if there is such a one."""
        columns = frame.columns
        present = set(columns)
        resolved = []
        for name in as_list(names):
            if str(name) in present:
                name = str(name)
            elif not isinstance(name, str) and -len(columns) <= name < len(columns):
                name = columns[name]
            if name not in present:
                raise InputError(f"{self._name}: there is no column {name!r}. {suggest(str(name), columns)}")
            resolved.append(str(name))
        return resolved

    def _choose(self, frame: pl.DataFrame) -> dict[str, str]:
        keys = {*self.time_, *self.by_}
        if self.columns is None:
            kinds: dict[str, str] = {column.name: kind_of(column) for column in frame if column.name not in keys}
            return {name: kinds[name] for name in self.default_columns(kinds)}
        return self._named_kinds(self.columns, frame)

    def _named_kinds(self, names: Names, frame: pl.DataFrame) -> dict[str, str]:
        return {name: self._named_kind(frame[name]) for name in self._resolve(names, frame)}

    def _named_kind(self, column: pl.Series) -> str:
        """A column that the user named is taken as whatever the method can make of it."""
        dtype = column.dtype
        blank = column.null_count() == len(column) and dtype != pl.String
        options = ["category"]
        if dtype.is_temporal():
            options.insert(0, "time")
        elif holds_numbers(dtype) or blank:
            options.insert(0, "number")
        for kind in options:
            if kind in self.takes:
                return kind
        held = "times" if dtype.is_temporal() else "numbers" if dtype.is_numeric() else "text"
        raise InputError(
            f"{self._name} works on {text.listing(sorted(self.takes))} columns, but {column.name!r} holds {held}. "
            "Leave it out of `columns`."
        )

    def _target(self, y: Any, height: int) -> pl.Series | None:
        if y is None:
            if self.needs_target:
                raise InputError(
                    f"{self._name} requires y to be passed, but the target y is None. "
                    "On the command line, name its column with --target."
                )
            return None
        target = to_series(y, str(getattr(y, "name", None) or "y"))
        if len(target) != height:
            raise InputError(f"Found inconsistent numbers of samples: {height} rows, but {len(target)} in y.")
        return target

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "kinds_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = self.needs_target
        return tags


class TimeStep(Step):
    """A step that reads each series in time order, or in row order where there is no time."""

    context = frozenset({"time", "by"})
    asks_quantities = True

    @property
    def scope(self) -> Scope:
        return "group"


def _steps_in(value: Any) -> list[Step]:
    if isinstance(value, dict | list | tuple):
        return [step for item in (value.values() if isinstance(value, dict) else value) for step in _steps_in(item)]
    return [value] if isinstance(value, Step) else []


@cache
def annotations_of(cls: type) -> dict[str, Any]:
    return typing.get_type_hints(cls, include_extras=True)
