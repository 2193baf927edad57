"""Sentences as data, so that they can be shown in another language and nothing has to parse them."""

import gettext
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any, Self

from tabwash.core.choices import Language

CATALOGUES = Path(__file__).parents[1] / "locale"
_MIXED = re.compile("[一-鿿][!-~¡-Ͽ℃]|[!-~¡-Ͽ℃][一-鿿]")


class Message(str):
    """A sentence or phrase: its id, which is the English template, and its values. As text it is the English.

    Values may be messages themselves. Adding or slicing gives plain text, which no longer translates.

    >>> found = msg("{column} is {value}", column="weight", value=53)
    >>> found, found.id, found.values["value"]
    ('weight is 53', '{column} is {value}', 53)
    """

    __slots__ = ("id", "values")
    id: str
    values: Mapping[str, Any]

    def __new__(cls, id: str, values: Mapping[str, Any]) -> Self:
        message = super().__new__(cls, id.format_map(values))
        message.id, message.values = id, values
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return Message, (self.id, self.values)


def msg(id: str, /, **values: Any) -> str:
    """The id must be a literal, since the catalogue is extracted from the source."""
    return Message(id, values)


def plural(one: str, many: str, n: int, /, **values: Any) -> str:
    """A message whose English depends on a count, which the templates know as `n`."""
    return Message(one if n == 1 else many, {"n": n, **values})


def recalled(sentence: str) -> Message:
    """A message without values that was kept as its English, as a step's comment in recipe.toml is."""
    return Message(sentence.replace("{", "{{").replace("}", "}}"), {})


def values_in(said: str) -> Iterator[str]:
    """The texts that a message was given, such as the names of columns, in its order."""
    for value in said.values.values() if isinstance(said, Message) else ():
        if isinstance(value, Message):
            yield from values_in(value)
        elif isinstance(value, str):
            yield value


def render(text: str, language: Language) -> str:
    """A message in the language. Plain text, such as a cell or a column's name, stays as it is."""
    if not isinstance(text, Message) or language == "en":
        return str(text)
    said = ""
    for words, name, spec, conversion in _template(text.id, language):
        said = _spaced(said, words)
        if name is not None:
            value = text.values[name]
            value = render(value, language) if isinstance(value, str) else value
            if conversion == "r":
                value = f"“{repr(value)[1:-1]}”" if isinstance(value, str) else repr(value)
            said = _spaced(said, format(value, spec or ""))
    return said


def _spaced(left: str, right: str) -> str:
    """Chinese sets a space between its own characters and Latin ones or digits. A template cannot know a value's."""
    return f"{left} {right}" if left and right and _MIXED.fullmatch(left[-1] + right[0]) else left + right


@cache
def _template(id: str, language: Language) -> list[tuple[str, str | None, str | None, str | None]]:
    return list(Formatter().parse(_catalogue(language).gettext(id)))


@cache
def _catalogue(language: Language) -> gettext.NullTranslations:
    return gettext.translation("tabwash", CATALOGUES, [language], fallback=True)


def rendered(content: Any, language: Language) -> Any:
    """Lists and dictionaries with every message inside them in the language."""
    if isinstance(content, dict):
        return {key: rendered(item, language) for key, item in content.items()}
    if isinstance(content, list):
        return [rendered(item, language) for item in content]
    return render(content, language) if isinstance(content, Message) else content
