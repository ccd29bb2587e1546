import shutil
import sqlite3
from contextlib import closing

import pytest

from eurosent.runners.backups import back_up, restore
from eurosent.settings import load_settings
from eurosent.store import DATABASE_NAME, Retention, Store, StoreError
from eurosent.store.redis import RedisBackend
from eurosent.store.sqlite import SqliteBackend
from eurosent_core.counting.counts import DAY_S
from eurosent_core.errors import InputError
from eurosent_core.records import Deletion, Reject
from tests.store.made import NOW, Made, scored
from tests.store.test_watching import CALM_AGAIN, SHIFT, run_live
from tests.support import free_port


def test_a_newer_database_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db")) as db:
        db.execute("PRAGMA user_version=99")

    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        SqliteBackend(tmp_path / "db")


def test_newer_redis_keys_are_refused(redis_port):
    backend = RedisBackend(f"redis://127.0.0.1:{redis_port}", "newer")
    backend.client.set("newer:format", 99)

    with Store(backend) as store, pytest.raises(InputError, match=r"format 99.*Upgrade"):
        store.commit([scored(Made("a"))], NOW)


def test_a_damaged_database_names_the_remedy(tmp_path):
    (tmp_path / "db").write_bytes(b"not a database" * 100)

    with pytest.raises(StoreError, match="Restore it from a backup"):
        SqliteBackend(tmp_path / "db")


def test_an_absent_redis_is_named_without_its_password():
    store = Store(RedisBackend(f"redis://:hunter2@127.0.0.1:{free_port()}"))

    with pytest.raises(StoreError, match="Check that it is running") as error:
        store.totals()
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("url", ["127.0.0.1:6379", "redis://127.0.0.1/0?typo=1"])
def test_a_bad_redis_address_is_refused(url):
    with pytest.raises(InputError, match="not a Redis address"):
        RedisBackend(url)


def test_a_full_redis_refuses_the_whole_batch_and_the_retry_is_exact(redis_port):
    backend = RedisBackend(f"redis://127.0.0.1:{redis_port}", "full")
    batch = scored(*(Made(str(n)) for n in range(30_000)))
    with Store(backend) as store:
        backend.client.config_set("maxmemory", backend.client.info()["used_memory"] + 300_000)
        try:
            with pytest.raises(StoreError, match="memory"):
                store.commit([batch], NOW)
        finally:
            backend.client.config_set("maxmemory", 0)

        assert store.commit([batch], NOW).counted == 30_000


def test_deleted_text_leaves_the_file(tmp_path):
    with Store(SqliteBackend(tmp_path / "db")) as store:
        store.commit([scored(Made("a", story="words to withdraw"), Made("b", story="stays"))], NOW)
        store.commit([scored(deletions=[Deletion("test", "a")])], NOW)

    stored = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert b"stays" in stored
    assert b"words to withdraw" not in stored


def test_a_damaged_record_names_the_remedy(store):
    store.backend.write("counts", lambda tx: tx.save("ledger", b"\xc1"))

    with pytest.raises(StoreError, match="Restore it from a backup"):
        store.commit([scored(Made("a"))], NOW)


@pytest.mark.parametrize(
    "table", ["documents", "names", "buckets", "examples", "texts", "stories", "alerts", "quoted"]
)
def test_damaged_values_in_a_sound_file_name_the_remedy(tmp_path, table):
    with Store(SqliteBackend(tmp_path / "db")) as store:
        run_live(store, SHIFT - DAY_S, CALM_AGAIN)
        with closing(sqlite3.connect(tmp_path / "db")) as db, db:
            only = " WHERE name = 'watcher'" * (table == "documents")
            db.execute(f"UPDATE {table} SET value = substr(value, 1, length(value) - 3){only}")

        def use():
            store.alerts()
            store.examples(SHIFT, CALM_AGAIN)
            store.counts()
            store.commit([scored(Made("copy", SHIFT, f"text {SHIFT}"))], NOW)
            run_live(store, CALM_AGAIN, CALM_AGAIN + 1)

        with pytest.raises(StoreError, match=r"damaged.*Restore it"):
            use()


def test_a_flood_of_rejects_is_counted_and_only_the_latest_are_kept(connect):
    store = connect(retention=Retention(most_rejects=5))
    rejects = [Reject("test", str(n), "no text", b"{}") for n in range(20)]
    for part in rejects[:3], rejects[3:7], rejects[7:]:
        store.commit([scored(rejects=part)], NOW)

    assert (store.totals().rejected, list(store.rejects())) == (20, rejects[-5:])


def test_a_backup_holds_what_is_still_in_the_log_and_a_restore_leaves_no_log_behind(tmp_path):
    live, copy, crashed = tmp_path / DATABASE_NAME, tmp_path / "copy", tmp_path / "crashed"
    crashed.mkdir()
    with Store(SqliteBackend(live)) as store:
        store.commit([scored(Made("a"))], NOW)
        back_up(load_settings(data_dir=tmp_path), copy)
        store.commit([scored(Made("b"))], NOW)
        for part in "", "-wal":
            shutil.copy(f"{live}{part}", crashed)

    aside = restore(load_settings(data_dir=crashed), copy)
    with (
        Store(SqliteBackend(crashed / DATABASE_NAME)) as new,
        Store(SqliteBackend(aside / DATABASE_NAME)) as old,
    ):
        assert (new.totals().counted, old.totals().counted) == (1, 2)


@pytest.mark.parametrize(
    ("source", "target", "words"),
    [
        ("db", f"db/{DATABASE_NAME}", "the database itself"),
        ("db", ".", "Name a file"),
        ("db", "absent/copy", "a folder that exists"),
        ("absent", "copy", "no database at"),
        ("empty", "copy", "not a eurosent database"),
        ("text", "copy", "damaged, or is no database"),
    ],
)
def test_a_copy_that_cannot_be_right_replaces_nothing(tmp_path, source, target, words):
    for name, content in {"db": "", "empty": "", "text": "no database" * 100}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / DATABASE_NAME).write_text(content)
    SqliteBackend(tmp_path / "db" / DATABASE_NAME).close()
    (tmp_path / "copy").write_text("an earlier file" * 100)

    def contents():
        return {file: file.is_file() and file.read_bytes() for file in tmp_path.rglob("*")}

    before = contents()
    with pytest.raises(InputError, match=words):
        back_up(load_settings(data_dir=tmp_path / source), tmp_path / target)
    assert contents() == before


def test_a_tick_does_not_write_a_large_cursor_again(tmp_path):
    # Thirteen feeds' marks, every two seconds, would be gigabytes a day.
    cursors, log = {"feeds": bytes(range(256)) * 256}, tmp_path / "db-wal"
    with Store(SqliteBackend(tmp_path / "db")) as store:
        store.commit([scored()], NOW, cursors)
        before = log.stat().st_size
        for tick in range(1, 11):
            store.commit([scored()], NOW + 2 * tick, cursors | {"a": b"%d" % (NOW + tick)})

        assert log.stat().st_size - before < 3 * len(cursors["feeds"])
