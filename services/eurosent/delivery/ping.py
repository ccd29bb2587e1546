"""The outgoing ping: another system raises the alarm when it stops coming."""

import asyncio
from collections.abc import Collection

import aiohttp
import structlog

from eurosent.runtime.clock import Clock
from eurosent.runtime.outgoing import FAILURES, cause_of
from eurosent.settings import Settings
from eurosent.store import Store, StoreError
from eurosent_core.alerts.explain import duration
from eurosent_core.counting.counts import HOUR_S

STALE_S = 300
WATCHER_LAG_S = HOUR_S // 4
# Well over the wait for a source that has fallen silent.
BUCKET_LAG_S = HOUR_S

log = structlog.get_logger()


def why_not_alive(store: Store, now: float) -> str | None:
    """None if a shift that began now would be noticed. A running process is not enough."""
    progress = store.progress()
    # A pulse reaches the store only if every step works, on every partition.
    if progress.tick is None or now - progress.tick > STALE_S:
        return "no collector's pulse is reaching the store"
    # Files that are finished, or are being loaded, bring no news.
    live = [
        source
        for source in progress.sources.values()
        if source.heartbeat.status != "done" and not progress.is_load(source.collector)
    ]
    if live and all(source.silent for source in live):
        return "every source is silent"
    if progress.closed_to is not None:
        watched_to = store.watched_to() or progress.start or 0
        if progress.closed_to - watched_to > WATCHER_LAG_S:
            return "the watcher is behind"
        if progress.closed_to - now > WATCHER_LAG_S:
            return "buckets are closed ahead of the clock"
        has_live_source = any(source.awaited for source in progress.sources.values())
        if has_live_source and now - progress.closed_to > BUCKET_LAG_S:
            return f"alerts are {duration(int(now - progress.closed_to))} behind the clock"
    return None


async def keep_pinging(
    session: aiohttp.ClientSession,
    settings: Settings,
    store: Store,
    clock: Clock,
    refused_channels: Collection[str],
) -> None:
    reported = None
    while settings.ping_url:
        await clock.sleep(settings.ping_seconds)
        try:
            trouble = await asyncio.to_thread(why_not_alive, store, clock.now())
            if refused_channels:
                trouble = f"alerts cannot be delivered to {', '.join(refused_channels)}"
            if trouble is None:
                async with session.get(settings.ping_url.get_secret_value(), raise_for_status=True):
                    pass
        except StoreError:
            trouble = "the store cannot be read"
        except FAILURES as error:
            trouble = cause_of(error)
        if trouble and trouble != reported:
            log.warning("ping not sent", cause=trouble)
        reported = trouble
