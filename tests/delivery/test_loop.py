import asyncio
import threading
import time
from contextlib import contextmanager
from functools import partial

import pytest
from structlog.testing import capture_logs

from eurosent.delivery import loop
from eurosent.delivery.ping import why_not_alive
from eurosent.runtime.clock import Clock
from eurosent.settings import load_settings
from eurosent.store import StoreError, open_store
from eurosent.store.outbox import CLAIM_S, MAX_WAITING
from eurosent.store.tables import pack
from eurosent_core.records import Heartbeat, Pulse
from tests.delivery.alerts import T, alert, raise_alerts
from tests.mocks import WebhookMock
from tests.support import wait_until


class SetClock(Clock):
    time = T

    def now(self):
        return self.time


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(loop, "POLL_S", 0.02)
    return SetClock()


@contextmanager
def delivering(store, clock, **settings):
    events, stop = asyncio.new_event_loop(), asyncio.Event()
    running = loop.deliver_alerts(store, load_settings(**settings), clock, stop)
    thread = threading.Thread(target=events.run_until_complete, args=[running], daemon=True)
    thread.start()
    try:
        yield
    finally:
        events.call_soon_threadsafe(stop.set)
        thread.join(20)
    assert not thread.is_alive()
    events.close()


def sent(hook):
    return [(body["id"], body["event"]) for body in hook.accepted]


def wait_for_retry(store, channel, tries):
    """When the channel will be tried next, once that many tries have failed."""

    def due():
        state = store.outbox().channels.get(channel)
        return state and state.tries == tries and state.due % CLAIM_S != T % CLAIM_S and state.due

    return wait_until(due)


def test_start_and_end_reach_every_channel_even_when_long(store, clock):
    long = alert(texts=["*" * 390] * 5)
    with WebhookMock() as hook, WebhookMock("slack") as slack, WebhookMock("discord") as discord:
        urls = {"slack_webhook_url": slack.url, "discord_webhook_url": f"{discord.url}?thread_id=4"}
        with delivering(store, clock, webhook_url=hook.url, **urls):
            raise_alerts(store, long)
            wait_until(lambda: hook.accepted and slack.accepted and discord.accepted)
            raise_alerts(store, alert(end=T + 600))
            wait_until(lambda: not store.outbox().messages)
    assert sent(hook) == [("tone-gr-1", "start"), ("tone-gr-1", "end")]
    assert len(slack.accepted) == len(discord.accepted) == 2
    assert discord.requests[0].query == {"thread_id": "4", "wait": "true"}


def test_a_failing_channel_is_retried_alone_in_order_and_across_a_restart(store, clock):
    raise_alerts(store, alert("a"), alert("b"))
    with capture_logs() as logs, WebhookMock(status=503) as hook, WebhookMock("slack") as slack:
        urls = {"webhook_url": hook.url, "slack_webhook_url": slack.url}
        with delivering(store, clock, **urls):
            wait_until(lambda: len(slack.accepted) == 2)
            clock.time = wait_for_retry(store, "webhook", 1)
        hook.status = 200
        with delivering(store, clock, **urls):
            wait_until(lambda: not store.outbox().messages)
    assert sent(hook) == [("a", "start"), ("b", "start")]
    assert (len(hook.requests), len(slack.requests)) == (3, 2)
    assert "HTTP 503" in str(logs)
    assert "secret-path" not in str(logs)


@pytest.mark.parametrize(
    ("refusal", "wait_s"),
    [
        ((429, {"Retry-After": "90"}, {}), 90),
        ((429, {}, {"retry_after": 33.5}), 33.5),
        ((302, {"Location": "/elsewhere"}, {}), 5),
    ],
)
def test_the_receivers_wait_is_honoured_and_a_redirect_is_no_delivery(
    store, clock, refusal, wait_s
):
    raise_alerts(store, alert())
    with WebhookMock() as hook:
        hook.refusals = [refusal]
        with delivering(store, clock, webhook_url=hook.url):
            assert wait_for_retry(store, "webhook", 1) == T + wait_s
    assert len(hook.requests) == 1


