"""Bluesky passes on an imported archive, or a resynced account's posts, as if they were new."""

import json
from datetime import UTC, datetime

import pytest

from eurosent.files.options import ReadOptions
from eurosent.files.posts.archive import read_archive
from eurosent_core.records import Batch
from tests.mocks import JetstreamMock
from tests.mocks.jetstream import _as_v2, commit_event
from tests.sources.harness import Collecting
from tests.sources.test_jetstream import T, bluesky

CLAIMS = {
    "imported": "2014-05-01T00:00:00.000Z",
    "resynced": datetime.fromtimestamp(T - 3 * 86_400, UTC).isoformat(),
    "hours-late": datetime.fromtimestamp(T - 12 * 3600, UTC).isoformat()[:19],
    "ahead": "2036-11-03T18:10:00",
    "nonsense": "yesterday",
    "number": 7,
}
EVENTS = [
    commit_event(key, T, {"text": "Euro falls", "createdAt": claim})
    for key, claim in CLAIMS.items()
]


def assert_only_the_old_are_rejected(batch):
    counted = [(post.id.rpartition("/")[2], post.time.timestamp()) for post in batch.posts]
    assert counted == [(key, T) for key in ("hours-late", "ahead", "nonsense", "number")]
    assert ["over a day before" in reject.reason for reject in batch.rejects] == [True, True]


@pytest.mark.parametrize("address", ["url", "v2_url"])
def test_an_old_post_is_not_live_news(address):
    with (
        JetstreamMock(EVENTS, silent=True) as host,
        Collecting(bluesky(getattr(host, address))) as run,
    ):
        run.until(lambda: "number" in run.ids)
    assert_only_the_old_are_rejected(run.got)
    kept = [reject.raw for reject in run.got.rejects]
    assert kept == [b"did:plc:mock/imported", b"did:plc:mock/resynced"]


@pytest.mark.parametrize("events", [EVENTS, [_as_v2(event, 1) for event in EVENTS]])
def test_an_old_post_is_not_news_in_a_saved_stream(tmp_path, events):
    path, found = tmp_path / "stream.jsonl", Batch()
    path.write_text("\n".join(map(json.dumps, events)))
    for batch in read_archive([path], ReadOptions()):
        found.extend(batch)
    assert_only_the_old_are_rejected(found)
