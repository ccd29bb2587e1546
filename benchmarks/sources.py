"""Each source through the collector's loop, against the reader that one would write for it.

The mock runs in a process of its own, so its time is not counted.
"""

import asyncio
import gc
import json
import multiprocessing
import re
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from html import unescape
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import feedparser
import requests
import tweepy
from aiohttp import web

from benchmarks import inputs
from benchmarks.table import RATE, Row, awkward_row, cpu_seconds, medians, scaled
from eurosent.runtime.clock import Clock
from eurosent.runtime.logs import configure_logging
from eurosent.settings import load_settings
from eurosent.sources.keywords import default_keywords
from eurosent.sources.loop import collect
from eurosent.sources.registry import build_sources
from eurosent_core.text.lexicon import expand
from tests.mocks import FeedMock, JetstreamMock, MastodonMock, XMock
from tests.mocks.jetstream import post_event
from tests.mocks.x import STREAM
from tests.support import write_posts

LAST = "That is all for the eurozone"
_SPELLINGS = [each.lower() for keyword in default_keywords() for each in expand(keyword)]
_WORD = re.compile(r"\w+")
# The peer looks for single words only, which is less work than our phrases and compounds.
_WANTED = {each for each in _SPELLINGS if _WORD.fullmatch(each)}
_TAG = re.compile("<[^>]*>")


def is_wanted(text):
    return not _WANTED.isdisjoint(_WORD.findall(text.lower()))


@contextmanager
def apart(mock):
    """Yields the mock's address."""

    def serve():
        with mock:
            theirs.send(mock.url)
            theirs.recv()

    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=serve, daemon=True)
    process.start()
    try:
        yield ours.recv()
    finally:
        process.kill()
        process.join()


class Bluesky:
    name, peer = "bluesky", "aiohttp, json and a set of words"

    def serve(self, posts):
        return apart(JetstreamMock([json.dumps(post_event(post)) for post in posts], silent=True))

    def settings(self, url):
        return {"jetstream_urls": url}

    def read(self, url):
        async def follow():
            kept, brief = [], aiohttp.ClientWSTimeout(ws_close=0.1)  # the mock never says goodbye
            async with (
                aiohttp.ClientSession() as session,
                session.ws_connect(url, timeout=brief) as socket,
            ):
                async for message in socket:
                    event = json.loads(message.data)
                    if is_wanted(text := event["commit"]["record"]["text"]):
                        kept.append((datetime.fromtimestamp(event["time_us"] / 1e6, UTC), text))
                    if text == LAST:
                        return

        asyncio.run(follow())


class Feeds:
    name, peer = "feeds", "feedparser"

    def serve(self, posts):
        return apart(FeedMock(posts))

    def settings(self, url):
        return {"feeds": url}

    def read(self, url):
        return [
            (item.id, item.published_parsed, item.title) for item in feedparser.parse(url).entries
        ]


class X:
    name, peer = "x", "tweepy's StreamingClient"

    def serve(self, posts):
        return apart(XMock(posts))

    def settings(self, url):
        return {"x_url": url, "x_bearer_token": "mock-token", "x_daily_posts": 10**9}

    def read(self, url):
        class Client(tweepy.StreamingClient):
            def on_tweet(self, tweet):
                kept.append((tweet.id, tweet.created_at, unescape(tweet.text)))
                if tweet.text == LAST:
                    self.disconnect()

            def on_closed(self, response):
                """Not worth a line in the log."""

        # Its public method knows only X's own address.
        kept, client = [], Client("mock-token")
        client.session.headers["Authorization"] = "Bearer mock-token"
        tweepy.streaming.BaseStream._connect(client, "GET", url + STREAM)


class Mastodon:
    """A hashtag for each page of 40, since a first poll reads only the latest page of each."""

    name, peer = "mastodon", "requests, with a regular expression for the markup"

    def serve(self, posts):
        class Paged(MastodonMock):
            async def answer(self, request):
                if (tag := request.path.rpartition("/")[2]).isdigit():
                    return web.json_response(self.statuses[int(tag) : int(tag) + 40])
                return await super().answer(request)

        self.tags = list(map(str, range(0, len(posts), 40)))
        return apart(Paged(posts))

    def settings(self, url):
        return {"mastodon_url": url, "mastodon_tags": self.tags}

    def read(self, url):
        with requests.Session() as session:
            for tag in self.tags:
                for status in session.get(f"{url}/api/v1/timelines/tag/{tag}").json():
                    status["text"] = unescape(_TAG.sub("", status["content"]))
                    status["time"] = datetime.fromisoformat(status["created_at"])


class Files:
    name, peer = "files", "json, a line at a time"

    @contextmanager
    def serve(self, posts):
        with TemporaryDirectory() as folder:
            yield write_posts(Path(folder, "posts.jsonl"), posts)

    def settings(self, file):
        return {"files": [file]}

    def read(self, file):
        with file.open(encoding="utf-8") as lines:
            for post in map(json.loads, lines):
                post["time"] = datetime.fromisoformat(post["time"])


def as_recent_posts(texts):
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(seconds=20)
    return inputs.as_posts([*texts, LAST], start, step_s=10 / len(texts))


def our_seconds(source, posts):
    async def run():
        async def deliver(batch, _):
            if any(post.text == LAST for post in (*batch.posts[:1], *batch.posts[-1:])):
                stop.set()

        stop = asyncio.Event()
        async with asyncio.timeout(300):
            await collect(built, {}, deliver, Clock(), name="benchmark", stop=stop)

    with source.serve(posts) as place:
        built = build_sources(load_settings(sources=source.name, **source.settings(place)), Clock())
        return cpu_seconds(asyncio.run, run())


def peer_seconds(source, posts):
    with source.serve(posts) as place:
        return cpu_seconds(source.read, place)


def source_row(source, kind, texts, rounds):
    posts, what = as_recent_posts(texts), f"source `{source.name}`"
    sides = (partial(side, source, posts) for side in (our_seconds, peer_seconds))
    ours, theirs = (len(texts) / seconds for seconds in medians(*sides, rounds=rounds))
    return Row(what, f"{len(texts):,} {kind}", ours, RATE, source.peer, theirs)


def source_rows(source, small, large):
    yield source_row(source, "ordinary", inputs.ordinary(small), 3)
    yield (row := source_row(source, "ordinary", inputs.ordinary(large), 1))
    yield awkward_row(
        row.what, lambda texts: our_seconds(source, as_recent_posts(texts)),
        inputs.ordinary(large // 4, 1), inputs.awkward(large // 4),
    )  # fmt: skip


def rows():
    configure_logging("error")
    gc.set_threshold(50_000, 5, 5)  # as the command line does
    yield from source_rows(Bluesky(), 500, scaled(40_000))
    texts = enumerate(inputs.ordinary(scaled(60_000)))
    chatter = [text for n, text in texts if not (n % 150 and is_wanted(text))]
    yield source_row(Bluesky(), "of which 1% has a keyword", chatter, 1)
    yield from source_rows(Feeds(), 50, scaled(2000))
    yield from source_rows(X(), 500, scaled(20_000))
    yield from source_rows(Mastodon(), 200, scaled(8000))
    yield from source_rows(Files(), 1000, scaled(200_000))
