"""Heartbeats close buckets."""

import numpy as np
import pytest

from eurosent.health.sources import source_health
from eurosent_core.counting.progress import (
    MOST_OUTSIDE_SOURCES,
    OUTSIDE_DELAY_S,
    PATIENCE_S,
    Progress,
)
from eurosent_core.records import Gap, Heartbeat, Pulse

T = 1_800_000_000  # the start of a bucket


def beat(source, to, status="live", since=T):
    return Heartbeat(source, status, since, to)


def tick(progress, start, end, beats):
    for now in range(start, end + 1, 30):
        progress.hear(Pulse("live", now, tuple(beats(now))))
    return progress


def outages(progress):
    return [gap for gap in progress.gaps if gap.outage]


def test_the_slowest_source_decides():
    progress = tick(Progress(), T, T + 3000, lambda now: [beat("a", now), beat("b", now - 700)])

    assert (progress.start, progress.closed_to) == (T, T + 2100)


def test_a_source_that_is_still_starting_holds_everything_for_a_while():
    def beats(now):
        return [beat("a", now), Heartbeat("b", "starting")]

    progress = tick(Progress(), T, T + 600, beats)
    assert progress.closed_to is None
    assert tick(progress, T + 600, T + 1200, beats).closed_to == T + 1200


def test_a_lagging_partition_delays_and_is_no_outage():
    progress = Progress()
    progress.hear(Pulse("live", T + 300, (beat("a", T + 300),), 1, 2))
    for now in range(T + 300, T + 7200, 30):
        progress.hear(Pulse("live", now, (beat("a", now),), 0, 2))
    assert progress.closed_to == T + 300

    progress.hear(Pulse("live", T + 7200, (beat("a", T + 7200),), 1, 2))
    assert progress.closed_to == T + 6900
    assert not outages(progress)


def test_a_source_that_stops_is_left_out_and_its_outage_is_a_gap():
    progress = tick(Progress(), T, T + 3600, lambda n: [beat("a", n), beat("b", min(n, T + 600))])
    assert progress.closed_to == T + 3600
    assert outages(progress) == [Gap("b", T + 600, None, outage=True)]

    # It catches up from its cursor: what has closed stays a gap, and the rest waits for it.
    progress.hear(Pulse("live", T + 3900, (beat("a", T + 3900), beat("b", T + 1000))))
    assert progress.closed_to == T + 3600
    assert outages(progress) == [Gap("b", T + 600, T + 3600, outage=True)]


def test_the_only_source_stopping_is_noticed():
    progress = tick(Progress(), T, T + 600 + PATIENCE_S, lambda n: [beat("a", min(n, T + 600))])

    assert outages(progress) == [Gap("a", T + 600, None, outage=True)]
    assert progress.closed_to > T + 600


def test_a_restart_after_hours_waits_for_the_sources_to_catch_up():
    progress = tick(Progress(), T, T + 600, lambda now: [beat("a", now)])
    tick(progress, T + 30_000, T + 30_300, lambda now: [Heartbeat("a", "starting")])

    assert progress.closed_to == T + 600
    assert not outages(progress)


def test_time_that_a_source_lost_for_good_is_a_gap():
    progress = tick(Progress(), T, T + 600, lambda now: [beat("a", now)])
    progress.hear(Pulse("live", T + 9000, (beat("a", T + 9000, since=T + 8000),)))

    assert outages(progress) == [Gap("a", T + 600, T + 8000, outage=True)]


def test_redelivered_pulses_change_nothing():
    progress = tick(Progress(), T, T + 7200, lambda now: [beat("a", now)])
    gaps = list(progress.gaps)
    tick(progress, T, T + 3600, lambda now: [beat("a", now)])

    assert (progress.closed_to, progress.gaps) == (T + 7200, gaps)


def test_a_source_that_is_done_or_switched_off_is_no_outage():
    progress = tick(Progress(), T, T + 600, lambda now: [beat("a", now), beat("b", now)])
    tick(progress, T + 600, T + 7200, lambda now: [beat("a", T + 900, "done")])

    assert progress.closed_to == T + 900
    assert not outages(progress)
    assert list(progress.sources) == ["a"]


def test_outside_posts_close_after_the_stated_delay():
    progress = Progress()
    progress.note_outside_posts({"desk": np.array([T])})

    assert tick(progress, T, T + 3600, lambda now: []).closed_to == T + 3600 - OUTSIDE_DELAY_S


