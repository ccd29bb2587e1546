import csv
import io
import json
import re
from base64 import b64encode
from urllib.parse import urlsplit

import pytest

from eurosent.reports.spans import read_time
from eurosent.settings.web import WebSettings
from eurosent.web import stories
from eurosent.web.guard import require_protection
from eurosent_core import Classifier
from eurosent_core.counting.scored import score
from eurosent_core.errors import InputError
from eurosent_core.records import Batch, Heartbeat, iso_time
from tests.web.harness import (
    BAD,
    DAY,
    GOOD,
    HOUR,
    NOW,
    StillClock,
    add,
    fetch,
    fetch_json,
    serving,
    story,
    stream,
)


def test_a_port_in_use_is_an_input_error(store):
    with (
        serving(store) as url,
        pytest.raises(InputError, match="is in use"),
        serving(store, port=urlsplit(url).port),
    ):
        pass


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.7", "box.example"])
def test_off_loopback_takes_a_token_or_a_guard(host):
    with pytest.raises(InputError, match="EUROSENT_TOKEN"):
        require_protection(WebSettings(host=host, token=""))
    require_protection(WebSettings(host=host, token="long-secret"))
    require_protection(WebSettings(host=host, port_is_guarded=True))


def test_a_token_guards_everything_but_the_bare_health(store):
    basic = "Basic " + b64encode("anyone:sésame".encode()).decode()
    with serving(store, token="sésame") as url:
        for path in ("", "metrics", "api/view", "api/counts.csv"):
            assert fetch(url + path)[0] == 401
            assert fetch(url + path, Authorization="Bearer wrong")[0] == 401
            assert fetch(url + path, Authorization="Basic é")[0] == 401
            assert fetch(url + path, Authorization=basic)[0] == 200
        assert fetch_json(url + "healthz") == {"ok": True}
    with serving(store, token="secret") as url:
        assert fetch(url + "metrics", Authorization="Bearer secret")[0] == 200


def test_only_host_names_that_a_stranger_cannot_own_are_served(store):
    with serving(store, port_is_guarded=True, allowed_hosts="Mood.example") as url:
        for host in ("localhost:1", "[::1]:8050", "aggregator:8050", "mood.example"):
            assert fetch(url + "api/status", Host=host)[0] == 200
        for host in ("other.example", "127.0.0.1.example:8050", "localhost.example"):
            assert fetch(url + "api/status", Host=host)[0] == 403


