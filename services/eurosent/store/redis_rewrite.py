"""Get removed texts out of Redis's append-only file, which keeps every write until it is rewritten.

How many rewrites are due, and when, is kept in Redis, so all aggregators share one rate and a
restart forgets nothing.
"""

from typing import Any

import redis
import structlog

from eurosent_core.counting.counts import HOUR_S

TABLES_WITH_TEXT = frozenset({"texts", "quoted", "rejects"})
# A rewrite copies the whole store, and on a live feed some text is removed every second.
REWRITE_EVERY_S = HOUR_S
# Redis does not go back to a rewrite that a crash or a full disk has cut short.
_REWRITES_A_REMOVAL = 2
_WHEN_BUSY_S = 60

log = structlog.get_logger()


def note_removal(writes: Any, prefix: str) -> None:
    writes.set(f"{prefix}rewrite:owed", _REWRITES_A_REMOVAL)


def rewrite_if_due(client: Any, prefix: str) -> None:
    due, pause = f"{prefix}rewrite:owed", f"{prefix}rewrite:pause"
    if int(client.get(due) or 0) <= 0 or not client.set(pause, 1, nx=True, ex=REWRITE_EVERY_S):
        return
    try:
        # The command would make an append-only file even on a server that keeps none.
        if client.info("persistence").get("aof_enabled"):
            client.bgrewriteaof()
    except redis.ResponseError as refusal:
        if "already in progress" in str(refusal):  # that one may have begun before the removal
            client.expire(pause, _WHEN_BUSY_S)
        else:
            log.warning(
                "Deleted texts stay in Redis's append-only file, because it refuses to rewrite it "
                f"({str(refusal)[:200].strip()}). Allow BGREWRITEAOF and INFO, or have the "
                "file rewritten every hour."
            )
    else:
        client.decr(due)
