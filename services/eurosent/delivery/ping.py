"""The outgoing ping: another system raises the alarm when it stops coming."""

import asyncio

import aiohttp
import structlog

from eurosent.runtime.clock import Clock
from eurosent.runtime.outgoing import FAILURES, cause_of
from eurosent.store import Store, StoreError
from eurosent_core.counting.counts import HOUR_S

STALE_S = 300
WATCHER_LAG_S = HOUR_S // 4

log = structlog.get_logger()


def why_not_alive(store: Store, now: float) -> str | None:
    """None if a shift that began now would be noticed. A running process is not enough."""
    progress = store.progress()
    # A collector's tick only gets this far through every step and every partition.
    if progress.tick is None or now - progress.tick > STALE_S:
        return "no collector's pulse is reaching the store"
    if progress.sources and all(source.silent for source in progress.sources.values()):
        return "every source is silent"
    if progress.closed_to is not None:
        watched_to = store.watched_to() or progress.start or 0
        if progress.closed_to - watched_to > WATCHER_LAG_S:
            return "the watcher is behind"
        if progress.closed_to - now > WATCHER_LAG_S:
            return "buckets are closed ahead of the clock"
    return None


async def keep_pinging(
    session: aiohttp.ClientSession, url: str, every_s: float, store: Store, clock: Clock
) -> None:
    reported = None
    while True:
        await clock.sleep(every_s)
        try:
            trouble = await asyncio.to_thread(why_not_alive, store, clock.now())
            if trouble is None:
                async with session.get(url, raise_for_status=True):
                    pass
        except StoreError:
            trouble = "the store cannot be read"
        except FAILURES as error:
            trouble = cause_of(error)
        if trouble and trouble != reported:
            log.warning("ping not sent", cause=trouble)
        reported = trouble
