"""Log one warning when the clock jumps, or when a source starts to flood."""

from collections import Counter
from datetime import timedelta
from time import monotonic

import structlog

from eurosent.sources.source import Update
from eurosent_core.alerts.explain import duration
from eurosent_core.records import iso_time

JUMP_S = 600
# The whole of Bluesky is a few thousand posts a minute.
FLOOD_RECORDS = 20_000
FLOOD_WINDOW_S = 60
_HISTORY = timedelta(hours=1)

log = structlog.get_logger()


class AnomalyLog:
    def __init__(self, now: float) -> None:
        self._window_start = monotonic()
        self._clock_offset = now - monotonic()
        self._records: Counter[str] = Counter()
        self._flooding: set[str] = set()

    def note_update(self, update: Update) -> None:
        source, posts = update.heartbeat.source, update.batch.posts
        # Reading a file, or hours of the past at a time, is meant to be fast and is no flood.
        if update.pulse_now or (posts and posts[-1].time - posts[0].time > _HISTORY):
            return
        self._records[source] += len(posts) + len(update.batch.rejects)
        if self._records[source] >= FLOOD_RECORDS and source not in self._flooding:
            self._flooding.add(source)
            log.warning(
                f"{source} is flooding, with over {FLOOD_RECORDS:,} posts a minute. It is read "
                "only as fast as they are stored, and none is dropped. Unless it is catching up "
                "after a stop, narrow its keywords, rules or feeds.",
                source=source,
            )

    def note_time(self, now: float) -> None:
        offset = now - monotonic()
        jump_s, self._clock_offset = int(offset - self._clock_offset), offset
        if jump_s >= JUMP_S:
            log.warning(
                f"The clock has jumped {duration(jump_s)} ahead, to {iso_time(now)}, or the "
                "machine has slept. If that time is wrong, set the clock."
            )
        elif jump_s <= -JUMP_S:
            log.warning(
                f"The clock has gone back {duration(-jump_s)}, to {iso_time(now)}. If that time "
                "is wrong, set the clock: posts are still counted, but alerts wait for it."
            )
        if monotonic() - self._window_start >= FLOOD_WINDOW_S:
            self._flooding = {
                name for name in self._flooding if self._records[name] >= FLOOD_RECORDS
            }
            self._window_start, self._records = monotonic(), Counter()
