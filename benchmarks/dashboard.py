"""Every address of the dashboard, beside a bare aiohttp handler that has the same answer ready.

Client and server share a process, so both are in each figure.
"""

import json
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from aiohttp import web
from playwright.sync_api import sync_playwright

from benchmarks import inputs
from benchmarks.history import store_of
from benchmarks.table import (
    MILLISECONDS,
    Row,
    awkward_row,
    medians,
    need_program,
    race,
    scaled,
)
from tests.mocks.server import MockServer
from tests.web.harness import fetch, serving

FIXED = ("", "page.css", "page.js")
STORED = (
    "healthz", "metrics", "api/status", "api/view?last=24h", "api/view?last=all",
    "api/stories?last=all&q=greek", "api/stories?last=all&q=nowhere", "api/uncertain?limit=500",
    "api/counts.csv?last=all&by=day", "api/alerts.csv?last=all",
)  # fmt: skip


class Bare(MockServer):
    text, kind = "", "text/plain"

    async def answer(self, request):
        await request.read()
        return web.Response(text=self.text, content_type=self.kind)


def request_row(url, bare, path, input, body=None):
    status, bare.text, _ = fetch(url + path, body)
    assert status == 200, bare.text
    both = (partial(fetch, address, body) for address in (url + path, bare.url))
    ours, theirs = (1000 * seconds for seconds in race(*both, rounds=5))
    return Row(f"`/{path}`", input, ours, MILLISECONDS, "a bare handler", theirs, peer=False)


def posted_rows(url, bare):
    for count in 1, 500:
        texts = inputs.ordinary(count)
        yield request_row(url, bare, "api/explain", f"{count} joined", {"text": " ".join(texts)})
        usual = {"label": "neutral", "relevant": True, "source": "feeds", "id": "1"}
        body = [usual | {"text": text} for text in texts]
        yield request_row(url, bare, "api/corrections.csv", f"{count} ordinary", body)

    def seconds(texts):
        body = {"text": " ".join(texts)}
        assert json.loads(fetch(f"{url}api/explain", body)[1])["label"]
        return race(partial(fetch, f"{url}api/explain", body))[0]

    yield awkward_row("`/api/explain`", seconds, inputs.ordinary(100), inputs.awkward(100))


def page_ms(browser, url):
    """The CPU time of a fresh tab's main thread, until a chart is there."""
    page = browser.new_page()
    try:
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        page.goto(url, wait_until="commit")
        page.wait_for_selector("#chart svg")
        spent = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
        return 1000 * spent["TaskDuration"]
    finally:
        page.close()


def page_row(url, bare, input):
    bare.text, bare.kind = '<div id="chart"><svg></svg></div>', "text/html"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=need_program("chromium"))
        pages = (partial(page_ms, browser, address) for address in (f"{url}?last=all", bare.url))
        ours, theirs = medians(*pages)
    return Row("the page in Chromium", input, ours, MILLISECONDS, "an empty page", theirs, False)


def rows():
    with TemporaryDirectory() as folder, Bare() as bare:
        for days in 16, (most := max(scaled(5 * 365), 30)):
            with store_of(Path(folder, str(days)), days) as store, serving(store) as url:
                input = f"{days:,} days"
                yield from (request_row(url, bare, path, input) for path in STORED)
                if days == most:
                    yield from (request_row(url, bare, path, "") for path in FIXED)
                    yield from posted_rows(url, bare)
                    yield page_row(url, bare, input)
