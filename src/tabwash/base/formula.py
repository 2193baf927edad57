"""Arithmetic on columns, parsed into a list of operations. Nothing is ever evaluated as Python."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tabwash.core.errors import InputError
from tabwash.core.text import DECIMAL

# Keeps the parser's recursion far below Python's limit.
DEEPEST = 30

OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
FUNCTIONS = {"abs": np.abs, "sqrt": np.sqrt, "log": np.log, "log10": np.log10, "exp": np.exp, "neg": np.negative}

TOKENS = rf"`(?P<quoted>[^`]+)`|(?P<number>{DECIMAL}(?!\w))|(?P<word>\w+)|(?P<sign>\*\*|[<>=!]=|<>|\S)"

# (what, which): a column or a number to push, or an operator or function to apply to the top of the stack.
Operation = tuple[str, str]


@dataclass(frozen=True)
class Formula:
    operations: list[Operation]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(which for what, which in self.operations if what == "column"))

    def compute(self, values_of: Callable[[str], np.ndarray], height: int) -> np.ndarray:
        """NaN where a column has a gap or any part has no finite result."""
        stack: list[np.ndarray] = []
        undefined = np.zeros(height, dtype=bool)
        with np.errstate(all="ignore"):
            for what, which in self.operations:
                if what == "operator":
                    stack[-2:] = [OPERATORS[which](*stack[-2:])]
                elif what == "function":
                    stack[-1] = FUNCTIONS[which](stack[-1])
                else:
                    stack.append(values_of(which) if what == "column" else np.full(height, float(which)))
                undefined |= ~np.isfinite(stack[-1])
        return np.where(undefined, np.nan, stack[0])


def parse(written: str) -> Formula:
    """Read + - * / and ^ (or **), brackets, numbers, FUNCTIONS, and column names, in backticks if need be.

    >>> parse("weight / `height (m)` ^ 2").columns
    ['weight', 'height (m)']
    """
    return Formula(Parser(written).parsed())


class Token(NamedTuple):
    # The name of the pattern's group that matched.
    kind: str
    text: str
    start: int


class Parser:
    """Recursive descent. A larger language overrides `expression` and `atom`, and brings its own tokens."""

    noun = "formula"
    functions: Collection[str] = FUNCTIONS
    advice = (
        f"It may use + - * / ^, brackets, numbers, {', '.join(FUNCTIONS)} and columns; "
        "put a name with spaces or signs in `backticks`."
    )

    def __init__(self, written: str, tokens: str = TOKENS) -> None:
        self.written = written
        matches = re.finditer(tokens, written)
        self.tokens = [Token(str(found.lastgroup), found[str(found.lastgroup)], found.start()) for found in matches]
        self.operations: list[Operation] = []
        self._depth = 0

    def parsed(self) -> list[Operation]:
        self.expression()
        if self.tokens:
            raise self.refusal("an operator")
        return self.operations

    def refusal(self, wanted: str, advice: str | None = None) -> InputError:
        found = "the end"
        if self.tokens:
            found = f"{self.tokens[0].text!r} at character {self.tokens[0].start + 1}"
        return InputError(
            f"The {self.noun} {self.written[:200]!r} has {found} where {wanted} belongs. {advice or self.advice}"
        )

    def take(self, *signs: str) -> str | None:
        """The next token, if it is one of these signs or words."""
        if self.tokens and self.tokens[0].kind in ("sign", "word") and self.tokens[0].text.lower() in signs:
            return self.tokens.pop(0).text.lower()
        return None

    def expect(self, sign: str) -> None:
        if not self.take(sign):
            raise self.refusal(repr(sign))

    def chain(self, part: Callable[[], None], *signs: str) -> None:
        part()
        while sign := self.take(*signs):
            part()
            self.operations.append(("operator", sign))

    def nested(self, part: Callable[[], None]) -> None:
        self._depth += 1
        if self._depth > DEEPEST:
            raise InputError(f"The {self.noun} {self.written[:30]!r}... is nested too deeply. Split it in two.")
        part()
        self._depth -= 1

    def expression(self) -> None:
        self.sum()

    def sum(self) -> None:
        self.chain(lambda: self.chain(self._signed, "*", "/"), "+", "-")

    def _signed(self) -> None:
        if self.take("-"):
            self.nested(self._signed)
            self.operations.append(("function", "neg"))
            return
        self._primary()
        if self.take("^", "**"):
            self.nested(self._signed)
            self.operations.append(("operator", "^"))

    def _primary(self) -> None:
        if self.take("("):
            self.nested(self.expression)
            self.expect(")")
        elif not self.tokens or self.tokens[0].kind == "sign":
            raise self.refusal("a column or a number")
        elif self.tokens[0][:2] in [("word", name) for name in self.functions] and self._comes_bracket():
            name = self.tokens.pop(0).text
            self._primary()
            self.operations.append(("function", name))
        else:
            self.atom()

    def _comes_bracket(self) -> bool:
        return [token[:2] for token in self.tokens[1:2]] == [("sign", "(")]

    def atom(self) -> None:
        kind, token, _ = self.tokens.pop(0)
        self.operations.append(("number" if kind == "number" else "column", token))
