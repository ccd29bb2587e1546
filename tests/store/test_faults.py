import sqlite3
from contextlib import closing

import pytest

from eurosent.store import Store, StoreError
from eurosent.store.redis import RedisBackend
from eurosent.store.sqlite import SqliteBackend
from eurosent_core.errors import InputError
from eurosent_core.records import Deletion
from tests.store.made import NOW, Made, scored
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
