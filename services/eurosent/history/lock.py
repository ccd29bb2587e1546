"""Only one process at a time changes the parts. Commits and readers need no lock."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from eurosent.history.history import History
from eurosent.store import StoreError

LOCK_NAME = "_lock"
LEASE_S = 60
_ASK_EVERY_S = 0.2
_now = time.time


class BusyError(StoreError):
    pass


@contextmanager
def sole_writer(history: History, wait_s: float) -> Iterator[None]:
    """A folder has a lock file. A bucket has none, so there the store gives out a lease."""
    local = history.folder.local
    with (_lock_file if local else _lease)(history, wait_s):
        yield


def _busy(history: History) -> BusyError:
    return BusyError(
        f"Another eurosent has been changing the history in {history.folder.title} for a long "
        "time. Wait for its rescore or backup to end, and try again."
    )


@contextmanager
def _lock_file(history: History, wait_s: float) -> Iterator[None]:
    assert history.folder.local
    lock = FileLock(history.folder.local / LOCK_NAME)
    with history.folder.explained():
        history.folder.local.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(wait_s, poll_interval=_ASK_EVERY_S)
        except Timeout:
            raise _busy(history) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _lease(history: History, wait_s: float) -> Iterator[None]:
    holder, give_up_at, renewed = uuid.uuid4().hex, time.monotonic() + wait_s, _now()
    while not history.records.lease(holder, renewed := _now(), LEASE_S):
        if time.monotonic() >= give_up_at:
            raise _busy(history)
        time.sleep(_ASK_EVERY_S)

    def renew() -> None:
        """A process that was frozen past its lease must not write over its successor's work."""
        nonlocal renewed
        if abs(_now() - renewed) > LEASE_S / 4:
            if not history.records.lease(holder, now := _now(), LEASE_S, renewing=True):
                raise _busy(history)
            renewed = now

    history.files.before_change = renew
    try:
        yield
    finally:
        history.files.before_change = None
        history.records.lease(holder, _now(), 0, renewing=True)
