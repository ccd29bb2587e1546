import asyncio
import random

import msgspec
import pytest

from eurosent.sources import files
from eurosent.sources.files import Files
from eurosent_core.counting.progress import Progress
from eurosent_core.errors import InputError
from tests.sources.harness import Collecting, HastyClock, post_at

T = 1_343_297_100


@pytest.fixture(autouse=True)
def _small_updates(monkeypatch):
    monkeypatch.setattr(files, "BATCH_POSTS", 10)


def write(path, numbers, more=b"", **fields):
    posts = [post_at(T + 7 + 100 * n, n) for n in numbers]
    lines = [{"id": post.id, "time": post.time, "text": post.text, **fields} for post in posts]
    path.write_bytes(msgspec.json.Encoder().encode_lines(lines) + more)
    return path


def updates_of(*paths, cursor=None):
    async def read():
        return [update async for update in Files(paths, HastyClock()).updates(cursor)]

    return asyncio.run(read())


def ids(updates):
    return [int(post.id) for update in updates for post in update.batch.posts]


@pytest.mark.parametrize("disorder", [0, 15, 1000])
def test_it_vouches_for_all_that_is_certain_and_no_more(tmp_path, disorder):
    jitter = random.Random(1)
    numbers = sorted(range(100), key=lambda n: n + jitter.uniform(0, disorder))
    updates = updates_of(write(tmp_path / "a.jsonl", numbers))
    assert ids(updates) == numbers
    for place, update in enumerate(updates[:-2]):
        earliest_to_come = T + 7 + 100 * min(ids(updates[place + 1 :]))
        assert earliest_to_come - 300 < update.heartbeat.complete_to <= earliest_to_come
    last = updates[-1].heartbeat
    assert (last.status, last.since, last.complete_to) == ("done", T, T + 10_200)


def test_it_resumes_from_any_cursor(tmp_path):
    paths = (
        write(tmp_path / "a.jsonl", range(25, 50), b"{\n"),
        write(tmp_path / "b.jsonl", range(25)),
    )
    whole = updates_of(*paths)
    for place, update in enumerate(whole):
        rest = updates_of(*paths, cursor=update.cursor)
        assert ids(whole[: place + 1] + rest) == ids(whole)
        assert sum(len(each.batch.rejects) for each in whole[: place + 1] + rest) == 1
        assert rest[-1].heartbeat == whole[-1].heartbeat


def test_only_what_is_new_in_a_folder_is_read_again(tmp_path):
    (tmp_path / "notes.txt").write_text("Collected in 2012.")
    for name, start in (("grown", 0), ("replaced", 100), ("same", 200)):
        write(tmp_path / f"{name}.jsonl", range(start, start + 15))
    cursor = updates_of(tmp_path)[-1].cursor
    write(tmp_path / "grown.jsonl", range(17))
    write(tmp_path / "replaced.jsonl", range(300, 316))
    write(tmp_path / "zadded.jsonl", [400])
    assert ids(updates_of(tmp_path, cursor=cursor)) == [15, 16, *range(300, 316), 400]


def test_a_post_from_the_future_is_handed_over_but_closes_nothing(tmp_path):
    late = b'{"id":"9","time":"2090-01-01T00:00:00Z","text":"Euro"}\n'
    updates = updates_of(write(tmp_path / "a.jsonl", [0], late))
    assert (ids(updates), updates[-1].heartbeat.complete_to) == ([0, 9], T + 300)


def test_sources_that_the_posts_name_get_heartbeats_and_the_loop_ends(tmp_path):
    source = Files([write(tmp_path / "a.jsonl", range(30), source="wire")], HastyClock())
    with Collecting(source) as run:
        run.thread.join(30)
        assert not run.thread.is_alive()
    beat = run.beats("wire")[-1]
    assert (beat.status, beat.since, beat.complete_to) == ("done", T, T + 3000)


