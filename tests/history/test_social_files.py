"""A file in a social service's layout holds people's own posts, whatever its source is called."""

import json

import pytest

from eurosent.files.options import ReadOptions
from eurosent.files.posts.archive import read_archive
from eurosent.history.upkeep import Limits, Sweeper
from tests.history.harness import DAY, NOW, commit, merged
from tests.history.test_keeping import GOOD, texts_shown
from tests.mocks.jetstream import account_event, commit_event

TIME = "2012-07-26T10:00:00Z"
RECORDS = {
    "own": {"id": "1", "time": TIME, "text": GOOD},
    "x": {"id": "2", "created_at": TIME, "text": GOOD, "author_id": "7"},
    "bluesky": commit_event("3", NOW, {"text": GOOD}),
    "mastodon": {"uri": "u", "content": GOOD, "created_at": TIME, "account": {"acct": "a"}},
}


def load(history, path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    for batch in read_archive([path], ReadOptions()):
        commit(history.store, batch.posts, deletions=batch.deletions)


@pytest.mark.parametrize("press", [[], ["archive"]])
def test_its_texts_have_the_services_limit(history, settings, tmp_path, press):
    for name, record in RECORDS.items():
        load(history, tmp_path / f"{name}.jsonl", record)
    merged(history)
    sweeper = Sweeper(history, Limits.of(settings.model_copy(update={"press_sources": press})))

    def texts_after(days):
        sweeper.sweep(NOW + days * DAY)
        return len(texts_shown(history))

    assert [texts_after(days) for days in (0, 1, 29, 30)] == [4, 3, 3, len(press)]


def test_a_deleted_account_in_a_saved_firehose_loses_its_texts(history, tmp_path):
    posts = [commit_event(did, NOW, {"text": f"{GOOD} {did}"}, did) for did in ("gone", "paused")]
    accounts = account_event(NOW, "deleted", "gone"), account_event(NOW, "deactivated", "paused")

    load(history, tmp_path / "firehose.jsonl", *posts, *accounts)

    assert texts_shown(history) == [f"{GOOD} paused"]
