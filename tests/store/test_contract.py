"""What every store promises, on SQLite and on a real Redis."""

import random
import uuid
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from eurosent.store import Retention
from eurosent.store.commit import Totals
from eurosent_core.counting.counts import DAY_S, HOUR_S
from eurosent_core.counting.tally import EXAMPLES_KEPT
from eurosent_core.records import CLASSES, Deletion, Reject
from tests.store.made import DAY, NOW, OUTCOMES, Made, at, scored, table

ONE_STORY = {"negative": 1, "negative_stories": 1}


def pass_hours(store, hours, start=NOW):
    for hour in range(hours + 1):
        store.commit([scored()], start + hour * HOUR_S)
    return start + hours * HOUR_S


def test_a_post_counts_in_all_and_in_each_of_its_topics_at_every_width(store):
    store.commit([scored(Made("a", at("09:13"), topics=("gr", "debt")))], NOW)

    for width_s, start in [(60, "09:13"), (300, "09:10"), (HOUR_S, "09:00"), (DAY_S, "00:00")]:
        assert table(store, width_s) == {(at(start), t): ONE_STORY for t in ("all", "gr", "debt")}
    assert store.span() == (at("09:10"), at("09:15"))


def test_redelivery_changes_only_read_and_repeated(store):
    posts = [Made(label, label=label) for label in OUTCOMES]
    batch = scored(*posts, rejects=[Reject("test", "line 1", "broken", b"\xff{")])

    first = store.commit([batch], NOW)
    second = store.commit([batch, batch], NOW)

    assert first == Totals(read=6, counted=3, irrelevant=1, undecided=1, rejected=1)
    assert second == Totals(read=12, repeated=12)
    assert store.totals() == first + second
    assert list(store.rejects()) == batch.rejects


def test_a_repeat_with_another_time_leaves_the_first_standing(store):
    store.commit([scored(Made("a", at("11:40")), Made("a", at("09:10")))], NOW)
    store.commit([scored(Made("a", at("08:00")))], NOW)

    assert table(store) == {(at("11:40"), "all"): ONE_STORY}


def test_the_same_id_from_another_source_is_another_post(store):
    assert store.commit([scored(Made("a"), Made("a", source="other"))], NOW).counted == 2


def test_a_story_moves_to_its_earliest_copy_even_across_models(store):
    store.commit([scored(Made("b", at("11:40"), "talks", "neutral", ("gr",), model="m0"))], NOW)
    store.commit([scored(Made("a", at("09:10"), "talks"))], NOW)

    assert table(store) == {
        (at("09:10"), "all"): ONE_STORY,
        (at("11:40"), "all"): {"neutral": 1},
        (at("11:40"), "gr"): {"neutral": 1},
    }


def test_a_story_counts_again_on_the_next_utc_day(store):
    store.commit([scored(Made("a", at("23:59"), "talks"), Made("b", at("24:00"), "talks"))], NOW)

    assert list(table(store).values()) == [ONE_STORY, ONE_STORY]


