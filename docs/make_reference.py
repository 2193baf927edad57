"""Write docs/reference.md from the catalogue: python docs/make_reference.py"""

from itertools import groupby
from pathlib import Path

from tabwash.core import catalogue, method_docs

PAGE = Path(__file__).with_name("reference.md")
OPENING = """# Method reference

Generated from the methods' docstrings by `python docs/make_reference.py`. `tabwash methods NAME` prints the same.

Every method runs from the command line (`--step "detect.lof k=20"`), from a [recipe](recipes.md) and from
[Python](library.md) (`from tabwash.detect import LOF`). All of them take these parameters:
"""


def parameter_table(parameters):
    rows = [f"| `{one.name}` | `{one.default}` | {one.meaning.replace('|', chr(92) + '|')} |" for one in parameters]
    return "\n".join(["| Parameter | Default | Meaning |", "|---|---|---|", *rows])


def section(entry):
    own = [parameter for parameter in entry.parameters if parameter.name not in method_docs.SHARED]
    parts = [f"### {entry.name}", f"`{entry.class_name}`. {entry.summary}", entry.description]
    return [*parts, parameter_table(own) if own else "", f"```pycon\n{entry.example}\n```"]


def reference():
    entries = [method_docs.entry(name) for name in catalogue.METHODS]
    parts = [OPENING.strip(), parameter_table(one for one in entries[0].parameters if one.name in method_docs.SHARED)]
    for package, members in groupby(entries, key=lambda entry: entry.name.partition(".")[0]):
        parts += [f"## {package}", *(part for entry in members for part in section(entry))]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
