"""The Chinese catalogue against the source. `python scripts/update_catalogue.py` brings it up to date."""

import gettext
import json
import re
from string import Formatter

import pytest

from scripts import update_catalogue as catalogue
from tabwash.core import text
from tabwash.core.messages import Message, msg, recalled, render
from tabwash.recipe.storage.codec import pack_sentence, unpack_sentence


@pytest.fixture(scope="module")
def entries():
    return [entry for entry in catalogue.read() if entry.id]


def fields(template):
    return {field for _, *parts in Formatter().parse(template) if (field := tuple(parts))[0] is not None}


def test_every_message_is_translated_and_no_other(entries):
    ids = set(catalogue.ids_in(catalogue.PACKAGE))
    assert ids - {entry.id for entry in entries if entry.string and not entry.fuzzy} == set(), "missing"
    assert {entry.id for entry in entries} - ids == set(), "stale"


def test_a_translation_has_the_fields_of_its_id(entries):
    assert [entry.id for entry in entries if fields(entry.id) != fields(entry.string)] == []


def test_punctuation_beside_chinese_is_full_width(entries):
    assert [entry.string for entry in entries if re.search("[一-鿿][,;:()?]|[,;:()][ ]?[一-鿿]", entry.string)] == []


def test_the_compiled_catalogue_is_that_of_the_entries(entries):
    with catalogue.MO.open("rb") as file:
        compiled = gettext.GNUTranslations(file)
    assert [entry.id for entry in entries if compiled.gettext(entry.id) != entry.string] == []


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.py", 'msg(f"{a} rows")'),
        ("a.py", 'msg("a" + b)'),
        ("a.py", 'plural("row", many, 2)'),
        ("a.py", "text.count(n, noun)"),
        ("a.html", "{{ msg(name) }}"),
    ],
)
def test_an_id_that_is_no_literal_is_refused(tmp_path, name, source):
    (tmp_path / name).write_text(source)
    with pytest.raises(ValueError, match="line 1"):
        catalogue.ids_in(tmp_path)


@pytest.mark.parametrize(
    ("message", "chinese"),
    [
        (msg("{column} is {value}", column="工资", value=53), "工资为 53"),
        (msg("{column} is {value}", column="pay", value="未知"), "pay 为未知"),
        (msg("{column} is {label!r}", column="A栋", label="1号\t"), "A栋为“1号\\t”"),
        (text.listing(["甲", "乙", "丙", "d"]), "甲、乙、丙和 d"),
        (text.sentences(recalled("Fill every gap."), recalled("Mine {x}.")), "填补所有缺失值。Mine {x}."),
    ],
)
def test_spaces_go_between_scripts_and_never_into_a_value(message, chinese):
    assert render(message, "zh") == chinese


def test_every_message_can_be_stored_and_read_again(entries):
    for entry in entries:
        message = Message(entry.id, {name: 2 for name, *_ in fields(entry.id)})
        again = unpack_sentence(json.loads(json.dumps(pack_sentence(message))))
        assert (again, render(again, "zh")) == (message, render(message, "zh"))
