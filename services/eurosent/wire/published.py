"""Alerts and rejects as other programs get them: plain JSON values, with ISO times."""

from base64 import b64encode
from typing import Any

from msgspec.structs import asdict

from eurosent_core.records import Alert, Example, Reject, iso_time

Record = dict[str, Any]


def example_record(example: Example) -> Record:
    shown = ("text", "label", "score", "topics", "source", "id", "url")
    return {"time": iso_time(example.time)} | {name: getattr(example, name) for name in shown}


def alert_record(alert: Alert) -> Record:
    times = {"time": alert.time, "start": alert.start, "end": alert.end}
    written = {name: time and iso_time(time) for name, time in times.items()}
    return asdict(alert) | written | {"examples": list(map(example_record, alert.examples))}


def reject_record(reject: Reject) -> Record:
    """`raw` is for reading; `raw_base64` is there too when that would lose a byte."""
    record = asdict(reject) | {"raw": reject.raw.decode(errors="replace")}
    if record["raw"].encode() != reject.raw:
        record["raw_base64"] = b64encode(reject.raw).decode()
    return record
