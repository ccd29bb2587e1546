"""Closed buckets become alerts, and alerts become messages, once."""

import random
import re

import pytest

from eurosent.store.outbox import CLAIM_S, LONGEST_WAIT_S
from eurosent_core.counting.counts import DAY_S, HOUR_S
from eurosent_core.records import CLASSES, Deletion, Heartbeat, Pulse
from tests.store.made import DAY, NOW, Made, scored

SHIFT, CALM_AGAIN, END = DAY + 6 * DAY_S, DAY + 6 * DAY_S + 12 * HOUR_S, DAY + 10 * DAY_S


def stream(start=DAY, end=END):
    for time in range(start, end, 90):
        weights = (5, 85, 10) if SHIFT <= time < CALM_AGAIN else (30, 30, 40)
        yield Made(str(time), time, label=random.Random(time).choices(CLASSES, weights)[0])


def run_live(store, start=DAY, end=END, step=6 * HOUR_S):
    for time in range(start, end, step):
        pulse = Pulse("live", time + step, (Heartbeat("test", "live", DAY, time + step),))
        store.commit([scored(*stream(time, time + step), pulses=[pulse])], NOW)
        store.watch(12)


def drain(store, channel="hook", now=NOW):
    sent = []
    while claimed := store.claim([channel], now):
        sent.append((claimed[0].alert.kind, claimed[0].event))
        store.settle(claimed[0])
    return sent


def test_live_and_whole_give_the_same_alerts_and_history_sends_none(connect):
    live, whole = connect("live"), connect("whole")
    run_live(live)
    whole.commit([scored(*stream())], NOW)
    whole.close_archive(DAY, END)
    whole.watch(12)

    (alert,) = live.alerts()
    assert (alert.kind, alert.direction) == ("tone", "negative")
    assert SHIFT < alert.time < CALM_AGAIN < alert.end
    assert whole.alerts() == [alert]
    assert drain(live) == [("tone", "start"), ("tone", "end")]
    assert drain(whole) == []


def test_a_second_watcher_repeats_nothing(connect):
    run_live(connect())

    assert connect().watch(12) == []


def test_a_late_post_corrects_the_counts_and_not_the_alerts(store):
    run_live(store)
    before = store.alerts()
    store.commit([scored(*(Made(f"late {n}", DAY + 4 * DAY_S + n) for n in range(2000)))], NOW)

    assert store.watch(12) == []
    assert store.alerts() == before
    assert store.counts(DAY + 4 * DAY_S, DAY + 4 * DAY_S + 1).values[0, 1] >= 300


def test_an_alert_stops_quoting_a_deleted_post(store):
    run_live(store, end=CALM_AGAIN)
    gone, *rest = store.alerts()[0].examples
    store.commit([scored(deletions=[Deletion(gone.source, gone.id)])], NOW)
    assert gone.text.encode() not in store.backend.read(lambda tx: tx.load("watcher"))
    run_live(store, start=CALM_AGAIN)

    assert list(store.alerts()[0].examples) == rest


def test_a_message_that_is_not_settled_is_sent_again_and_holds_back_no_other_channel(store):
    run_live(store)
    dead, working = store.claim(["dead", "working"], NOW)
    store.settle(working)

    assert [(d.channel, d.event) for d in store.claim(["dead", "working"], NOW + 1)] == [
        ("working", "end")
    ]
    again = store.claim(["dead", "working"], NOW + CLAIM_S)
    assert [(d.alert, d.event, d.tries) for d in again] == [(dead.alert, "start", 2)]


@pytest.mark.parametrize(("topic", "sent"), [("all", 0), ("gr", 2)])
def test_a_muted_episode_sends_neither_its_start_nor_its_end(store, topic, sent):
    store.mute(topic, NOW + HOUR_S)
    run_live(store, end=CALM_AGAIN)
    messages = drain(store)
    run_live(store, start=CALM_AGAIN)

    assert len(messages + drain(store, now=NOW + 2 * HOUR_S)) == sent


def test_a_retry_set_by_a_clock_that_ran_ahead_does_not_hold_up_the_channel(store):
    run_live(store)
    (first,) = store.claim(["hook"], NOW)
    store.settle(first, NOW + LONGEST_WAIT_S)

    assert not store.claim(["hook"], NOW)
    assert store.claim(["hook"], NOW - DAY_S)


def test_a_source_that_never_delivers_pages_once_and_says_when_it_starts(store):
    for time in range(DAY, DAY + 2 * HOUR_S, 60):
        beat = Heartbeat("x", "live", DAY + HOUR_S, time)
        pulse = Pulse("live", time, (beat if time >= DAY + HOUR_S else Heartbeat("x", "down"),))
        store.commit([scored(pulses=[pulse])], NOW)
        store.watch(12)

    assert [(a.source, a.start, a.end) for a in store.alerts()] == [("x", DAY, DAY + HOUR_S)]
    assert drain(store) == [("silence", "start"), ("silence", "end")]


def run_offline(store, start):
    for time in range(start, start + HOUR_S, 60):
        store.commit([scored(pulses=[Pulse("live", time, (Heartbeat("test", "down"),))])], NOW)
    store.watch(12)
    assert drain(store) == [("silence", "start")]