def test_a_source_that_never_starts_has_an_outage_even_if_it_is_the_only_one():
    for others in (lambda now: [beat("a", now)]), (lambda now: []):
        progress = tick(
            Progress(), T, T + 1800, lambda n, o=others: [*o(n), Heartbeat("x", "down")]
        )

        assert outages(progress) == [Gap("x", T, None, outage=True)]
        assert progress.start < progress.closed_to == T + 1800


def test_a_source_that_never_starts_after_its_warm_up_has_an_outage_from_then():
    progress = Progress()
    progress.close_archive(T - 90_000, T - 9000, ["x"])
    tick(progress, T, T + 1800, lambda now: [Heartbeat("x", "down")])

    assert progress.gaps == [Gap("x", T - 9000, T, outage=False), Gap("x", T, None, outage=True)]


def test_an_archive_that_takes_long_to_open_closes_nothing():
    progress = tick(Progress(), T, T + 3600, lambda now: [Heartbeat("archive", "starting")])

    assert (progress.closed_to, progress.gaps) == (None, [])


def test_the_time_for_which_a_source_was_switched_off_never_becomes_an_outage():
    progress = tick(Progress(), T, T + 600, lambda now: [beat("a", now), beat("b", now)])
    tick(progress, T + 600, T + 9000, lambda now: [beat("a", now)])
    tick(progress, T + 9000, T + 9030, lambda now: [beat("a", now), beat("b", T + 600, "starting")])
    tick(progress, T + 9060, T + 9900, lambda n: [beat("a", n), beat("b", n, since=T + 9060)])

    assert not outages(progress)


def test_an_outage_that_is_filled_in_before_any_of_it_closed_leaves_no_gap():
    def beats(now):
        return [beat("slow", now - 3000, since=T - 3000), beat("b", now if now > T + 1500 else T)]

    assert not outages(tick(Progress(), T, T + 1800, beats))


def test_a_finished_archive_is_waited_for_again_after_a_restart():
    progress = tick(Progress(), T, T + 3600, lambda now: [beat("a", now), beat("f", T, "done")])
    progress.hear(Pulse("live", T + 3630, (beat("a", T + 3630), Heartbeat("f", "starting"))))

    assert progress.sources["f"].awaited


def test_a_clock_that_is_set_back_makes_no_outage_and_closes_nothing_ahead():
    ahead = T + 7200
    progress = tick(Progress(), ahead - 60, ahead, lambda now: [beat("a", T), beat("feeds", now)])
    tick(progress, T, T + 3600, lambda now: [beat("a", now), beat("feeds", ahead)])

    assert not outages(progress)
    assert progress.closed_to == T + 3600 - OUTSIDE_DELAY_S


def test_a_source_at_its_daily_cap_is_a_gap_but_no_outage_and_holds_nothing_back():
    def capped(now, resumes="live"):
        if now < T + 600:
            return beat("x", now)
        if now < T + 9000:
            return beat("x", T + 600, "waiting", since=T + 9000)
        return beat("x", now, since=T + 9000) if resumes == "live" else beat("x", T + 600, resumes)

    for others in (lambda now: [beat("a", now)]), (lambda now: []):
        progress = tick(Progress(), T, T + 900, lambda n, o=others: [*o(n), capped(n)])
        assert progress.closed_to == T + 900
        tick(progress, T + 900, T + 12_000, lambda n, o=others: [*o(n), capped(n)])
        assert progress.gaps[-1] == Gap("x", T + 600, T + 9000, outage=False)
        assert (progress.closed_to, outages(progress)) == (T + 12_000, [])

    failing = tick(Progress(), T, T + 12_000, lambda now: [capped(now, "down")])
    assert [gap.start for gap in outages(failing)] == [pytest.approx(T + 9000, abs=30)]


def test_a_clock_that_is_ahead_dates_no_outage_in_the_future():
    ahead = 365 * 86_400
    progress = tick(
        Progress(),
        T + ahead,
        T + ahead + 1800,
        lambda now: [beat("feeds", now - ahead), Heartbeat("bluesky", "down")],
    )

    assert [gap.start <= progress.closed_to == T + 1800 for gap in outages(progress)] == [True]


def live(now):
    return [beat("a", now)]


def load(progress, now, to, status="live", names=("archive", "desk"), **place):
    beats = tuple(beat(name, to, status, since=T - 90_000) for name in names)
    progress.hear(Pulse("live-files", now, beats, **place))


def health(progress):
    return {each.name: (each.status, each.up) for each in source_health(progress, progress.now)}


