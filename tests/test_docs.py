"""The examples in the manual run, and its generated and linked parts are current."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def with_examples(page):
    return BLOCK.search(page.read_text(encoding="utf-8"))


def anchors(page):
    """The headings, as GitHub turns them into anchors."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", list(filter(with_examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, command):
    """Python blocks share their names; a TOML block is recipe.toml; each sh line is a tabwash command."""
    runpy.run_path(ROOT / "examples" / "make_greenhouse.py")["write"]("greenhouse.csv")
    shutil.copytree(ROOT / "examples", "examples")
    names = {}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "toml":
            Path("recipe.toml").write_text(code, encoding="utf-8")
        else:
            for line in code.splitlines():
                program, *arguments = shlex.split(line, comments=True)
                assert program == "tabwash"
                status, printed = command(*arguments)
                assert status == 0, printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("page", [page for page in PAGES if page.name.endswith(".zh.md")], ids=lambda page: page.name)
def test_a_translation_and_its_original_link_to_each_other(page):
    original = page.with_name(page.name.replace(".zh", ""))
    assert f"]({original.name})" in page.read_text(encoding="utf-8")
    assert f"]({page.name})" in original.read_text(encoding="utf-8")


def test_the_reference_is_current():
    maker = runpy.run_path(ROOT / "docs" / "make_reference.py")
    assert maker["PAGE"].read_text(encoding="utf-8") == maker["reference"](), "run python docs/make_reference.py"
