"""Chance, crashes and damage neither lose a post nor bring a deleted one back."""

import os
import shutil
import time

import pytest
from msgspec.structs import replace

from eurosent.history.files import DELETED
from eurosent.history.folder import Folder
from eurosent.history.upkeep import Limits, Sweeper, merge
from eurosent.runners.backups import back_up
from eurosent.runners.upkeep import Upkeep
from eurosent.runtime.clock import Clock
from eurosent.runtime.service import Service
from eurosent.store import StoreError
from eurosent_core.errors import InputError
from eurosent_core.records import Deletion
from tests.cluster.traffic import day_of_posts
from tests.history.harness import DAY, NOW, commit, merged
from tests.history.test_keeping import CHATTER, GOOD, bytes_on_disk, texts_shown
from tests.support import post


def tidy(history, settings):
    """One round of upkeep, in a process that has run for long."""
    clock = Clock()
    clock.now = lambda: NOW
    upkeep = Upkeep(history, Limits.of(settings), clock, Service("test"))
    upkeep._started_at = 0
    upkeep.step()


def fail_to_commit(history, posts):
    def append_and_fail(*arguments):
        history.append(*arguments)
        raise StoreError("the store went away")

    history.store.append_to_history = append_and_fail
    with pytest.raises(StoreError):
        commit(history.store, posts)
    history.store.append_to_history = history.append


def test_two_files_that_number_their_rows_alike_are_both_kept(history):
    for day in range(2):
        numbered = enumerate(day_of_posts(day, 20))
        commit(history.store, [replace(p, id=str(row), local_id=True) for row, p in numbered])

    assert len(merged(history)) == 40


def test_an_account_deleted_before_its_posts_are_merged_leaves_no_text_in_the_store(history):
    commit(history.store, [post("1", text=GOOD, author="gone"), post("2")])
    commit(history.store, deletions=[Deletion("test", "", "gone")])

    merged(history)

    kept = history.store.examples(0, NOW) + history.store.latest()
    assert {example.text for example in kept} == {post().text}


def test_the_piece_of_a_failed_commit_brings_no_deleted_text_back(history, settings):
    posts = [post("1", text=CHATTER), post("2", text=GOOD), post("3")]
    fail_to_commit(history, posts)
    (leftover,) = history.files.pieces().values()
    commit(history.store, posts[:1])
    commit(history.store, deletions=[Deletion("test", "1"), Deletion("test", "2")])
    tidy(history, settings)

    os.utime(history.folder.local / leftover.name, (0, 0))
    tidy(history, settings)

    assert not history.files.pieces()
    assert texts_shown(history) == [post().text]
    assert not {GOOD, CHATTER} & set(bytes_on_disk(history).split(","))


def test_a_piece_whose_commit_the_store_has_forgotten_is_still_merged(history, settings):
    commit(history.store, [post()])
    for hour in range(24 * 5):
        commit(history.store, now=NOW + hour * 3600)
    (piece,) = history.files.pieces().values()
    os.utime(history.folder.local / piece.name, (0, 0))

    tidy(history, settings)

    assert texts_shown(history) == [post().text]


@pytest.mark.parametrize("more", [[], [Deletion("test", "9")]], ids=["alone", "with a later one"])
@pytest.mark.parametrize("damaged", ["piece", "pending"])
def test_a_deletion_in_a_damaged_file_is_still_carried_out(history, settings, damaged, more):
    commit(history.store, [post("1", text=GOOD), post("2")])
    merged(history)
    commit(history.store, deletions=[Deletion("test", "1")])
    (piece,) = history.files.pieces().values()
    if damaged == "pending":
        merged(history)
    broken = history.folder.local / (DELETED if damaged == "pending" else piece.name)
    broken.write_bytes(b"not Parquet")
    commit(history.store, deletions=more)

    tidy(history, settings)

    assert texts_shown(history) == [post().text]


def test_a_clock_that_jumps_ahead_removes_no_file_that_is_being_written(history, settings):
    commit(history.store, [post()])
    (draft := history.folder.local / "_unfinished/draft").write_bytes(b"")
    (left := history.folder.local / "_unfinished/left").write_bytes(b"")
    os.utime(left, (0, 0))

    Sweeper(history, Limits.of(settings)).sweep(time.time() + DAY)

    assert (draft.exists(), left.exists()) == (True, False)


def test_a_folder_removed_in_the_middle_of_a_write_is_a_fault_to_retry(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: shutil.rmtree(tmp_path / "history"))

    with pytest.raises(StoreError, match="Cannot use the history"):
        Folder(str(tmp_path / "history")).write("_incoming/1.piece", b"posts")


def test_a_merge_that_keeps_failing_does_not_keep_texts_past_their_time(history, settings):
    commit(history.store, [post("1", text=GOOD)], NOW - 40 * DAY)
    merged(history)
    commit(history.store, [post("2", "2012-07-27T00:00:00Z")])
    (history.folder.local / "day=2012-07-27").write_text("a file where a folder must go")

    with pytest.raises(StoreError):
        tidy(history, settings)

    assert texts_shown(history) == [post().text]


def test_a_backup_of_a_damaged_history_leaves_the_last_good_one(history, settings, tmp_path):
    commit(history.store, day_of_posts(0, 100))
    merge(history, list(history.committed_pieces().values()))
    back_up(settings, target := tmp_path / "nightly", history_only=True)
    good, part = target.read_bytes(), history.folder.local / "day=2012-03-01/0000.parquet"
    part.write_bytes(part.read_bytes()[:900] + b"????" + part.read_bytes()[904:])

    with pytest.raises(InputError, match=r"day=2012-03-01/0000.parquet is damaged"):
        back_up(settings, target, history_only=True)

    assert target.read_bytes() == good
