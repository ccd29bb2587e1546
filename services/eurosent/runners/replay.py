"""Archives through the pipeline at full speed, into a throwaway store and then five files."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec

from eurosent.files.options import ReadOptions
from eurosent.reports.counts_csv import write_counts
from eurosent.reports.dropped import DroppedRows, Row
from eurosent.reports.replay import write_report
from eurosent.runners.archives import first_stray_day
from eurosent.runners.reading import read_with_progress
from eurosent.runners.replay_store import ReplayStore
from eurosent.runtime.clock import Clock
from eurosent.settings import Settings
from eurosent.store import Store
from eurosent.wire.published import alert_record, reject_record
from eurosent_core import Classifier
from eurosent_core.counting.counts import bucket_start
from eurosent_core.counting.scored import score
from eurosent_core.errors import InputError
from eurosent_core.records import Batch, iso_time

KAFKA_SCHEME = "kafka://"
# What other commands add to a folder of results, by a file that shows the folder to be ours.
_ADDED_FILES = {
    "summary.json": ["history.om"],
    "backtest.json": [
        *("replay.html", "periods.csv", "lags.csv", "granger.csv", "around_alerts.csv"),
        *("event_scores.csv", "backtest.json"),
    ],
}


@dataclass(frozen=True)
class Replay:
    """`span` is that of the chart: it leaves out stray posts from the future."""

    title: str
    store: Store
    span: tuple[int, int] | None
    dropped: Sequence[Row]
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
    """Count and watch the posts up to `until`, and give the results from `since` on.

    The store lasts for the block.
    """
    since, until = (t and t.replace(tzinfo=t.tzinfo or reading.zone) for t in (since, until))
    if since and until and since >= until:
        raise InputError("--since is not before --until, which leaves nothing. Swap them.")
    notes: list[str] = []
    classifier, now = settings.load_classifier(), Clock().now()
    dropped, baseline_posts = DroppedRows(now), 0
    with ReplayStore(int(since.timestamp()) if since else 0) as store:
        for batch in _batches(archives, reading, settings, since, until, notes):
            if earlier := _take_earlier(batch, since):
                baseline_posts += store.commit([score(earlier, classifier)], now).counted
            scored = score(batch, classifier)
            store.reported += store.commit([scored], now)
            dropped.add(batch, scored)
        strays_from = first_stray_day(store, now)
        if watched := store.span_with_baseline(strays_from):
            store.close_archive(*watched)
            store.watch(settings.alerts_per_year)
        if since:
            _note(notes, _baseline_note(since, baseline_posts))
        if strays := dropped.after(strays_from):
            _note(
                notes,
                f"Posts dated in the future, from {strays[0].time:%Y-%m-%d} on, are counted but "
                "left out of the chart and the alerts. Check their dates.",
            )
        title = ", ".join(Path(archive).name or archive for archive in archives[:3])
        title += f" and {len(archives) - 3} more" if len(archives) > 3 else ""
        span, rows = store.span(strays_from), dropped.rows(store.rejects(), strays_from)
        yield Replay(title, store, span, rows, classifier, notes, settings.alerts_per_year)


def write_results(replay: Replay, out: Path, report_name: str = "report.html") -> None:
    store = replay.store
    out.mkdir(parents=True, exist_ok=True)
    _remove_outdated(out)
    alerts, span = store.alerts(), store.span()
    with (out / "counts.csv").open("w", encoding="utf-8", newline="") as file:
        write_counts(file, store)
    with (out / "alerts.jsonl").open("wb") as lines:
        lines.writelines(_line(alert_record(alert)) for alert in alerts)
    with (out / "rejects.jsonl").open("wb") as lines:
        lines.writelines(_line(reject_record(reject)) for reject in store.rejects())
    model_id = replay.classifier.model_id
    write_report(
        out / report_name,
        store,
        title=replay.title,
        notes=replay.notes,
        model_id=model_id,
        dropped=replay.dropped,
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


def _remove_outdated(out: Path) -> None:
    """An earlier run's results would pass for part of this one's."""
    for sign, names in _ADDED_FILES.items():
        if (out / sign).is_file():
            for name in names:
                (out / name).unlink(missing_ok=True)


def _note(notes: list[str], sentence: str) -> None:
    notes.append(sentence)
    print(sentence, file=sys.stderr)


def _baseline_note(since: datetime, posts: int) -> str:
    before = f"before {iso_time(since.timestamp())}"
    if posts:
        return f"The {posts:,} posts counted {before} serve only as the baseline of the alerts."
    return (
        f"No post was counted {before}, so the baseline starts empty, and the first weeks' "
        "alerts are not those that a longer archive would give."
    )


def _take_earlier(batch: Batch, since: datetime | None) -> Batch | None:
    """Take the posts before `since` out of the batch, and return those for the baseline.

    A post in the same five minutes as `since` is not among them: it would show in that count.
    """
    if not since:
        return None
    baseline_end = bucket_start(int(since.timestamp()))
    earlier = [post for post in batch.posts if post.time.timestamp() < baseline_end]
    batch.posts = [post for post in batch.posts if post.time >= since]
    return Batch(earlier) if earlier else None


def _batches(
    archives: Sequence[str],
    reading: ReadOptions,
    settings: Settings,
    since: datetime | None,
    until: datetime | None,
    notes: list[str],
) -> Iterator[Batch]:
    """Every post before `until`. `since` only decides which of a topic's rejects are read."""
    files = [archive for archive in archives if not archive.startswith(KAFKA_SCHEME)]
    for batch in read_with_progress(files, reading, notes) if files else ():
        if until:
            batch.posts = [post for post in batch.posts if post.time < until]
        yield batch
    for url in archives:
        if url.startswith(KAFKA_SCHEME):
            from eurosent.wire.archive import read_topic

            if since:
                earlier = read_topic(url, settings, None, since, reading.home)
                yield from (Batch(each.posts) for each in earlier)
            yield from read_topic(url, settings, since, until, reading.home)
