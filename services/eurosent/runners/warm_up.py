"""Give a new live store its baseline from an archive."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import structlog
from msgspec.structs import replace

from eurosent.files.options import ReadOptions
from eurosent.files.posts.archive import SOURCE, read_archive
from eurosent.runners.archives import count_all
from eurosent.runners.reading import read_with_progress
from eurosent.runtime.clock import Clock
from eurosent.settings import Settings
from eurosent.sources.registry import build_sources
from eurosent.store import Store
from eurosent_core import Classifier
from eurosent_core.alerts.rhythm import DORMANT
from eurosent_core.counting.counts import BUCKET_S, DAY_S, bucket_start
from eurosent_core.errors import InputError
from eurosent_core.records import Batch, iso_time

log = structlog.get_logger()


def load_baseline(
    store: Store, paths: Sequence[Path], settings: Settings, classifier: Classifier, clock: Clock
) -> None:
    """Load history as the baseline of a new store. Its alerts are listed, and never sent."""
    if not paths:
        return
    if store.has_baseline():
        log.info("warm-up skipped: this store has a baseline already, and only a new one takes it")
        return
    source, now = _source_to_warm(settings), clock.now()
    batches = (
        read_archive(paths, ReadOptions(), on_note=log.info)
        if settings.log_format == "json"
        else read_with_progress(paths, ReadOptions(), [])
    )
    count_all(store, _credited(batches, source), classifier, now)
    span = store.span(before=int(now))
    if span is None or span[0] >= bucket_start(int(now)):
        raise InputError(
            "The warm-up archive has no past post about the euro-area economy to learn from. "
            "Give another, or leave out --warm-up."
        )
    start, end = span[0], min(span[1], bucket_start(int(now)))
    store.close_archive(start, end, {name.source for name in store.counts(width_s=DAY_S).names})
    store.watch(settings.alerts_per_year)
    log.info(
        f"warmed up on {store.totals().counted:,} posts from {iso_time(start)} to {iso_time(end)}; "
        f"those that name no source are the baseline of {source} (setting: warm_up_source)"
    )
    if now - end >= DORMANT * BUCKET_S:
        log.warning(
            f"the warm-up archive ends over {DORMANT * BUCKET_S // DAY_S} days ago, so only the "
            "shape of its week is used; the usual tone and volume are learnt from live posts"
        )


def _source_to_warm(settings: Settings) -> str:
    live = [source.name for source in build_sources(settings, Clock())]
    return settings.warm_up_source or next(iter(live), SOURCE)


def _credited(batches: Iterable[Batch], source: str) -> Iterator[Batch]:
    """Each source is judged against its own past, so history has to belong to a live one."""
    for batch in batches:
        posts = [replace(p, source=source) if p.source == SOURCE else p for p in batch.posts]
        deletions = [
            replace(d, source=source) if d.source == SOURCE else d for d in batch.deletions
        ]
        yield replace(batch, posts=posts, deletions=deletions)
