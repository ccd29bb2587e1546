"""The watcher is a pure fold with a bounded, versioned state."""

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from benchmarks.alerts_streams import World, simulate, watch
from eurosent_core.alerts.memory import MAX_SOURCES, MAX_TOPICS, VERSION
from eurosent_core.alerts.watcher import Watcher
from eurosent_core.counting.counts import BUCKET_S, DAY_S, Counts, Series
from eurosent_core.errors import InputError
from eurosent_core.records import Example, Gap
from tests.alerts.streams import at, between, during, merged, moved, no_examples, without

DAYS = 14


def examples(start, end):
    return [
        Example(time, time, time, "negative", -0.9, ("t00",), "a", "", f"cut rating {time}", None)
        for time in range(start, end, 1800)
    ]


def eventful(seed):
    """A shift, a surge, a hole, a change of model and a late source with more topics."""
    shift, boost = during(DAYS, 3, 4, 0.35), during(DAYS, 8, 8.3, 9.0, 1.0)
    old = simulate(World(1500, topics=2), DAYS, seed, shift, boost, source="m", model="old")
    new = simulate(World(1500, negative=0.6, topics=2), DAYS, seed + 1, source="m", model="new")
    late = simulate(World(300, topics=4), DAYS, seed + 2, source="a")
    return merged(
        without(between(old, 0, at(11.02)), at(9.3), at(9.8)),
        between(new, at(11), at(DAYS)),
        between(late, at(5), at(DAYS)),
    )


def in_steps(counts, stops, gaps):
    """As a live store would: saved between steps, knowing only the rows and gaps so far."""
    state, alerts = Watcher(at(0), 12).dump(), []
    for stop in stops:
        watcher = Watcher.load(state, 12)
        known = [
            gap if gap.end is not None and gap.end <= stop else replace(gap, end=None)
            for gap in gaps
            if gap.start < stop
        ]
        rows = merged(between(counts, watcher.position, stop))
        alerts += watcher.advance(rows, stop, known, examples)
        state = watcher.dump()
    return msgspec.json.encode(alerts), state


gaps = st.builds(
    lambda source, start, length, outage: Gap(source, start, length and start + length, outage),
    st.sampled_from(["a", "m", "never seen"]),
    st.integers(at(0), at(DAYS)),
    st.none() | st.integers(1, 2 * DAY_S),
    st.booleans(),
)


@settings(max_examples=40)
@given(
    st.integers(0, 5), st.sets(st.integers(1, DAYS * 288), max_size=30), st.lists(gaps, max_size=4)
)
def test_any_steps_give_the_same_alerts_and_state(seed, cuts, gaps):
    counts = eventful(seed)
    stops = [at(0) + cut * BUCKET_S for cut in sorted(cuts)] + [at(DAYS)]
    assert in_steps(counts, stops, gaps) == in_steps(counts, [at(DAYS)], gaps)


def test_bucket_by_bucket_is_the_same_as_all_at_once():
    counts, gaps = eventful(0), [Gap("a", at(6) + 17, at(6.4) + 40, outage=True)]
    alerts, state = in_steps(counts, [at(DAYS)], gaps)
    assert {alert["kind"] for alert in msgspec.json.decode(alerts)} == {"tone", "surge", "silence"}
    stops = range(at(0) + BUCKET_S, at(DAYS) + 1, BUCKET_S)
    assert in_steps(counts, stops, gaps) == (alerts, state)


def test_the_order_of_rows_within_a_bucket_does_not_matter():
    counts = eventful(0)
    order = np.lexsort((-counts.series, counts.times))
    shuffled = Counts(counts.times[order], counts.series[order], counts.values[order], counts.names)
    one, other = Watcher(at(0), 12), Watcher(at(0), 12)
    one.advance(counts, at(DAYS), [], examples)
    other.advance(shuffled, at(DAYS), [], examples)
    assert one.dump() == other.dump()


def test_examples_are_asked_for_only_as_an_alert_opens_and_never_from_its_future():
    watcher, asked = Watcher(at(0), 12), []

    def spy(start, end):
        asked.append((watcher.position, start, end))
        return []

    alerts = watcher.advance(eventful(0), at(DAYS), [], spy)
    assert {now for now, _, _ in asked} == {a.time for a in alerts if a.kind != "silence"}
    assert all(end - 3 * DAY_S <= start < end <= now for now, start, end in asked)


def many_sources(sources, topics, day):
    """One story from each source on each topic, a source every five minutes."""
    topics = ["all", *(f"t{number:04}" for number in range(topics))]
    names = [Series(f"s{day}-{n:04}", "m", topic) for n in range(sources) for topic in topics]
    series = np.arange(len(names))
    times = at(day) + series // len(topics) * BUCKET_S
    return Counts(times, series, np.tile([0, 1, 0, 0, 1, 0], (len(names), 1)), names)


def test_thousands_of_sources_keep_the_state_small_and_the_fold_pure():
    counts = merged(many_sources(2000, 2, day=0), many_sources(2000, 2, day=120))
    alerts, state = in_steps(counts, [at(130)], [])
    assert in_steps(counts, [at(day) for day in range(1, 131, 3)], []) == (alerts, state)
    assert len(state) < 20_000
    names = msgspec.msgpack.decode(state)["source_names"]
    assert len(names) == MAX_SOURCES + 1
    assert names[0] == "s120-0000"


def test_topics_past_the_limit_get_no_series_of_their_own():
    watcher = Watcher(at(0), 12)
    watcher.advance(many_sources(1, 2 * MAX_TOPICS, day=0), at(1), [], no_examples)
    assert len(msgspec.msgpack.decode(watcher.dump())["topic_names"]) == MAX_TOPICS


def test_a_shift_is_seen_among_hundreds_of_small_sources():
    counts = simulate(World(2000, topics=1), 12, shift=during(12, 10, 12, 0.3))
    names = [Series(f"s{n:03}", "m", topic) for n in range(500) for topic in ("all", "t00")]
    outlet = np.random.default_rng(0).integers(500, size=12 * 288)[(counts.times - at(0)) // 300]
    (alert,) = watch(Counts(counts.times, 2 * outlet + counts.series, counts.values, names))
    assert (alert.kind, alert.direction) == ("tone", "negative")


def test_years_without_data_are_one_silence_and_a_fresh_start():
    first = simulate(World(1000), 10)
    later = simulate(World(20_000, negative=0.7), 10)
    (alert,) = watch(merged(first, moved(later, later.times + 30 * 364 * DAY_S)))
    assert (alert.kind, alert.end) == ("silence", at(30 * 364))


def test_a_state_from_a_newer_version_is_refused():
    with pytest.raises(InputError, match="Upgrade eurosent"):
        Watcher.load(msgspec.msgpack.encode({"version": VERSION + 1}), 12)


def test_a_damaged_state_is_refused():
    with pytest.raises(InputError, match="damaged"):
        Watcher.load(Watcher(at(0), 12).dump()[:-9], 12)


@pytest.mark.parametrize("budget", [0, -1, float("nan"), float("inf")])
def test_an_impossible_budget_is_refused(budget):
    with pytest.raises(InputError, match="above 0"):
        Watcher(at(0), budget)