def test_a_missing_or_empty_file_is_named(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        updates_of(tmp_path / "a.jsonl")
    with Collecting(Files([write(tmp_path / "a.jsonl", [])], HastyClock())) as run:
        assert "a.jsonl" in run.until_status("down").detail


def test_the_pulses_close_the_whole_span_of_an_unsorted_file_and_never_too_soon(tmp_path):
    path = write(tmp_path / "a.jsonl", [*range(5000, 9000), *range(5000), *range(9000, 20_000)])
    with Collecting(Files([path], HastyClock())) as run:
        run.thread.join(60)
    progress = Progress()
    for batch, _ in run.deliveries:
        assert all(post.time.timestamp() >= (progress.closed_to or 0) for post in batch.posts)
        for pulse in batch.pulses:
            progress.hear(pulse)
    assert (progress.start, progress.closed_to) == (T, T + 2_000_100)
    assert not any(gap.outage for gap in progress.gaps)


def write_day(folder, name, day, posts=30):
    rows = [f"{n},{T + day * 86_400 + n},Euro story {n} of day {day}" for n in range(1, posts + 1)]
    (folder / name).write_text("\n".join(["id,time,text", *rows]))


def test_files_that_each_number_their_posts_from_one_lose_none_across_restarts(tmp_path):
    texts, cursor = set(), None

    def restart():
        nonlocal cursor
        updates = updates_of(tmp_path, cursor=cursor)
        cursor, posts = (
            updates[-1].cursor,
            [post for update in updates for post in update.batch.posts],
        )
        assert all(post.local_id for post in posts)
        texts.update(post.text for post in posts)
        return len(posts), len(texts)

    write_day(tmp_path, "m.csv", 0)
    write_day(tmp_path, "n.csv", 1)
    assert restart() == (60, 60)

    (tmp_path / "m.csv").unlink()
    write_day(tmp_path, "a.csv", 2)
    write_day(tmp_path, "n.csv", 1, posts=35)
    assert restart() == (35, 95)
    assert b"m.csv" not in cursor
    assert b"Euro" not in cursor

    write_day(tmp_path, "a.csv", 3)
    write_day(tmp_path, "copy.csv", 1)
    assert restart() == (30, 125)
    assert restart() == (0, 125)


def test_a_file_with_no_text_column_is_named_as_the_cause(tmp_path):
    (tmp_path / "prices.csv").write_text("time,price\n2012-07-26T10:09:00Z,1.2\n")
    with Collecting(Files([tmp_path], HastyClock())) as run:
        detail = run.until_status("down").detail
    assert "prices.csv" in detail
    assert "text" in detail.removeprefix(str(tmp_path))

    write(tmp_path / "a.jsonl", range(3), source="wire")
    last = updates_of(tmp_path)[-1]
    assert (last.heartbeat.status, last.heartbeat.detail) == ("done", f"Passed over {detail}")
    assert [beat.detail for beat in last.named_sources] == [""]


@pytest.mark.parametrize(("kept", "again"), [(0, range(4)), (1, [1, 2, 3]), (3, [3])])
def test_a_file_replaced_by_other_posts_under_the_same_numbers_is_read_again(tmp_path, kept, again):
    def save(rows):
        lines = [f"{n},2012-07-{day}T10:0{n}:00Z,News {n} of day {day}\n" for n, day in rows]
        (tmp_path / "a.csv").write_text("id,time,text\n" + "".join(lines))

    save((n, 20) for n in range(3))
    cursor = updates_of(tmp_path)[-1].cursor
    save((n, 20 if n < kept else 21) for n in range(4))

    assert ids(updates_of(tmp_path, cursor=cursor)) == list(again)


def test_a_rotated_file_is_not_read_again_under_its_new_name(tmp_path):
    """The store forgets ids after some days, and would then count its posts twice."""
    log = write(tmp_path / "posts.jsonl", range(15))
    cursor = updates_of(tmp_path)[-1].cursor
    log.rename(tmp_path / "posts.1.jsonl")
    write(log, range(20, 23))
    first = updates_of(tmp_path, cursor=cursor)
    write(log, range(20, 25)).rename(tmp_path / "posts.2.jsonl")
    second = updates_of(tmp_path, cursor=first[-1].cursor)

    assert (ids(first), ids(second)) == ([20, 21, 22], [23, 24])
    assert ids(updates_of(tmp_path, cursor=second[-1].cursor)) == []


REWRITES = {
    "newest first": (range(59, -1, -1), range(84, -1, -1)),
    "rolling": (range(60), range(33, 85)),
    "rolling, newest first": (range(59, -1, -1), range(84, 32, -1)),
    "shuffled": (range(60), random.Random(1).sample(range(85), 85)),
    "with late posts": (range(0, 60, 2), range(60)),
}


@pytest.mark.parametrize(("old", "new"), REWRITES.values(), ids=REWRITES)
def test_a_rewritten_file_gives_only_its_new_posts_wherever_it_is_stopped(tmp_path, old, new):
    cursor = updates_of(write(tmp_path / "a.jsonl", old))[-1].cursor
    (tmp_path / "a.jsonl").unlink()
    write(tmp_path / "b.jsonl", new)
    whole = updates_of(tmp_path, cursor=cursor)

    assert ids(whole) == [n for n in new if n not in old]
    for place, update in enumerate(whole):
        assert ids(whole[: place + 1] + updates_of(tmp_path, cursor=update.cursor)) == ids(whole)


def test_a_large_rolling_export_repeats_under_a_thousandth_and_its_cursor_is_small(tmp_path):
    cursor = updates_of(write(tmp_path / "a.jsonl", range(5000)))[-1].cursor
    updates = updates_of(write(tmp_path / "a.jsonl", range(1002, 5020)), cursor=cursor)

    assert ids(updates) == [1002, 1003, 1004, *range(5000, 5020)]
    assert max(len(update.cursor) for update in updates) < 50_000


def test_no_rewrite_loses_a_post_and_no_added_end_repeats_one(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "PARTS", 5)
    chance, path, numbers, seen, cursor = random.Random(2), tmp_path / "a.jsonl", [], set(), None
    for _ in range(20):
        added = chance.sample(sorted(set(range(2000)) - seen), 15)
        grown = chance.choice([numbers + added, added + numbers, None])
        numbers = grown or sorted(chance.sample(numbers, max(len(numbers) - 15, 0)) + added)
        updates = updates_of(write(path, numbers), cursor=cursor)
        assert ids(updates) == added if grown else set(ids(updates)) >= set(added)
        seen, cursor = seen | set(added), updates[-1].cursor


def test_a_deletion_is_handed_over_even_if_no_post_is_new(tmp_path):
    def event(operation, **more):
        commit = {"operation": operation, "collection": "app.bsky.feed.post", "rkey": "1", **more}
        line = {"did": "did:a", "time_us": T * 10**6, "kind": "commit", "commit": commit}
        return msgspec.json.encode(line) + b"\n"

    created = event("create", record={"text": "Euro"})
    (tmp_path / "a.jsonl").write_bytes(created)
    cursor = updates_of(tmp_path)[-1].cursor
    (tmp_path / "a.jsonl").write_bytes(created + event("delete"))
    batches = [update.batch for update in updates_of(tmp_path, cursor=cursor)]

    assert [(len(each.posts), len(each.deletions)) for each in batches] == [(0, 1), (0, 0)]
