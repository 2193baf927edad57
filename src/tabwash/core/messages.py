"""Sentences as data, so that they can be shown in another language and nothing has to parse them."""

import gettext
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Self

from tabwash.core.choices import Language

CATALOGUES = Path(__file__).parents[1] / "locale"


class Message(str):
    """A sentence or phrase: its id, which is the English template, and its values. As text it is the English.

    Values may be messages themselves. Adding or slicing gives plain text, which no longer translates.

    >>> found = msg("{column} is {value}", column="weight", value=53)
    >>> found, found.id, found.values["value"]
    ('weight is 53', '{column} is {value}', 53)
    """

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


def render(text: str, language: Language) -> str:
    """A message in the language. Plain text, such as a cell or a column's name, stays as it is."""
    if not isinstance(text, Message) or language == "en":
        return str(text)
    values = {name: render(value, language) if isinstance(value, str) else value for name, value in text.values.items()}
    return _catalogue(language).gettext(text.id).format_map(values)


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
