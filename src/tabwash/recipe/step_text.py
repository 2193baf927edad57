"""A step as it is typed: `detect.lof k=20 columns=[height, weight]`."""

import re
from typing import Any

from tabwash.core import catalogue
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.recipe.spec import StepSpec

# Real steps nest three deep at most; a limit keeps a stray run of brackets from exhausting the stack.
DEEPEST = 20
_WORDS = {"true": True, "false": False, "null": None}
_NUMBER = re.compile(r"[+-]?(inf|((0|[1-9]\d{0,30})(\.\d*)?|\.\d+)(e[+-]?\d{1,3})?)", re.ASCII | re.IGNORECASE)
_QUOTES = {"'": "'", '"': '"', "“": "”", "‘": "’"}
_CLOSERS = {"[": "]", "(": ")", "{": "}"}
_COMMAS = ",，"


def parse_step(text: str) -> StepSpec:
    method, *rest = text.split(maxsplit=1) or [""]
    return StepSpec(catalogue.canonical(method), _Parser("".join(rest), text).parameters(), msg("Asked for."))


def parse_word(word: str) -> Any:
    """A bare word as a number or truth value where it is one. 007 stays text."""
    if _NUMBER.fullmatch(word):
        return int(word) if word.lstrip("+-").isdigit() else float(word)
    return _WORDS.get(word.lower(), word)


class _Parser:
    def __init__(self, text: str, whole: str) -> None:
        self.text, self.whole, self.at = text, whole, 0

    def parameters(self) -> dict[str, Any]:
        params: dict[str, Any] = {}
        while self._skip(" \t\n"):
            name = self._word("= \t\n")
            if self._skip(" \t") != "=" or not name:
                raise self._error(f"{name!r} has no value")
            if name in params:
                raise self._error(f"{name} is given twice")
            self.at += 1
            values = [self._value(" \t\n", 0)]
            while self._next() and self._next() in _COMMAS:
                self.at += 1
                values.append(self._value(" \t\n", 0))
            params[name] = values if len(values) > 1 else values[0]
        return params

    def _value(self, ends: str, depth: int) -> Any:
        first = self._skip(" \t")
        if depth > DEEPEST:
            raise self._error("brackets are nested too deeply")
        if first in _CLOSERS:
            return self._collection(_CLOSERS[first], depth + 1)
        if first in _QUOTES:
            return self._word(ends)
        if not (word := self._word(ends + _COMMAS)):
            raise self._error("a value is missing")
        return parse_word(word)

    def _collection(self, closer: str, depth: int) -> list[Any] | dict[str, Any]:
        self.at += 1
        keys, values = [], []
        while (upcoming := self._skip(" \t\n" + _COMMAS)) != closer:
            if not upcoming:
                raise self._error(f"a {closer} is missing")
            if closer == "}":
                keys.append(self._word("=:}"))
                if self._skip(" \t") not in ("=", ":"):
                    raise self._error(f"{keys[-1]!r} has no value")
                self.at += 1
            values.append(self._value(closer, depth))
        self.at += 1
        return dict(zip(keys, values, strict=True)) if closer == "}" else values

    def _word(self, ends: str) -> str:
        """Quoted text, or else everything up to one of `ends`. Brackets inside a name, as in CO(GT), pair up."""
        start = self.at
        if closer := _QUOTES.get(self._next()):
            stop = self.text.find(closer, start + 1)
            if stop < 0:
                raise self._error("a quote is not closed")
            self.at = stop + 1
            return self.text[start + 1 : stop]
        inside = 0
        while (letter := self._next()) and (inside or letter not in ends):
            inside = max(0, inside + (letter in "([") - (letter in ")]"))
            self.at += 1
        return self.text[start : self.at].strip()

    def _next(self) -> str:
        return self.text[self.at : self.at + 1]

    def _skip(self, letters: str) -> str:
        while self._next() and self._next() in letters:
            self.at += 1
        return self._next()

    def _error(self, cause: str) -> InputError:
        return InputError(
            f"Cannot read the step {self.whole[:200]!r}: {cause}. "
            """Write it like: detect.lof k=20 columns=[height, "body weight"]"""
        )
