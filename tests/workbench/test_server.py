"""The server, asked as its page asks it, but without a socket."""

from contextlib import closing

import polars as pl
import pytest

import tabwash
from tests.api.ledger import ledger
from tests.workbench.visitor import Visitor


@pytest.fixture
def visitor(results):
    with closing(Visitor(results)) as visitor:
        yield visitor


def dropped(out):
    return set(tabwash.review(out).changes.filter(action="dropped")["row"])


def test_only_its_own_page_is_answered(visitor, results):
    assert visitor.address.hostname == "127.0.0.1"
    hosts = [{"Host": "other.invalid"}, {"Host": "127.0.0.1:1"}, {"Origin": "http://other.invalid"}, {"Origin": "null"}]
    for wrong in ({"token": ""}, {"token": "é" * 32}, *({"headers": headers} for headers in hosts)):
        for path in ("/", "/problems", "/detail", "/report", "/download"):
            assert visitor.ask(path, **wrong).status_code == 403
        assert visitor.ask("/decide", {"action": "drop"}, problem=1, **wrong).status_code == 403
    assert not list(results.glob(".decisions*"))


def test_nothing_outside_the_folder_is_served(visitor, results):
    for path in ("/summary.json", "/../in.csv", "/%2e%2e/in.csv", "/static/x", "/download/../../in.csv"):
        assert visitor.ask(path).status_code == 404
    (results.parent / "private.txt").write_text("private")
    for name in ("report.html", "clean.csv"):
        (results / name).unlink()
        try:
            (results / name).symlink_to(results.parent / "private.txt")
        except OSError:
            pytest.skip("this user cannot make links")
    assert visitor.ask("/report").status_code == 404
    assert pl.read_csv(visitor.ask("/download").data).height == ledger().height


def test_a_selection_is_decided_at_once_and_exceptions_stand(visitor, results):
    first = next(number for number in visitor.problems(kind="duplicate") if number != "0")
    visitor.ask("/decide", {"action": "keep"}, problem=first, at=0)
    visitor.ask("/decide", {"action": "drop"}, problem=0, kind="duplicate")
    assert visitor.problems(kind="duplicate", show="open") == []
    assert dropped(results) == {121}


def test_undo_reaches_back_past_a_review_and_an_outdated_page_decides_nothing(visitor, results):
    visitor.ask("/decide", {"action": "drop"}, problem=0, kind="duplicate")
    assert pl.read_csv(visitor.ask("/download").data).height == 120
    assert visitor.ask("/decide", {"action": "drop"}, problem=1).status_code == 409
    visitor.ask("/undo", {})
    assert dropped(results) == set()


def test_a_batch_that_a_crash_cut_short_loses_no_other(visitor, results):
    visitor.ask("/decide", {"action": "drop"}, problem=1, row=7, cell="id")
    (journal,) = results.glob(".decisions*")
    journal.write_bytes(journal.read_bytes() + b'{"verdict": "outl')
    visitor.ask("/decide", {"action": "drop"}, problem=1, row=8, cell="id")
    assert dropped(results) == {7, 8}
    assert not journal.exists()


def test_a_download_is_as_verbatim_as_the_saved_table(tmp_path):
    pl.DataFrame({"note": ["=a", "=b", "c"], "n": [1, 2, 3]}).write_csv(tmp_path / "in.csv")
    out = tabwash.clean(tmp_path / "in.csv").save(tmp_path / "out", verbatim=True)
    saved = (out / "clean.csv").read_bytes()
    with closing(Visitor(out)) as visitor:
        (out / "clean.csv").unlink()
        assert visitor.ask("/download").data == saved
