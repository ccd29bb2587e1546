"""`rescore`, `backup` and `restore` as users run them, on what `eurosent run` has kept."""

import json
import lzma
import shutil
import subprocess

import pandas as pd
import pytest

from eurosent.history.history import keep_history
from eurosent.settings import load_settings
from eurosent.settings.selections import selections
from eurosent.store import DATABASE_NAME, open_store
from eurosent_core.model.file import save_model
from tests.cluster.traffic import day_of_posts
from tests.history.harness import commit, contrary_model, exported
from tests.runners.processes import running, stored
from tests.support import EUROSENT, ROOT, eurosent, wait_until, write_posts

POSTS = [post for day in range(30) for post in day_of_posts(day, 100)]
ENV = {"EUROSENT_SOURCES": "none"}


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ran")
    save_model(contrary_model(), folder / "new.model")
    write_posts(folder / "posts.jsonl", POSTS)
    with running(folder, "run", sources="files", files="posts.jsonl") as run:
        wait_until(lambda: run.distinct() == len(POSTS))
        # Sooner than the minute after which live posts are merged.
        wait_until(lambda: len(list(folder.glob("eurosent-data/history/day=*"))) == 30, 50)
        with stored(folder) as store:
            wait_until(lambda: (store.progress().closed_to or 0) > POSTS[-1].time.timestamp())
    replay = ["replay", "posts.jsonl", "--model", "new.model", "--out", "replayed"]
    assert eurosent(*replay, cwd=folder).returncode == 0
    return folder


@pytest.fixture
def folder(ran, tmp_path):
    return shutil.copytree(ran, tmp_path / "copy")


def ids_in(folder):
    return sorted(pd.read_parquet(folder / "eurosent-data/history")["id"])


def test_a_stop_leaves_every_post_in_the_parts(ran):
    assert ids_in(ran) == sorted(post.id for post in POSTS)


def test_a_killed_rescore_is_finished_by_the_next_beside_a_running_pipeline(folder):
    rescore = ["rescore", "--model", "new.model"]
    with subprocess.Popen([*EUROSENT, *rescore], cwd=folder, stderr=subprocess.PIPE) as first:
        assert first.stderr.readline().startswith(b"Rescoring: ")
        first.kill()

    with running(folder, "run", "--model", "new.model") as run:
        wait_until(run.healthy)
        done = eurosent(*rescore, cwd=folder)

    assert done.returncode == 0
    assert "Rescored 3,000 posts of 30 days from 2012-03-01 to 2012-03-30" in done.stderr
    assert (
        eurosent("export", "--by", "5m", cwd=folder).stdout
        == (folder / "replayed/counts.csv").read_text()
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--from", "2013-01-01"], "no post of those days"),
        (["--from", "2012-03-05", "--to", "2012-03-01"], "Swap"),
        (["--data-dir", "elsewhere"], "no database at"),
    ],
)
def test_a_rescore_of_nothing_says_why(ran, arguments, words):
    done = eurosent("rescore", *arguments, cwd=ran)

    assert (done.returncode, words in done.stderr) == (2, True)


def test_a_damaged_file_is_named_by_rescore_and_doctor(folder):
    part = folder / "eurosent-data/history/day=2012-03-02/0000.parquet"
    part.write_bytes(b"not Parquet")

    for command in "rescore", "doctor":
        done = eurosent(command, cwd=folder, env=ENV)
        assert done.returncode == 1
        assert "day=2012-03-02/0000.parquet" in "".join((done.stdout + done.stderr).split())


def test_a_backup_brings_back_counts_and_history_together(folder):
    settings = load_settings(data_dir=folder / "eurosent-data")
    with open_store(settings) as store:
        keep_history(store, settings)
        commit(store, unmerged := day_of_posts(40, 5))
        before = exported(store)
        assert eurosent("backup", "copy", cwd=folder).returncode == 0
        commit(store, day_of_posts(41, 5))
    shutil.rmtree(folder / "eurosent-data/history/day=2012-03-02")

    assert eurosent("restore", "copy", cwd=folder).returncode == 0
    assert eurosent("rescore", cwd=folder).returncode == 0

    with stored(folder) as store:
        assert exported(store) == before
    assert ids_in(folder) == sorted(post.id for post in POSTS + unmerged)
    assert len(list(folder.glob("eurosent-data/replaced-*/history/day=*"))) == 29


def test_a_backup_of_format_1_restores_and_leaves_the_history_alone(folder):
    packed = (ROOT / f"tests/stored/0.1.0/{DATABASE_NAME}.xz").read_bytes()
    (folder / "old").write_bytes(lzma.decompress(packed))

    assert eurosent("restore", "old", cwd=folder).returncode == 0

    with stored(folder) as store:
        assert "wire" in store.progress().sources
    assert len(ids_in(folder)) == len(POSTS)


def test_a_rescore_follows_the_restore_of_a_backup_of_format_1(folder):
    settings = load_settings(data_dir=folder / "eurosent-data")
    with open_store(settings) as store:
        keep_history(store, settings)
        commit(store, day_of_posts(40, 5))  # its piece is not merged
    packed = (ROOT / f"tests/stored/0.1.0/{DATABASE_NAME}.xz").read_bytes()
    (folder / "eurosent-data" / DATABASE_NAME).write_bytes(lzma.decompress(packed))

    done = eurosent("rescore", "--force", cwd=folder)

    assert (done.returncode, "Rescored 3,000 posts" in done.stderr) == (0, True)


@pytest.mark.parametrize(("first", "relearnt"), [("2012-03-10", []), ("2012-03-28", [""])])
def test_new_words_for_a_topic_are_learnt_afresh_unless_enough_days_have_them(
    folder, first, relearnt
):
    topics = {"gr": ["dog"]}
    with stored(folder) as store:
        store.note_selections(selections(load_settings()))
        store.watch(12)

    done = eurosent(
        "rescore", "--from", first, cwd=folder, env={"EUROSENT_TOPICS": json.dumps(topics)}
    )

    assert done.returncode == 0
    with stored(folder) as store:
        assert store.note_selections(selections(load_settings(topics=topics))) == relearnt
