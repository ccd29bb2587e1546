"""The limits in docs/limits.md that need no memory cap and have no test nearer to their code."""

import json
from contextlib import closing
from dataclasses import replace

import pytest

from eurosent.files.options import ReadOptions
from eurosent.files.posts import labelled
from eurosent.files.tables.json_lines import parse_post_lines
from eurosent.reports.openmetrics import write_openmetrics
from eurosent.sources.jetstream import Jetstream
from eurosent.sources.keywords import Keywords
from eurosent.store import Store
from eurosent.store.outbox import MAX_WAITING
from eurosent.store.sqlite import SqliteBackend
from eurosent_core import Classifier
from eurosent_core.counting.counts import COLUMNS
from eurosent_core.errors import InputError
from eurosent_core.lab.recipes import load_recipe
from eurosent_core.text.lexicon import Lexicon
from tests.delivery.alerts import alert, raise_alerts
from tests.fuzz import files
from tests.fuzz.test_models import small_model
from tests.mocks import JetstreamMock
from tests.sources.harness import Collecting, HastyClock
from tests.support import wait_until
from tests.web.harness import fetch, serving


@pytest.fixture
def store(tmp_path):
    with closing(SqliteBackend(tmp_path / "s.sqlite")) as backend:
        yield Store(backend)


def test_a_long_id_is_hashed_and_other_details_are_cut():
    def read(length):
        long = dict.fromkeys(("id", "source", "author", "url", "lang"), "a" * length)
        return parse_post_lines(json.dumps(files.OWN | long).encode(), "s", "here").posts[0]

    assert (len(read(2048).id), len(read(2049).id)) == (2048, 17)
    post = read(2049)
    assert {post.source, post.author, post.url, post.lang} == {"a" * 2048}


def test_labelled_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(labelled, "MAX_LABELLED_ROWS", 9)  # the real number takes half a minute
    (tmp_path / "a").write_text("text,label\n" + "Up,good\n" * 10)
    with pytest.raises(InputError, match="over 9 rows"):
        labelled.read_labelled([tmp_path / "a"], ReadOptions())


def test_requests(store):
    with serving(store) as url:
        explain = url + "api/explain"
        assert fetch(explain, "a" * 16 * 2**20)[0] == 413
        assert fetch(explain, {"text": "a" * 65_536})[0] == 200
        assert fetch(explain, {"text": "a" * 65_537})[0] == 400
        assert fetch(url + "api/stories?q=" + "a" * 8190)[0] == 400
        assert fetch(url + "api/status", Cookie="a" * 8191)[0] == 400
        assert fetch(url + "api/stories?limit=500")[0] == 200
        assert fetch(url + "api/stories?limit=501")[0] == 400
        assert "100 years" in fetch(url + "api/view?from=1971-01-01&to=2072-01-01")[1]


def test_bluesky_is_asked_for_no_event_that_is_too_large():
    now = 1_793_697_000
    with (
        JetstreamMock([], idle_time=now) as host,
        Collecting(Jetstream([host.url], Keywords(["euro"]), HastyClock(now))),
    ):
        assert wait_until(lambda: host.requests)[0].query["maxMessageSizeBytes"] == "1000000"


def test_an_export_of_too_many_samples(tmp_path):
    rows = [f"{year}-01-01T00:00:00Z,all{',1' * len(COLUMNS)}" for year in (1971, 2099)]
    (tmp_path / "counts.csv").write_text("\n".join([",".join(["time", "topic", *COLUMNS]), *rows]))
    (tmp_path / "alerts.jsonl").touch()
    with pytest.raises(InputError, match="the limit is 100,000,000"):
        write_openmetrics(tmp_path, tmp_path / "out", "5m")


def test_the_outbox_keeps_the_latest(store):
    raise_alerts(store, *(alert(f"tone-{n}") for n in range(MAX_WAITING + 1)))
    waiting = [message.alert_id for message in store.outbox().messages]
    assert (len(waiting), waiting[0]) == (1000, "tone-1")


@pytest.mark.parametrize(
    ("topics", "cause"),
    [
        ({f"t{n}": ["gas"] for n in range(64)}, "at most 63"),
        ({"gas": ["word " * 31]}, "1 to 30 words"),
        ({"gas": ["/".join(f"w{n}" for n in range(2001))]}, "over 2000 spellings"),
    ],
)
def test_topics(topics, cause):
    with pytest.raises(InputError, match=cause):
        Classifier(replace(small_model("logistic"), lexicon=Lexicon(topics=topics)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("#" * (16 * 1024 + 1), "over 16 KiB"),
        ("name = " + "[" * 5000, "not TOML"),
        ("min_frequency = " + "9" * 5000, "not TOML"),
        ('[learner]\nkind = "svm"\ncoef0 = nan', "coef0"),
    ],
    ids=["size", "nesting", "digits", "nan"],
)
def test_recipes(tmp_path, content, cause):
    (tmp_path / "r.toml").write_text(content)
    with pytest.raises(InputError, match=cause):
        load_recipe(tmp_path / "r.toml")
