"""The pages in a real browser."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

import polars as pl
import pytest

import tabwash
from tests.api.ledger import OPTIONS, ledger

sync_api = pytest.importorskip("playwright.sync_api", reason="the browser tests need Playwright")
expect = sync_api.expect
MARKUP = '<img src=x onerror="document.title=1">'


@pytest.fixture(scope="module")
def browser():
    installed = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_api.sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=installed)
        except sync_api.Error:
            pytest.skip("the browser tests need Chromium: put it on the PATH, or run `playwright install chromium`")
        yield browser
        browser.close()


@pytest.fixture
def out(tmp_path):
    table = ledger().rename({"id": MARKUP})
    table.with_columns(table["amount"].scatter(40, MARKUP)).write_csv(tmp_path / "orders.csv")
    return tabwash.clean(tmp_path / "orders.csv", **OPTIONS).save(tmp_path / "out")


@contextmanager
def opened(browser, out):
    """The page of a `tabwash open` that is killed afterwards, with no chance to save anything."""
    command = [sys.executable, "-m", "tabwash", "open", out, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, browser.new_page() as page:
        try:
            address, asked, errors = server.stdout.readline().strip(), [], []
            page.on("request", lambda request: asked.append(request.url))
            page.on("pageerror", lambda error: errors.append(error))
            page.set_default_timeout(120_000)
            page.goto(address)
            wait(page)
            yield page
            assert not errors
            assert all(url.startswith(address.partition("?")[0]) for url in asked)
        finally:
            server.kill()


def wait(page):
    page.wait_for_selector('body[aria-busy="false"]')


def choose(page, words):
    page.locator("#problems li", has_text=words).first.click()
    wait(page)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        wait(page)


def test_a_messy_file_becomes_a_corrected_table_through_a_restart(browser, out):
    with opened(browser, out) as page:
        choose(page, "'paris'")
        page.get_by_role("button", name="Take Paris").click()
        wait(page)
        choose(page, "'ten'")
        press(page, "t", "x", "Enter")
        expect(page.get_by_role("alert")).to_have_text("amount holds numbers, but 'x' is not one.")
        page.fill("#value", "10")
        press(page, "Enter")
        choose(page, "onerror")
        expect(page.locator("#detail mark")).to_have_text(MARKUP)
        assert (page.locator("img").count(), page.title()) == (0, "orders.csv · tabwash")
        press(page, "d", "u", "b")
    with opened(browser, out) as page:
        expect(page.locator("#standing")).to_contain_text("6 findings settled")
        page.select_option("[name=kind]", "duplicate")
        wait(page)
        press(page, "ArrowRight", "d")
        page.locator("#detail tr[data-row='121'] td").last.dblclick()
        wait(page)
        page.keyboard.type("7")
        press(page, "Enter")
        with page.expect_download() as download:
            page.locator("header").get_by_role("button", name="Download").click()
        table = pl.read_csv(download.value.path(), infer_schema=False)
    expected = ledger().rename({"id": MARKUP}).with_columns(pl.col("city").replace("paris", "Paris"))
    expected = expected.with_columns(expected["amount"].scatter([10, 11, 40, 121], ["10", "10", None, "7"]))
    assert table.rows() == expected.filter(pl.int_range(pl.len()) != 120).rows()
    assert table.equals(pl.read_csv(out / "clean.csv", infer_schema=False))


def test_the_report_filters_without_a_script_and_fits_a_phone(browser, out):
    with browser.new_page(viewport={"width": 390, "height": 800}, color_scheme="dark") as page:
        page.goto((out / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.locator("script, img").count() == 0
        heights = page.evaluate("[...document.querySelectorAll('svg text')].map(t => t.getBoundingClientRect().height)")
        assert min(filter(None, heights)) >= 10
        page.select_option("#kind", label="stray text")
        expect(page.locator(".problem:visible")).to_have_count(2)
