"""Format 2 keeps a language and further signals apart, and tone adds up over languages."""

from eurosent_core.counting.counts import DAY_S
from eurosent_core.counting.scored import Reading
from tests.store.made import NOW, Made, scored


def by_topic(store, **chosen):
    counts = store.counts(width_s=DAY_S, **chosen)
    names = [counts.names[series].topic for series in counts.series]
    return dict(zip(names, counts.values[:, 3:].tolist(), strict=True))


def test_each_signal_language_and_topic_has_its_own_counts(store):
    readings = Reading("prices", "all", "down"), Reading("tone", "es", "positive")
    german = Made("a", topics=("de", "es"), lang="de", readings=readings)
    store.commit([scored(german, Made("b", label="neutral", topics=("de",)))], NOW)

    assert by_topic(store) == {"all": [0, 1, 1], "de": [0, 1, 1], "es": [1, 0, 0]}
    assert by_topic(store, lang="en") == {"all": [0, 0, 1], "de": [0, 0, 1]}
    assert by_topic(store, signal="prices") == {"all": [0, 1, 0]}
    assert by_topic(store, signal="policy") == {}
