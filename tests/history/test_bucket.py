"""The history in an S3 bucket, which has no lock file and can be out of reach."""

import time
import uuid

import pandas as pd
import pytest
from pyarrow import fs

from eurosent.history import lock
from eurosent.history.history import History, keep_history
from eurosent.history.lock import BusyError, sole_writer
from eurosent.history.rescore import rescore
from eurosent.history.upkeep import Limits, Sweeper, merge
from eurosent.runners.backups import back_up, restore
from eurosent.settings import load_settings
from eurosent.store import StoreError, open_store
from eurosent_core.errors import InputError
from eurosent_core.records import Deletion
from tests.cluster.traffic import day_of_posts
from tests.history.harness import NOW, commit, contrary, exported, replay_of
from tests.history.seaweed import SECRET, STAY_LOCAL, SeaweedFS

POSTS = day_of_posts(0, 60) + day_of_posts(1, 60)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in STAY_LOCAL.items():
            patch.setenv(name, value)
        with SeaweedFS(tmp_path_factory.mktemp("seaweed")) as server:
            yield server


@pytest.fixture
def settings(server, tmp_path):
    return load_settings(data_dir=tmp_path, history_url=server.url(f"news/{uuid.uuid4().hex}"))


def read_back(history, settings):
    merge(history, list(history.committed_pieces().values()))
    files, path = fs.FileSystem.from_uri(settings.history_url.get_secret_value())
    return pd.read_parquet(path, filesystem=files)


def test_posts_are_kept_rescored_deleted_and_restored(history, settings, tmp_path):
    commit(history.store, POSTS[::2])
    read_back(history, settings)
    commit(history.store, POSTS)
    rescore(history, contrary(), 0, 2**40)
    assert exported(history.store) == replay_of(POSTS, contrary())
    back_up(settings, tmp_path / "copy", history_only=True)

    commit(history.store, deletions=[Deletion("archive", POSTS[0].id)])
    read_back(history, settings)
    Sweeper(history, Limits.of(settings)).sweep(NOW)
    assert set(read_back(history, settings)["id"].dropna()) == {each.id for each in POSTS[1:]}

    restore(settings, tmp_path / "copy")
    assert sorted(read_back(history, settings)["id"]) == sorted(each.id for each in POSTS)
    assert not (tmp_path / "history").exists()


@pytest.mark.parametrize("fault", [{"path": "news/a", "secret": f"{SECRET}!"}, {"path": "n/a"}])
def test_a_bucket_that_refuses_stops_the_commit_and_shows_no_secret(server, tmp_path, fault):
    settings = load_settings(data_dir=tmp_path, history_url=server.url(**fault))
    with open_store(settings, create=True) as store:
        keep_history(store, settings)
        with pytest.raises(StoreError, match="Check history_url") as refusal:
            commit(store, POSTS)

        assert SECRET not in str(refusal.value) + repr(settings)
        assert store.totals().read == 0


@pytest.mark.parametrize(
    "url",
    [
        f"s3://a:{SECRET}@b/c?endpoint_override=127.0.0.1:1&region=x&colour=blue",
        f"ftp://a:{SECRET}@b/c",
    ],
)
def test_an_address_that_cannot_be_used_is_refused_without_being_quoted(server, tmp_path, url):
    with pytest.raises(InputError, match="s3://BUCKET/PREFIX") as refusal:
        keep_history(None, load_settings(data_dir=tmp_path, history_url=url))

    assert SECRET not in str(refusal.value)


def test_a_writer_that_was_frozen_past_its_lease_changes_nothing(history, monkeypatch):
    commit(history.store, POSTS)
    pieces, other = (
        list(history.committed_pieces().values()),
        History(history.store, history.folder),
    )
    with sole_writer(history, wait_s=0):
        with pytest.raises(BusyError), sole_writer(other, wait_s=0):
            pass
        later = time.time() + lock.LEASE_S + 1
        monkeypatch.setattr(lock, "_now", lambda: later)
        with sole_writer(other, wait_s=0), pytest.raises(BusyError):
            merge(history, pieces)

    assert not history.files.parts()
