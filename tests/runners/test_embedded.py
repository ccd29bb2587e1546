"""`eurosent run` and `eurosent demo` as processes, against loopback mocks."""

import gzip
import json
import signal
import time
from datetime import UTC, datetime, timedelta
from urllib.request import urlopen

import pytest

from eurosent.runners.embedded import sole_store
from eurosent.settings import load_settings
from eurosent_core.errors import InputError
from eurosent_core.records import Heartbeat, Post, Pulse
from tests.mocks.feed import FeedMock
from tests.mocks.jetstream import JetstreamMock
from tests.mocks.webhook import WebhookMock
from tests.runners.processes import running, stored
from tests.runners.streams import shifted_stream
from tests.store.made import scored, table
from tests.support import eurosent, free_port, shared_file, wait_until, write_posts


def real_texts(count):
    with gzip.open(shared_file("data/streams/reuters-europe-2007-2013.jsonl.gz")) as file:
        texts = [json.loads(line)["text"] for line in file if b'"2012-07-2' in line]
    return [text for text in texts if "euro " in text.lower()][:count]


def invented_texts(count):
    return [post.text for post in shifted_stream()[:count]]


@pytest.mark.parametrize("texts", [real_texts, invented_texts])
def test_a_killed_run_resumes_to_the_counts_of_an_undisturbed_one(tmp_path, browser, texts):
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=40)
    posts = [
        Post(f"p{n}", start + timedelta(seconds=5 * n), t, "") for n, t in enumerate(texts(400))
    ]
    with JetstreamMock(posts[40:], rate=80) as firehose, FeedMock(posts[:40]) as feed:
        mocks = {"sources": "bluesky,feeds", "jetstream_urls": firehose.url, "feeds": feed.url}
        with running(tmp_path / "killed", "run", **mocks) as run:
            wait_until(lambda: run.metric("eurosent_posts_read_total") > 50)
            run.process.kill()
        for name in ("killed", "calm"):
            with running(tmp_path / name, "run", **mocks) as run:
                wait_until(lambda: run.distinct() == len(posts), what="every post")
                counted = run.metric("eurosent_posts_accounted_total", outcome="counted")
                assert run.metric("eurosent_posts", window="1h", topic="all") == counted > 150
                with browser.new_page() as page, stored(tmp_path / name) as store:
                    page.goto(run.url)
                    page.get_by_text(store.latest()[0].text).first.wait_for()

    with stored(tmp_path / "killed") as killed, stored(tmp_path / "calm") as calm:
        assert table(killed) == table(calm)


def test_with_no_network_it_keeps_running_and_points_to_the_demo(tmp_path):
    nowhere = f"127.0.0.1:{free_port()}"
    dead = {"jetstream_urls": f"ws://{nowhere}/subscribe", "feeds": f"http://{nowhere}/rss"}
    with running(tmp_path, "run", sources="bluesky,feeds", **dead) as run:
        wait_until(lambda: "make demo" in run.log.read_text())
        assert wait_until(lambda: urlopen(f"{run.url}/healthz").status) == 200

        second = eurosent("run", "--sources", "none", "--port", free_port(), cwd=tmp_path)
        assert second.returncode == 2
        assert "Another eurosent is running" in second.stderr


def test_live_files_alert_as_a_replay_does_and_the_alert_is_delivered(tmp_path):
    archive = write_posts(tmp_path / "posts.jsonl", shifted_stream())
    eurosent("replay", archive, "--out", tmp_path / "out")
    expected = json.loads((tmp_path / "out" / "alerts.jsonl").read_text())

    with (
        WebhookMock() as hook,
        running(tmp_path, "run", sources="files", files=archive, webhook_url=hook.url),
    ):
        wait_until(lambda: len(hook.accepted) == 2)

    assert [message["event"] for message in hook.accepted] == ["start", "end"]
    assert hook.accepted[1].items() >= expected.items()


def test_warm_up_after_an_offline_run_sends_no_old_alert_and_judges_the_first_live_hours(tmp_path):
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(days=20, hours=5)
    history = write_posts(tmp_path / "history.jsonl", shifted_stream(start, days=20))
    live = shifted_stream(start + timedelta(days=20), days=1, shift_day=0)[:195]

    with stored(tmp_path, create=True) as store:  # as an offline first run leaves it
        for at in range(int(time.time()) - 1200, int(time.time()), 60):
            store.commit([scored(pulses=[Pulse("live", at, (Heartbeat("bluesky", "down"),))])], at)
        assert store.progress().closed_to

    with JetstreamMock(live) as firehose, WebhookMock() as hook:
        mocks = {"sources": "bluesky", "jetstream_urls": firehose.url, "webhook_url": hook.url}
        with running(tmp_path, "run", "--warm-up", history, **mocks) as run:
            wait_until(lambda: hook.accepted)
            assert run.metric("eurosent_learning") == 0

    with stored(tmp_path) as store:
        old, new = store.alerts()
    assert old.end < live[0].time.timestamp() < new.time
    assert [(m["id"], m["direction"]) for m in hook.accepted] == [(new.id, "negative")]


def test_the_demo_shows_its_shift_and_pages_nobody(tmp_path, browser):
    with WebhookMock() as hook, running(tmp_path, "demo", webhook_url=hook.url) as run:
        wait_until(lambda: run.metric("eurosent_alert_active", kind="tone", direction="negative"))
        with browser.new_page() as page:
            page.goto(run.url)
            page.get_by_text("every post here is synthetic").wait_for()

    assert not hook.requests
    assert "flooding" not in run.log.read_text()
    assert [file.name for file in tmp_path.iterdir()] == ["log"]


def test_json_logs_stay_json_through_a_warm_up_that_is_too_old_to_help(tmp_path):
    history = write_posts(tmp_path / "history.jsonl", shifted_stream(days=1))
    with running(tmp_path, "run", "--warm-up", history, log_format="json") as run:
        wait_until(lambda: "the dashboard is at" in run.log.read_text())
        run.process.send_signal(signal.SIGINT)
        run.process.wait()

    events = [json.loads(line)["event"] for line in run.log.read_text().splitlines()]
    assert "history.jsonl" in events[0]
    assert any("over 30 days ago" in event for event in events)


def test_a_data_folder_that_cannot_be_written_names_the_fix(tmp_path):
    (tmp_path / "taken").write_text("a file")
    with (
        pytest.raises(InputError, match=r"Cannot write.*--data-dir"),
        sole_store(load_settings(data_dir=tmp_path / "taken")),
    ):
        pass
