"""What goes on beside committing, in the embedded runner and in each aggregator alike."""

import asyncio

import structlog
from prometheus_client import CollectorRegistry

from eurosent.delivery.loop import deliver_alerts
from eurosent.health.metrics import StoreCollector
from eurosent.history.history import History
from eurosent.runtime.clock import Clock
from eurosent.runtime.service import Service
from eurosent.settings import Settings
from eurosent.settings.selections import selections
from eurosent.store import Store, StoreError
from eurosent.web.server import serve
from eurosent_core import Classifier
from eurosent_core.counting.counts import DAY_S, HOUR_S
from eurosent_core.precompile import compile_watcher
from eurosent_core.records import iso_time

WATCH_EVERY_S = 1.0
# An archive's posts may close buckets up to a day ahead.
FURTHEST_AHEAD_S = DAY_S + HOUR_S

log = structlog.get_logger()


async def monitor(
    store: Store,
    settings: Settings,
    clock: Clock,
    service: Service,
    *,
    registry: CollectorRegistry,
    classifier: Classifier,
    history: History | None,
    notice: str = "",
) -> None:
    """Watch closed buckets, send alerts, and serve the dashboard and /metrics, until stopped."""
    registry.register(StoreCollector(store, clock))
    async with serve(
        store,
        settings,
        clock,
        registry=registry,
        classifier=classifier,
        history=history,
        notice=notice,
        healthy=service.problem,
    ) as url:
        log.info(f"the dashboard is at {url}")
        await asyncio.gather(
            Watching(store, settings, clock).run(service),
            deliver_alerts(store, settings, clock, service.stop),
        )


class Watching:
    """`trouble` says why no alert can be raised just now. The buckets wait in the store."""

    def __init__(self, store: Store, settings: Settings, clock: Clock) -> None:
        self.trouble: str | None = None
        self._store, self._settings, self._clock = store, settings, clock
        self._noted_selections = False

    async def run(self, service: Service) -> None:
        # On a first run this takes seconds, for which the store should not be held locked.
        await asyncio.to_thread(compile_watcher)
        while not service.stop.is_set():
            await asyncio.to_thread(self.step)
            if self.trouble:
                service.fail("watch", self.trouble)
            else:
                service.recover("watch")
            await service.pause(WATCH_EVERY_S)

    def step(self) -> None:
        try:
            self._watch()
            self.trouble = self._clock_fault()
        except StoreError as error:
            self.trouble = str(error)

    def _watch(self) -> None:
        # Redis may have been emptied since they were noted.
        if not (self._noted_selections and self._store.has_selections()):
            for name in self._store.note_selections(selections(self._settings)):
                log.info(
                    f"the settings now select other posts for {name or 'every source'}, "
                    "so its baseline is learnt afresh"
                )
            self._noted_selections = True
        for alert in self._store.watch(self._settings.alerts_per_year):
            if alert.end is None:
                log.warning(f"alert: {alert.summary}", id=alert.id)
            else:
                log.info("alert ended", id=alert.id)

    def _clock_fault(self) -> str | None:
        watched_to = self._store.watched_to() or 0
        if watched_to - self._clock.now() < FURTHEST_AHEAD_S:
            return None
        return (
            f"No alert can be raised before {iso_time(watched_to)}, up to which the store has been "
            "watched: the clock is wrong or has been. Set it; if it is right, restore the store "
            "from a backup or start a new one."
        )
