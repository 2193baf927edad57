from collections.abc import Iterator
from typing import Literal

import polars as pl

from tabwash.base.expanding_transformer import MOST_COLUMNS
from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.encode.encoder import Encoder

# Columns that mostly mark a single row teach a model nothing. Up to so many do no harm either.
HARMLESS_COLUMNS = 100


class OneHot(Encoder):
    """Give each label a 0/1 column, named COLUMN_LABEL.

    COLUMN_other is reserved for rare and unseen labels. Gaps get COLUMN_missing if the fitted column had any,
    and otherwise count as unseen. Numbers count as labels where `columns` names them or, in a recipe, where
    a binning step made them.

    Parameters:
        drop: Leave out the first label's column: always, or only where there are two labels and no gaps.

    >>> encoder = OneHot().fit(pl.DataFrame({"city": ["北京", "上海", "北京"]}))
    >>> encoder.transform(pl.DataFrame({"city": ["深圳"]})).to_dicts()
    [{'city_上海': 0, 'city_北京': 0, 'city_other': 1}]
    """

    drop: Literal["first", "binary"] | None = None

    takes_bins = True
    reserved_place = msg("they go to the reserved column for other labels")

    def _fit(self, table: Table) -> None:
        self._fit_levels(table)
        self.places_: dict[str, list[int]] = {}
        wanted = {}
        for name, levels in self.levels_.items():
            most = MOST_COLUMNS if self.max_levels else min(MOST_COLUMNS, max(HARMLESS_COLUMNS, table.height // 2))
            remedy = "Set max_levels or min_count to pool the rare labels, use encode.target, or leave the column out."
            self._refuse_width(len(levels), repr(name), remedy, most)
            gappy = table.frame[name].has_nulls()
            skip_first = bool(levels) and (
                self.drop == "first" or (self.drop == "binary" and len(levels) == 2 and not gappy)
            )
            self.places_[name] = list(range(skip_first, len(levels) + 1 + gappy))
            labels = [*levels, "other", "missing"]
            wanted[name] = [f"{name}_{labels[place]}" for place in self.places_[name]]
        self._name_columns(wanted)

    def _make(self, table: Table, source: str) -> Iterator[pl.Series]:
        places = self.places_[source]
        codes = self._codes(table, source).clip(max=places[-1])
        return (pl.Series((codes == place).view("int8")) for place in places)

    def _meanings(self, source: str) -> list[str]:
        labels = [*map(text.quoted, self.levels_[source]), msg("rare or unseen"), msg("missing")]
        return [
            msg("1 where {column} is {label}", column=source, label=labels[place]) for place in self.places_[source]
        ]
