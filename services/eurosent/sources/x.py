"""X: the filtered stream, with recent search for what it missed, under a daily cap."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from http import HTTPStatus

from msgspec.structs import replace

from eurosent.runtime.clock import Clock
from eurosent.runtime.outgoing import backoff_s
from eurosent.settings import Settings
from eurosent.sources.lines import read_lines
from eurosent.sources.server_time import clock_warning
from eurosent.sources.source import Check, Cursor, Update, read_cursor, still_trying
from eurosent.sources.x_api import (
    FAILURES,
    RULE_TAG,
    STALL_S,
    Stream,
    XApi,
    in_background,
    status_of,
)
from eurosent.sources.x_budget import Budget
from eurosent.sources.x_gap import GapFill
from eurosent_core.errors import InputError
from eurosent_core.records import Batch, SourceStatus

LATENESS_S = 30
SLICE_S = 0.05
# A connection that ends sooner than this has failed, whatever its status.
STEADY_S = 30
CREDIT_WAIT_S = 3600
CREDIT_TRIES = 24

_REFUSALS: dict[int | None, str] = {
    HTTPStatus.UNAUTHORIZED: "X refused the token (HTTP 401). Correct EUROSENT_X_BEARER_TOKEN.",
    HTTPStatus.FORBIDDEN: (
        "X does not let this app read the filtered stream (HTTP 403). "
        "Check its access in X's developer console."
    ),
    HTTPStatus.PAYMENT_REQUIRED: (
        "The X account is out of credit (HTTP 402). Add some under billing in X's developer "
        "console."
    ),
}


class XCursor(Cursor):
    day: int = 0
    posts_read: int = 0
    capped: bool = False


class XSource:
    name = "x"

    def __init__(self, settings: Settings, clock: Clock, stall_s: float = STALL_S) -> None:
        token = settings.x_bearer_token.get_secret_value() if settings.x_bearer_token else ""
        self._api = XApi(token, settings.x_url, stall_s)
        self._rules = list(dict.fromkeys(settings.x_rules))
        self._budget = Budget(settings.x_daily_posts, clock)
        self._clock = clock
        self._warning: str | None = None

    async def updates(self, saved: bytes | None) -> AsyncGenerator[Update, None]:
        cursor = read_cursor(saved, XCursor)
        self._budget.restore(cursor.day, cursor.posts_read)
        yield self._update(cursor, "starting")
        failures, last_status, lead_s = 0, None, 0
        while True:
            if not self._budget.left:
                yield self._capped(cursor, self._budget.renews_at - lead_s)
                while not self._budget.left:
                    await self._clock.sleep(min(self._budget.renews_at - self._clock.now(), 600))
                yield self._update(cursor, "starting")
            try:
                if self._warning is None:
                    rules = await in_background(self._api.sync_rules, self._rules)
                    self._warning = _other_rules_warning(rules, self._rules)
            except InputError as error:
                yield self._update(cursor, "down", str(error))
                return
            except FAILURES as error:
                status = status_of(error)
            else:
                stream = self._api.open_stream(self._budget, self._clock, cursor.complete_to)
                try:
                    async with aclosing(self._follow(stream, cursor)) as updates:
                        async for update in updates:
                            yield update
                finally:
                    stream.close()
                lead_s = stream.lead_s
                connected_s = stream.now() - (stream.connected_at or stream.now())
                if connected_s >= STEADY_S or not self._budget.left:
                    failures = 0
                    continue
                status = stream.status or (HTTPStatus.OK if stream.connected_at else None)
            failures = failures + 1 if status == last_status else 1
            last_status = status
            health, detail, wait_s = _after_failure(status, failures)
            yield self._update(cursor, health, detail)
            if wait_s is None:
                return
            await self._clock.sleep(wait_s)

    async def check(self) -> list[Check]:
        try:
            rules = await in_background(self._api.rules)
        except FAILURES as error:
            status = status_of(error)
            cause = f"HTTP {status}" if status else "no connection"
            return [Check(self.name, False, _REFUSALS.get(status, f"Cannot reach X: {cause}."))]
        warning = _other_rules_warning(rules, self._rules)
        sentence = f"X accepts the token. The cap is {self._budget.daily_posts:,} posts a day."
        return [Check(self.name, True, f"{sentence} {warning}".strip())]

    async def _follow(self, stream: Stream, cursor: XCursor) -> AsyncGenerator[Update, None]:
        """Read one connection to its end. Coverage waits until the gap before it is filled."""
        while stream.connected_at is None and not stream.ended.is_set():
            await asyncio.sleep(SLICE_S)
        if stream.connected_at is None:
            return
        joined = int(stream.connected_at) + 1
        gap = None
        if cursor.capped:
            # Searching for the time spent at the cap would only use up the new day's.
            cursor.capped = False
            cursor.cover_from(joined)
        elif cursor.complete_to is not None:
            gap = GapFill(
                self._api, self._rules, cursor.complete_to, joined, self._budget, stream.now
            )
        detail = f"{self._warning or ''} {clock_warning(stream.lead_s)}".strip()
        reached = last_post_at = 0.0
        ended = False
        while not ended:
            ended = stream.ended.is_set()
            before = cursor.complete_to
            heard = [stream.lines.popleft() for _ in range(len(stream.lines))]
            lines = [line for _, line in heard if line.strip()]
            batch = read_lines(lines, "x-v2", self.name, "filtered stream")
            if batch.posts:
                # The stream can lag, and then only its posts tell how far it has come.
                last_post_at = heard[-1][0]
                reached = min(batch.posts[-1].time.timestamp(), last_post_at)
            elif heard and not lines and heard[-1][0] - last_post_at > LATENESS_S:
                reached = heard[-1][0]
            if reached and cursor.since is None:
                cursor.cover_from(min([reached, *(post.time.timestamp() for post in batch.posts)]))
            if gap and not ended:
                batch.extend(await gap.step())
                if gap.done:
                    if gap.whole_from > gap.start:
                        cursor.cover_from(gap.whole_from)
                    gap = None
            if reached and not gap:
                cursor.advance(reached - LATENESS_S)
            if heard or batch.posts or batch.rejects or cursor.complete_to != before:
                yield self._update(cursor, "live", detail, batch)
            if not ended:
                await asyncio.sleep(SLICE_S)

    def _capped(self, cursor: XCursor, resumes_at: int) -> Update:
        """A `since` in the future marks the pause as planned, so it raises no silence alert."""
        cursor.capped = True
        detail = (
            f"The cap of {self._budget.daily_posts:,} posts a day is reached; reading resumes at "
            "midnight UTC. Narrow EUROSENT_X_RULES or raise EUROSENT_X_DAILY_POSTS."
        )
        update = self._update(cursor, "waiting", detail)
        return replace(update, heartbeat=replace(update.heartbeat, since=resumes_at))

    def _update(
        self, cursor: XCursor, status: SourceStatus, detail: str = "", batch: Batch | None = None
    ) -> Update:
        cursor.day, cursor.posts_read = self._budget.spend(0)
        return cursor.as_update(self.name, status, detail, batch)


def _after_failure(status: int | None, failures: int) -> tuple[SourceStatus, str, float | None]:
    """What to show and how long to wait, by X's published back-off. No wait means give up."""
    if status == HTTPStatus.PAYMENT_REQUIRED and failures <= CREDIT_TRIES:
        return "down", f"{_REFUSALS[status]} Trying once an hour for a day.", CREDIT_WAIT_S
    if status in _REFUSALS:
        return "down", f"{_REFUSALS[status]} Then restart.", None
    if status is None:
        return "down", f"Cannot reach X. {still_trying(unreachable=True)}", min(0.25 * failures, 16)
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        detail = (
            "X asks us to wait (HTTP 429): an earlier connection has not timed out yet, another "
            "program uses the same app, or a rate limit is used up."
        )
        return "waiting", detail, backoff_s(60, 960, failures)
    if status == HTTPStatus.OK:
        # X allows 50 connections in 15 minutes, so only the first retry is at once.
        wait_s = backoff_s(5, 320, failures - 1) if failures > 1 else 0
        return "waiting", "X closed the stream. Reconnecting.", wait_s
    return "down", f"X answers HTTP {status}. Still trying.", backoff_s(5, 320, failures)


def _other_rules_warning(rules: list[dict[str, str]], ours: list[str]) -> str:
    others = [r["value"] for r in rules if r.get("tag") != RULE_TAG and r["value"] not in ours]
    if not others:
        return ""
    listed = ", ".join(map(repr, others[:5])) + (" and more" if len(others) > 5 else "")
    return (
        f"The X app also has rules that are not ours ({listed}). Their posts are billed and "
        "count towards the cap; delete them if you do not need them."
    )
