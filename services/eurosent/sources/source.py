"""What every source gives the loop, and the bookkeeping that they share."""

from collections.abc import AsyncGenerator
from typing import NamedTuple, Protocol, TypeVar

import msgspec
from msgspec import Struct

from eurosent_core.errors import InputError
from eurosent_core.records import Batch, Heartbeat, SourceStatus

CURSOR_VERSION = 1


class Update(Struct, frozen=True):
    """What a source yields. Its `cursor` and `heartbeat` hold only once `batch` is stored."""

    batch: Batch
    cursor: bytes
    heartbeat: Heartbeat
    # An archive's posts may name sources of their own, and each needs a heartbeat.
    named_sources: tuple[Heartbeat, ...] = ()
    # Send the heartbeat at once: a file covers days between two of the regular pulses.
    pulse_now: bool = False


class Check(NamedTuple):
    name: str
    ok: bool
    sentence: str


def still_trying(*, unreachable: bool) -> str:
    """A server that has answered, even with an error, shows that the network is up."""
    hint = " If this machine has no network, `make demo` runs offline." if unreachable else ""
    return f"Still trying.{hint}"


class Source(Protocol):
    @property
    def name(self) -> str: ...

    def updates(self, saved: bytes | None) -> AsyncGenerator[Update, None]:
        """Resume from a `saved` cursor. It is restarted if it raises, but not if it returns."""

    async def check(self) -> list[Check]:
        """Try the connection, without spending money or changing anything."""


class Cursor(Struct, kw_only=True):
    """How far a source has read: every post from `since` to `complete_to` is handed over.

    Each source's subclass adds what it needs to resume.
    """

    version: int = CURSOR_VERSION
    since: int | None = None
    complete_to: int | None = None

    def cover_from(self, time: float) -> None:
        """Coverage begins at `time`, or begins again because what came before is lost."""
        self.since = max(int(time), self.since or 0)
        self.advance(self.since)

    def advance(self, time: float) -> None:
        self.complete_to = max(int(time), self.complete_to or 0)

    def as_update(
        self, source: str, status: SourceStatus, detail: str = "", batch: Batch | None = None
    ) -> Update:
        heartbeat = Heartbeat(source, status, self.since, self.complete_to, detail)
        return Update(batch or Batch(), msgspec.json.encode(self), heartbeat)


AnyCursor = TypeVar("AnyCursor", bound=Cursor)


def read_cursor(saved: bytes | None, kind: type[AnyCursor]) -> AnyCursor:
    if not saved:
        return kind()
    try:
        version = msgspec.json.decode(saved, type=Cursor).version
        if version > CURSOR_VERSION:
            raise InputError(
                f"Its saved position has format {version}, from a newer eurosent. Upgrade."
            )
        return msgspec.json.decode(saved, type=kind)
    except msgspec.DecodeError as error:
        raise InputError(
            f"Its saved position is damaged ({error}). Restore the store from a backup."
        ) from None