def test_a_form_cannot_post_and_the_policy_allows_nothing_inline(store):
    with serving(store) as url:
        assert (
            fetch(url + "api/explain", {"text": GOOD}, **{"Content-Type": "text/plain"})[0] == 415
        )
        policy = fetch(url)[2]["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


def test_health_follows_the_store_and_the_process_but_not_the_sources(store, break_store):
    add(store, heartbeats=[Heartbeat("feeds", "down", detail="No feed can be read.")])
    problems = []
    with serving(store, healthy=lambda: problems.pop() if problems else None) as url:
        assert fetch_json(url + "healthz")["sources"][0]["up"] is False
        problems.append("The consumer has stopped.")
        status, text, _ = fetch(url + "healthz")
        assert (status, json.loads(text)["reason"]) == (503, "The consumer has stopped.")
        mend = break_store()
        assert [fetch(url + path)[0] for path in ("healthz", "api/view")] == [503, 503]
        assert "eurosent_store_up 0" in fetch(url + "metrics")[1]
        mend()
        assert fetch_json(url + "healthz")["ok"]


def test_a_bad_request_is_told_why(store):
    with serving(store) as url:
        for path, cause in {
            "view?from=yesterday": "2012-07-26",
            "view?from=2012-07-26&to=2011-01-01": "start before",
            "view?last=0d": "24h",
            "view?last=99999y": "",
            "view?to=99999999999999999999": "2200",
            "stories?limit=0": "limit",
            "stories?skip=-1": "skip",
            "view?lang=de,fr": "such as de",
            "stories?label=good": "positive",
            "counts.csv?by=week": "hour",
            "counts.csv?time_zone=Mars": "Europe/Berlin",
        }.items():
            status, text, _ = fetch(f"{url}api/{path}")
            assert status == (400 if cause else 200), path
            assert cause in text
        assert fetch(url + "api/explain", {"text": 7})[0] == 400


@pytest.mark.parametrize("age_s", [0, 3 * DAY, 20 * DAY, 14 * 365 * DAY])
def test_the_default_range_shows_the_posts_however_old(store, age_s):
    add(store, stream(NOW - 5 * HOUR, NOW))
    with serving(store, StillClock(NOW + age_s)) as url:
        view = fetch_json(url + "api/view")
        assert fetch_json(url + "api/stories")["stories"][0]["time"] == iso_time(NOW - 120)
    assert sum(view["charts"]["all"]["posts"]) == view["topics"][0]["posts"] == 150


@pytest.mark.parametrize("last", ["1h", "24h", "7d", "30d", "1y", "all"])
def test_every_range_adds_up_to_the_store(shifted, last):
    with serving(shifted) as url:
        view = fetch_json(f"{url}api/view?last={last}&topic=gr")
    start, end = (read_time(name, view[name]) for name in ("start", "end"))
    counts = shifted.counts(start, end).where(lambda name: name.topic == "gr")
    assert sum(view["charts"]["gr"]["negative"]) == counts.values[:, 4].sum() > 0
    assert len(view["charts"]["gr"]["tone"]) <= 202


def test_nothing_is_called_usual_on_the_first_day(store):
    add(store, stream(NOW - 30 * HOUR, NOW))
    with serving(store) as url:
        mood = fetch_json(url + "api/view?topic=gr")["charts"]["gr"]["mood"]
    assert mood["headline"] == "The mood on Greece is very negative."


def test_an_outage_is_a_gap_and_not_a_zero(store):
    start, stop, resume = NOW - DAY, NOW - 12 * HOUR, NOW - 6 * HOUR
    add(store, stream(start, stop), [Heartbeat("wire", "live", start, stop)], now=stop)
    add(store, stream(resume, NOW), [Heartbeat("wire", "live", resume, NOW)])
    with serving(store) as url:
        view = fetch_json(url + "api/view")
    chart = view["charts"]["all"]
    assert view["outages"] == [
        {"source": "wire", "start": iso_time(stop), "end": iso_time(resume), "outage": True}
    ]
    assert 5 * HOUR <= len(chart["unwatched"]) * chart["width_s"] <= 6 * HOUR
    assert {(chart["tone"][i], chart["low"][i]) for i in chart["unwatched"]} == {(None, None)}


def test_search_goes_back_in_steps_and_misses_nothing(store, monkeypatch):
    monkeypatch.setattr(stories, "LONGEST_SEARCH_S", 0)
    rare = [story(NOW - n * 400 * DAY, f"{BAD} near Olympia {'x' * n}") for n in (1, 2, 3)]
    add(store, [*rare, *stream(NOW - 5 * HOUR, NOW)])
    found, pages, to = [], 0, NOW
    with serving(store) as url:
        while to:
            page = fetch_json(f"{url}api/stories?last=all&to={to}&q=OLYMPIA+greek&label=negative")
            found, pages, to = found + page["stories"], pages + 1, page["more_before"]
    assert [each["text"] for each in found] == [post.text for post in rare]
    assert pages == 4


def test_posts_that_differ_only_in_numbers_are_offered_once(store):
    add(store, [story(NOW - n, f"Greek economy shrinks {n}.5 percent") for n in range(4)])
    with serving(store) as url:
        assert len(fetch_json(url + "api/uncertain")["stories"]) == 1


def test_the_least_sure_come_first_and_x_is_never_offered(store):
    vague = "Greek minister talks about the economy and growth"
    add(store, [story(NOW, BAD), story(NOW - 1, vague), story(NOW - 2, GOOD, source="x")])
    fixes = [
        {"text": "=1+1, euro", "label": "neutral", "relevant": False, "source": source, "id": "7"}
        for source in ("wire", "X")
    ]
    with serving(store) as url:
        assert [s["text"] for s in fetch_json(url + "api/uncertain")["stories"]] == [vague, BAD]
        rows = list(csv.reader(io.StringIO(fetch(url + "api/corrections.csv", fixes)[1])))
    assert rows == [
        ["text", "label", "relevant", "source", "id", "lang", "home"],
        ["'=1+1, euro", "neutral", "no", "wire", "7", "", ""],
    ]


def test_no_answer_gives_a_time_in_seconds(store):
    add(store, stream(NOW - DAY, NOW), [Heartbeat("wire", "live", NOW - DAY, NOW)])
    store.watch(12)
    store.mute("gr", NOW + HOUR)
    with serving(store) as url:
        for path in ("healthz", "api/status", "api/view", "api/stories", "api/uncertain"):
            text = fetch(url + path)[1]
            assert '"2012-07-2' in text
            assert not re.search(r":134\d{7}\b", text), path


def test_a_topic_typed_with_capitals_can_be_asked_for_and_counts_once(store):
    classifier = Classifier.load(None, {"Slump": ["recession"], "GR": ["deepens"]})
    store.commit([score(Batch([story(NOW, BAD)]), classifier)], NOW)
    with serving(store) as url:
        for topic in ("Slump", "gr"):
            (chart,) = fetch_json(f"{url}api/view?topic={topic}")["charts"].values()
            assert sum(chart["posts"]) == 1
