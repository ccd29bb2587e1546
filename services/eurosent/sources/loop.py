"""Run the sources side by side and hand their posts on in batches.

Posts cross one queue together with their cursor and heartbeat, so neither can claim a post that
is still on its way. When storing is slow, the queue fills and the sources wait.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import aclosing, suppress
from time import monotonic

import structlog
from msgspec.structs import replace

from eurosent.runtime.clock import Clock
from eurosent.runtime.outgoing import backoff_s
from eurosent.sources.anomalies import AnomalyLog
from eurosent.sources.source import Source, Update
from eurosent_core.errors import InputError
from eurosent_core.records import Batch, Heartbeat, Pulse

Deliver = Callable[[Batch, dict[str, bytes]], Awaitable[None]]

PULSE_S = 2.0
LINGER_S = 0.1
BATCH_RECORDS = 4000
QUEUE_UPDATES = 8
LONGEST_RESTART_WAIT_S = 300

log = structlog.get_logger()


async def collect(
    sources: Sequence[Source],
    cursors: Mapping[str, bytes],
    deliver: Deliver,
    clock: Clock,
    *,
    name: str,
    stop: asyncio.Event,
) -> None:
    """Run until `stop` is set or every source is done.

    `deliver` gets each batch with all the cursors, changed or not. It must make the posts
    durable before it saves the cursors. An error from it ends the run.
    """
    queue: asyncio.Queue[Update] = asyncio.Queue(QUEUE_UPDATES)
    pending = _Pending(sources, cursors, AnomalyLog(clock.now()))
    readers = [
        asyncio.create_task(_keep_reading(source, cursors.get(source.name), queue, clock))
        for source in sources
    ]
    next_pulse = monotonic() + LINGER_S
    try:
        while not (stop.is_set() or pending.all_done):
            await _take_from_queue(queue, pending)
            if pending.pulse_now or monotonic() >= next_pulse:
                next_pulse = monotonic() + PULSE_S
                pending.add_pulse(name, clock)
            # Deletions and bare cursors can wait for a pulse: each delivery costs a disk flush.
            if pending.batch.posts or pending.batch.pulses or pending.full:
                await deliver(*pending.take())
    finally:
        for reader in readers:
            reader.cancel()
        await asyncio.gather(*readers, return_exceptions=True)
    if stop.is_set():
        while not queue.empty():
            pending.add(queue.get_nowait())
        pending.add_pulse(name, clock)
        await deliver(*pending.take())


class _Pending:
    """What has left the queue and has not been delivered yet."""

    def __init__(
        self, sources: Sequence[Source], cursors: Mapping[str, bytes], anomalies: AnomalyLog
    ) -> None:
        self._anomalies = anomalies
        self.batch = Batch()
        self.pulse_now = False
        self._cursors = dict(cursors)
        self._own = {source.name: Heartbeat(source.name, "starting") for source in sources}
        self._named: dict[str, Heartbeat] = {}

    @property
    def full(self) -> bool:
        batch = self.batch
        return len(batch.posts) + len(batch.rejects) + len(batch.deletions) >= BATCH_RECORDS

    @property
    def all_done(self) -> bool:
        return {heartbeat.status for heartbeat in self._own.values()} == {"done"}

    def add(self, update: Update) -> None:
        source = update.heartbeat.source
        self._anomalies.note_update(update)
        self.batch.extend(update.batch)
        if update.cursor:
            self._cursors[source] = update.cursor
        _log_change(self._own[source], update.heartbeat)
        self._own[source] = update.heartbeat
        self._named.update({heartbeat.source: heartbeat for heartbeat in update.named_sources})
        self.pulse_now |= update.pulse_now or update.heartbeat.status == "done"

    def add_pulse(self, collector: str, clock: Clock) -> None:
        self._anomalies.note_time(clock.now())
        heartbeats = tuple((self._named | self._own).values())
        self.batch.pulses.append(Pulse(collector, int(clock.now()), heartbeats))
        self.pulse_now = False

    def take(self) -> tuple[Batch, dict[str, bytes]]:
        batch, self.batch = self.batch, Batch()
        return batch, dict(self._cursors)


async def _take_from_queue(queue: asyncio.Queue[Update], pending: _Pending) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(LINGER_S):
            while not (pending.full or pending.all_done):
                pending.add(await queue.get())


async def _keep_reading(
    source: Source, cursor: bytes | None, queue: asyncio.Queue[Update], clock: Clock
) -> None:
    heartbeat = Heartbeat(source.name, "starting")
    crashes = 0
    while True:
        started = clock.now()
        try:
            async with aclosing(source.updates(cursor)) as updates:
                async for update in updates:
                    await queue.put(update)
                    cursor, heartbeat = update.cursor, update.heartbeat
            return
        except InputError as error:
            detail = str(error)
        except Exception as error:
            detail = f"It failed with {type(error).__name__} and will restart; see the log."
            log.exception("source crashed", source=source.name)
        await queue.put(Update(Batch(), b"", replace(heartbeat, status="down", detail=detail)))
        crashes = 1 if clock.now() - started > LONGEST_RESTART_WAIT_S else crashes + 1
        await clock.sleep(backoff_s(1, LONGEST_RESTART_WAIT_S, crashes))


def _log_change(before: Heartbeat, after: Heartbeat) -> None:
    if (before.status, before.detail) != (after.status, after.detail):
        # A healthy source has no detail.
        write = log.warning if after.detail else log.info
        write(f"{after.source} is {after.status}. {after.detail}".strip(), source=after.source)
