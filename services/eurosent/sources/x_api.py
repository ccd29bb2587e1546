"""The calls that we make to X, through tweepy. They all block, and none of them retries."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

import requests
import tweepy
from requests.adapters import HTTPAdapter

from eurosent.runtime.clock import Clock
from eurosent.sources.lines import split_lines
from eurosent.sources.server_time import clock_lead
from eurosent.sources.x_budget import Budget
from eurosent_core.errors import InputError
from eurosent_core.records import iso_time

RULE_TAG = "eurosent"
# Authors are not expanded: X bills for each user read too.
FIELDS = "created_at,lang,author_id,note_tweet,referenced_tweets"
TWEEPY_HOST = "https://api.twitter.com"
# X sends a line at least every 20 s.
STALL_S = 25.0
HELD_LINES = 20_000

FAILURES = (tweepy.HTTPException, OSError)

Result = TypeVar("Result")


async def in_background(call: Callable[..., Result], *args: object) -> Result:
    """Like `asyncio.to_thread`, but a call that hangs does not hold up the program's exit."""
    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(call(*args))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


class _Redirect(HTTPAdapter):
    """tweepy's host is fixed, and its calls have no time limit."""

    def __init__(self, base_url: str, timeout_s: float) -> None:
        super().__init__()
        self._base_url = base_url.rstrip("/")
        self._timeout_s = timeout_s

    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> Any:
        request.url = (request.url or "").replace(TWEEPY_HOST, self._base_url, 1)
        # Proxies were chosen for tweepy's host, which `no_proxy` may treat differently.
        options["proxies"] = requests.utils.get_environ_proxies(request.url)
        options["timeout"] = self._timeout_s
        return super().send(request, *args, **options)


class XApi:
    def __init__(self, token: str, base_url: str, timeout_s: float = STALL_S) -> None:
        # At DEBUG, tweepy logs the token.
        logging.getLogger("tweepy").setLevel(logging.WARNING)
        self._token = token
        self._base_url = base_url
        self._timeout_s = timeout_s
        self._search = self._redirected(tweepy.Client(token, return_type=dict))
        self._rules = self._redirected(tweepy.StreamingClient(token, return_type=dict))

    def rules(self) -> list[dict[str, str]]:
        return list(self._rules.get_rules().get("data", []))

    def sync_rules(self, wanted: Sequence[str]) -> list[dict[str, str]]:
        """Bring the rules with our tag in line with `wanted`. Returns all the rules from before."""
        held = self.rules()
        unwanted = [rule for rule in held if rule["value"] not in wanted]
        if stale := [rule["id"] for rule in unwanted if rule.get("tag") == RULE_TAG]:
            _require_accepted(self._rules.delete_rules(stale))
        values = {rule["value"] for rule in held}
        if missing := [tweepy.StreamRule(rule, RULE_TAG) for rule in wanted if rule not in values]:
            try:
                _require_accepted(self._rules.add_rules(missing))
            except tweepy.BadRequest as error:
                _require_accepted({"errors": error.api_errors or [{}]})
        return held

    def search(
        self, query: str, start: int, end: int, most: int, token: str | None
    ) -> tuple[list[dict[str, Any]], str | None]:
        """One page of recent search, newest first, and the token of the next."""
        page = self._search.search_recent_tweets(
            query,
            start_time=iso_time(start),
            end_time=iso_time(end),
            max_results=min(most, 100),
            next_token=token,
            tweet_fields=FIELDS,
        )
        return page.get("data", []), page.get("meta", {}).get("next_token")

    def open_stream(self, budget: Budget, clock: Clock, covered_to: int | None) -> "Stream":
        stream = Stream(self._token, budget, clock, self._timeout_s, covered_to)
        self._redirected(stream).filter(threaded=True, tweet_fields=FIELDS)
        return stream

    def _redirected(self, client: Any) -> Any:
        client.session.mount(TWEEPY_HOST, _Redirect(self._base_url, self._timeout_s))
        return client


def status_of(error: Exception) -> int | None:
    """None if X did not answer."""
    return error.response.status_code if isinstance(error, tweepy.HTTPException) else None


def _require_accepted(answer: dict[str, Any]) -> None:
    for error in answer.get("errors", []):
        if error.get("title") != "DuplicateRule":
            cause = error.get("details") or error.get("message") or error.get("title", "no reason")
            raise InputError(f"X refused a rule ({cause}). Correct EUROSENT_X_RULES and restart.")


class Stream(tweepy.StreamingClient):  # type: ignore[misc]
    """One connection to the filtered stream, read by its own thread into `lines`.

    Every fault ends the thread, because tweepy's own retries are endless and cannot be
    interrupted. The thread never waits for us, so the time on each line is when it came.
    """

    def __init__(
        self, token: str, budget: Budget, clock: Clock, stall_s: float, covered_to: int | None
    ) -> None:
        super().__init__(token, daemon=True)
        self.lines: deque[tuple[float, bytes]] = deque()
        self.connected_at: float | None = None
        self.status: int | None = None
        self.lead_s = 0
        self.ended = threading.Event()
        self._budget = budget
        self._clock = clock
        self._stall_s = stall_s
        self._covered_to = covered_to
        self._heard_at = 0.0
        self._closing = False
        self._response: requests.Response | None = None
        self.session.hooks["response"].append(self._hold_response)

    def now(self) -> float:
        return self._clock.now() - self.lead_s

    def close(self) -> None:
        """Wake the thread from its read; `disconnect` alone only sets a flag."""
        self._closing = True
        self.disconnect()
        if self._response is not None:
            with suppress(OSError, RuntimeError, ValueError):  # it had closed already
                self._response.raw.shutdown()

    def _hold_response(self, response: Any, **_: Any) -> None:
        self._response = response
        # tweepy reads through this method, which would hold a line of any length.
        response.iter_lines = lambda chunk_size: split_lines(response.iter_content(chunk_size))
        self.lead_s = clock_lead(response.headers, self._clock.now(), self._covered_to)

    def on_connect(self) -> None:
        if self._closing or self.connected_at is not None:
            self.disconnect()
        else:
            self.connected_at = self._heard_at = self.now()

    def on_data(self, raw_data: bytes) -> None:
        now = self.now()
        if b'"data"' in raw_data:
            self._budget.spend(1)
        # After the machine has slept or the clock has been set, a line says nothing about now.
        slept = abs(now - self._heard_at) > 2 * self._stall_s
        self._heard_at = self._heard_at if slept else now
        self.lines.append((self._heard_at, raw_data))
        if slept or not self._budget.left or len(self.lines) >= HELD_LINES:
            self.disconnect()

    def on_keep_alive(self) -> None:
        self.on_data(b"")

    def on_request_error(self, status_code: int) -> None:
        self.status = status_code
        self.disconnect()

    def on_connection_error(self) -> None:
        self.disconnect()

    def on_closed(self, response: requests.Response) -> None:
        self.disconnect()

    def on_exception(self, exception: Exception) -> None:
        if not self._closing:
            super().on_exception(exception)

    def on_disconnect(self) -> None:
        self.ended.set()
