import dataclasses
import gzip
import json
from datetime import UTC, datetime, timedelta
from itertools import islice

import msgspec

from eurosent.files.options import ReadOptions
from eurosent.runners.replay import replayed
from eurosent.settings import load_settings
from eurosent.store import open_store
from eurosent.wire.archive import read_topic
from eurosent.wire.connection import open_admin
from eurosent_core.model.file import load_model, save_model
from tests.cluster.harness import count_cells
from tests.cluster.test_rebuilding import go_back, noted
from tests.cluster.traffic import day_of_posts
from tests.mocks import JetstreamMock
from tests.mocks.jetstream import commit_event
from tests.mocks.webhook import WebhookMock
from tests.runners.streams import shifted_stream
from tests.support import post, shared_file, wait_until, write_posts


def finished(store):
    progress = store.progress()
    statuses = {source.heartbeat.status for source in progress.sources.values()}
    return statuses == {"done"} and store.watched_to() == progress.closed_to


def outcome(store):
    totals = store.totals()
    distinct = totals.counted, totals.irrelevant, totals.undecided, totals.rejected
    return distinct, count_cells(store), store.alerts()


def three_ways(cluster, archive):
    """Returns the alerts, once embedded, cluster and a replay of the topic have agreed."""
    services = cluster.start("processor", "processor", "aggregator", "aggregator")
    apart = {"redis_url": None, "history_url": None, "data_dir": cluster.folder / "embedded"}
    embedded = cluster.launch("run", sources="files", files=archive, **apart).wait_ready()
    assert cluster.command("collector", archive).returncode == 0

    wait_until(lambda: finished(cluster.store), 240)
    in_cluster = outcome(cluster.store)
    with open_store(load_settings(**apart)) as store:
        wait_until(lambda: finished(store), 240)
        assert outcome(store) == in_cluster
    assert [service.terminate() for service in (*services, embedded)] == [0] * 5
    assert (cluster.lag("processor"), cluster.lag("aggregator")) == (0, 0)

    with open_admin(cluster.settings) as admin:
        groups = admin.list_groups()
        url = f"kafka://{cluster.settings.kafka_servers[0]}/{cluster.names.posts}"
        with replayed([url], ReadOptions(), cluster.settings) as replay:
            assert outcome(replay.store) == in_cluster
        assert {g["group_id"] for g in admin.list_groups()} == {g["group_id"] for g in groups}
    return in_cluster[-1]


def test_every_runner_agrees_on_a_real_archive(cluster, tmp_path):
    with gzip.open(shared_file("data/streams/reuters-europe-2007-2013.jsonl.gz")) as lines:
        (tmp_path / "news.jsonl").write_bytes(b"".join(islice(lines, 60_000)))
    assert three_ways(cluster, tmp_path / "news.jsonl")


def test_every_runner_agrees_on_a_planted_shift(cluster, tmp_path):
    posts = [each for day in range(40) for each in day_of_posts(day, 500, gloomy=day == 35)]
    archive = write_posts(tmp_path / "posts.jsonl", [*posts, *posts[-100:]])
    alerts = three_ways(cluster, archive)
    assert ("tone", "negative") in {(alert.kind, alert.direction) for alert in alerts}


def test_live_posts_flow_resume_and_lose_their_text_when_deleted(cluster):
    def live(id):
        return post(id, datetime.now(UTC).isoformat(), f"Euro zone economy grows, says {id}")

    processor, aggregator = cluster.start("processor", "aggregator")
    with JetstreamMock([live("anna"), live("bert")]) as bluesky:
        collector = cluster.launch("collector", sources="bluesky", jetstream_urls=bluesky.url)
        wait_until(lambda: len(cluster.store.latest()) == 2)
        wait_until(lambda: collector.metric("eurosent_service_posts_total") == 2)
        wait_until(lambda: cluster.store.progress().closed_to)
        assert collector.terminate() == 0
        bluesky.add([live("cora"), commit_event("anna", datetime.now(UTC).timestamp())])
        collector.start()
        wait_until(lambda: {e.text[-4:] for e in cluster.store.latest()} == {"bert", "cora"})
        assert bluesky.cursors[-1] is not None
    assert cluster.store.totals().counted == 3
    wait_until(lambda: aggregator.metric("eurosent_service_posts_total", service="aggregator") == 3)
    assert aggregator.metric("eurosent_delay_seconds_count") >= 2
    terms = processor.metric("eurosent_terms_total")
    assert 0 <= processor.metric("eurosent_unknown_terms_total") < terms


