"""What all our records share: headers that name the format and the kind, and a size limit."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from eurosent_core.errors import InputError
from eurosent_core.records import Pulse, Reject

FORMAT_VERSION = 2
# Under a broker's default limit, with room for the headers.
MAX_RECORD_BYTES = 900_000
MAX_REJECT_BYTES = 512 * 1024
MAX_REASON_CHARS = 1000
MAX_PARTITIONS = 100_000
LAST_SECOND = 2**33  # in 2242: far past any post, and safe to calculate with

FORMAT, KIND = "eurosent-format", "eurosent-kind"
Headers = list[tuple[str, bytes]]


class Record(Protocol):
    """As kafka-python, aiokafka and Faust all hand it over."""

    topic: str
    partition: int
    offset: int
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes | None]]


class Outgoing(NamedTuple):
    topic: str
    partition: int
    value: bytes
    headers: Headers
    key: bytes | None = None


def headers_for(kind: str) -> Headers:
    return [(FORMAT, b"%d" % FORMAT_VERSION), (KIND, kind.encode())]


def header(record: Record, name: str) -> bytes:
    return next((value or b"" for key, value in record.headers or () if key == name), b"")


def kind_of(record: Record) -> str | None:
    """None for another producer's record. One from a newer eurosent stops the reader."""
    if not record.headers:
        return None
    version = header(record, FORMAT)[:9]
    if not version.isdigit():
        return None
    if int(version) > FORMAT_VERSION:
        raise InputError(
            f"The record at {place_of(record)} is in format {int(version)}, from a newer eurosent; "
            f"this one reads up to {FORMAT_VERSION}. Upgrade it: the record has been left in place."
        )
    return header(record, KIND).decode(errors="replace")


def place_of(record: Record) -> str:
    return f"{record.topic}/{record.partition}/{record.offset}"


def fitted(reject: Reject) -> Reject:
    """A reject that fits in a record."""
    reason = reject.reason[:MAX_REASON_CHARS]
    if len(reject.raw) > MAX_REJECT_BYTES:
        note = f" (the first {MAX_REJECT_BYTES // 1024} KiB of {len(reject.raw):,} bytes are kept)"
        reason = reason[: MAX_REASON_CHARS - len(note)] + note
    source, where = reject.source[:MAX_REASON_CHARS], reject.where[:MAX_REASON_CHARS]
    return Reject(source, where, reason, reject.raw[:MAX_REJECT_BYTES])


def check_pulses(pulses: list[Pulse]) -> None:
    """Raises ValueError. The aggregator goes through every partition that a pulse claims."""
    for pulse in pulses:
        times = [time or 0 for beat in pulse.heartbeats for time in (beat.since, beat.complete_to)]
        if not 0 <= pulse.partition < pulse.partitions <= MAX_PARTITIONS:
            raise ValueError("a pulse is for an impossible partition")
        if not all(abs(time) <= LAST_SECOND for time in (pulse.at, *times)):
            raise ValueError("a pulse has an impossible time")
