"""The demo's source: invented posts, weeks of them at once and then live, with one shift."""

import math
import random
import tomllib
from collections.abc import AsyncGenerator
from datetime import UTC, datetime
from importlib.resources import files

from eurosent.runtime.clock import Clock
from eurosent.sources.source import Check, Cursor, Update
from eurosent_core.counting.counts import DAY_S, HOUR_S
from eurosent_core.records import Batch, Post

NOTICE = "Demo: every post here is synthetic, and the banking scare is invented."
HISTORY_S = 21 * DAY_S
SHOCK_AGO_S = 9 * HOUR_S
POSTS_A_DAY = 4000
LIVE_STEP_S = 2

_USUAL_MIX = {"good": 25, "bad": 24, "neutral": 36, "off_topic": 15, "shock": 0}
_SHOCK_MIX = {"good": 16, "bad": 16, "neutral": 24, "off_topic": 10, "shock": 34}
_REPOST_SHARE = 0.15


class DemoSource:
    name = "synthetic"

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._parts = tomllib.loads(files(__package__).joinpath("demo.toml").read_text("utf-8"))
        self._random = random.Random(2012)
        self._shock_at = clock.now() - SHOCK_AGO_S
        self._written = 0
        self._last_text = ""

    async def updates(self, cursor: bytes | None) -> AsyncGenerator[Update, None]:
        time = self._clock.now() - HISTORY_S
        place = Cursor()
        place.cover_from(time)
        while True:
            until = min(time + DAY_S, self._clock.now())
            posts = []
            while time < until:
                posts.append(self.post(time, shock=time >= self._shock_at))
                time += self._random.expovariate(_posts_a_second(time))
            place.advance(until)
            yield place.as_update(self.name, "live", batch=Batch(posts))
            if self._clock.now() - until < LIVE_STEP_S:
                await self._clock.sleep(LIVE_STEP_S)

    async def check(self) -> list[Check]:
        return []

    def post(self, time: float, shock: bool) -> Post:
        draw = self._random
        if self._last_text and draw.random() < _REPOST_SHARE:
            text = f"RT @newsdesk: {self._last_text}"
        else:
            mix = _SHOCK_MIX if shock else _USUAL_MIX
            (kind,) = draw.choices(list(mix), list(mix.values()))
            text = self._last_text = draw.choice(self._parts[kind]).format(
                place=draw.choice(self._parts["places"]),
                rate=f"{draw.uniform(4, 13):.1f}",
                change=f"{draw.uniform(0.2, 4):.2f}",
                index=f"{draw.uniform(82, 112):.1f}",
                count=draw.randint(3, 60),
            )
        self._written += 1
        return Post(str(self._written), datetime.fromtimestamp(int(time), UTC), text, self.name)


def _posts_a_second(time: float) -> float:
    """Busiest around noon UTC."""
    return POSTS_A_DAY / DAY_S * (1 - 0.6 * math.cos(2 * math.pi * time / DAY_S))
