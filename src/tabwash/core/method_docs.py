"""What a method's source says of it, read without importing it: `tabwash methods` stays quick."""

import ast
import inspect
import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tabwash.core import catalogue

_ROOT = Path(__file__).parents[2]
# Every method has these, and the manual explains them once.
SHARED = ("columns", "time", "by", "random_state", "n_jobs")


@dataclass(frozen=True)
class Parameter:
    name: str
    default: str
    meaning: str


@dataclass(frozen=True)
class Entry:
    name: str
    class_name: str
    summary: str
    description: str
    parameters: list[Parameter]
    example: str


def summary(name: str) -> str:
    return _docstring(_find(*catalogue.METHODS[name])[1]).partition("\n")[0]


def search(word: str) -> list[str]:
    """The methods with this word in a name, another name or a variant; failing those, in their description."""
    wanted = _letters(word)
    named = [name for name in catalogue.METHODS if any(wanted in _letters(one) for one in _names(name))]
    return named or [name for name in catalogue.METHODS if wanted in _letters(_prose(name))]


def other_names(name: str) -> list[str]:
    package, _, method = name.partition(".")
    return [one for one in _other_names().get(package, {}).get(method, "").split(", ") if one]


@cache
def _other_names() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("other_names.toml").read_text(encoding="utf-8"))


def _names(name: str) -> list[str]:
    fields = [
        field for cls in _lineage(*catalogue.METHODS[name]) for field in cls.body if isinstance(field, ast.AnnAssign)
    ]
    variants = [node.value for field in fields for node in ast.walk(field.annotation) if isinstance(node, ast.Constant)]
    return [name, summary(name), *other_names(name), *(one for one in variants if isinstance(one, str))]


def _prose(name: str) -> str:
    return _docstring(_find(*catalogue.METHODS[name])[1]).partition(">>>")[0]


def _letters(words: str) -> str:
    return re.sub(r"[\s_-]", "", words.casefold())


def entry(name: str) -> Entry:
    name = catalogue.canonical(name)
    module, class_name = catalogue.METHODS[name]
    lineage = _lineage(module, class_name)
    prose, prompt, example = _docstring(lineage[0]).partition(">>>")
    first, _, description = prose.partition("Parameters:")[0].partition("\n")
    defaults: dict[str, str] = {}
    meanings: dict[str, str] = {}
    for cls in lineage:
        meanings = _meanings(_docstring(cls)) | meanings
        for field in cls.body:
            if isinstance(field, ast.AnnAssign) and field.value and "ClassVar" not in ast.unparse(field.annotation):
                defaults.setdefault(ast.unparse(field.target), ast.unparse(field.value))
    parameters = [Parameter(key, default, meanings.get(key, "")) for key, default in defaults.items()]
    return Entry(name, class_name, first, description.strip(), parameters, (prompt + example).strip())


def _docstring(cls: ast.ClassDef) -> str:
    return inspect.cleandoc(ast.get_docstring(cls) or "")


def _meanings(docstring: str) -> dict[str, str]:
    block = docstring.partition(">>>")[0].partition("Parameters:")[2]
    found = re.findall(r"^    (\w+): (.*(?:\n {5,}.*)*)", block, re.MULTILINE)
    return {name: " ".join(meaning.split()) for name, meaning in found}


@cache
def _tree(module: str) -> ast.Module:
    path = _ROOT.joinpath(*module.split("."))
    return ast.parse((path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text(encoding="utf-8"))


def _find(module: str, name: str) -> tuple[str, ast.ClassDef]:
    """The class that a module of ours knows by this name, and the module that defines it."""
    for node in _tree(module).body:
        if isinstance(node, ast.ClassDef) and node.name == name:
            return module, node
        if not isinstance(node, ast.ImportFrom) or not str(node.module).startswith("tabwash."):
            continue
        if name in [alias.name for alias in node.names]:
            return _find(str(node.module), name)
    raise LookupError(name)


def _lineage(module: str, name: str) -> list[ast.ClassDef]:
    """The class and its bases in this package, each before its own bases."""
    try:
        module, cls = _find(module, name)
    except LookupError:
        return []
    line = [cls, *(found for base in cls.bases for found in _lineage(module, ast.unparse(base)))]
    return list(reversed(dict.fromkeys(reversed(line))))