def test_an_offline_first_run_on_a_clock_that_is_ahead_holds_back_no_alert(store):
    run_offline(store, DAY + 365 * DAY_S)
    run_live(store)

    assert drain(store) == [("silence", "end"), ("tone", "start"), ("tone", "end")]


def test_an_offline_first_run_is_no_baseline_and_history_replaces_it(store):
    run_offline(store, END + HOUR_S)
    assert not store.has_baseline()
    store.commit([scored(*stream())], NOW)
    store.close_archive(DAY, END, ["test"])
    store.watch(12)

    assert store.has_baseline()
    assert store.watch_status().topics["all"].stories_a_day > 900
    assert [alert.kind for alert in store.alerts() if alert.end] == ["tone", "silence"]
    assert drain(store) == [("silence", "end")]


def test_a_store_that_has_watched_live_stories_has_a_baseline(store):
    run_live(store, end=DAY + 6 * HOUR_S)

    assert store.has_baseline()


def test_a_cap_that_is_reached_every_day_pages_nobody(store):
    for time in range(DAY, DAY + 5 * DAY_S, HOUR_S):
        midnight, now = time - time % DAY_S, time + HOUR_S
        capped_at = midnight + (20 - (time - DAY) // DAY_S * 3) * HOUR_S
        beat = Heartbeat("test", "live", midnight, now)
        if time >= capped_at:
            beat = Heartbeat("test", "waiting", midnight + DAY_S, capped_at)
        pulses = [Pulse("live", at, (beat,)) for at in range(time + 60, now + 1, 60)]
        store.commit([scored(*stream(time, min(now, capped_at)), pulses=pulses)], NOW)
        store.watch(12)

    assert (store.watched_to(), store.alerts()) == (DAY + 5 * DAY_S, [])


def run_outside(store, start, end, late_s=0, beats=()):
    for now in range(start + late_s, end + late_s, 300):
        posts = stream(-(-(now - late_s) // 90) * 90, now - late_s + 300)
        pulses = [Pulse("live", at, beats) for at in range(now + 60, now + 301, 60)]
        store.commit([scored(*posts), scored(pulses=pulses)], NOW, outside=True)
        store.watch(12)


@pytest.mark.parametrize(
    ("loaded_by", "late_s"), [("warm-up", 0), ("load", 0), ("live files", 0), ("warm-up", 1200)]
)
def test_an_outside_producer_that_follows_a_load_alerts_as_a_replay(connect, loaded_by, late_s):
    live, whole = connect("live"), connect("whole")
    first, loaded, end = SHIFT - 3 * DAY_S, SHIFT - 2 * HOUR_S, SHIFT + 3 * HOUR_S
    whole.commit([scored(*stream(first, end))], NOW)
    whole.close_archive(first, end)
    whole.watch(12)

    done = tuple(Heartbeat(name, "done", first, loaded) for name in ("archive", "test"))
    live.commit([scored(*stream(first, loaded))], NOW)
    if loaded_by == "warm-up":
        live.close_archive(first, loaded, ["test"])
    else:
        collector = "live-files" if loaded_by == "load" else "live"
        live.commit([scored(pulses=[Pulse(collector, loaded, done)])], NOW)
    run_outside(live, loaded, end, late_s, done if loaded_by == "live files" else ())

    assert live.alerts() == whole.alerts()
    assert drain(live) == [("tone", "start")]


def test_a_silence_ends_as_soon_as_its_source_is_back_and_the_next_is_told_too(store):
    def run(start, end, beat):
        for time in range(DAY + start, DAY + end, 60):
            store.commit([scored(pulses=[Pulse("live", time, (beat(time),))])], NOW)
            store.watch(12)
        return [event for _, event in drain(store)]

    assert run(0, 660, lambda now: Heartbeat("x", "live", DAY, now)) == []
    assert run(660, 3660, lambda now: Heartbeat("x", "down")) == ["start"]
    back = Heartbeat("x", "live", DAY + 3630, DAY + 3660)
    assert run(3660, 3720, lambda now: back) == ["end"]
    assert [alert.end for alert in store.alerts()] == [DAY + 3630]
    assert run(3720, 4500, lambda now: Heartbeat("x", "live", DAY + 3630, now)) == []
    assert run(4500, 6000, lambda now: Heartbeat("x", "down")) == ["start"]


def test_a_summary_stays_true_whenever_it_is_read(store):
    run_live(store, end=SHIFT + 6 * HOUR_S)
    stalled = (Heartbeat("test", "live", DAY, END), Heartbeat("x", "live", DAY, END))
    store.commit([scored(pulses=[Pulse("live", END, stalled)])], NOW)
    later = [Pulse("live", END + minute * 60, stalled) for minute in range(30)]
    store.commit([scored(pulses=later)], NOW)
    store.watch(12)

    summaries = " ".join(alert.summary for alert in store.alerts())
    assert not re.search(r"\b(the last|since|has|is still|until)\b", summaries)
    assert all(kind in summaries for kind in ("The tone", "Nothing came", "An outage"))
