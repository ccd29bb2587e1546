"""Run sources through the real loop, on a clock whose long waits take no time."""

import asyncio
import threading
import time
from datetime import UTC, datetime

from eurosent.runtime.clock import Clock
from eurosent.sources.loop import collect
from eurosent_core.records import Batch, Post


class HastyClock(Clock):
    """Sleeping moves the time on at once. With `frozen`, a sleep that long never ends."""

    def __init__(self, start=None, frozen=float("inf")):
        self.ahead = 0 if start is None else start - time.time()
        self.frozen = frozen
        self.slept = []

    def now(self):
        return time.time() + self.ahead

    async def sleep(self, seconds):
        self.slept.append(seconds)
        while seconds >= self.frozen:
            await asyncio.sleep(0.02)
        await asyncio.sleep(0.02)
        self.ahead += seconds


def post_at(seconds, id, text="Euro zone economy grows"):
    return Post(str(id), datetime.fromtimestamp(int(seconds), UTC), text, "test")


class Collecting:
    """`collect` in a thread. `got` is all that it delivered; `cursors` are the last saved."""

    def __init__(self, *sources, cursors=None, clock=None):
        self.got = Batch()
        self.cursors = dict(cursors or {})
        self.deliveries = []
        self._sources = sources
        self._clock = clock or HastyClock()
        self._error = None

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._stop = asyncio.Event()
        self.thread = threading.Thread(target=self._run, daemon=True)
        self.thread.start()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self.thread.join(30)
        assert not self.thread.is_alive()
        self._loop.close()
        if self._error:
            raise self._error

    def _run(self):
        running = collect(
            self._sources, self.cursors, self._deliver, self._clock, name="test", stop=self._stop
        )
        try:
            self._loop.run_until_complete(running)
        except Exception as error:
            self._error = error

    async def _deliver(self, batch, cursors):
        self.deliveries.append((batch, cursors))
        self.got.extend(batch)
        self.cursors = cursors

    @property
    def ids(self):
        return [post.id.rpartition("/")[2] for post in self.got.posts]

    def beats(self, source=None):
        source = source or self._sources[0].name
        return [b for pulse in self.got.pulses for b in pulse.heartbeats if b.source == source]

    def until(self, condition):
        deadline = time.monotonic() + 40
        while not (result := condition()):
            assert time.monotonic() < deadline, f"still waiting; last: {self.got.pulses[-1:]}"
            time.sleep(0.01)
        return result

    def until_beat(self, condition, source=None):
        """Waits for a heartbeat from now on that meets the condition, and returns it."""
        skip = max(len(self.beats(source)) - 1, 0)
        return self.until(lambda: next(filter(condition, self.beats(source)[skip:]), None))

    def until_status(self, status, source=None):
        return self.until_beat(lambda beat: beat.status == status, source)

    def until_covered(self, seconds):
        return self.until_beat(lambda beat: (beat.complete_to or 0) >= seconds)
