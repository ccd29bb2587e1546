"""A rescore gives the counts of a replay, or leaves a day as it was."""

import pytest
from msgspec.structs import replace

from eurosent.history import rescore as rescoring
from eurosent.history import upkeep
from eurosent.history.history import History
from eurosent.history.upkeep import Limits, Sweeper
from eurosent.store import Store
from eurosent.store.sqlite import SqliteBackend
from eurosent_core.records import Heartbeat, Pulse
from tests.cluster.traffic import START, day_of_posts
from tests.history.harness import DAY, NOW, built_in, commit, contrary, exported, merged, replay_of

FIRST = int(START.timestamp())
POSTS = [post for day in range(3) for post in day_of_posts(day, 150)]


def rescore(history, classifier=None, start=0, end=2**40, **options):
    return rescoring.rescore(history, classifier or contrary(), start, end, **options)


def lines_of_day(export, day):
    return [line for line in export.splitlines() if line.startswith(f"2012-03-0{day + 1}")]


@pytest.fixture(autouse=True, params=[1, 30_000], ids=["a part at a time", "days together"])
def _small_parts_and_groups(monkeypatch, request):
    monkeypatch.setattr(upkeep, "PART_POSTS", 100)
    monkeypatch.setattr(rescoring, "GROUP_BYTES", request.param)
    monkeypatch.setattr(rescoring, "CALL_BYTES", request.param // 3)


@pytest.mark.parametrize("width_s", [300, DAY])
def test_the_counts_become_those_of_a_replay_and_can_go_back(history, width_s):
    commit(history.store, POSTS[::-1])
    before = exported(history.store, width_s)

    assert rescore(history).rescored == len(POSTS)
    assert exported(history.store, width_s) == replay_of(POSTS, contrary(), width_s) != before
    assert set(merged(history)["model"]) == {contrary().model_id}
    rescore(history, built_in())
    assert exported(history.store, width_s) == before


def test_of_copies_in_one_second_the_same_one_leads_as_in_a_replay(history):
    posts = [
        replace(post, id=f"{name} {post.id}", text=f"@{name} {post.text}", local_id=True)
        for post in POSTS[:40]
        for name in ("a", "b")
    ]
    posts[::2] = [replace(post, source="other") for post in posts[::2]]

    def by_series():
        counts = history.store.counts()
        return sorted(
            zip(counts.times.tolist(), counts.series.tolist(), counts.values.tolist(), strict=True)
        )

    commit(history.store, posts)
    before = by_series()
    rescore(history, built_in())

    assert by_series() == before


def test_later_copies_and_repeats_meet_the_rescored_stories(history):
    commit(history.store, POSTS)
    rescore(history)
    copies = [replace(p, id=f"copy {p.id}", time=p.time.replace(hour=12)) for p in POSTS[::3]]
    commit(history.store, POSTS + copies, classifier=contrary())

    assert exported(history.store) == replay_of(POSTS + copies, contrary())


def test_posts_committed_during_a_rescore_count_once(history):
    copies = [replace(p, id=f"copy {p.id}", time=p.time.replace(hour=0)) for p in POSTS[::5]]
    late = POSTS[1::2] + copies
    commit(history.store, POSTS[::2])

    def commit_some(done, total):
        commit(history.store, late[done % 7 :: 2], classifier=contrary())

    rescore(history, on_progress=commit_some)
    commit(history.store, late, classifier=contrary())

    assert exported(history.store) == replay_of(POSTS + copies, contrary())


@pytest.mark.parametrize("steps", [1, 3])
@pytest.mark.parametrize("second_model", [contrary, built_in])
def test_a_rescore_that_dies_leaves_whole_days_and_the_next_finishes(history, steps, second_model):
    commit(history.store, POSTS)
    old, new, left = exported(history.store), replay_of(POSTS, contrary()), iter(range(steps - 1))

    with pytest.raises(StopIteration):
        rescore(history, on_progress=lambda *_: next(left))

    for day in range(3):
        found = lines_of_day(exported(history.store), day)
        assert found in (lines_of_day(old, day), lines_of_day(new, day))
        assert found
    assert not rescore(history, second_model()).lacking
    assert exported(history.store) == replay_of(POSTS, second_model())


def test_only_the_chosen_days_change(history):
    commit(history.store, POSTS)
    old, new = exported(history.store), replay_of(POSTS, contrary())

    rescore(history, start=FIRST + DAY + 5000, end=FIRST + 2 * DAY)

    found = exported(history.store)
    assert [lines_of_day(found, day) for day in range(3)] == [
        lines_of_day(each, day) for day, each in enumerate([old, new, old])
    ]


def test_a_day_that_the_history_does_not_hold_whole_keeps_its_counts(history):
    history.store.append_to_history = None
    lacking = commit(history.store, POSTS[:160]).counted
    history.store.append_to_history = history.append
    commit(history.store, POSTS[160:])
    old, new = exported(history.store), replay_of(POSTS, contrary())

    outcome = rescore(history)

    assert (sorted(outcome.lacking), sum(outcome.lacking.values())) == (
        [FIRST, FIRST + DAY],
        lacking,
    )
    found = exported(history.store)
    assert [lines_of_day(found, day) for day in range(3)] == [
        lines_of_day(each, day) for day, each in enumerate([old, old, new])
    ]


def test_an_emptied_store_gets_its_counts_back_and_counts_no_post_again(history, tmp_path):
    commit(history.store, POSTS)
    merged(history)
    with Store(SqliteBackend(tmp_path / "emptied.sqlite")) as store:
        again = History(store, history.folder)
        store.append_to_history = again.append
        commit(store, POSTS[:20])

        rescore(again)
        commit(store, POSTS, classifier=contrary())

        assert exported(store) == replay_of(POSTS, contrary())


def test_force_mends_days_that_were_counted_twice(history):
    commit(history.store, POSTS)
    for hour in range(300):
        commit(history.store, now=NOW + hour * 3600)
    assert commit(history.store, POSTS, NOW + 300 * 3600).repeated == 0

    assert rescore(history).days == []
    rescore(history, force=True)
    assert exported(history.store) == replay_of(POSTS, contrary())


def test_a_day_with_a_damaged_text_keeps_its_counts(history):
    commit(history.store, POSTS)
    merged(history)
    old, part = exported(history.store), history.folder.local / "day=2012-03-02/0000.parquet"
    part.write_bytes(part.read_bytes()[:900] + b"????" + part.read_bytes()[904:])

    assert rescore(history).days == [FIRST, FIRST + 2 * DAY]
    assert lines_of_day(exported(history.store), 1) == lines_of_day(old, 1)
    assert list(history.files.damaged) == ["day=2012-03-02/0000.parquet"]


def test_posts_whose_text_has_expired_keep_their_counts(history, settings):
    commit(history.store, POSTS[:150])
    commit(history.store, POSTS[150:], NOW + 10 * DAY)
    merged(history)
    Sweeper(history, Limits.of(settings)).sweep(NOW + 30 * DAY)
    old, new = exported(history.store), replay_of(POSTS, contrary())

    outcome = rescore(history)

    assert (outcome.rescored, outcome.without_text > 100) == (300, True)
    found = exported(history.store)
    assert [lines_of_day(found, day) for day in range(3)] == [
        lines_of_day(each, day) for day, each in enumerate([old, new, new])
    ]


def test_there_is_no_learning_after_a_rescore_and_past_alerts_stay(history):
    store = history.store

    def run_days(days, classifier):
        for day in days:
            end = FIRST + (day + 1) * DAY
            pulse = Pulse("live", end, (Heartbeat("archive", "live", FIRST, end),))
            posts = day_of_posts(day, 900, gloomy=day in (15, 20))
            commit(store, posts, classifier=classifier, pulses=[pulse])
            store.watch(12)

    run_days(range(20), built_in())
    past, sent = store.alerts(), store.outbox().messages
    rescore(history)
    store.rebuild_baselines(12, {})
    assert (store.alerts(), store.outbox().messages) == (past, sent)
    assert [alert.direction for alert in past] == ["negative"]

    run_days([20], contrary())
    assert not store.watch_status().learning
    assert [alert.direction for alert in store.alerts()] == ["negative", "positive"]


def test_headlines_that_a_rescore_finds_off_topic_stay_for_the_way_back(history, settings):
    commit(history.store, [replace(p, source="feeds") for p in POSTS], classifier=contrary())
    before = exported(history.store)

    rescore(history, built_in())
    Sweeper(history, Limits.of(settings)).sweep(NOW + 40 * DAY)
    rescore(history, contrary())

    assert exported(history.store) == before
