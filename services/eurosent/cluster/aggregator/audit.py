"""Look for what Kafka has deleted uncounted, even while no record comes, and report each loss."""

import asyncio
from contextlib import suppress

import structlog

from eurosent.runtime.clock import Clock
from eurosent.settings import Settings
from eurosent.store import Store, StoreError
from eurosent.wire.connection import BrokerError, open_admin
from eurosent.wire.extents import extents
from eurosent.wire.topics import names

AUDIT_EVERY_S = 5

log = structlog.get_logger()


async def keep_auditing(settings: Settings, store: Store, clock: Clock) -> None:
    def audit() -> None:
        # Consuming and measuring the lag already report a server that is down.
        with suppress(BrokerError, StoreError):
            if alert := store.announce_losses(clock.now()):
                log.error(f"Posts are lost. {alert.summary}", id=alert.id)
            with open_admin(settings) as admin:
                found = extents(admin, names(settings))
            store.audit(found, clock.now())

    while True:
        await asyncio.sleep(AUDIT_EVERY_S)
        await asyncio.to_thread(audit)
