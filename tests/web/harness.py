"""A store filled through the real pipeline, and the real server in front of it."""

import asyncio
import json
import random
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache

from prometheus_client import CollectorRegistry

from eurosent.health.metrics import StoreCollector
from eurosent.runtime.clock import Clock
from eurosent.settings.web import WebSettings
from eurosent.web.server import serve
from eurosent_core import Classifier
from eurosent_core.counting.scored import score
from eurosent_core.records import Batch, Heartbeat, Post, Pulse

HOUR, DAY = 3600, 86_400
NOW = 1_343_297_340  # 2012-07-26 10:09 UTC
GOOD = "Spanish unemployment falls to a record low"
BAD = "Greek economy shrinks as recession deepens"
NEUTRAL = "ECB governing council meets on Thursday in Frankfurt"

_ORDINARY = (GOOD, BAD, NEUTRAL)
_LETTERS = "bcdfghjklm"


class StillClock(Clock):
    def __init__(self, time=NOW):
        self.time = time

    def now(self):
        return self.time


@cache
def classifier():
    return Classifier.load()


def story(time, text=GOOD, id=None, source="wire", **more):
    return Post(id or f"{time}-{text}", datetime.fromtimestamp(time, UTC), text, source, **more)


def stream(start, end, texts=_ORDINARY, step_s=120):
    """Distinct stories at a steady rate."""
    draw = random.Random(start)
    return [
        story(time, f"{draw.choice(texts)} q{''.join(_LETTERS[int(d)] for d in str(time))}")
        for time in range(start, end, step_s)
    ]


def add(store, posts=(), heartbeats=(), rejects=(), now=NOW):
    pulses = [Pulse("collector", now, tuple(heartbeats))] if heartbeats else []
    store.commit([score(Batch(list(posts), list(rejects), [], pulses), classifier())], now)


def add_shift(store):
    """Sixteen ordinary days, then eight bad hours up to now. Returns the open tone alert."""
    start, turn = NOW - 16 * DAY, NOW - 8 * HOUR
    posts = stream(start, turn) + stream(turn, NOW, [BAD])
    add(store, posts, [Heartbeat("wire", "live", start, NOW)])
    store.watch(12)
    return next(a for a in store.alerts() if a.kind == "tone" and a.end is None)


@contextmanager
def serving(store, clock=None, notice="", healthy=None, history=None, **settings):
    clock, registry = clock or StillClock(), CollectorRegistry()
    registry.register(StoreCollector(store, clock))
    server = serve(
        store, WebSettings(**{"port": 0, **settings}), clock,
        registry=registry, classifier=classifier(), notice=notice, healthy=healthy,
        history=history,
    )  # fmt: skip
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        url = asyncio.run_coroutine_threadsafe(server.__aenter__(), loop).result()
        try:
            yield url
        finally:
            asyncio.run_coroutine_threadsafe(server.__aexit__(None, None, None), loop).result()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def fetch(url, body=None, **headers):
    """The status, text and headers of an answer, whatever its status."""
    if body is not None:
        headers = {"Content-Type": "application/json", **headers}
    data = None if body is None else json.dumps(body).encode()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        answer = opener.open(urllib.request.Request(url, data, headers))
    except urllib.error.HTTPError as error:
        answer = error
    with answer:
        return answer.status, answer.read().decode(), answer.headers


def fetch_json(url, body=None):
    status, text, _ = fetch(url, body)
    assert status == 200, text
    return json.loads(text)
