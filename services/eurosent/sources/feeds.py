"""RSS and Atom feeds, polled side by side as the one source "feeds"."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncGenerator, Sequence
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from http import HTTPStatus
from typing import NamedTuple

import aiohttp
from msgspec import field
from msgspec.structs import replace

from eurosent.files.tables.feeds import is_a_count, parse_feed
from eurosent.runtime.clock import Clock
from eurosent.runtime.outgoing import (
    FAILURES,
    BadAnswerError,
    backoff_s,
    cause_of,
    host_of,
    is_unreachable,
    open_session,
    read_body,
    retry_after,
)
from eurosent.settings import Settings
from eurosent.settings.sources import FEED_HOMES
from eurosent.sources.feed_memory import FeedMemory, new_items, short_hash
from eurosent.sources.server_time import clock_lead, clock_warning
from eurosent.sources.source import Check, Cursor, Update, read_cursor, still_trying
from eurosent_core.counting.counts import DAY_S, HOUR_S
from eurosent_core.errors import InputError
from eurosent_core.records import Batch, SourceStatus, iso_time

# Publishers' caches show an item some minutes after its date.
LATENESS_S = 300
TIMEOUT_S = 20.0
OUTAGE_S = 900
LONGEST_VALIDATOR = 1024


class FeedsCursor(Cursor):
    # Keyed by a hash, since an address may hold a secret.
    feeds: dict[str, FeedMemory] = field(default_factory=dict)


class _Answer(NamedTuple):
    memory: FeedMemory
    news: Batch
    at: int  # by our clock, corrected by `lead_s`
    lead_s: int
    # After an outage, a listing with nothing familiar has dropped items that we never saw.
    missed_items: bool = False

    @property
    def staleness(self) -> str:
        since = self.memory.stale_since(self.at)
        return "" if since is None else f"has had nothing new since {iso_time(since)[:10]}"


class _Failure(NamedTuple):
    cause: str
    unreachable: bool = False
    in_a_row: int = 1
    # Set if the publisher has asked for a pause.
    paused_until: float = 0


class Feeds:
    name = "feeds"

    def __init__(
        self, urls: Sequence[str], poll_s: float, clock: Clock, timeout_s: float = TIMEOUT_S
    ) -> None:
        self._labels = {url: f"feed {n} ({host_of(url)})" for n, url in enumerate(urls, 1)}
        self._poll_s = poll_s
        self._clock = clock
        self._timeout_s = timeout_s
        self._failures: dict[str, _Failure] = {}
        self._staleness: dict[str, str] = {}

    async def updates(self, saved: bytes | None) -> AsyncGenerator[Update, None]:
        cursor = read_cursor(saved, FeedsCursor)
        wanted = set(map(short_hash, self._labels))
        cursor.feeds = {key: memory for key, memory in cursor.feeds.items() if key in wanted}
        yield cursor.as_update(self.name, "starting")
        polls: dict[str, asyncio.Task[_Answer | _Failure]] = {}
        dead_rounds = lead_s = 0
        async with open_session(self._timeout_s) as session, AsyncExitStack() as at_exit:
            at_exit.callback(lambda: [task.cancel() for task in polls.values()])
            while True:
                started, answered = self._clock.now(), []
                async for answer in self._round(session, cursor, polls):
                    answered.append((answer.at, answer.lead_s))
                    if answer.missed_items:
                        cursor.cover_from(min(started, answer.at))
                    if answer.news.posts or answer.news.rejects:
                        yield cursor.as_update(self.name, *self._health(lead_s), answer.news)
                dead_rounds = 0 if answered else dead_rounds + 1
                if answered:
                    at, lead_s = max(answered)  # one publisher's slow clock says nothing about ours
                    if cursor.complete_to is None:
                        cursor.cover_from(min(started, at))
                    cursor.advance(min(started, at) - LATENESS_S)
                yield cursor.as_update(self.name, *self._health(lead_s))
                wait_s = backoff_s(5, self._poll_s, dead_rounds) if dead_rounds else self._poll_s
                await self._clock.sleep(wait_s)

    async def check(self) -> list[Check]:
        async def check_feed(url: str, label: str) -> Check:
            poll = await self._poll(session, url, FeedsCursor())
            if isinstance(poll, _Failure):
                return Check(label, False, f"It cannot be read: {poll.cause}.")
            if poll.staleness:
                return Check(label, False, f"It {poll.staleness}. Has the feed moved?")
            return Check(label, True, f"It lists {len(poll.news.posts)} items.")

        async with open_session(self._timeout_s) as session:
            return await asyncio.gather(*(check_feed(*feed) for feed in self._labels.items()))

    async def _round(
        self,
        session: aiohttp.ClientSession,
        cursor: FeedsCursor,
        polls: dict[str, asyncio.Task[_Answer | _Failure]],
    ) -> AsyncGenerator[_Answer, None]:
        """Poll each feed that is due. One that failed last time may finish in a later round."""
        now = self._clock.now()
        # A pause that ends over a day from now was noted by a clock that ran ahead.
        paused = {url for url, f in self._failures.items() if 0 < f.paused_until - now <= DAY_S}
        for url in self._labels.keys() - polls.keys() - paused:
            polls[url] = asyncio.create_task(self._poll(session, url, cursor))
        awaited = self._labels.keys() - self._failures.keys() or set(self._labels)
        while not awaited.isdisjoint(polls):
            await asyncio.wait(polls.values(), return_when="FIRST_COMPLETED")
            for url in [url for url, task in polls.items() if task.done()]:
                poll = polls.pop(url).result()
                if isinstance(poll, _Failure):
                    self._failures[url], self._staleness[url] = poll, ""
                else:
                    self._failures.pop(url, None)
                    self._staleness[url] = poll.staleness
                    cursor.feeds[short_hash(url)] = poll.memory
                    yield poll

    def _health(self, lead_s: int) -> tuple[SourceStatus, str]:
        by_cause, stale = defaultdict(list), []
        for url, label in self._labels.items():
            if url in self._failures:
                by_cause[self._failures[url].cause].append(label)
            elif self._staleness.get(url):
                stale.append(f"{label.capitalize()} {self._staleness[url]}.")
        causes = "; ".join(f"{', '.join(labels)}: {cause}" for cause, labels in by_cause.items())
        failures = self._failures.values()
        if len(failures) < len(self._labels):
            sentences = [causes and f"Cannot read {causes}.", *stale, clock_warning(lead_s)]
            return "live", " ".join(filter(None, sentences))
        if all(failure.unreachable for failure in failures):
            hint = still_trying(unreachable=True)
            return "down", f"No feed can be reached ({'; '.join(by_cause)}). {hint}"
        status: SourceStatus = "waiting" if all(f.paused_until for f in failures) else "down"
        return status, f"Cannot read {causes}. {still_trying(unreachable=False)}"

    async def _poll(
        self, session: aiohttp.ClientSession, url: str, cursor: FeedsCursor
    ) -> _Answer | _Failure:
        try:
            return await self._fetch(session, url, cursor)
        except FAILURES as error:
            return self._failure(url, error)
        except Exception as error:  # whatever one publisher sends must not stop the others
            return _Failure(f"an unexpected {type(error).__name__}")

    async def _fetch(
        self, session: aiohttp.ClientSession, url: str, cursor: FeedsCursor
    ) -> _Answer:
        known, covered_to = cursor.feeds.get(short_hash(url)), cursor.complete_to
        async with session.get(url, headers=_conditions(known), raise_for_status=True) as response:
            ours = int(self._clock.now())
            at = ours - (lead_s := clock_lead(response.headers, ours, covered_to))
            if known and response.status == HTTPStatus.NOT_MODIFIED:
                return _Answer(known, Batch(), at, lead_s)
            body = await read_body(response)
        # An item counts as dated in the future only if it is so by both clocks.
        now = datetime.fromtimestamp(max(at, ours), UTC)
        listed = await asyncio.to_thread(self._parse, body, url, now)
        after_outage = min(at, ours) - LATENESS_S - (covered_to or at) > OUTAGE_S
        news, memory = new_items(listed, known, now, at, after_outage=after_outage)
        memory = replace(
            memory,
            etag=_validator(response, "ETag"),
            modified=_validator(response, "Last-Modified"),
        )
        all_new = bool(known and known.hashes) and 0 < len(news.posts) == len(listed.posts)
        return _Answer(memory, news, at, lead_s, missed_items=after_outage and all_new)

    def _parse(self, body: bytes, url: str, now: datetime) -> Batch:
        try:
            listed = parse_feed(body, self.name, self._labels[url], now)
        except InputError:
            raise BadAnswerError("the answer is not RSS or Atom") from None
        # A guid that is no URI, such as 41, is unique only among its own publisher's, and two
        # of its feeds may each count from 1. A feed's memory still knows its retitled items.
        host = host_of(url)
        listed.posts = [
            replace(
                p,
                id=p.id if ":" in p.id else f"{host}/{p.id}",
                home=FEED_HOMES.get(host),
                local_id=is_a_count(p.id),
            )
            for p in listed.posts
        ]
        return listed

    def _failure(self, url: str, error: Exception) -> _Failure:
        in_a_row = self._failures[url].in_a_row + 1 if url in self._failures else 1
        now, pause_s = self._clock.now(), 0.0
        if isinstance(error, aiohttp.ClientResponseError):
            pause_s = min(retry_after(error.headers or {}, now), DAY_S)
            if error.status == HTTPStatus.TOO_MANY_REQUESTS and not pause_s:
                pause_s = backoff_s(2 * self._poll_s, HOUR_S, in_a_row)
        cause = cause_of(error) + (", which asks for a pause" if pause_s else "")
        return _Failure(cause, is_unreachable(error), in_a_row, pause_s and now + pause_s)


def from_settings(settings: Settings, clock: Clock) -> Feeds:
    return Feeds(settings.feeds, settings.poll_seconds, clock)


def _conditions(known: FeedMemory | None) -> dict[str, str]:
    """Ask for the whole feed until its dates are known, or it could never be found stale."""
    if known is None or known.newest_at is None:
        return {}
    conditions = {"If-None-Match": known.etag, "If-Modified-Since": known.modified}
    return {name: value for name, value in conditions.items() if value}


def _validator(response: aiohttp.ClientResponse, header: str) -> str | None:
    value = response.headers.get(header, "")
    usable = 0 < len(value) <= LONGEST_VALIDATOR and value.isascii() and value.isprintable()
    return value if usable else None
