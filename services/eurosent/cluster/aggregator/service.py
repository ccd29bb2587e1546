"""The aggregator: the scored topic into Redis, with the watcher and the dashboard beside it."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

import redis
import structlog

from eurosent.cluster.aggregator.consume import Consumption
from eurosent.runtime.clock import Clock
from eurosent.runtime.service import Service
from eurosent.settings import Settings
from eurosent.store import Store, StoreError
from eurosent.store.redis import RedisBackend
from eurosent_core import Classifier

if TYPE_CHECKING:
    from eurosent.history.history import History

# What Redis forgets is read again only while Kafka holds it, and evicted keys go unnoticed.
DURABLE_REDIS = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}

log = structlog.get_logger()


async def wait_for_store(service: Service, store: Store) -> None:
    await service.retry("store", lambda: asyncio.to_thread(store.totals), StoreError, writes=False)


async def run_aggregator(
    service: Service,
    settings: Settings,
    store: Store,
    classifier: Classifier,
    clock: Clock,
    history: "History | None",
    warm_up: Callable[[], None] = lambda: None,
) -> None:
    """`warm_up` loads the baseline again if the store is emptied."""
    from eurosent.runners.monitoring import monitor

    async def consume() -> None:
        await wait_for_store(service, store)
        if fault := await asyncio.to_thread(durability_fault, store):
            log.warning(fault)
        await consumption.run()

    consumption = Consumption(service, settings, store, clock, warm_up)
    await asyncio.gather(
        consume(),
        monitor(
            store,
            settings,
            clock,
            service,
            registry=service.registry,
            classifier=classifier,
            history=history,
        ),
    )


def durability_fault(store: Store) -> str | None:
    """Why Redis might forget what it has acknowledged."""
    assert isinstance(store.backend, RedisBackend)
    wanted = ", ".join(f"`{name} {value}`" for name, value in DURABLE_REDIS.items())
    try:
        found = store.backend.client.config_get(*DURABLE_REDIS)
    except redis.RedisError:
        return f"Redis does not show its settings. Make sure that it has {wanted}."
    wrong = [
        f"`{key} {found.get(key)}`" for key in DURABLE_REDIS if found.get(key) != DURABLE_REDIS[key]
    ]
    if wrong:
        return f"Redis has {' and '.join(wrong)}, so it can lose counts. Set {wanted}."
    return None
