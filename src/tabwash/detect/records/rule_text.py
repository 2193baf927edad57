"""The language of rules: formulas with comparisons, lists, patterns, dates and conditions."""

import json
import re
import unicodedata
from collections.abc import Sequence

from tabwash.base.formula import FUNCTIONS, TOKENS, Operation, Parser
from tabwash.core.errors import suggest
from tabwash.core.patterns import fault_in_pattern

COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
_KEYWORDS = {"if", "then", "and", "or", "not", "in", "is", "between", "matches", "true", "false"}
_SIGNS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "×": "*", "−": "-", "【": "[", "】": "]", "、": ","}
_CLOCK = r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?"
_DATE = rf"[0-9]{{4}}[-/][0-9]{{1,2}}[-/][0-9]{{1,2}}(?:[T ]{_CLOCK})?(?!\w)|{_CLOCK}"
_TEXT = r"""'(?:[^']|'')*'|"[^"]*"|“[^”]*”|‘[^’]*’"""
_LIST = {"[": "]", "(": ")", "{": "}"}


def parse_rule(written: str, names: Sequence[str]) -> list[Operation]:
    """The operations, last to be applied last. The table's column names may be written as they are.

    >>> parse_rule("unit price > 0", ["unit price"])
    [('column', 'unit price'), ('number', '0'), ('comparison', '>')]
    """
    return _RuleParser(written, names).parsed()


def quoted_name(name: str) -> str:
    is_plain = re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in _KEYWORDS
    return name if is_plain else "`" + name.replace("`", "``") + "`"


def quoted_text(label: str) -> str:
    return "'" + label.replace("'", "''") + "'"


class _RuleParser(Parser):
    noun = "rule"
    functions = (*FUNCTIONS, "length", "year")
    advice = (
        "Write it like: end >= start; total = price * quantity; status in [open, closed]; "
        "zip matches '[0-9]{5}'; if status = 'sent' then sent_on is present."
    )

    def __init__(self, written: str, names: Sequence[str]) -> None:
        self.names = names
        # Names with spaces or signs, the longest first. One that could be a value needs its backticks.
        odd = [name for name in names if name in written and re.search(r"\W", name) and re.search(r"[^\W\d]", name)]
        bare = "|".join(re.escape(name) + r"(?!\w)" * name[-1].isalnum() for name in sorted(odd, key=len, reverse=True))
        ours = rf"`(?P<escaped>(?:[^`]|``)+)`|(?P<name>{bare or '(?!)'})|(?P<text>{_TEXT})|(?P<time>{_DATE})"
        super().__init__(written, rf"{ours}|(?P<wide>[＜＞！＝][＝=])|{TOKENS}")
        for at, token in enumerate(self.tokens):
            if token.kind in ("sign", "wide"):
                sign = unicodedata.normalize("NFKC", token.text)
                self.tokens[at] = token._replace(kind="sign", text=_SIGNS.get(sign, sign))

    def expression(self) -> None:
        if self.take("if"):
            self.nested(self.expression)
            self.expect("then")
            self.nested(self.expression)
            self.operations.append(("operator", "if"))
        else:
            self.chain(lambda: self.chain(self._negation, "and"), "or")

    def _negation(self) -> None:
        if self.take("not"):
            self.nested(self._negation)
            self.operations.append(("function", "not"))
        else:
            self._test()

    def _test(self) -> None:
        subject = self._operand()
        if self.take("is"):
            negated = bool(self.take("not"))
            if not (state := self.take("present", "missing", "blank", "empty", "null")):
                raise self.refusal("'present' or 'missing'")
            self.operations += [("function", "present")] + [("function", "not")] * (negated == (state == "present"))
            return
        negated = bool(self.take("not"))
        if self.take("in"):
            self.operations.append(("in", json.dumps(self._list())))
        elif self.take("matches"):
            self.operations.append(("matches", self._pattern()))
        elif self.take("between"):
            self.sum()
            self.expect("and")
            self.operations += [("comparison", ">="), *subject]
            self.sum()
            self.operations += [("comparison", "<="), ("operator", "and")]
        elif negated:
            raise self.refusal("'in', 'matches' or 'between'")
        elif sign := self.take(*COMPARISONS):
            middle = self._operand()
            self.operations.append(("comparison", sign))
            if sign := self.take(*COMPARISONS):
                self.operations += middle
                self.sum()
                self.operations += [("comparison", sign), ("operator", "and")]
        self.operations += [("function", "not")] * negated

    def _operand(self) -> list[Operation]:
        """Read a sum, and give its operations, for a test that needs them twice."""
        start = len(self.operations)
        self.sum()
        if any(what == "comparison" for what, _ in self.operations[start:]):
            # A test in brackets is no operand, and copies of copies would grow without bound.
            return [("number", "0"), ("function", "present")]
        return self.operations[start:]

    def _list(self) -> list[str]:
        """Labels need quotes only if they hold a comma or a bracket."""
        if not (opener := self.take(*_LIST)):
            raise self.refusal("a list in [brackets]")
        items = []
        while True:
            if self.tokens and self.tokens[0].kind == "text":
                items.append(self._text())
            else:
                ends = [("sign", ","), ("sign", _LIST[opener])]
                size = next((at for at, token in enumerate(self.tokens) if token[:2] in ends), len(self.tokens))
                if size in (0, len(self.tokens)):
                    del self.tokens[:size]
                    raise self.refusal(repr(_LIST[opener]) if size else "a value")
                items.append(self.written[self.tokens[0].start : self.tokens[size].start].strip())
                del self.tokens[:size]
            if not self.take(","):
                self.expect(_LIST[opener])
                return items

    def _pattern(self) -> str:
        if not self.tokens or self.tokens[0].kind != "text":
            raise self.refusal("a pattern in 'quotes'")
        token = self.tokens[0]
        pattern = self._text()
        if fault := fault_in_pattern(pattern):
            self.tokens.insert(0, token)
            raise self.refusal("a regular expression", f"Its fault: {fault}.")
        return pattern

    def _text(self) -> str:
        quoted = self.tokens.pop(0).text
        return quoted[1:-1].replace("''", "'") if quoted[0] == "'" else quoted[1:-1]

    def atom(self) -> None:
        kind, token, start = self.tokens[0]
        name = token.replace("``", "`") if kind == "escaped" else token
        if kind == "text":
            # As in SQL, "unit price" is the column; but what follows = or != is the label that is asked for.
            is_asked = re.search(r"((?<![<>＜＞])[=＝]|<>|≠)\s*$", self.written[:start])
            label = self._text()
            is_column = token[0] in '"“' and label in self.names and not is_asked
            self.operations.append(("column" if is_column else "text", label))
            return
        if kind == "time" or kind == "number":
            self.operations.append((kind, token))
        elif name in self.names:
            self.operations.append(("column", name))
        elif kind == "word" and token.lower() in ("true", "false"):
            self.operations.append(("truth", token.lower()))
        elif kind == "word" and token.lower() in _KEYWORDS:
            raise self.refusal("a column or a value")
        elif self._comes_bracket():
            known = ", ".join(name for name in self.functions if name != "neg")
            raise self.refusal("a column or a function", f"The functions are {known}.")
        else:
            raise self.refusal("a column", f"{suggest(name, self.names)} A label goes in 'quotes'.")
        del self.tokens[0]
