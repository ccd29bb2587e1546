"""Gather records into batches by their bytes. Faust's own `take` can only count them."""

import asyncio
from contextlib import suppress
from typing import Any

BATCH_BYTES = 3_000_000
BATCH_RECORDS = 3000
LINGER_S = 0.05


class Parcel(list[Any]):
    """Records that one fetch brought from a partition, and the offset that it `asked_for`."""

    def __init__(self, records: list[Any], asked_for: int) -> None:
        super().__init__(records)
        self.asked_for = asked_for


class Inbox:
    def __init__(self) -> None:
        self._parcels: list[Parcel] = []
        self._records = self._bytes = 0
        self._full, self._emptied, self._arrived = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def put(self, records: Parcel) -> None:
        self._parcels.append(records)
        self._records += len(records)
        self._bytes += sum([record.serialized_value_size for record in records])
        self._arrived.set()
        if self._bytes >= BATCH_BYTES or self._records >= BATCH_RECORDS:
            self._full.set()
            self._emptied.clear()
            await self._emptied.wait()

    async def take(self, timeout_s: float) -> list[Parcel]:
        """What has come, a moment after the first of it; nothing if none came in time."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._arrived.wait(), timeout_s)
            await asyncio.wait_for(self._full.wait(), LINGER_S)
        parcels, self._parcels, self._records, self._bytes = self._parcels, [], 0, 0
        self._arrived.clear()
        self._full.clear()
        self._emptied.set()
        return parcels
