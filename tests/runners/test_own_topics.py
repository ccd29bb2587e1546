"""A user's new topic changes no series and no baseline but its own."""

import pytest
from msgspec.structs import replace

from eurosent.runners.monitoring import Watching
from eurosent.settings import load_settings
from eurosent.store import Store
from eurosent.store.sqlite import SqliteBackend
from eurosent.web.query import Selection
from eurosent.web.stories import search
from eurosent_core.counting.scored import score
from eurosent_core.records import Batch, Heartbeat, Pulse
from tests.web.harness import BAD, DAY, HOUR, NOW, StillClock, story, stream

DROUGHTS = {"topics": {"droughts": ["drought"]}}
ALONE = DROUGHTS | {"standalone_topics": "Droughts"}
OFF_TOPIC = "Lesotho loses jobs as droughts bite"
TEXTS = [
    OFF_TOPIC,
    # The same story as the next one, since mentions are no part of a story. It comes first.
    "Droughts will hurt growth badly",
    "@ecb Droughts will hurt growth badly",
    "German exports fall as droughts bite",
    "Greek economy shrinks again",
]
START = NOW - 10 * DAY


@pytest.fixture
def store(tmp_path):
    with Store(SqliteBackend(tmp_path / "db")) as store:
        yield store


def count(store, posts, until, **settings):
    """Count and watch as a process that has just started would."""
    settings = load_settings(**settings)
    watching = Watching(store, settings, StillClock(until))
    watching.step()
    pulses = [Pulse("collector", until, (Heartbeat("wire", "live", START, until),))]
    store.commit([score(Batch(posts, [], [], pulses), settings.load_classifier())], until)
    watching.step()


def series_and_texts(path, **settings):
    with Store(SqliteBackend(path)) as store:
        posts = [story(NOW - HOUR + 600 * n, text) for n, text in enumerate(TEXTS)]
        store.commit([score(Batch(posts), load_settings(**settings).load_classifier())], NOW)
        counts, series = store.counts(NOW - DAY, NOW), {}
        for time, name, values in zip(counts.times, counts.series, counts.values, strict=True):
            series.setdefault(counts.names[name].topic, []).append((time, values.tolist()))
        found = {
            topic: search(store, Selection(NOW - DAY, NOW, topic), "", "", 9).stories
            for topic in series
        }
    return series, {topic: {each.text for each in some} for topic, some in found.items()}


@pytest.mark.parametrize(("settings", "wanted"), [(DROUGHTS, TEXTS[2:4]), (ALONE, TEXTS[:4])])
def test_a_new_topic_changes_no_other_series_or_list(tmp_path, settings, wanted):
    series, texts = series_and_texts(tmp_path / "with", **settings)

    assert texts.pop("droughts") == set(wanted)
    assert len(series.pop("droughts")) == len(wanted)
    assert (series, texts) == series_and_texts(tmp_path / "without")
    assert texts["all"] == set(TEXTS[2:])


def test_a_word_added_to_a_built_in_topic_brings_its_posts_into_all(tmp_path):
    _, texts = series_and_texts(tmp_path / "db", topics={"growth": ["drought"]})
    assert texts["all"] == texts["growth"] > {OFF_TOPIC}


@pytest.mark.parametrize("settings", [DROUGHTS, ALONE])
def test_a_shift_just_after_a_topic_is_added_still_alerts(store, settings):
    count(store, stream(START, NOW), NOW)
    count(store, stream(NOW, NOW + 8 * HOUR, [BAD]), NOW + 8 * HOUR, **settings)
    assert ("tone", "negative") in [(alert.kind, alert.direction) for alert in store.alerts()]


def test_a_topic_that_is_redefined_raises_no_alert(store):
    def posts(start, end):
        gloomy = stream(start, end, ["Lesotho droughts deepen the crisis"], step_s=60)
        bright = stream(start, end, ["German exports surge despite droughts"], step_s=600)
        return stream(start, end) + [replace(p, id=f"own {p.id}") for p in gloomy + bright]

    count(store, posts(START, NOW), NOW, **DROUGHTS)
    count(store, posts(NOW, NOW + 2 * DAY), NOW + 2 * DAY, **ALONE)
    assert store.alerts() == []
