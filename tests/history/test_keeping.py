"""Every post read is in the history once, and keeps its text no longer than it may."""

from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa
import pytest

from eurosent.history import upkeep
from eurosent.history.upkeep import Limits, Sweeper
from eurosent.store import StoreError
from eurosent_core.records import Deletion
from tests.cluster.traffic import day_of_posts
from tests.history.harness import DAY, NOW, commit, merged
from tests.support import post

GOOD, CHATTER = "Spanish unemployment falls sharply", "Lovely weather for a walk with the dog"


def texts_shown(history):
    snapshot = history.snapshot()
    tables = [table for day in snapshot.days for table in snapshot.read(day, ["text"])]
    return sorted(filter(None, pa.concat_tables(tables)["text"].to_pylist()))


def bytes_on_disk(history):
    """As any reader of Parquet would unpack them."""
    files = [*history.folder.local.rglob("*.parquet"), *history.folder.local.rglob("*.piece")]
    return "".join(pd.read_parquet(file).to_csv() for file in files)


def test_a_post_is_kept_with_its_scores_in_the_folder_of_its_day(history):
    good = post("1", text=GOOD, source="feeds", author="Wire", url="https://example.org/1")
    commit(history.store, [good, post("2", "2012-07-27T00:00:00Z", CHATTER)])

    first, second = merged(history).to_dict("records")

    assert (first["day"], second["day"]) == ("2012-07-26", "2012-07-27")
    assert (first["time"], first["arrived"]) == (good.time, datetime.fromtimestamp(NOW, UTC))
    assert [first[name] for name in ("source", "id", "text", "author", "url")] == [
        *("feeds", "1", GOOD, "Wire", "https://example.org/1")
    ]
    assert (first["label"], first["relevant"], first["lang"]) == ("positive", True, "en")
    assert first["score"] > 0.5
    assert "es" in first["topics"]
    assert (second["text"], second["relevant"], pd.isna(second["label"])) == (CHATTER, False, True)
    assert first["model"] == second["model"] != ""


def test_parts_stay_small_and_hold_each_post_once_however_often_it_is_read(history, monkeypatch):
    monkeypatch.setattr(upkeep, "PART_POSTS", 70)
    posts = day_of_posts(0, 200) + day_of_posts(1, 50)
    for start in range(0, 250, 50):
        commit(history.store, posts[max(start - 20, 0) : start + 50])
        merged(history)
    for hour in range(300):  # until the store has forgotten the ids
        commit(history.store, now=NOW + hour * 3600)
    assert commit(history.store, posts, NOW + 300 * 3600).repeated == 0

    assert texts_shown(history) == sorted(each.text for each in posts)
    assert sorted(merged(history)["id"]) == sorted(each.id for each in posts)
    sizes = [len(pd.read_parquet(part)) for part in sorted(history.folder.local.glob("day=*/*"))]
    assert sizes == [70, 70, 60, 50]


def test_a_history_that_cannot_be_written_stops_the_commit_and_loses_nothing(history):
    blocked = history.folder.local / "_unfinished"
    blocked.parent.mkdir(exist_ok=True)
    blocked.write_text("a file where a folder must go")

    with pytest.raises(StoreError, match=r"Cannot use the history in .* free space"):
        commit(history.store, [post()])
    assert history.store.totals().read == 0

    blocked.unlink()
    assert commit(history.store, [post()]).counted == 1
    assert len(merged(history)) == 1


def test_the_piece_of_a_commit_that_failed_is_not_read(history):
    def append_and_fail(*arguments):
        history.append(*arguments)
        raise StoreError("the store went away")

    history.store.append_to_history = append_and_fail
    for _ in range(3):
        with pytest.raises(StoreError):
            commit(history.store, [post()])

    assert len(history.files.pieces()) == 1
    assert history.snapshot().days == []


