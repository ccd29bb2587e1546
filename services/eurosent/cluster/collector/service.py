"""The collector: every source, to the posts topic."""

import asyncio

import structlog

from eurosent.cluster.collector.publish import Publisher
from eurosent.runtime.clock import Clock
from eurosent.runtime.service import Service
from eurosent.settings import Settings
from eurosent.sources.loop import PULSE_S, collect
from eurosent.sources.registry import build_sources
from eurosent.wire.connection import BrokerError
from eurosent.wire.retention import shorten_for_x
from eurosent.wire.sender import Sender
from eurosent_core.counting.counts import HOUR_S
from eurosent_core.counting.progress import LOAD_SUFFIX
from eurosent_core.errors import InputError
from eurosent_core.records import Batch, Heartbeat, Pulse

PORT = 8051

log = structlog.get_logger()


async def run_collector(
    service: Service, settings: Settings, clock: Clock, *, only_files: bool = False
) -> None:
    """With `only_files` it ends with the files, under a name that leaves the live cursors be."""
    name = settings.collector_name + LOAD_SUFFIX if only_files else settings.collector_name
    sources = build_sources(settings, clock)
    if only_files:
        for check in await sources[0].check():
            if not check.ok:
                raise InputError(check.sentence)
    posts = rejects = 0
    heartbeats: tuple[Heartbeat, ...] = ()

    async def deliver(batch: Batch, cursors: dict[str, bytes]) -> None:
        nonlocal posts, rejects, heartbeats
        collected = clock.now()
        await service.retry(
            "kafka",
            lambda: asyncio.to_thread(publisher.publish, batch, cursors, collected),
            BrokerError,
        )
        posts, rejects = posts + len(batch.posts), rejects + len(batch.rejects)
        service.posts.inc(len(batch.posts))
        service.rejects.inc(len(batch.rejects))
        heartbeats = batch.pulses[-1].heartbeats if batch.pulses else heartbeats
        for heartbeat in heartbeats:
            if only_files and heartbeat.status == "down":
                raise InputError(heartbeat.detail)

    with Sender(settings) as sender:
        publisher = Publisher(settings, sender, name)
        cursors = await service.retry(
            "kafka", lambda: asyncio.to_thread(publisher.load_cursors), BrokerError, writes=False
        )
        service.started()
        await asyncio.gather(
            collect(sources, cursors, deliver, clock, name=name, stop=service.stop),
            _shorten_when_safe(service, settings, clock),
        )
        # Other producers' posts close by this clock, so it ticks on when the sources have ended.
        while not (only_files or service.stop.is_set()):
            await deliver(Batch(pulses=[Pulse(name, int(clock.now()), heartbeats)]), {})
            await service.pause(PULSE_S)
    log.info("Sent to Kafka.", posts=posts, rejects=rejects)
    if only_files and service.stop.is_set():
        log.warning("Stopped before the end. The same command goes on from here.")
    elif only_files and not posts + rejects:
        log.info("Nothing was new. To send the same files again, set another collector_name.")


async def _shorten_when_safe(service: Service, settings: Settings, clock: Clock) -> None:
    started = clock.now()
    while not service.stop.is_set():
        try:
            await asyncio.to_thread(shorten_for_x, settings, clock.now(), started)
            return
        except BrokerError as error:
            log.warning(f"Kafka keeps X's posts for longer than X allows. {error}")
            await service.pause(HOUR_S)
