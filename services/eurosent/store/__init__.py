"""Counts, examples, alerts and cursors, kept in SQLite or Redis.

All logic lives in `Store`, `HistoryRecords` and the modules that they call; a backend
only keeps bytes under integer keys, in transactions.
"""

from typing import TYPE_CHECKING

from eurosent.store.backend import Backend, StoreError
from eurosent.store.sqlite import SqliteBackend
from eurosent.store.store import Store
from eurosent.store.tables import Retention
from eurosent_core.counting.counts import DAY_S, HOUR_S

if TYPE_CHECKING:
    from eurosent.settings import Settings

__all__ = ["DATABASE_NAME", "Retention", "Store", "StoreError", "open_store"]

DATABASE_NAME = "eurosent.sqlite"
# When a firehose changes its format, every event is a reject: gigabytes a day.
MOST_REJECTS = 100_000


def open_store(settings: "Settings", *, create: bool = False) -> Store:
    """Redis if the settings name one, else the database in the data folder."""
    backend: Backend
    social_text_s = settings.social_text_s()
    if settings.redis_url:
        from eurosent.store.redis import RedisBackend
        from eurosent.store.redis_rewrite import REWRITE_EVERY_S

        # A text has to be gone by its limit from the append-only file too.
        social_text_s = {
            source: max(limit_s - REWRITE_EVERY_S, limit_s // 2)
            for source, limit_s in social_text_s.items()
        }
        password = settings.redis_password and settings.redis_password.get_secret_value()
        backend = RedisBackend(
            settings.redis_url.get_secret_value(), settings.redis_prefix, password or None
        )
    else:
        path = settings.data_dir / DATABASE_NAME
        if not create and not path.exists():
            raise StoreError(
                f"There is no database at {path}. Start `eurosent run` first, or name its "
                "folder with --data-dir (for the cluster, set EUROSENT_REDIS_URL)."
            )
        settings.data_dir.mkdir(parents=True, exist_ok=True)
        backend = SqliteBackend(path)
    retention = Retention(
        repeats_s=int(settings.repeat_horizon_hours * HOUR_S),
        text_s=int(settings.keep_text_days * DAY_S),
        buckets_s=int(settings.keep_buckets_days * DAY_S),
        social_text_s=social_text_s,
        history_s=int(settings.keep_history_days * DAY_S),
        most_rejects=MOST_REJECTS,
    )
    return Store(backend, retention)
