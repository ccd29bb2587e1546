"""Fill the time that X's stream was away, by recent search.

It searches by time, never by `since_id`, which X refuses once it is a week old.
"""

import json
from collections.abc import Callable, Sequence
from http import HTTPStatus

import structlog

from eurosent.runtime.outgoing import backoff_s
from eurosent.sources.lines import read_lines
from eurosent.sources.x_api import FAILURES, XApi, in_background, status_of
from eurosent.sources.x_budget import Budget
from eurosent_core.counting.counts import DAY_S, HOUR_S
from eurosent_core.records import Batch

SEARCHABLE_S = 7 * DAY_S - HOUR_S
# Search lags the stream by up to this much.
INDEXED_AFTER_S = 30
SMALLEST_PAGE = 10
TRIES = 5

log = structlog.get_logger()


class GapFill:
    """Each step makes one search request, so that the stream is read in between.

    Once it is `done`, every post from `whole_from` to the gap's end has been returned.
    """

    def __init__(
        self,
        api: XApi,
        rules: Sequence[str],
        start: int,
        end: int,
        budget: Budget,
        now: Callable[[], float],
    ) -> None:
        self.start = start
        self.whole_from = max(start, end - SEARCHABLE_S)
        self._end = end
        self._api = api
        self._rules = list(rules)
        self._budget = budget
        self._now = now
        # A long gap must not use up the day's cap and so cause another.
        self._allowed = budget.left // 2
        self._not_before: float = end + INDEXED_AFTER_S
        self._token: str | None = None
        self._oldest = end
        self._failures = 0

    @property
    def done(self) -> bool:
        return not self._rules or self.whole_from >= self._end

    async def step(self) -> Batch:
        batch = Batch()
        if self.done or self._now() < self._not_before:
            return batch
        # Leave some for the other rules: the gap is only filled as far as all of them reach.
        most = min(self._allowed // len(self._rules), self._budget.left)
        if most < SMALLEST_PAGE:
            self._give_up_rule()
            return batch
        try:
            posts, self._token = await in_background(
                self._api.search, self._rules[0], self.whole_from, self._end, most, self._token
            )
        except FAILURES as error:
            self._after_failure(error)
            return batch
        self._failures = 0
        self._budget.spend(len(posts))
        self._allowed -= len(posts)
        # Read like the stream's lines: tweepy's decoder lets half a surrogate pair through.
        lines = [json.dumps({"data": post}).encode() for post in posts]
        batch = read_lines(lines, "x-v2", "x", "recent search")
        if batch.posts:
            self._oldest = int(batch.posts[-1].time.timestamp()) + 1
        if self._token is None:
            self._next_rule()
        return batch

    def _after_failure(self, error: Exception) -> None:
        status = status_of(error)
        self._failures += 1
        temporary = status is None or status == HTTPStatus.TOO_MANY_REQUESTS or status >= 500
        if temporary and self._failures < TRIES:
            reset = getattr(error, "reset_time", None) or 0
            self._not_before = max(self._now() + backoff_s(5, 320, self._failures), reset)
        else:
            log.warning("X's recent search failed, so a gap stays open", status=status)
            self._give_up_rule()

    def _give_up_rule(self) -> None:
        self.whole_from = max(self.whole_from, self._oldest)
        self._next_rule()

    def _next_rule(self) -> None:
        del self._rules[0]
        self._token, self._oldest, self._failures = None, self._end, 0