def test_a_poison_record_is_set_aside_listed_and_sent_again_once_mended(cluster, tmp_path):
    first, second, third = (msgspec.json.encode(post(id)) for id in "123")
    cluster.produce([first, b'{"id":', None], compression_type="zstd")
    cluster.produce([second], compression_type="gzip")
    processor, _ = cluster.start("processor", "aggregator")
    wait_until(lambda: cluster.distinct() == 4)
    assert [reject.raw for reject in cluster.store.rejects()] == [b'{"id":', b""]
    assert cluster.store.totals().counted == 2
    assert cluster.store.progress().outside_seen is not None
    assert processor.is_ready()
    assert processor.metric("eurosent_service_rejects_total") == 2

    broken, empty = map(
        json.loads, cluster.command("rejects", "list", "--json").stdout.splitlines()
    )
    assert (broken["raw"], broken["where"]) == ('{"id":', f"{cluster.names.posts}/0/1")
    unmended = cluster.command("rejects", "resend")
    assert unmended.returncode == 1
    assert "Sent again: 0. Not sent: 2." in unmended.stdout

    (tmp_path / "mended.jsonl").write_text(json.dumps(broken | {"raw": third.decode()}))
    assert cluster.command("rejects", "resend", "--mended", "mended.jsonl").returncode == 0
    wait_until(lambda: cluster.store.totals().counted == 3)
    listing = cluster.command("rejects", "list").stdout
    assert empty["id"] in listing
    assert broken["id"] not in listing


def test_files_are_sent_once_and_a_replay_picks_by_their_own_time(cluster, tmp_path):
    archive = write_posts(tmp_path / "a.jsonl", [p for d in range(3) for p in day_of_posts(d, 40)])
    assert "posts=120" in cluster.command("collector", archive).stderr
    assert "Nothing was new" in cluster.command("collector", archive).stderr

    url = f"kafka://{cluster.settings.kafka_servers[0]}/{cluster.names.posts}"
    span = datetime(2012, 3, 2, tzinfo=UTC), datetime(2012, 3, 3, tzinfo=UTC)
    read = [each for batch in read_topic(url, cluster.settings, *span) for each in batch.posts]
    assert read == [msgspec.structs.replace(p, local_id=True) for p in day_of_posts(1, 40)]
    mistyped = cluster.command("replay", f"{url}s", "--out", "out")
    assert mistyped.returncode == 2
    assert "has no topic" in mistyped.stderr


def test_more_partitions_can_be_added_under_running_services(cluster, tmp_path):
    cluster.start("processor", "aggregator")
    archive = write_posts(tmp_path / "a.jsonl", day_of_posts(0, 3000))
    assert cluster.command("collector", archive, kafka_partitions=5).returncode == 0
    wait_until(lambda: finished(cluster.store), 180)
    assert cluster.distinct() == 3000


def test_a_new_model_is_rolled_out_with_nothing_lost_or_counted_twice(cluster, tmp_path):
    model = load_model()
    save_model(dataclasses.replace(model, bias=model.bias + 0.01), tmp_path / "new.model")
    lines = [msgspec.json.Encoder().encode_lines(day_of_posts(day, 300)) for day in range(3)]
    old, _ = cluster.start("processor", "aggregator")
    cluster.produce(lines[:1])
    wait_until(lambda: cluster.distinct() == 300)

    new = cluster.launch("processor", model=tmp_path / "new.model").wait_ready()
    cluster.produce(lines[1:2], partition=1)
    assert old.terminate() == 0
    cluster.produce(lines, partition=2)  # the first two are scored again, by the new model
    cluster.drain()
    assert cluster.distinct() == 900
    assert len({series.model for series in cluster.store.counts().names}) == 2
    assert new.terminate() == 0


def test_a_warm_up_sends_no_old_alert_judges_the_first_live_hours_and_loads_once(cluster, tmp_path):
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(days=20, hours=5)
    history = write_posts(tmp_path / "history.jsonl", shifted_stream(start, days=20))
    live = shifted_stream(start + timedelta(days=20), days=1, shift_day=0)[:195]

    with JetstreamMock(live) as bluesky, WebhookMock() as hook:
        mocks = {"sources": "bluesky", "jetstream_urls": bluesky.url, "webhook_url": hook.url}
        aggregator = cluster.launch("aggregator", "--warm-up", history, **mocks)
        cluster.launch("collector", **mocks)
        cluster.launch("processor")
        aggregator.wait_ready()
        wait_until(lambda: hook.accepted and cluster.distinct() == 20 * 960 + len(live), 180)
        assert aggregator.metric("eurosent_learning") == 0
        assert aggregator.terminate() == 0
        assert "warm-up skipped" in aggregator.start().log

        # An emptied store gets its baseline again before the live posts.
        wait_until(lambda: noted(cluster))
        go_back(cluster, {})
        wait_until(lambda: cluster.distinct() == 20 * 960 + len(live), 180)
        wait_until(lambda: len(cluster.store.alerts()) == 2 and not cluster.store.outbox().messages)
        assert len(hook.accepted) == 1

    old, new = cluster.store.alerts()
    assert old.end < live[0].time.timestamp() < new.time
    assert {(m["id"], m["direction"]) for m in hook.accepted} == {(new.id, "negative")}
    assert cluster.store.totals().repeated <= len(live)
