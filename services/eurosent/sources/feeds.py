"""RSS and Atom feeds, polled side by side as the one source "feeds"."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from http import HTTPStatus

import aiohttp
from msgspec import Struct, field
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from eurosent.files.tables.feeds import parse_feed
from eurosent.runtime.clock import Clock
from eurosent.runtime.outgoing import (
    FAILURES,
    BadAnswerError,
    cause_of,
    doubling,
    host_of,
    open_session,
    read_body,
)
from eurosent.settings import Settings
from eurosent.sources.server_time import about_lead, clock_lead
from eurosent.sources.source import OFFLINE_HINT, Check, Cursor, Page, read_cursor
from eurosent_core.errors import InputError
from eurosent_core.records import Batch, Post, SourceStatus

# Publishers' caches show an item some minutes after its date.
LATENESS_S = 300
TIMEOUT_S = 20.0
OUTAGE_S = 900
# Marks kept beyond those listed, for a feed that comes back empty or stale for a while.
SPARE_MARKS = 200
UNDATED_BACKLOG_AGE = timedelta(hours=1)


class _Memory(Struct, frozen=True):
    """What one feed last showed. `marks` are hashes of its items, those still listed first."""

    marks: list[str]
    etag: str | None = None
    modified: str | None = None


class FeedsCursor(Cursor):
    # Keyed by a hash, since an address may hold a secret.
    feeds: dict[str, _Memory] = field(default_factory=dict)


class _Poll(Struct, frozen=True):
    url: str
    memory: _Memory | None = None
    news: Batch | None = None
    overflowed: bool = False
    # When it was answered, and by how much that corrects our clock.
    at: int = 0
    lead_s: int = 0
    failure: str = ""


class Feeds:
    name = "feeds"

    def __init__(
        self, urls: Sequence[str], poll_s: float, clock: Clock, timeout_s: float = TIMEOUT_S
    ) -> None:
        self._labels = {url: f"feed {n} ({host_of(url)})" for n, url in enumerate(urls, 1)}
        self._poll_s = poll_s
        self._clock = clock
        self._timeout_s = timeout_s

    async def pages(self, cursor: bytes | None) -> AsyncGenerator[Page, None]:
        place = read_cursor(cursor, FeedsCursor)
        wanted = set(map(_hash, self._labels))
        place.feeds = {key: memory for key, memory in place.feeds.items() if key in wanted}
        yield place.page(self.name, "starting")
        failures: dict[str, str] = {}
        polls: dict[str, asyncio.Task[_Poll]] = {}
        dead_rounds = lead_s = 0
        async with open_session(self._timeout_s) as session, _cancelled_at_exit(polls):
            while True:
                started, answered = self._clock.now(), []
                for url in self._labels.keys() - polls.keys():
                    known = place.feeds.get(_hash(url))
                    polls[url] = asyncio.create_task(
                        self._poll(session, url, known, place.complete_to)
                    )
                # A feed that failed last time is tried too, but the round does not wait for it.
                awaited = self._labels.keys() - failures.keys() or set(self._labels)
                while not awaited.isdisjoint(polls):
                    done, _ = await asyncio.wait(polls.values(), return_when="FIRST_COMPLETED")
                    for poll in (task.result() for task in done):
                        del polls[poll.url]
                        if poll.memory is None:
                            failures[poll.url] = poll.failure
                            continue
                        failures.pop(poll.url, None)
                        answered.append((poll.at, poll.lead_s))
                        self._note(place, poll, poll.memory, min(started, poll.at))
                        if poll.news and (poll.news.posts or poll.news.rejects):
                            yield place.page(self.name, *self._health(failures, lead_s), poll.news)
                dead_rounds = dead_rounds + 1 if len(failures) == len(self._labels) else 0
                if answered:
                    at, lead_s = max(answered)  # one publisher's slow clock says nothing about ours
                    if place.complete_to is None:
                        place.cover_from(min(started, at))
                    place.advance(min(started, at) - LATENESS_S)
                yield place.page(self.name, *self._health(failures, lead_s))
                wait_s = doubling(5, self._poll_s, dead_rounds) if dead_rounds else self._poll_s
                await self._clock.sleep(wait_s)

    async def check(self) -> list[Check]:
        async with open_session(self._timeout_s) as session:
            polls = await asyncio.gather(*(self._poll(session, url) for url in self._labels))
        return [
            Check(
                self._labels[poll.url],
                poll.news is not None,
                f"It lists {len(poll.news.posts)} items."
                if poll.news
                else f"It cannot be read: {poll.failure}.",
            )
            for poll in polls
        ]

    def _note(self, place: FeedsCursor, poll: _Poll, memory: _Memory, started: float) -> None:
        place.feeds[_hash(poll.url)] = memory
        # After an outage, a listing with nothing familiar has dropped items that we never saw.
        if poll.overflowed and started - LATENESS_S - (place.complete_to or started) > OUTAGE_S:
            place.cover_from(started)

    def _health(self, failures: dict[str, str], lead_s: int) -> tuple[SourceStatus, str]:
        if len(failures) == len(self._labels):
            causes = "; ".join(sorted(set(failures.values())))
            return "down", f"No feed can be read ({causes}). {OFFLINE_HINT}"
        dead = [
            f"{label}: {failures[url]}" for url, label in self._labels.items() if url in failures
        ]
        unread = f"Cannot read {'; '.join(dead)}." if dead else ""
        return "live", f"{unread} {about_lead(lead_s)}".strip()

    async def _poll(
        self,
        session: aiohttp.ClientSession,
        url: str,
        known: _Memory | None = None,
        covered_to: int | None = None,
    ) -> _Poll:
        conditions = (
            {"If-None-Match": known.etag, "If-Modified-Since": known.modified} if known else {}
        )
        try:
            headers = {name: value for name, value in conditions.items() if value}
            async with session.get(url, headers=headers, raise_for_status=True) as response:
                ours = int(self._clock.now())
                at = ours - (lead_s := clock_lead(response.headers, ours, covered_to))
                if known and response.status == HTTPStatus.NOT_MODIFIED:
                    return _Poll(url, known, at=at, lead_s=lead_s)
                body = await read_body(response)
            # It may be the server's clock that is slow, so a date stands if either has reached it.
            now = datetime.fromtimestamp(max(at, ours), UTC)
            listed = await asyncio.to_thread(self._parse, body, url, now)
        except FAILURES as error:
            return _Poll(url, failure=cause_of(error))
        except Exception as error:  # whatever one publisher sends must not stop the others
            return _Poll(url, failure=f"an unexpected {type(error).__name__}")
        news, marks = _unseen(listed, known, now, datetime.fromtimestamp(at, UTC))
        memory = _Memory(marks, _validator(response, "ETag"), _validator(response, "Last-Modified"))
        overflowed = bool(known and known.marks) and 0 < len(news.posts) == len(listed.posts)
        return _Poll(url, memory, news, overflowed, at, lead_s)

    def _parse(self, body: bytes, url: str, now: datetime) -> Batch:
        try:
            listed = parse_feed(body, self.name, self._labels[url], now)
        except InputError:
            raise BadAnswerError("the answer is not RSS or Atom") from None
        # A guid that is no URI, such as 41, is unique only among its own publisher's.
        host = host_of(url)
        listed.posts = [p if ":" in p.id else replace(p, id=f"{host}/{p.id}") for p in listed.posts]
        return listed


def from_settings(settings: Settings, clock: Clock) -> Feeds:
    return Feeds(settings.feeds, settings.poll_seconds, clock)


@asynccontextmanager
async def _cancelled_at_exit(polls: dict[str, asyncio.Task[_Poll]]) -> AsyncGenerator[None, None]:
    try:
        yield
    finally:
        for task in polls.values():
            task.cancel()


def _validator(response: aiohttp.ClientResponse, header: str) -> str | None:
    value = response.headers.get(header, "")
    return value if value and value.isascii() and value.isprintable() else None


def _unseen(
    listed: Batch, known: _Memory | None, now: datetime, seen_at: datetime
) -> tuple[Batch, list[str]]:
    """The listing's new items, and the marks by which to know its items next time."""
    earlier = known.marks if known else []
    seen = set(earlier)
    news = Batch()
    marks: list[str] = []
    for post in listed.posts:
        own = _marks_of(post, now)
        marks += own
        if not seen.isdisjoint(own):
            continue
        if post.time >= now:
            # Undated or dated ahead. A new feed's whole backlog must not look like a surge.
            post = replace(post, time=seen_at if known else seen_at - UNDATED_BACKLOG_AGE)
        news.posts.append(post)
    for reject in listed.rejects:
        marks.append(xxh3_64_hexdigest(reject.raw))
        if marks[-1] not in seen:
            news.rejects.append(reject)
    return news, list(dict.fromkeys(marks + earlier))[: len(marks) + SPARE_MARKS]


def _marks_of(post: Post, now: datetime) -> tuple[str, str]:
    """An item is known by its id or by its content, since publishers change either."""
    occasion = post.time.timestamp() if post.time < now else (post.url or "").partition("//")[2]
    return _hash(post.id), _hash(f"{occasion} {post.text}")


def _hash(text: str) -> str:
    return xxh3_64_hexdigest(text.encode())
