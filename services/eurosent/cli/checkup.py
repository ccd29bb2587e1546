"""The checks behind `eurosent doctor`. None of them changes anything or costs money."""

import asyncio
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from eurosent.settings import Settings, load_settings, settings_file
from eurosent.sources.registry import check_sources
from eurosent.sources.source import Check
from eurosent.store import DATABASE_NAME, Store, StoreError, open_store
from eurosent.store.losses import describe
from eurosent_core.counting.counts import DAY_S
from eurosent_core.errors import InputError
from eurosent_core.records import iso_time

_LEAST_FREE_BYTES = 200 * 1024 * 1024


def check_everything(**flags: Any) -> Iterator[Check]:
    try:
        settings = load_settings(**flags)
    except InputError as error:
        yield Check("settings", False, str(error))
        return
    file = f" and {settings_file()}" if settings_file().is_file() else ""
    yield Check("settings", True, f"Read from the EUROSENT_ variables{file}.")
    checks: dict[str, Callable[[Settings], str]] = {"model": _model}
    checks |= {"redis": _redis} if settings.redis_url else {"data folder": _data_folder}
    checks["history"] = _history
    # The embedded runner has no broker to check.
    if settings.redis_url or any(name.startswith("kafka_") for name in settings.model_fields_set):
        checks["kafka"] = _kafka
    for name, check in checks.items():
        try:
            yield Check(name, True, check(settings))
        except (InputError, OSError) as error:
            yield Check(name, False, str(error))
    yield from asyncio.run(check_sources(settings))


def _model(settings: Settings) -> str:
    classifier = settings.load_classifier()
    classifier.classify(["Euro area output grows"])
    return f"{settings.model or 'The built-in model'} ({classifier.model_id}) loads and scores."


def _data_folder(settings: Settings) -> str:
    folder = settings.data_dir.absolute()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise InputError(f"{nearest} is not a folder that this user can write to. Set data_dir.")
    if (free := shutil.disk_usage(nearest).free) < _LEAST_FREE_BYTES:
        raise InputError(f"{nearest} has only {free >> 20} MiB free. Make room, or set data_dir.")
    if not (folder / DATABASE_NAME).exists():
        return f"`eurosent run` will make its database in {folder}."
    with open_store(settings) as store:
        return f"{folder}: {_contents(store)}"


def _history(settings: Settings) -> str:
    from eurosent.history.files import ParquetFiles
    from eurosent.history.history import history_folder

    files = ParquetFiles(history_folder(settings))
    by_day = files.parts()
    parts = [part for day in by_day.values() for part in day]
    posts = sum(len(files.read(part.name)) for part in parts)
    if files.damaged:
        raise InputError(" ".join(list(files.damaged.values())[:5]))
    size_mb = sum(part.size for part in parts) / 1e6
    return f"{files.folder.title}: {posts:,} posts of {len(by_day):,} days, in {size_mb:,.1f} MB."


def _redis(settings: Settings) -> str:
    from eurosent.cluster.aggregator.service import durability_fault

    with open_store(settings) as store:
        contents = _contents(store) + _losses(store)
        if fault := durability_fault(store):
            raise InputError(fault)
    return f"It keeps what it acknowledges; {contents}"


def _losses(store: Store) -> str:
    """A loss cannot always be undone, so it fails the check only for a day."""
    losses = store.kafka_offsets().losses
    if recent := [loss for loss in losses if time.time() - loss.noticed < DAY_S]:
        raise InputError(f"{describe(recent)} See PostsLost in docs/runbook.md.")
    return f" Over a day ago: {describe(losses)}" if losses else ""


def _contents(store: Store) -> str:
    if not (last := store.committed_at()):
        return "nothing has been counted yet."
    return f"{store.totals().counted:,} posts counted, last written at {iso_time(last)}."


def _kafka(settings: Settings) -> str:
    from eurosent.wire.connection import open_admin
    from eurosent.wire.extents import committed, deleted_unread, group_lag
    from eurosent.wire.topics import names, partition_counts, topic_config

    name = names(settings)
    with open_admin(settings) as admin:
        found = partition_counts(admin)
        if not {name.posts, name.scored} <= found.keys():
            return "It answers. The first service to start will create the topics."
        if found[name.scored] != found[name.posts]:
            raise InputError(
                f"{name.posts} has {found[name.posts]} partitions and {name.scored} has "
                f"{found[name.scored]}. Restart a service with kafka_partitions at the larger."
            )
        keep_ms = int(topic_config(admin, name.posts)["retention.ms"])
        partitions = list(range(found[name.posts]))
        unscored = group_lag(admin, name.processor, name.posts, partitions)
        uncounted = group_lag(admin, name.aggregator, name.scored, partitions)
        if deleted := deleted_unread(admin, name.processor, name.posts):
            raise InputError(
                f"Kafka has deleted {deleted:,} records of {name.posts} that the processors had "
                "not read. Start them, and see PostsLost in docs/runbook.md."
            )
        read = committed(admin, name.aggregator, name.scored)
    if behind := _store_behind(settings, {number: at.offset for number, at in read.items()}):
        raise InputError(
            f"Redis lacks {behind:,} records that the aggregators had counted. Start one, which "
            "will read them again."
        )
    kept = "for good" if keep_ms < 0 else f"for {keep_ms / 1000 / DAY_S:g} days"
    return (
        f"{name.posts} has {len(partitions)} partitions and keeps posts {kept}. Records waiting: "
        f"{unscored:,} for the processors, {uncounted:,} for the aggregators."
    )


def _store_behind(settings: Settings, group: dict[int, int]) -> int:
    """The group follows the store, so it is ahead only if the store has gone back."""
    if not settings.redis_url:
        return 0
    with suppress(StoreError), open_store(settings) as store:  # the check of Redis reports that
        offsets = store.kafka_offsets()
        if offsets.begun or not store.committed_at():  # format 1 kept no offsets
            return offsets.behind(group)
    return 0