def test_a_message_that_is_refused_is_logged_and_blocks_nothing(store, clock):
    raise_alerts(store, alert("bad"), alert("good"))
    with capture_logs() as logs, WebhookMock() as hook:
        hook.refusals = [(400, {}, {})] * loop.REFUSED_TRIES
        with delivering(store, clock, webhook_url=hook.url):
            for tries in range(1, loop.REFUSED_TRIES):
                wait_for_retry(store, "webhook", tries)
                clock.time += 10 * CLAIM_S
            wait_until(lambda: hook.accepted)
    assert sent(hook) == [("good", "start")]
    assert [entry["alert"] for entry in logs if entry["log_level"] == "error"] == ["bad"]


def let_time_pass(store, clock, channel, steps, step_s):
    """In steps that each outlast the wait for a retry."""

    def settled(tries):
        state = store.outbox().channels.get(channel)
        return state and state.tries == tries and state.due != clock.time + CLAIM_S

    for tries in range(1, steps + 2):
        wait_until(partial(settled, tries))
        clock.time += step_s * (tries <= steps)


@pytest.mark.parametrize(("kind", "status"), [("discord", 404), ("slack", 410)])
def test_a_deleted_chat_webhook_is_tried_once_and_its_alerts_wait_for_a_new_one(
    store, clock, kind, status
):
    raise_alerts(store, alert("a"), alert("b"))
    setting = f"{kind}_webhook_url"
    with capture_logs() as logs, WebhookMock(kind, status=status) as gone, WebhookMock(kind) as new:
        with delivering(store, clock, **{setting: gone.url}):
            let_time_pass(store, clock, kind, 4, 86_400)
        clock.time += 600
        with delivering(store, clock, **{setting: new.url}):
            wait_until(lambda: len(new.accepted) == 2)
    assert len(gone.requests) == 1
    [error] = [entry["event"] for entry in logs if entry["log_level"] == "error"]
    assert f"HTTP {status}" in error
    assert f"EUROSENT_{setting.upper()}" in error


def test_an_own_webhook_that_answers_404_is_tried_ever_more_rarely_until_it_is_back(store, clock):
    raise_alerts(store, alert())
    with WebhookMock(status=404) as hook, delivering(store, clock, webhook_url=hook.url):
        let_time_pass(store, clock, "webhook", 12, 300)
        assert 3 <= len(hook.requests) <= 7
        hook.status = 200
        clock.time += 3600
        wait_until(lambda: hook.accepted)


def test_the_ping_stops_while_a_channels_address_is_refused(store, clock):
    hear(store, (T, T - 300))
    with capture_logs() as logs, WebhookMock() as monitor, WebhookMock(status=404) as gone:
        urls = {"ping_url": monitor.url, "discord_webhook_url": gone.url}
        with delivering(store, clock, ping_seconds=0.1, **urls):
            wait_until(lambda: monitor.requests)
            raise_alerts(store, alert())
            wait_until(lambda: any(entry["event"] == "ping not sent" for entry in logs))
    assert "alerts cannot be delivered to discord" in [entry.get("cause") for entry in logs]


def test_a_full_outbox_says_what_it_drops(store, caplog):
    raise_alerts(store, *(alert(f"a{n}", texts=()) for n in range(MAX_WAITING + 2)))
    assert "its 2 oldest messages will not be sent" in caplog.text


def test_two_aggregators_send_each_message_once(store, place, clock):
    raise_alerts(store, *(alert(f"a{n}") for n in range(15)))
    with (
        open_store(load_settings(**place)) as other,
        WebhookMock() as hook,
        delivering(store, clock, webhook_url=hook.url),
        delivering(other, clock, webhook_url=hook.url),
    ):
        wait_until(lambda: not store.outbox().messages)
    assert sent(hook) == [(f"a{n}", "start") for n in range(15)]