@pytest.mark.parametrize("seconds_before", [0, 5, 7200])
def test_a_pulse_from_a_thawed_service_does_not_reopen_a_finished_load(seconds_before):
    progress = tick(Progress(), T, T + 600, live)
    for partition in (0, 1):
        load(progress, T + 600, T - 600, "done", partition=partition, partitions=2)
    before = health(progress), list(progress.gaps)

    load(progress, T + 600 - seconds_before, T - 50_000, partition=1, partitions=2)

    assert (health(progress), progress.gaps) == before
    assert tick(progress, T + 630, T + 900, live).closed_to == T + 900


def test_a_load_that_is_never_resumed_holds_up_nothing_and_is_no_outage():
    progress = tick(Progress(), T, T + 600, live)
    load(progress, T + 600, T - 50_000)

    for now in range(T + 900, T + 3600, 300):
        assert tick(progress, now - 270, now, live).closed_to == now
        assert all(up for _, up in health(progress).values())
    assert not outages(progress)
    assert "stopped before its end" in progress.sources["archive"].heartbeat.detail


def test_a_load_into_a_new_store_is_waited_for_until_it_stops():
    progress = Progress()
    load(progress, T, T - 60_000)

    assert tick(progress, T, T + 600, live).closed_to == T - 60_000
    assert tick(progress, T + 630, T + 1200, live).closed_to == T + 1200
    assert Gap("desk", T - 60_000, None, outage=False) in progress.gaps
    assert not outages(progress)


def test_a_file_of_a_live_sources_old_posts_does_not_end_its_outage():
    progress = tick(Progress(), T, T + 3600, lambda now: [beat("a", min(now, T + 600))])
    load(progress, T + 3600, T + 900, "done", names=("archive", "a"))

    assert outages(progress) == [Gap("a", T + 600, None, outage=True)]


def test_outside_posts_end_an_absence_at_the_earliest_whichever_comes_first():
    progress = Progress()
    progress.close_archive(T - 90_000, T - 9000, ["desk"])
    for time in (T - 20_000, T + 10, T - 590, T - 290):
        progress.note_outside_posts({"desk": np.array([time])})

    assert progress.gaps == [Gap("desk", T - 9000, T - 600, outage=False)]


def produce(progress, start, end, times, beats=lambda now: []):
    """Send `times(now)` each minute; return the posts whose buckets had closed already."""
    missed = []
    for now in range(start, end + 1, 60):
        if len(posted := np.array(times(now))):
            missed += posted[posted < (progress.closed_to or 0)].tolist()
            progress.note_outside_posts({"desk": posted})
        progress.hear(Pulse("live", now, tuple(beats(now))))
    return missed


@pytest.mark.parametrize("beats", [live, lambda now: []], ids=["beside a live source", "alone"])
@pytest.mark.parametrize(
    "times",
    [
        lambda now: [now - 1200],
        lambda now: [now - 3600],
        lambda now: [now - now // 60 * 7 % 40 * 60],
        lambda now: range(now - 3600, now, 60) if now % 3600 == 0 else [],
    ],
    ids=["20 minutes late", "an hour late", "up to 40 minutes late", "hourly"],
)
def test_a_late_producer_is_waited_for_and_no_longer(times, beats):
    progress = tick(Progress(), T, T, beats)
    produce(progress, T, T + 7140, times, beats)

    assert produce(progress, T + 7200, T + 21_600, times, beats) == []
    assert progress.closed_to >= T + 21_600 - 3600 - OUTSIDE_DELAY_S


@pytest.mark.parametrize("late_s", [3600, 5 * 365 * 86_400, -5 * 365 * 86_400])
def test_stray_posts_hold_up_no_source_for_long(late_s):
    progress = tick(Progress(), T, T + 600, live)
    progress.note_outside_posts({"desk": np.array([T + 600 - late_s] * 2)})

    assert tick(progress, T + 630, T + 1800, live).closed_to == T + 1800 - OUTSIDE_DELAY_S


def test_a_clock_that_is_ahead_closes_no_bucket_before_an_outside_producer_reaches_it():
    progress, ahead = Progress(), 365 * 86_400
    produce(progress, T + ahead, T + ahead + 3600, lambda now: [now - ahead])
    tick(progress, T + ahead + 3630, T + ahead + 7200, lambda now: [])

    assert progress.closed_to == T + 7200 - OUTSIDE_DELAY_S
    assert produce(progress, T + 7200, T + 9000, lambda now: [now]) == []
    assert progress.closed_to == T + 9000 - OUTSIDE_DELAY_S


def test_outside_sources_are_remembered_in_bounded_number_and_for_a_day():
    progress = Progress()
    progress.note_outside_posts({f"outlet {n}": np.array([T]) for n in range(500)})

    assert len(progress.outside) == MOST_OUTSIDE_SOURCES + 1
    assert not tick(progress, T, T + 86_400, lambda now: []).outside
