import polars as pl

from tabwash.base.expanding_transformer import ExpandingTransformer
from tabwash.core import text
from tabwash.core.effect import Effect
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.core.patterns import fault_in_pattern
from tabwash.core.table import Table
from tabwash.text.numbers_in_text import Part, as_numbers, find_parts, taken, tidied
from tabwash.text.suggested import SAMPLE_ROWS, holds_amounts


class Extract(ExpandingTransformer):
    """Take the numbers out of text such as 15k-25k, 两室一厅 or 1986年建, into new columns.

    A range gives COLUMN_low and COLUMN_high, counts give a column for each word, and one amount gives COLUMN_number,
    with COLUMN_unit if the units vary. k, 千, 万 and 亿 are multiplied out. The text stays. Unless columns are named,
    those are taken whose cells are mostly amounts.

    Parameters:
        pattern: A regular expression. Each group gives a column, by its name or number, of numbers if it matched
            nothing else at fit. Without a group, the whole match does.

    >>> Extract(columns="pay").fit_transform(pl.DataFrame({"pay": ["15k-25k", "8-12k"]})).row(1)
    ('8-12k', 8000.0, 12000.0)
    """

    pattern: str | None = None

    takes = frozenset({"category", "text", "id"})
    replaces = False
    # So that a recipe leaves the choice of columns to it.
    whole_rows = True

    def needs(self) -> list[str]:
        return list(self.parts_)

    def _fit(self, table: Table) -> None:
        if self.pattern is not None and (fault := fault_in_pattern(self.pattern)):
            raise InputError(f"Extract: {self.pattern[:200]!r} is no regular expression: {fault}.")
        sample = table.sample(10 * SAMPLE_ROWS, self._rng())
        is_named = self.columns is not None
        self.parts_: dict[str, list[Part]] = {}
        for name in table.columns:
            labels = sample.labels(name).drop_nulls()
            if self.pattern is not None:
                parts = _groups(labels, self.pattern)
            else:
                parts = find_parts(tidied(labels)) if is_named or holds_amounts(labels) else []
            if parts:
                self.parts_[name] = parts
        self._name_columns({name: [f"{name}_{part.suffix}" for part in parts] for name, parts in self.parts_.items()})

    def _make(self, table: Table, source: str) -> list[pl.Series]:
        labels = table.labels(source)
        distinct = labels.drop_nulls().unique()
        if self.pattern is None:
            tidy = tidied(distinct)
            made = [taken(tidy, part) for part in self.parts_[source]]
        else:
            found = [(distinct.str.extract(part.pattern, part.group), part) for part in self.parts_[source]]
            made = [as_numbers(tidied(cells)) if part.is_number else cells for cells, part in found]
        return [labels.replace_strict(distinct, new, default=None, return_dtype=new.dtype) for new in made]

    def _meanings(self, source: str) -> list[str]:
        return [msg("taken out of the text of {column}", column=source)] * len(self.outputs_[source])

    def _run(self, table: Table) -> Effect:
        effect = super()._run(table)
        for source, names in self.outputs_.items():
            is_empty = pl.DataFrame([effect.frame[name] for name in names]).select(
                pl.all_horizontal(pl.all().is_null())
            )
            if len(left := table.labels(source).filter(is_empty.to_series()).drop_nulls()):
                note = msg(
                    "Nothing could be taken out of {cells} of {column}, such as {label!r}.",
                    cells=text.count(len(left), "cell"),
                    column=source,
                    label=left[0],
                )
                effect.notes.append(note)
        return effect


def _groups(labels: pl.Series, pattern: str) -> list[Part]:
    fields = labels.head(0).str.extract_groups(pattern).struct.fields
    parts = []
    for group, name in enumerate(fields, start=1) if fields else [(0, "match")]:
        found = labels.str.extract(pattern, group).drop_nulls()
        # 007 is a code, and a float would round one of 16 digits.
        is_number = not (as_numbers(tidied(found)).has_nulls() or found.str.contains("^0[0-9]|^[0-9]{16,}$").any())
        parts.append(Part(name, pattern, group, is_number))
    return parts
