"""Every address of the dashboard, beside a bare aiohttp handler that has the same answer ready.

Client and server share a process, so both are in each figure.
"""

import json
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.compute as pc
import pyarrow.dataset as ds
from aiohttp import web
from playwright.sync_api import sync_playwright

from benchmarks import inputs
from benchmarks.long_store import store_of
from benchmarks.table import (
    MILLISECONDS,
    SECONDS,
    Row,
    awkward_row,
    cpu_seconds,
    medians,
    need_program,
    race,
    scaled,
)
from eurosent.history import rows as history_rows
from eurosent.history.files import next_part_name
from eurosent.history.folder import Folder
from eurosent.history.history import History
from eurosent.store import Store
from eurosent.store.recount import NO_POSTS, Recount
from eurosent.store.sqlite import SqliteBackend
from eurosent_core.counting.scored import KEY, TIME, score
from eurosent_core.records import Batch
from tests.mocks.server import MockServer
from tests.web.harness import DAY, NOW, classifier, fetch, fetch_json, serving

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


def fill_year(history, days, posts_a_day=10_000):
    """Real texts, written straight into the parts and the counts. Thirty days' worth come round."""
    texts = inputs.ordinary(min(days, 30) * posts_a_day)
    batches = [
        score(Batch(inputs.as_posts(texts[at : at + posts_a_day])), classifier())
        for at in range(0, len(texts), posts_a_day)
    ]
    for number in range(days):
        day, batch = (NOW // DAY - number) * DAY, batches[number % len(batches)]
        numbers = batch.rows.copy()
        numbers[:, TIME] = day + np.arange(posts_a_day) * DAY // posts_a_day
        numbers[:, KEY] += number
        table = history_rows.from_scored(replace(batch, rows=numbers), NOW)
        history.files.write(next_part_name(day, []), table)
        counts = Recount.of([day], *history_rows.counted_rows(table), [], NO_POSTS[:, KEY])
        history.records.replace_days(counts, lambda _: (NO_POSTS, {}))


def search_rows(history, days):
    """Every text must be read for a word that no post has, or only those that are off topic."""
    input = f"{days} days of 10,000 posts"

    def plain_scan():
        found = pc.match_substring(pc.field("text"), "stagflationary", ignore_case=True)
        ds.dataset(history.folder.local).to_table(filter=found)

    with serving(history.store, history=history) as url:
        for query in "q=stagflationary", "q=iphone", "q=greek", "limit=50":
            ask = partial(fetch_json, f"{url}api/stories?last=1y&{query}")
            answer = ask()
            assert answer["stories"] or not answer["more_before"], "the search gave up"
            if query != "q=stagflationary":
                other, work = "a bare request", partial(fetch, url + "page.css")
            else:
                other, work = "pyarrow's own scan", plain_scan
            for unit, clock in (SECONDS, time.process_time), ("s", time.perf_counter):
                both = (partial(cpu_seconds, each, clock=clock) for each in (ask, work))
                ours, theirs = medians(*both)
                what = f"`/api/stories?last=1y&{query}`"
                yield Row(what, input, ours, unit, other, theirs, peer=work is plain_scan)


def rows():
    with TemporaryDirectory() as folder, Store(SqliteBackend(Path(folder, "db"))) as store:
        history = History(store, Folder(f"{folder}/history"))
        fill_year(history, days := min(scaled(365), 365))
        yield from search_rows(history, days)
    with TemporaryDirectory() as folder, Bare() as bare:
        for days in 16, (most := max(scaled(5 * 365), 30)):
            with store_of(Path(folder, str(days)), days) as store, serving(store) as url:
                input = f"{days:,} days"
                yield from (request_row(url, bare, path, input) for path in STORED)
                if days == most:
                    yield from (request_row(url, bare, path, "") for path in FIXED)
                    yield from posted_rows(url, bare)
                    yield page_row(url, bare, input)
