import asyncio
import subprocess
import sys

import pytest

from eurosent.runtime.clock import Clock
from eurosent.settings import load_settings
from eurosent.sources.registry import build_sources, check_sources
from eurosent_core.errors import InputError
from tests.mocks import FeedMock, JetstreamMock, MastodonMock, XMock
from tests.sources.harness import Collecting, post_at


@pytest.fixture
def settings_from(monkeypatch, tmp_path):
    def load(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"EUROSENT_{name.upper()}", value)
        return load_settings()

    monkeypatch.chdir(tmp_path)
    return load


@pytest.mark.parametrize(
    ("variables", "names"),
    [
        ({}, ["bluesky", "feeds"]),
        ({"x_bearer_token": "t"}, ["bluesky", "feeds", "x"]),
        ({"x_bearer_token": "t", "sources": "X, feeds,x"}, ["x", "feeds"]),
        ({"mastodon_url": "http://127.0.0.1:1", "feeds": "[]"}, ["bluesky", "mastodon"]),
        ({"sources": "files", "files": "."}, ["archive"]),
        ({"sources": "none"}, []),
    ],
)
def test_which_sources_are_on(settings_from, variables, names):
    assert [each.name for each in build_sources(settings_from(**variables), Clock())] == names


@pytest.mark.parametrize(
    "typed",
    [
        "http://a.example/?t=1,2,https://b.example/",
        " http://a.example/?t=1,2, https://b.example/,",
        "http://a.example/?t=1,2\nhttps://b.example/",
        '["http://a.example/?t=1,2", "https://b.example/"]',
    ],
)
def test_a_list_of_addresses_as_people_type_it(settings_from, typed):
    assert settings_from(feeds=typed).feeds == ["http://a.example/?t=1,2", "https://b.example/"]


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"sources": "x"}, "EUROSENT_X_BEARER_TOKEN"),
        ({"sources": "twitter"}, "bluesky"),
        ({"feeds": "news.example/secret"}, "starts with https://"),
        ({"x_bearer_token": "secret\nsecret"}, "one line"),
        ({"x_rules": "a" * 513}, "512"),
    ],
)
def test_a_bad_setting_names_the_fix(settings_from, variables, words):
    with pytest.raises(InputError, match=words) as error:
        build_sources(settings_from(**variables), Clock())
    assert "secret" not in str(error.value)


def test_tweepy_loads_only_for_x(tmp_path):
    script = (
        "import sys; from eurosent.sources.registry import *; "
        "build_sources(Settings(), Clock()); sys.exit('tweepy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False).returncode == 0


def test_all_sources_check_and_run_together_and_x_without_credit_stops_no_other(settings_from):
    posts = [post_at(Clock().now() - 5, 1, "Chip makers cut jobs")]
    with (
        JetstreamMock(posts) as bluesky,
        FeedMock(posts) as feed,
        MastodonMock(posts) as mastodon,
        XMock(posts) as x,
    ):
        settings = settings_from(
            jetstream_urls=bluesky.url,
            feeds=feed.url,
            mastodon_url=mastodon.url,
            x_url=x.url,
            x_bearer_token=x.token,
            topics='{"chips": ["chip maker+"]}',
        )
        assert [ok for _, ok, _ in asyncio.run(check_sources(settings))] == [True] * 4
        x.status = 402
        with Collecting(*build_sources(settings, Clock())) as run:
            run.until_status("down", "x")
            run.until(lambda: {p.source for p in run.got.posts} == {"bluesky", "feeds", "mastodon"})
