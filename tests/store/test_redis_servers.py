"""Redis as it is really run: with a replica, in cluster mode, and with an append-only file."""

import socket
from contextlib import closing

import pytest
import redis
from structlog.testing import capture_logs

from eurosent.settings import load_settings
from eurosent.store import Retention, Store, StoreError, open_store
from eurosent.store.redis import RedisBackend
from eurosent_core.counting.counts import HOUR_S
from eurosent_core.records import Deletion
from tests.cluster.servers import Redis, lasting_port
from tests.store.made import NOW, Made, scored
from tests.support import wait_until

WORDS = "words to withdraw"


def ask(server, *command):
    with closing(redis.Redis.from_url(server.url)) as client:
        return client.execute_command(*command)


@pytest.fixture
def pair(tmp_path, monkeypatch):
    """A primary and its replica. The name in the store's address leads to the first of the list."""
    options = "--repl-diskless-sync-delay", 0
    with (
        Redis(tmp_path / "old", *options) as old,
        Redis(tmp_path / "new", *options, "--replicaof", "127.0.0.1", old.port) as new,
    ):
        servers, look_up = [old, new], socket.getaddrinfo

        def resolve(host, port, *more):
            place = ("127.0.0.1", servers[0].port) if host == "localhost" else (host, port)
            return look_up(*place, *more)

        monkeypatch.setattr(socket, "getaddrinfo", resolve)
        with Store(RedisBackend(f"redis://localhost:{old.port}")) as store:
            store.commit([scored(Made("a"))], NOW)
            wait_until(lambda: ask(new, "EXISTS", "eurosent:documents"))
            yield store, servers


def test_writes_follow_a_failover(pair):
    store, servers = pair
    wait_until(lambda: ask(servers[0], "INFO", "replication")["slave0"]["state"] == "online")
    ask(servers[0], "FAILOVER")
    wait_until(lambda: ask(servers[0], "INFO", "replication").get("master_link_status") == "up")
    servers.reverse()

    with pytest.raises(StoreError, match="read-only replica"):
        store.commit([scored(Made("b"))], NOW)
    store.commit([scored(Made("b"))], NOW)
    assert store.totals().counted == 2


def test_a_write_to_the_new_primary_never_builds_on_what_the_old_one_holds(pair):
    store, servers = pair
    ask(servers[1], "REPLICAOF", "NO", "ONE")
    with Store(RedisBackend(servers[1].url)) as other:
        other.commit([scored(Made("b"))], NOW)
        pool = store.backend.client.connection_pool
        pool.disconnect()
        stale = pool.get_connection()
        servers.reverse()
        fresh = pool.get_connection()
        pool.release(stale)
        pool.release(fresh)

        store.commit([scored(Made("c"))], NOW)
        assert other.totals().counted == 3


@pytest.fixture
def shards(tmp_path):
    """Two nodes in cluster mode. The first has every slot."""
    buses = lasting_port(), lasting_port()
    first, second = (
        Redis(tmp_path / str(bus), "--cluster-enabled", "yes", "--cluster-port", bus)
        for bus in buses
    )
    with first, second:
        ask(first, "CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        ask(first, "CLUSTER", "MEET", "127.0.0.1", second.port, buses[1])
        for node in first, second:
            wait_until(lambda: b"cluster_state:ok" in ask(node, "CLUSTER", "INFO"))  # noqa: B023
        yield first, second


def test_cluster_mode_is_told_what_it_needs_and_then_works(shards):
    first, second = shards
    with Store(RedisBackend(first.url)) as store:
        for use in store.totals, lambda: store.commit([scored(Made("a"))], NOW):
            with pytest.raises(StoreError, match=r"cluster mode.*redis_prefix.*\{eurosent\}"):
                use()
    with (
        Store(RedisBackend(second.url, "{eurosent}")) as store,
        pytest.raises(StoreError, match=f"127.0.0.1:{first.port}.*redis_url"),
    ):
        store.totals()
    with Store(RedisBackend(first.url, "{eurosent}")) as store:
        store.commit([scored(Made("a"), deletions=[Deletion("test", "b")])], NOW)
        assert store.totals().counted == 1


def on_disk(server):
    wait_until(lambda: not ask(server, "INFO", "persistence")["aof_rewrite_in_progress"])
    return b"".join(file.read_bytes() for file in server.folder.rglob("*.aof*"))


def rewrites(server):
    on_disk(server)
    return ask(server, "INFO", "persistence")["aof_rewrites"]


def an_hour_passes(server):
    assert 0 < ask(server, "TTL", "eurosent:rewrite:pause") <= HOUR_S
    ask(server, "DEL", "eurosent:rewrite:pause")


def withdraw(store, id):
    store.commit([scored(Made(id, story=WORDS), Made("b", story="stays"))], NOW)
    store.commit([scored(deletions=[Deletion("test", id)])], NOW)


def test_deleted_text_leaves_the_append_only_file_with_one_rewrite_an_hour(tmp_path):
    with Redis(tmp_path, "--rdbcompression", "no") as server:
        with Store(RedisBackend(server.url)) as store:
            withdraw(store, "a")
            wait_until(lambda: WORDS.encode() not in on_disk(server), 10)
            assert b"stays" in on_disk(server)
            withdraw(store, "c")
            assert rewrites(server) == 1

        with Store(RedisBackend(server.url)) as restarted:
            for _ in range(2):
                an_hour_passes(server)
                restarted.commit([scored()], NOW)
                wait_until(lambda: WORDS.encode() not in on_disk(server), 10)
            an_hour_passes(server)
            restarted.commit([scored()], NOW)
        assert rewrites(server) == 3


def test_expired_text_leaves_the_append_only_file(tmp_path):
    with (
        Redis(tmp_path, "--rdbcompression", "no") as server,
        Store(RedisBackend(server.url), Retention(text_s=HOUR_S)) as store,
    ):
        store.commit([scored(Made("a", story=WORDS))], NOW)
        assert rewrites(server) == 0
        for hour in range(1, 4):
            store.commit([scored()], NOW + hour * HOUR_S)
        assert rewrites(server) == 1


def test_xs_day_includes_the_wait_for_a_rewrite(redis_port):
    with open_store(load_settings(redis_url=f"redis://127.0.0.1:{redis_port}")) as store:
        assert store.retention.social_text_s["x"] == 23 * HOUR_S


def test_a_redis_that_refuses_to_rewrite_still_counts_and_is_reported_once(tmp_path):
    with (
        Redis(tmp_path, "--rename-command", "BGREWRITEAOF", "") as server,
        Store(RedisBackend(server.url)) as store,
        capture_logs() as logs,
    ):
        withdraw(store, "a")
        withdraw(store, "c")
        assert store.totals().counted == 3
    (warning,) = logs
    assert "Allow BGREWRITEAOF" in warning["event"]


def test_a_redis_without_an_append_only_file_is_not_given_one(tmp_path):
    with Redis(tmp_path, "--appendonly", "no") as server, Store(RedisBackend(server.url)) as store:
        withdraw(store, "a")
        assert not on_disk(server)
