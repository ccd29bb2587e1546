"""Bluesky, through Jetstream: a WebSocket that carries every post and can replay 36 hours.

The cursor is a time, which every host understands. It comes from the events and never from our
clock, so a host that stops sending cannot be mistaken for a time in which nobody posted. A host
that is silent, or stays far behind the present, is left for the next.
"""

import asyncio
import itertools
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from time import monotonic

import aiohttp
from msgspec.structs import replace
from yarl import URL

from eurosent.runtime.clock import Clock
from eurosent.runtime.outgoing import (
    FAILURES,
    BadAnswerError,
    backoff_s,
    cause_of,
    host_of,
    is_unreachable,
    open_session,
)
from eurosent.settings import Settings
from eurosent.sources.firehose import Firehose
from eurosent.sources.keywords import DefaultKeywords, Keywords
from eurosent.sources.server_time import clock_lead, clock_warning
from eurosent.sources.source import Check, Cursor, Update, read_cursor, still_trying
from eurosent_core.alerts.explain import duration
from eurosent_core.records import Batch, Heartbeat, SourceStatus

LATENESS_S = 30
# Hosts stamp an event a little differently, and a replay ends in some disorder.
REWIND_S = 30
IDLE_S = 30.0
# A host that is further behind than this must replay at least so many times as fast as real time.
BEHIND_S = 900
CATCH_UP_SPEED = 2
CONNECT_S = 10.0
SLICE_S = 0.05
SLICE_FRAMES = 2000
WINDOW_S = 1.0
MAX_EVENT_BYTES = 1_000_000
POSTS = "app.bsky.feed.post"


class _BehindError(BadAnswerError):
    def __init__(self, behind_s: float) -> None:
        super().__init__(f"its events are {duration(int(behind_s))} behind")


class Jetstream:
    name = "bluesky"

    def __init__(
        self, urls: Sequence[str], keywords: Keywords, clock: Clock, idle_s: float = IDLE_S
    ) -> None:
        self._urls = urls
        self._firehose = Firehose(self.name, keywords)
        self._clock = clock
        self._idle_s = idle_s
        # Set from when a host is found to be behind until one catches up.
        self._behind: Heartbeat | None = None

    async def updates(self, saved: bytes | None) -> AsyncGenerator[Update, None]:
        cursor = read_cursor(saved, Cursor)
        yield cursor.as_update(self.name, "starting")
        failures, self._behind = 0, None
        for url in itertools.cycle(self._urls):
            reached = cursor.complete_to
            try:
                async with aclosing(self._follow(url, cursor)) as updates:
                    async for update in updates:
                        yield update
            except _BehindError as error:
                failures = 0
                yield self._left_behind(cursor, f"{host_of(url)}: {error}")
                await self._clock.sleep(0.25)
                continue
            except FAILURES as error:
                cause, hint = cause_of(error), still_trying(unreachable=is_unreachable(error))
            # A host that only repeats itself and hangs up has not worked.
            failures = 0 if cursor.complete_to != reached else failures + 1
            rounds, tried = divmod(failures, len(self._urls))
            if not failures:
                yield self._update(cursor, "waiting", f"{host_of(url)}: {cause}. Reconnecting.")
            elif not tried:
                detail = f"No Jetstream host is delivering ({cause}). {hint}"
                yield self._update(cursor, "down", detail)
            await self._clock.sleep(backoff_s(1, 60, rounds) if rounds and not tried else 0.25)

    async def check(self) -> list[Check]:
        async def try_host(url: str) -> tuple[bool, str]:
            times: list[float] = []
            try:
                async with _connect(url, None) as socket, asyncio.timeout(CONNECT_S):
                    while not times:
                        _, times = self._firehose.select(await _read_slice(socket), host_of(url))
                await self._require_recent(url, max(times))
            except FAILURES as error:
                return False, f"{host_of(url)}: {cause_of(error)}"
            return True, f"{host_of(url)} sends events"

        hosts = await asyncio.gather(*map(try_host, self._urls))
        sentence = "; ".join(words for _, words in hosts) + "."
        return [Check(self.name, any(ok for ok, _ in hosts), sentence)]

    async def _follow(self, url: str, cursor: Cursor) -> AsyncGenerator[Update, None]:
        """Read one connection until it fails."""
        resume_at = None if cursor.complete_to is None else cursor.complete_to - REWIND_S
        window: list[float] = []
        window_ends = idle_s = listened_s = 0.0
        joined, detail, listened_from = False, "", cursor.complete_to
        async with _connect(url, resume_at) as socket:
            while idle_s < self._idle_s:
                started = monotonic()
                frames = await _read_slice(socket)
                batch, times = self._firehose.select(frames, host_of(url))
                # Time spent waiting for our own queue is not held against the host.
                spent_s = monotonic() - started
                idle_s, listened_s = 0 if times else idle_s + spent_s, listened_s + spent_s
                if times:
                    window_ends = window_ends if window else started + WINDOW_S
                    window.append(min(times))
                # Advance to the window's oldest event only: a replay's end mixes in live ones.
                moved = bool(window) and (monotonic() >= window_ends or socket.closed)
                if moved:
                    self._move(cursor, min(window), joined)
                    if self._clock.now() - min(window) < BEHIND_S:
                        self._behind, detail = None, ""
                    window, joined = [], True
                    listened_from = listened_from or cursor.complete_to
                if moved or batch.posts or batch.rejects or batch.deletions:
                    yield self._update(cursor, "live", detail, batch)
                if times and listened_from and listened_s >= self._idle_s:
                    if (cursor.complete_to or 0) - listened_from < CATCH_UP_SPEED * listened_s:
                        detail = clock_warning(await self._require_recent(url, max(times)))
                    self._behind, listened_from, listened_s = None, cursor.complete_to, 0
        raise BadAnswerError(f"connected, but no event for {self._idle_s:g} s")

    async def _require_recent(self, url: str, event_time: float) -> int:
        """Returns our clock's lead on the host's, if only that makes the event look old."""
        now, lead_s = self._clock.now(), 0
        if now - event_time >= BEHIND_S:
            # A WebSocket's handshake need not carry a date.
            with suppress(*FAILURES):
                async with open_session(CONNECT_S) as session, session.head(url) as response:
                    lead_s = clock_lead(response.headers, now, int(event_time))
        if now - lead_s - event_time >= BEHIND_S:
            raise _BehindError(now - lead_s - event_time)
        return lead_s

    def _left_behind(self, cursor: Cursor, cause: str) -> Update:
        others_untried = self._behind is None and len(self._urls) > 1
        status: SourceStatus = "waiting" if others_untried else "down"
        detail = f"{cause}. Its posts are counted late. Looking for a host that is up to date."
        self._behind = self._behind or cursor.as_update(self.name, status, detail).heartbeat
        return self._update(cursor, status, detail)

    def _update(
        self, cursor: Cursor, status: SourceStatus, detail: str, batch: Batch | None = None
    ) -> Update:
        """While behind, promise no new time, or every source's alerts would wait for this one."""
        update = cursor.as_update(self.name, status, detail, batch)
        if self._behind is None:
            return update
        if status == "down":
            self._behind = replace(self._behind, status=status, detail=detail)
        return replace(update, heartbeat=self._behind)

    def _move(self, cursor: Cursor, oldest: float, joined: bool) -> None:
        reached = min(oldest, self._clock.now())
        # Given a cursor that is too old, a host starts later without saying so. That is a gap.
        if cursor.complete_to is None or (
            not joined and reached > cursor.complete_to + LATENESS_S + REWIND_S
        ):
            cursor.cover_from(reached)
        cursor.advance(reached - LATENESS_S)


