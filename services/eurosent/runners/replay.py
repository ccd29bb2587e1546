"""Archives through the pipeline at full speed, into a throwaway store and then five files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec

from eurosent.files.options import ReadOptions
from eurosent.reports.counts_csv import write_counts
from eurosent.reports.replay import write_report
from eurosent.runners.history import archive_span, count_all
from eurosent.runners.reading import read_with_progress
from eurosent.runtime.clock import Clock
from eurosent.settings import Settings
from eurosent.store import Store
from eurosent.store.sqlite import SqliteBackend
from eurosent.wire.published import alert_record, reject_record
from eurosent_core import Classifier
from eurosent_core.errors import InputError
from eurosent_core.records import Batch, iso_time

KAFKA_SCHEME = "kafka://"


@dataclass(frozen=True)
class Replay:
    title: str
    store: Store
    classifier: Classifier
    notes: list[str]
    alerts_per_year: float


@contextmanager
def replayed(
    archives: Sequence[str],
    reading: ReadOptions,
    settings: Settings,
    since: datetime | None = None,
    until: datetime | None = None,
) -> Iterator[Replay]:
    """Count and watch the posts from `since` up to `until`; the store lasts for the block."""
    since, until = (t and t.replace(tzinfo=t.tzinfo or reading.zone) for t in (since, until))
    if since and until and since >= until:
        raise InputError("--since is not before --until, which leaves nothing. Swap them.")
    notes: list[str] = []
    files = [archive for archive in archives if not archive.startswith(KAFKA_SCHEME)]
    batches = _batches(files, archives, reading, settings, since, until, notes)
    classifier = settings.load_classifier()
    now = Clock().now()
    with Store(SqliteBackend(None), minutes=False) as store:
        count_all(store, batches, classifier, now)
        if span := archive_span(store, now):
            store.close_history(*span)
            store.watch(settings.alerts_per_year)
        title = ", ".join(Path(archive).name or archive for archive in archives[:3])
        title += f" and {len(archives) - 3} more" if len(archives) > 3 else ""
        yield Replay(title, store, classifier, notes, settings.alerts_per_year)


def write_results(replay: Replay, out: Path, report_name: str = "report.html") -> None:
    store = replay.store
    out.mkdir(parents=True, exist_ok=True)
    alerts, span = store.alerts(), store.span()
    with (out / "counts.csv").open("w", encoding="utf-8", newline="") as file:
        write_counts(file, store)
    with (out / "alerts.jsonl").open("wb") as lines:
        lines.writelines(_line(alert_record(alert)) for alert in alerts)
    with (out / "rejects.jsonl").open("wb") as lines:
        lines.writelines(_line(reject_record(reject)) for reject in store.rejects())
    model_id = replay.classifier.model_id
    write_report(
        out / report_name, store, title=replay.title, notes=replay.notes, model_id=model_id
    )
    summary = {
        **msgspec.structs.asdict(store.totals()),
        "alerts": len(alerts),
        "start": span and iso_time(span[0]),
        "end": span and iso_time(span[1]),
        "model": model_id,
        "alerts_per_year": replay.alerts_per_year,
        "notes": replay.notes,
    }
    (out / "summary.json").write_bytes(msgspec.json.format(_line(summary)) + b"\n")


def _line(value: object) -> bytes:
    return msgspec.json.encode(value) + b"\n"


def _batches(
    files: Sequence[str],
    archives: Sequence[str],
    reading: ReadOptions,
    settings: Settings,
    since: datetime | None,
    until: datetime | None,
    notes: list[str],
) -> Iterator[Batch]:
    for batch in read_with_progress(files, reading, notes) if files else ():
        if since or until:
            batch.posts = [
                post
                for post in batch.posts
                if (not since or since <= post.time) and (not until or post.time < until)
            ]
        yield batch
    for url in archives:
        if url.startswith(KAFKA_SCHEME):
            from eurosent.wire.archive import read_topic

            yield from read_topic(url, settings, since, until)
