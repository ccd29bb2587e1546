"""The whole pipeline in one process: sources, scoring, the store, the watcher and the pages."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, ProcessCollector

from eurosent.history.history import keep_history
from eurosent.runners.monitoring import monitor
from eurosent.runners.upkeep import kept_in_order
from eurosent.runtime.clock import Clock
from eurosent.runtime.service import Service
from eurosent.settings import Settings
from eurosent.sources.loop import collect
from eurosent.sources.source import Source
from eurosent.store import Store, StoreError, open_store
from eurosent.store.folder import sole_use
from eurosent_core import Classifier
from eurosent_core.counting.scored import score
from eurosent_core.records import Batch


@contextmanager
def sole_store(settings: Settings) -> Iterator[Store]:
    with sole_use(settings.data_dir), open_store(settings, create=True) as store:
        yield store


class Embedded:
    def __init__(
        self, store: Store, settings: Settings, classifier: Classifier, clock: Clock
    ) -> None:
        self._service = Service("pipeline")
        self._store = store
        self._settings = settings
        self._classifier = classifier
        self._clock = clock
        self._history = keep_history(store, settings)

    def run(self, sources: Sequence[Source], notice: str = "") -> None:
        """Until SIGINT or SIGTERM. The pages stay up after finite sources are done."""

        async def main() -> None:
            async with kept_in_order(self._history, self._settings, self._clock, self._service):
                await self._run(sources, notice)

        self._service.run(main)

    async def _run(self, sources: Sequence[Source], notice: str) -> None:
        service, store, clock = self._service, self._store, self._clock
        cursors = store.cursors()
        service.started()
        # The service's own series are about Kafka, which is not in use.
        ProcessCollector(registry=(registry := CollectorRegistry()))
        await asyncio.gather(
            monitor(
                store,
                self._settings,
                clock,
                service,
                registry=registry,
                classifier=self._classifier,
                history=self._history,
                notice=notice,
            ),
            collect(sources, cursors, self._deliver, clock, name="live", stop=service.stop),
        )

    async def _deliver(self, batch: Batch, cursors: dict[str, bytes]) -> None:
        """While the store fails, the sources wait and nothing is dropped."""
        scored = await asyncio.to_thread(score, batch, self._classifier)
        # Counts and cursors go in one transaction, so a crash loses both or neither.
        await self._service.retry(
            "store",
            lambda: asyncio.to_thread(self._store.commit, [scored], self._clock.now(), cursors),
            StoreError,
        )
