"""Mastodon: the hashtag timelines of one server, polled."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from datetime import datetime
from http import HTTPStatus
from typing import Any

import aiohttp
import msgspec
from msgspec import field
from yarl import URL

from eurosent.files.layouts.known import batch_from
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
)
from eurosent.settings import Settings
from eurosent.sources.server_time import clock_lead, clock_warning
from eurosent.sources.source import Check, Cursor, Update, read_cursor, still_trying
from eurosent_core.errors import InputError
from eurosent_core.records import Batch

LATENESS_S = 120
# Ids follow the posts' own dates, so a post that arrives late from another server gets an id below
# the newest. Each poll therefore reads this much of the past again.
OVERLAP_S = 600
TIMEOUT_S = 20.0
PAGE_SIZE = 40
RATE_WINDOW_S = 300
# No token or a revoked one; one with the wrong scope; one that belongs to no user.
_REFUSALS = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.UNPROCESSABLE_ENTITY)
_NEEDS_TOKEN = (
    "{host} does not show its hashtag timelines to us. Set EUROSENT_MASTODON_TOKEN to a valid "
    "token with the scope read:statuses, or choose another server."
)


class MastodonCursor(Cursor):
    # For each tag, the (time, highest id) of its recent polls, oldest first.
    highest_ids: dict[str, list[tuple[int, str]]] = field(default_factory=dict, name="trails")


class _RateLimitError(BadAnswerError):
    def __init__(self, wait_s: float) -> None:
        super().__init__("its rate limit is used up")
        self.wait_s = wait_s


class Mastodon:
    name = "mastodon"

    def __init__(self, settings: Settings, clock: Clock) -> None:
        self._server = URL(settings.mastodon_url or "")
        self._host = host_of(str(self._server))
        self._tags = settings.mastodon_tags
        token = settings.mastodon_token
        self._headers = {"Authorization": f"Bearer {token.get_secret_value()}"} if token else {}
        self._poll_s = settings.poll_seconds
        self._clock = clock
        self._in_overlap: dict[str, set[str]] = {}
        self._last_headers: Mapping[str, str] = {}

    async def updates(self, saved: bytes | None) -> AsyncGenerator[Update, None]:
        cursor = read_cursor(saved, MastodonCursor)
        for tag in cursor.highest_ids.keys() - self._tags:
            del cursor.highest_ids[tag]
        self._in_overlap = {}
        if not saved:
            yield cursor.as_update(self.name, "starting")
        failures = lead_s = 0
        access_checked = False
        async with open_session(TIMEOUT_S) as session:
            while True:
                started = self._clock.now()
                try:
                    if not access_checked:
                        await self._require_access(session)
                        access_checked = True
                    for tag in self._tags:
                        async with aclosing(self._read_tag(session, tag, cursor)) as batches:
                            async for batch in batches:
                                yield cursor.as_update(
                                    self.name, "live", clock_warning(lead_s), batch
                                )
                except _RateLimitError as error:
                    yield cursor.as_update(self.name, "waiting", f"{self._host}: {error}.")
                    await self._clock.sleep(error.wait_s)
                except FAILURES as error:
                    failures += 1
                    hint = still_trying(unreachable=is_unreachable(error))
                    detail = f"Cannot read {self._host} ({cause_of(error)}). {hint}"
                    yield cursor.as_update(self.name, "down", detail)
                    await self._clock.sleep(backoff_s(5, RATE_WINDOW_S, failures))
                else:
                    failures = 0
                    now = self._clock.now()
                    lead_s = clock_lead(self._last_headers, now, cursor.complete_to)
                    started = min(started, now - lead_s)
                    if cursor.since is None:
                        cursor.cover_from(started)
                    cursor.advance(started - LATENESS_S)
                    yield cursor.as_update(self.name, "live", clock_warning(lead_s))
                    await self._clock.sleep(self._poll_s)

    async def check(self) -> list[Check]:
        try:
            async with open_session(TIMEOUT_S) as session:
                await self._require_access(session)
                statuses = await self._timeline(session, self._tags[0], None)
        except InputError as error:
            return [Check(self.name, False, str(error))]
        except FAILURES as error:
            return [Check(self.name, False, f"Cannot read {self._host}: {cause_of(error)}.")]
        return [
            Check(self.name, True, f"{self._host} lists {len(statuses)} #{self._tags[0]} posts.")
        ]

    async def _read_tag(
        self, session: aiohttp.ClientSession, tag: str, cursor: MastodonCursor
    ) -> AsyncGenerator[Batch, None]:
        """Read on from the tag's highest id of OVERLAP_S ago. A new tag gives its latest posts."""
        now = int(self._clock.now())
        # A time that is still to come was noted by a clock that ran ahead.
        highs = [(min(time, now), id) for time, id in cursor.highest_ids.get(tag, [])]
        while len(highs) > 1 and highs[1][0] <= now - OVERLAP_S:
            del highs[0]
        after = highs[0][1] if highs else None
        handed_over = self._in_overlap.setdefault(tag, set())
        listed: set[str] = set()
        while True:
            statuses = await self._timeline(session, tag, after)
            ids = {str(status.get("id", "")) for status in statuses}
            highest = max(ids | {after or "0"}, key=_order)
            news = [each for each in statuses if str(each.get("id", "")) not in handed_over]
            batch = batch_from(news, "mastodon", self.name, f"{self._host} #{tag}")
            handed_over |= ids
            listed |= ids
            # Saved after each request, so a catch-up that meets the rate limit resumes from here.
            if not highs or _order(highest) > _order(highs[-1][1]):
                highs.append((now, highest))
            cursor.highest_ids[tag] = highs
            if batch.posts or batch.rejects:
                yield batch
            if after is None or highest == after:
                break
            after = highest
        self._in_overlap[tag] = listed

    async def _timeline(
        self, session: aiohttp.ClientSession, tag: str, after: str | None
    ) -> list[dict[str, Any]]:
        query = {"limit": str(PAGE_SIZE)} | ({} if after is None else {"min_id": after})
        body = await self._get(session, self._server / "api/v1/timelines/tag" / tag % query)
        try:
            return msgspec.json.decode(body or b"[]", type=list[dict[str, Any]])
        except (ValueError, RecursionError):
            raise BadAnswerError("the answer is not a Mastodon timeline") from None

    async def _require_access(self, session: aiohttp.ClientSession) -> None:
        """A closed timeline may answer with an empty list for ever, like a quiet one."""
        body = await self._get(session, self._server / "api/v2/instance")
        if body is None:
            raise BadAnswerError("no Mastodon 4 server at that address")
        # Servers before 4.5 do not say.
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            access = msgspec.json.decode(body)["configuration"]["timelines_access"]["hashtag_feeds"]
            levels = {access} if isinstance(access, str) else set(access.values())
            if levels.isdisjoint({"public", "authenticated"} if self._headers else {"public"}):
                raise InputError(_NEEDS_TOKEN.format(host=self._host))

    async def _get(self, session: aiohttp.ClientSession, url: URL) -> bytes | None:
        async with session.get(url, headers=self._headers) as response:
            self._last_headers = response.headers
            match response.status:
                case HTTPStatus.NOT_FOUND:
                    return None
                case status if status in _REFUSALS:
                    raise InputError(_NEEDS_TOKEN.format(host=f"{self._host} (HTTP {status})"))
                case HTTPStatus.TOO_MANY_REQUESTS:
                    raise _RateLimitError(self._until_reset(response))
            response.raise_for_status()
            return await read_body(response)

    def _until_reset(self, response: aiohttp.ClientResponse) -> float:
        try:
            reset = datetime.fromisoformat(response.headers["X-RateLimit-Reset"])
        except (KeyError, ValueError):
            return RATE_WINDOW_S
        return min(max(reset.timestamp() - self._clock.now(), 0) + 1, RATE_WINDOW_S)


def _order(id: str) -> tuple[int, str]:
    return len(id), id
