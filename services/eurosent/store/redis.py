"""The Redis backend.

A write is one MULTI block that fails if another writer got in since its reads began
(WATCH). A short lock makes writers take turns, so that a slow one is not starved; being
right does not depend on it.

An ordered table is a hash with two sorted sets, of its keys and of their ages. Any other
table is a few hashes, one for each span of age, each dropped whole when it is old enough.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import redis
from redis.backoff import NoBackoff
from redis.exceptions import (
    ClusterCrossSlotError,
    LockError,
    MovedError,
    OutOfMemoryError,
    ReadOnlyError,
)
from redis.retry import Retry

from eurosent.store.backend import (
    FORMAT_VERSION,
    Result,
    Scope,
    StoreError,
    Table,
    Transaction,
    check_version,
)
from eurosent.store.redis_rewrite import TABLES_WITH_TEXT, note_removal, rewrite_if_due
from eurosent_core.counting.counts import DAY_S
from eurosent_core.errors import InputError

_TURN_S = 3
_TIMEOUT_S = 10
_GENERATIONS = 2


class RedisBackend:
    def __init__(self, url: str, prefix: str = "eurosent", password: str | None = None) -> None:
        try:
            self.client: Any = redis.Redis.from_url(
                url,
                password=password,
                protocol=2,
                socket_timeout=_TIMEOUT_S,
                socket_connect_timeout=_TIMEOUT_S,
                retry=Retry(NoBackoff(), 0),
            )
            self.client.connection_pool.make_connection()  # checks the options, without dialling
        except (TypeError, ValueError):
            raise InputError(
                "redis_url is not a Redis address. Write redis://HOST:PORT/0, or rediss:// for TLS."
            ) from None
        self._prefix = f"{prefix}:"

    def read(self, work: Callable[[Transaction], Result]) -> Result:
        with self._explained():
            self._check_format()
            return work(_Transaction(self.client, None, self._prefix))

    def write(
        self, scope: Scope, work: Callable[[Transaction], Result], extra_s: float = 0
    ) -> Result:
        with self._explained(), self._turn(scope, _TURN_S + extra_s):
            self._check_format()
            result = self._transact(f"{self._prefix}revision:{scope}", work)
        with suppress(redis.RedisError):  # the work is done, and the next write asks again
            rewrite_if_due(self.client, self._prefix)
        return result

    def close(self) -> None:
        self.client.close()

    def _transact(self, revision: str, work: Callable[[Transaction], Result]) -> Result:
        # Reads share the connection that watches: after a failover, another one of the pool may
        # still lead to the old server. So the writes wait in a pipeline that is never sent.
        while True:
            with self.client.pipeline() as watching, suppress(redis.WatchError):
                watching.watch(revision)
                writes = self.client.pipeline()
                result = work(_Transaction(watching, writes, self._prefix))
                writes.set(f"{self._prefix}format", FORMAT_VERSION)
                writes.incr(revision)
                watching.multi()
                watching.command_stack = writes.command_stack
                watching.execute()
                return result

    def _check_format(self) -> None:
        # With a second key, a server in cluster mode refuses reads as it would refuse writes.
        found, _ = self.client.mget(f"{self._prefix}format", f"{self._prefix}revision:counts")
        check_version(int(found or 0), "The data in Redis")

    @contextmanager
    def _turn(self, scope: Scope, longest_s: float) -> Iterator[None]:
        lock = self.client.lock(f"{self._prefix}turn:{scope}", timeout=longest_s, sleep=0.003)
        lock.acquire()
        try:
            yield
        finally:
            with suppress(LockError):
                lock.release()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            # After a failover, only a new connection finds the server that now has the name.
            self.client.connection_pool.disconnect(inuse_connections=False)
            raise StoreError(f"Cannot use Redis: {_cause_and_fix(error)}") from None


def _cause_and_fix(error: redis.RedisError) -> str:
    # An error inside a transaction quotes the command first, with its binary values.
    cause = str(error).rpartition("caused error: ")[2][:200].rstrip(".")
    if isinstance(error, OutOfMemoryError) or "'maxmemory'" in cause:
        return "it is out of memory. Raise its `maxmemory`, and never let it evict keys."
    if "MISCONF" in cause:
        return "it cannot write to its disk. Free some space there."
    if isinstance(error, redis.BusyLoadingError):
        return "it is still loading its data. Wait."
    if isinstance(error, ReadOnlyError):
        return (
            "it is a read-only replica. After a failover, wait for the name in redis_url to lead "
            "to the new primary; otherwise put the primary's address there."
        )
    if isinstance(error, ClusterCrossSlotError):
        return (
            "it is in cluster mode, where a transaction's keys must share a slot. Put "
            "redis_prefix in braces, as in `{eurosent}`."
        )
    if isinstance(error, MovedError):
        return (
            f"it is in cluster mode, and the node at {error.host}:{error.port} holds the keys. "
            "Put that address in redis_url, and redis_prefix in braces, as in `{eurosent}`."
        )
    return (
        f"{cause}. Check that it is running (it exits when its disk is full), and check "
        "redis_url and redis_password."
    )


def _fields(keys: Collection[int]) -> list[bytes]:
    fields: list[bytes] = np.fromiter(keys, "<i8", len(keys)).view("V8").tolist()
    return fields


class _Transaction:
    def __init__(self, client: Any, writes: Any, prefix: str) -> None:
        self._client, self._writes, self._prefix = client, writes, prefix
        self._saved: dict[str, bytes] = {}

    def get(self, table: Table, keys: Collection[int]) -> dict[int, bytes]:
        found: dict[int, bytes] = {}
        if keys:
            fields = _fields(keys)
            for name in self._hashes(table):  # oldest first, so that the last write stands
                values = zip(keys, self._client.hmget(name, fields), strict=True)
                found.update({key: value for key, value in values if value is not None})
        return found

    def scan(
        self, table: Table, start: int, end: int, limit: int | None = None
    ) -> list[tuple[int, bytes]]:
        members = self._client.zrangebyscore(
            f"{self._name(table)}:keys", start, f"({end}", 0, -1 if limit is None else limit
        )
        return list(self.get(table, np.frombuffer(b"".join(members), "<i8").tolist()).items())

    def put(self, table: Table, entries: Mapping[int, bytes], age: int) -> None:
        if not entries:
            return
        name, fields = self._name(table), _fields(entries)
        if table.ordered:
            self._writes.zadd(f"{name}:keys", dict(zip(fields, entries, strict=True)))
            self._writes.zadd(f"{name}:ages", dict.fromkeys(fields, age))
        else:
            span = min(table.keep_s // _GENERATIONS, max(table.keep_s // 10, DAY_S)) or 1
            last_age = age - age % span + span
            self._writes.zadd(f"{name}:ages", {f"{name}:{last_age}": last_age})
            name = f"{name}:{last_age}"
        self._writes.hset(name, mapping=dict(zip(fields, entries.values(), strict=True)))

    def delete(self, table: Table, keys: Collection[int]) -> None:
        self._remove(table, _fields(keys))

    def expire(self, table: Table, age: int) -> None:
        ages = f"{self._name(table)}:ages"
        old = self._client.zrangebyscore(ages, "-inf", f"({age - table.keep_s}")
        if table.ordered:
            self._remove(table, old)
        elif old:
            self._writes.unlink(*old)
            self._writes.zrem(ages, *old)
            self._note_removal(table)

    def load(self, name: str) -> bytes | None:
        if name in self._saved:
            return self._saved[name]
        value: bytes | None = self._client.hget(f"{self._prefix}documents", name)
        return value

    def save(self, name: str, value: bytes) -> None:
        self._saved[name] = value
        self._writes.hset(f"{self._prefix}documents", name, value)

    def _name(self, table: Table) -> str:
        return f"{self._prefix}{table.name}"

    def _hashes(self, table: Table) -> list[str | bytes]:
        name = self._name(table)
        return [name] if table.ordered else self._client.zrange(f"{name}:ages", 0, -1)

    def _remove(self, table: Table, fields: list[bytes]) -> None:
        if not fields:
            return
        for name in self._hashes(table):
            self._writes.hdel(name, *fields)
        if table.ordered:
            self._writes.zrem(f"{self._name(table)}:keys", *fields)
            self._writes.zrem(f"{self._name(table)}:ages", *fields)
        self._note_removal(table)

    def _note_removal(self, table: Table) -> None:
        if table.name in TABLES_WITH_TEXT:
            note_removal(self._writes, self._prefix)
