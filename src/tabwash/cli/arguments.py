"""The commands' options, each declared once, and their help under headings."""

from collections import defaultdict
from pathlib import Path
from typing import Any, get_args

import click

from tabwash.core.choices import Action, Fill, Language


def _value(name: str, metavar: str, help: str, **more: Any) -> click.Option:
    return click.Option([name], metavar=metavar, help=help, **more)


def _values(name: str, metavar: str, help: str, *alias: str) -> click.Option:
    return click.Option(
        [name, *alias], metavar=metavar, help=help, multiple=True, callback=lambda _, __, given: list(given) or None
    )


def _flag(name: str, help: str, *alias: str) -> click.Option:
    return click.Option([name, *alias], is_flag=True, help=help)


def choice(name: str, words: tuple[str, ...], help: str) -> click.Option:
    return click.Option([name], type=click.Choice(words), help=help)


_BY_HEADING = {
    "Roles": [
        _values("--time", "COL", "The time column; repeat for several, '' for none."),
        _values("--by", "COL", "The column that tells series apart; '' for none."),
        _value("--target", "COL", "The column that a model will predict. It passes through."),
        _values(
            "--kind",
            "COL=KIND",
            "A column's kind: number, time, category, id or text; or what it measures: measurement, direction, "
            "counter, level, amount, state or code; or for the time, log or ledger.",
            "kinds",
        ),
    ],
    "Cleaning": [
        choice(
            "--fill", get_args(Fill), "Which gaps to fill. By default as fitted, or safe: what the data determines."
        ),
        _value("--max-gap", "STEPS|TIME", "The longest gap that safe fills in a series: 6 steps, or 4h."),
        choice("--outliers", get_args(Action), "What to do about flagged values. By default, only flag."),
        _values("--missing", "COL=VALUE", "A value that means missing. Repeatable."),
        _values("--range", "COL=LOW:HIGH", "A column's allowed range. Repeatable."),
        _values("--key", "COL", "A column, or A,B, in which no value may repeat."),
        _values("--rule", "RULE", 'What every row must keep: "end >= start".'),
        _value("--resample", "RULE", "Resample after cleaning: 10min, 1h, D, W, MS, ..."),
        _flag("--features", "Go on to a model-ready table."),
        _values("--step", "STEP", 'Run this in place of the planned steps: "detect.lof k=20". Repeatable.'),
        _value("--recipe", "FILE", "Follow this recipe.toml in place of the default plan.", type=Path),
        _value("--seed", "N", "The random seed; 0 by default.", type=int),
    ],
    "Reading": [
        _value("--sheet", "NAME", "The sheet. By default, every filled one."),
        _value("--encoding", "NAME", "The text encoding: utf-8, gbk, big5, ..."),
        _value("--separator", "CHAR", "The character between cells."),
        _value("--decimal", "CHAR", "The decimal mark: . or ,"),
        _value("--header", "LINE", "The line with the column names; 0 for none.", type=int),
        choice("--dates", ("dmy", "mdy", "ymd"), "The order of day, month and year."),
        _flag("--join", "Put several files side by side by time."),
    ],
    "Output": [
        _value("--out", "DIR", "The folder for the results. By default, NAME-clean.", type=Path),
        choice("--format", ("csv", "xlsx", "parquet"), "The clean table's format. By default, the input's."),
        _flag("--flags", "Add a quality flag to each measured column."),
        _flag("--scores", "Add each detector's score to the table."),
        choice("--lang", get_args(Language), "The language of reports. By default, the system's."),
        _flag("--verbatim", "Put no apostrophe before text that a spreadsheet would evaluate."),
        _flag("--force", "Replace results that are already there."),
        _value("--cluster", "local|ADDRESS", "Run on Dask: local, or a scheduler's tcp://host:port."),
        _values("--fail-on", "batch,error", "Exit with status 1 if there are findings of these kinds or levels."),
        _flag("--json", "Print JSON.", "as_json"),
    ],
}
_HEADING_OF = {option: heading for heading, some in _BY_HEADING.items() for option in some}
ALL: list[click.Parameter] = list(_HEADING_OF)
OF_RESULTS: list[click.Parameter] = [
    _value("--input", "FILE", "The cleaned file, if it has moved.", type=Path),
    choice("--lang", get_args(Language), "The language. By default, that of the results."),
]


def options(names: str) -> list[click.Parameter]:
    return [option for option in ALL if option.opts[0].removeprefix("--") in names.split()]


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        lines = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (line := parameter.get_help_record(ctx)):
                lines[_HEADING_OF.get(parameter, "Options")].append(line)
        for heading, some in lines.items():
            with formatter.section(heading):
                formatter.write_dl(some, col_max=24)


class Group(click.Group):
    command_class = Command

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)