def plainly_counted(posts):
    counts, told = defaultdict(Counter), set()
    for post in sorted(posts, key=lambda post: post.time):
        if post.label in CLASSES:
            story = (post.time // DAY_S, post.story)
            for topic in ("all", *post.topics):
                counts[post.time // 300 * 300, topic][post.label] += 1
                counts[post.time // 300 * 300, topic][f"{post.label}_stories"] += story not in told
            told.add(story)
    return {place: dict(+count) for place, count in counts.items()}


MADE = st.builds(
    Made,
    id=st.uuids().map(str),
    time=st.integers(at("23:50"), at("24:05")),
    story=st.sampled_from("abcdefghijklmnop"),
    label=st.sampled_from(["negative"] * 6 + list(OUTCOMES)),
    topics=st.sampled_from([(), ("gr",), ("gr", "debt")]),
    source=st.sampled_from(["one", "two"]),
)


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(st.lists(MADE, min_size=10, max_size=70, unique_by=lambda m: m.time), st.integers(0, 999))
def test_order_batching_and_redelivery_do_not_matter(connect, posts, seed):
    whole, pieces = connect(uuid.uuid4().hex), connect(uuid.uuid4().hex)
    whole.commit([scored(*posts)], NOW)
    draw = random.Random(seed)
    arrivals = draw.sample(posts * 2, len(posts) * 2)
    while arrivals:
        size = draw.randint(1, 30)
        pieces.commit([scored(*arrivals[: size // 2]), scored(*arrivals[size // 2 : size])], NOW)
        del arrivals[:size]

    assert table(pieces) == table(whole) == plainly_counted(posts)
    assert table(pieces, DAY_S) == table(whole, DAY_S)
    assert pieces.examples(DAY, DAY + 2 * DAY_S) == whole.examples(DAY, DAY + 2 * DAY_S)
    assert pieces.latest() == whole.latest()


def test_several_writers_count_each_post_once(connect):
    posts = [Made(str(n), at("09:00") + n, f"story {n % 400}") for n in range(1200)]
    connect()

    def write(seed):
        store, mine = connect(), random.Random(seed).sample(posts, len(posts))
        return sum(
            store.commit([scored(*mine[n : n + 60])], NOW).counted for n in range(0, 1200, 60)
        )

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(write, range(4))) == len(posts)
    assert table(connect()) == plainly_counted(posts)


def test_a_commit_that_fails_half_way_leaves_nothing_behind(store):
    batch = scored(Made("a"))
    batch.cells.clear()
    with pytest.raises(KeyError):
        store.commit([batch], NOW, {"feeds": b"moved"})

    assert store.cursors() == {}
    assert store.commit([scored(Made("a"))], NOW).counted == 1


def test_everything_is_there_after_a_restart(connect):
    connect().commit([scored(Made("a"))], NOW, {"feeds": b"cursor"})

    again = connect()
    assert again.cursors() == {"feeds": b"cursor"}
    assert again.committed_at() == NOW
    assert again.commit([scored(Made("a"))], NOW).repeated == 1


def test_a_busy_bucket_keeps_few_texts(store):
    for start in range(0, 200, 20):
        store.commit([scored(*(Made(str(n)) for n in range(start, start + 20)))], NOW)

    assert len(store.examples(DAY, DAY + DAY_S)) == EXAMPLES_KEPT


@pytest.mark.parametrize("order", ["post first", "deletion first", "together"])
def test_a_deleted_post_loses_its_text_and_keeps_its_count(store, order):
    posts, deletion = scored(Made("a"), Made("b")), scored(deletions=[Deletion("test", "a")])
    commits = {
        "post first": [[posts], [deletion]],
        "deletion first": [[deletion], [posts]],
        "together": [[posts, deletion]],
    }
    for batches in commits[order]:
        store.commit(batches, NOW)

    assert [e.id for e in store.examples(DAY, DAY + DAY_S)] == ["b"]
    assert [e.id for e in store.latest()] == ["b"]
    assert store.totals().counted == 2


def test_a_social_text_goes_at_its_limit_although_nothing_ran_meanwhile(connect):
    store = connect(retention=Retention(social_text_s={"x": DAY_S}))
    rejects = [Reject(source, "", "broken", b"words") for source in ("x", "test")]
    store.commit([scored(Made("a", source="x"), Made("b"), rejects=rejects)], NOW)
    store.commit([scored(Made("c", source="x"))], NOW)

    store.commit([scored()], NOW + 23 * HOUR_S)
    assert len(store.examples(DAY, DAY + DAY_S)) == 3
    store.commit([scored()], NOW + DAY_S)
    assert [e.id for e in store.examples(DAY, DAY + DAY_S) + store.latest()] == ["b", "b"]
    assert [reject.source for reject in store.rejects()] == ["test"]


def test_retention_runs_from_arrival(connect):
    store = connect(retention=Retention(4 * HOUR_S, 8 * HOUR_S, 12 * HOUR_S, 16 * HOUR_S))
    store.commit([scored(Made("a"), rejects=[Reject("test", "", "broken", b"")])], NOW)

    now = pass_hours(store, 4)
    assert store.commit([scored(Made("a"))], now).repeated == 1
    assert store.examples(DAY, DAY + DAY_S)

    now = pass_hours(store, 6, now)
    assert not store.examples(DAY, DAY + DAY_S)
    assert not list(store.rejects())
    assert table(store)

    now = pass_hours(store, 4, now)
    assert not table(store)
    assert store.span() == (at("09:00"), at("10:00"))

    now = pass_hours(store, 4, now)
    assert store.span() is None
    assert store.commit([scored(Made("a"))], now).counted == 1


def test_a_clock_that_jumps_expires_nothing(store):
    store.commit([scored(Made("a"))], NOW)
    pass_hours(store, 2, NOW + 20 * 365 * DAY_S)

    assert store.commit([scored(Made("a"))], NOW).repeated == 1
    assert table(store) == {(at("09:10"), "all"): ONE_STORY}