@asynccontextmanager
async def _connect(
    url: str, resume_at: int | None
) -> AsyncGenerator["aiohttp.ClientWebSocketResponse[bool]", None]:
    address = URL(url)
    if address.path == "/":
        address = address.with_path("/subscribe", keep_query=True)
    query: dict[str, str | int] = {
        "collections" if "/xrpc/" in address.path else "wantedCollections": POSTS,
        # An event too large for us would break the socket again on every replay.
        "maxMessageSizeBytes": MAX_EVENT_BYTES,
    }
    if resume_at is not None:
        query["cursor"] = resume_at * 1_000_000
    async with (
        open_session(CONNECT_S) as session,
        session.ws_connect(
            address.update_query(query),
            decode_text=False,
            timeout=aiohttp.ClientWSTimeout(ws_close=0.5),
        ) as socket,
    ):
        yield socket


async def _read_slice(socket: "aiohttp.ClientWebSocketResponse[bool]") -> list[bytes]:
    """The frames that come within SLICE_S. One timer for all costs far less than one for each."""
    if socket.closed:
        raise BadAnswerError("the host closed the connection")
    frames: list[bytes] = []
    with suppress(TimeoutError):
        async with asyncio.timeout(SLICE_S):
            while len(frames) < SLICE_FRAMES:
                message = await socket.receive()
                if not isinstance(message.data, bytes):
                    await socket.close()
                    break
                frames.append(message.data)
    return frames


def from_settings(settings: Settings, clock: Clock) -> Jetstream:
    # Beside the user's own `keywords`, a new topic's words would let more relevant posts through
    # and so change `all`. The default keywords let them all through already.
    if settings.keywords:
        keywords = Keywords(
            itertools.chain(settings.keywords, *settings.extended_topics().values())
        )
    else:
        keywords = DefaultKeywords(itertools.chain(*settings.topics.values()), settings.model)
    return Jetstream(settings.jetstream_urls, keywords, clock)