@pytest.mark.parametrize("when", ["before", "with", "after", "after a merge"])
def test_a_deleted_text_is_hidden_at_once_and_removed_by_the_sweep(history, settings, when):
    gone = [post("1", text=GOOD, author="someone"), post("2", text=CHATTER, author="someone")]
    posts = [*gone, post("1", source="other"), post("3")]
    deletions = [Deletion("test", "1"), Deletion("test", "2")]
    sweeper = Sweeper(history, Limits.of(settings))
    if when == "before":
        commit(
            history.store, [post("4", source="earlier", text="Greek banks")], deletions=deletions
        )
        merged(history)
        sweeper.sweep(NOW)
    commit(history.store, posts, deletions=deletions * (when == "with"))
    if when == "after a merge":
        merged(history)
    if when.startswith("after"):
        commit(history.store, deletions=deletions)

    assert [text for text in texts_shown(history) if text != "Greek banks"] == [post().text] * 2
    merged(history)
    sweeper.sweep(NOW)
    assert not {GOOD, CHATTER, "someone"} & set(bytes_on_disk(history).split(","))
    (kept,) = merged(history).query("id.isna()").to_dict("records")
    assert (kept["label"], kept["time"]) == ("positive", gone[0].time)


def test_a_deleted_account_loses_all_its_texts_in_the_history_and_the_store(history, settings):
    theirs = [post(str(n), text=f"{GOOD} {n}", author="gone") for n in range(3)]
    commit(history.store, [*theirs, post("9", author="stays"), post("8")])
    merged(history)
    commit(history.store, deletions=[Deletion("test", "", "gone")])
    assert texts_shown(history) == [post().text] * 2

    merged(history)
    Sweeper(history, Limits.of(settings)).sweep(NOW)

    assert GOOD not in bytes_on_disk(history)
    kept = history.store.examples(0, NOW) + history.store.latest()
    assert {example.text for example in kept} == {post().text}


def test_each_source_keeps_its_texts_for_its_own_time_from_their_arrival(history, settings):
    sources = ["feeds", "desk", "archive", "bluesky", "x"]
    posts = [post(text, text=text, source=name) for name in sources for text in (GOOD, CHATTER)]
    commit(history.store, posts)
    merged(history)
    sweeper = Sweeper(history, Limits.of(settings.model_copy(update={"press_sources": ["desk"]})))

    def with_text_after(seconds):
        sweeper.sweep(NOW + seconds)
        frame = merged(history)
        assert frame["relevant"].sum() == len(sources)
        assert frame["text"].isna().equals(frame["id"].isna())
        assert frame["relevant"][frame["text"].isna()].all()
        return frame.dropna(subset="text").groupby("source").size().to_dict()

    assert with_text_after(22 * 3600) == dict.fromkeys(sources, 2)
    assert with_text_after(23 * 3600) == dict.fromkeys(sources[:-1], 2)
    assert with_text_after(29 * DAY) == dict.fromkeys(sources[:-1], 2)
    assert with_text_after(30 * DAY) == {"feeds": 1, "desk": 1}
    assert with_text_after(20 * 365 * DAY) == {"feeds": 1, "desk": 1}  # a clock that has jumped


def test_posts_go_with_their_counts(history, settings):
    commit(history.store, [post("old", source="feeds")])
    for hour in range(7 * 24 + 1):
        commit(history.store, now=NOW + hour * 3600)
    commit(history.store, [post("new", source="feeds")], NOW + 7 * DAY)
    merged(history)

    limits = Limits.of(settings.model_copy(update={"keep_history_days": 7}))
    Sweeper(history, limits).sweep(NOW + 7 * DAY + 1)

    assert list(merged(history)["id"]) == ["new"]


@pytest.mark.parametrize("damage", [lambda b: b[:500], lambda b: b[:300] + b"????" + b[304:]])
def test_a_damaged_file_is_named_and_left_alone_and_the_rest_is_read(history, damage):
    commit(history.store, day_of_posts(0, 100) + day_of_posts(1, 30))
    merged(history)
    part = history.folder.local / "day=2012-03-01/0000.parquet"
    part.write_bytes(broken := damage(part.read_bytes()))
    commit(history.store, [post(time="2012-03-01T10:00:00Z")])
    upkeep.merge(history, list(history.committed_pieces().values()))

    snapshot = history.snapshot()
    tables = [
        table for day in snapshot.days for table in snapshot.read(day, upkeep.rows.SCHEMA.names)
    ]

    assert sum(map(len, tables)) == 31
    (sentence,) = history.files.damaged.values()
    assert str(part) in sentence
    assert part.read_bytes() == broken
