"""The server, asked as its page asks it, but without a socket."""

import re
from urllib.parse import urlsplit

import polars as pl
import pytest

import tabwash
from tabwash.workbench import Workbench
from tests.api.ledger import ledger


class Visitor:
    def __init__(self, out):
        self.workbench = Workbench(out)
        self.address = urlsplit(self.workbench.url)
        self.client, self.edition = self.workbench.app.test_client(), ""
        self.edition = re.search(r'data-edition="(\w+)"', self.ask("/").text)[1]

    def ask(self, path, form=None, headers=None, **query):
        query = {"token": self.address.query.partition("=")[2], "edition": self.edition} | query
        options = {"base_url": f"http://{self.address.netloc}", "query_string": query, "headers": headers}
        return self.client.open(path, method="GET" if form is None else "POST", data=form, **options)

    def problems(self, **filters):
        return re.findall(r'data-problem="(\d+)"', self.ask("/problems", **filters).json["items"])


@pytest.fixture
def out(tmp_path):
    ledger().write_csv(tmp_path / "in.csv")
    options = {"range": {"amount": (0, 500)}, "steps": ["detect.duplicates"], "fill": "none"}
    return tabwash.clean(tmp_path / "in.csv", **options).save(tmp_path / "out")


@pytest.fixture
def visitor(out):
    visitor = Visitor(out)
    yield visitor
    visitor.workbench.close()


def dropped(out):
    return set(tabwash.review(out).changes.filter(action="dropped")["row"])


@pytest.mark.parametrize(
    "wrong",
    [
        {"token": ""},
        {"token": "é" * 32},
        {"headers": {"Host": "other.invalid"}},
        {"headers": {"Host": "127.0.0.1:1"}},
        {"headers": {"Origin": "http://other.invalid"}},
        {"headers": {"Origin": "null"}},
    ],
)
def test_only_its_own_page_is_answered(visitor, out, wrong):
    assert visitor.address.hostname == "127.0.0.1"
    for path in ("/", "/problems", "/detail", "/report", "/download"):
        assert visitor.ask(path, **wrong).status_code == 403
    assert visitor.ask("/decide", {"action": "drop"}, problem=1, **wrong).status_code == 403
    assert not list(out.glob(".decisions*"))


def test_nothing_outside_the_folder_is_served(visitor, out):
    for path in ("/summary.json", "/../in.csv", "/%2e%2e/in.csv", "/static/x", "/download/../../in.csv"):
        assert visitor.ask(path).status_code == 404
    (out.parent / "private.txt").write_text("private")
    for name in ("report.html", "clean.csv"):
        (out / name).unlink()
        try:
            (out / name).symlink_to(out.parent / "private.txt")
        except OSError:
            pytest.skip("this user cannot make links")
    assert visitor.ask("/report").status_code == 404
    assert pl.read_csv(visitor.ask("/download").data).height == ledger().height


def test_a_selection_is_decided_at_once_and_exceptions_stand(visitor, out):
    first = next(number for number in visitor.problems(kind="duplicate") if number != "0")
    visitor.ask("/decide", {"action": "keep"}, problem=first, at=0)
    visitor.ask("/decide", {"action": "drop"}, problem=0, kind="duplicate")
    assert visitor.problems(kind="duplicate", show="open") == []
    assert dropped(out) == {121}


def test_undo_reaches_back_past_a_review_and_an_outdated_page_decides_nothing(visitor, out):
    visitor.ask("/decide", {"action": "drop"}, problem=0, kind="duplicate")
    assert pl.read_csv(visitor.ask("/download").data).height == 120
    assert visitor.ask("/decide", {"action": "drop"}, problem=1).status_code == 409
    visitor.ask("/undo", {})
    assert dropped(out) == set()


def test_a_batch_that_a_crash_cut_short_loses_no_other(visitor, out):
    visitor.ask("/decide", {"action": "drop"}, problem=1, row=7, cell="id")
    (journal,) = out.glob(".decisions*")
    journal.write_bytes(journal.read_bytes() + b'{"verdict": "outl')
    visitor.ask("/decide", {"action": "drop"}, problem=1, row=8, cell="id")
    assert dropped(out) == {7, 8}
    assert not journal.exists()