def test_what_a_dead_sender_claimed_is_sent_when_its_claim_runs_out(store, clock):
    raise_alerts(store, alert())
    store.claim(["webhook"], T)
    with WebhookMock() as hook, delivering(store, clock, webhook_url=hook.url):
        time.sleep(0.2)
        assert not hook.requests
        clock.time += CLAIM_S
        wait_until(lambda: hook.accepted)


def test_a_muted_episode_sends_neither_start_nor_end(store, clock):
    store.mute("gr", T + 100)
    raise_alerts(store, alert("muted"), alert("heard", topic="ecb"))
    with WebhookMock() as hook, delivering(store, clock, webhook_url=hook.url):
        wait_until(lambda: not store.outbox().messages)
        clock.time += 200
        raise_alerts(store, alert("muted", end=T + 200), alert("later"))
        wait_until(lambda: not store.outbox().messages)
    assert sent(hook) == [("heard", "start"), ("later", "start")]


def test_an_outage_of_the_store_is_outlasted(store, clock, monkeypatch):
    def fail():
        looks.append(1)
        raise StoreError("down")

    looks = []
    raise_alerts(store, alert())
    store.outbox = fail
    with WebhookMock() as hook, delivering(store, clock, webhook_url=hook.url):
        wait_until(lambda: len(looks) > 2)
        del store.outbox
        wait_until(lambda: hook.accepted)


def hear(store, *pulses):
    progress = store.progress()
    for at, complete_to in pulses:
        progress.hear(Pulse("c", at, (Heartbeat("feeds", "live", T - 600, complete_to),)))
    store.backend.write("counts", lambda tx: tx.save("progress", pack(progress)))


def test_the_ping_goes_out_only_while_pulses_reach_the_store(store, clock):
    with (
        capture_logs() as logs,
        WebhookMock() as monitor,
        delivering(store, clock, ping_url=monitor.url, ping_seconds=0.1),
    ):
        wait_until(lambda: "ping not sent" in str(logs))
        assert not monitor.requests
        hear(store, (T, T - 300))
        wait_until(lambda: monitor.requests)
    assert "pulse" in why_not_alive(store, T + 400)


def test_silent_sources_or_a_stuck_watcher_are_not_alive(store):
    hear(store, (T, T - 300), (T + 7200, T + 7000))
    assert why_not_alive(store, T + 7200) == "the watcher is behind"
    hear(store, *((T + 7200 + 60 * n, T + 7000) for n in range(1, 17)))
    assert why_not_alive(store, T + 8200) == "every source is silent"


def test_a_source_that_holds_every_alert_back_for_hours_is_not_alive(store):
    hear(store, (T, T - 300), (T + 7200, T - 240))
    store.watch(12)
    assert why_not_alive(store, T + 7200) == "alerts are 2 hours behind the clock"


def test_buckets_closed_by_a_clock_that_ran_ahead_are_not_alive(store):
    hear(store, (T + 7200, T + 7000), (T, T + 7000))
    store.watch(12)
    assert why_not_alive(store, T) == "buckets are closed ahead of the clock"


@pytest.mark.parametrize(("status", "collector"), [("done", "c"), ("live", "c-files")])
def test_an_archive_does_not_keep_the_ping_going_while_every_live_source_is_down(
    store, status, collector
):
    progress = store.progress()
    for at in range(T, T + 1200, 60):
        beats = {"c": [Heartbeat("feeds", "down", T - 600, T - 300)], "c-files": []}
        beats[collector].append(Heartbeat("archive", status, T - 9000, at - 6000))
        for name, heartbeats in beats.items():
            progress.hear(Pulse(name, at, tuple(heartbeats)))
    store.backend.write("counts", lambda tx: tx.save("progress", pack(progress)))
    store.watch(12)

    assert why_not_alive(store, T + 1200) == "every source is silent"
