"""A view's sentence, rows, chart and CSV are of one span, and claim no more than is known."""

import csv
import io
import math
import re

import numpy as np
import pytest

from eurosent_core.records import Heartbeat, iso_time
from tests.web.harness import (
    BAD,
    DAY,
    GOOD,
    HOUR,
    NEUTRAL,
    NOW,
    StillClock,
    add,
    fetch,
    fetch_json,
    serving,
    stream,
)

MIDNIGHT = NOW - NOW % DAY


def mood_of(url, query, topic="all"):
    return fetch_json(f"{url}api/view?topic={topic}&{query}")["charts"][topic]["mood"]


def mixed(start, *, good=0, bad=0, neutral=0):
    """So many stories of each kind, a second apart."""
    posts = []
    for text, count in (GOOD, good), (BAD, bad), (NEUTRAL, neutral):
        posts += stream(start + len(posts), start + len(posts) + count, [text], step_s=1)
    return posts


def test_the_sentence_is_about_the_whole_span_and_not_its_last_day(store):
    start = MIDNIGHT - 10 * DAY
    usual = stream(start - 5 * DAY, start, [GOOD, BAD], step_s=HOUR)
    add(store, usual + mixed(start, bad=90) + mixed(start + 4 * DAY, good=25))
    with serving(store) as url:
        mood = mood_of(url, f"from={start}&to={start + 5 * DAY}")
        ending_quietly = mood_of(url, f"from={start}&to={start + 8 * DAY}")
    for each in mood, ending_quietly:
        assert each["headline"].endswith("was very negative, worse than usual.")
        assert re.match(r"Tone was −0\.57 .* in 115 stories from 16 Jul 2012", each["detail"])


def test_a_turn_is_told_even_if_the_mean_of_the_span_hides_it(shifted):
    with serving(shifted) as url:
        headline = mood_of(url, "last=30d")["headline"]
    assert re.search(r"was balanced over this period, and .*has now turned worse", headline)


def test_a_crash_in_the_last_hours_is_the_worst_point_of_the_year(shifted):
    with serving(shifted) as url:
        chart = fetch_json(url + "api/view?last=1y")["charts"]["all"]
    worst = min(tone for tone in chart["tone"] if tone is not None)
    assert chart["tone"][-1] == worst
    assert re.search(rf"worst [^(]* 2[56] Jul 2012 \(−{-worst:.2f}\)", chart["mood"]["detail"])


def test_a_short_last_point_can_be_the_worst(store):
    calm = [
        post for day in (3, 5, 7) for post in mixed(MIDNIGHT - day * DAY, good=99 + day, bad=99)
    ]
    add(store, calm + mixed(MIDNIGHT, bad=40))
    with serving(store) as url:
        detail = mood_of(url, "last=40d")["detail"]
    assert "worst in the 11 hours from 26 Jul 2012, 00:00 UTC (−1.00)" in detail


@pytest.mark.parametrize(
    ("counts", "verdict", "detail"),
    [
        ({"good": 2, "neutral": 2}, "Too few stories", "2 positive, 2 neutral"),
        ({"bad": 4}, "Too few stories", "4 negative"),
        ({"bad": 9, "neutral": 1}, "were mostly negative", "9 negative, 1 neutral"),
        ({"good": 2, "bad": 13, "neutral": 6}, "was negative", "interval −0.77 to −0.19"),
        ({"good": 7, "bad": 11, "neutral": 3}, "leaned negative", "interval −0.55 to +0.20"),
        ({"good": 10, "bad": 10}, "was roughly balanced", "interval −0.42 to +0.42"),
        ({"good": 20, "bad": 130, "neutral": 60}, "was very negative", "−0.52"),
    ],
)
def test_the_words_claim_no_more_than_the_stories_bear_out(store, counts, verdict, detail):
    add(store, mixed(MIDNIGHT - DAY, **counts))
    with serving(store) as url:
        mood = mood_of(url, "from=2012-07-25&to=2012-07-25")
    assert verdict in mood["headline"]
    assert detail in mood["detail"]


@pytest.mark.parametrize("stories", [5, 20, 60])
@pytest.mark.parametrize("shares", [(0.3, 0.3), (0.05, 0.8), (0.1, 0.25), (0.02, 0.02)])
def test_the_interval_holds_the_true_tone_about_19_times_in_20(stories, shares):
    from eurosent.reports.tones import tone_interval

    draws = [(p, n, stories - p - n) for p in range(stories + 1) for n in range(stories + 1 - p)]
    good, bad = shares
    chances = np.array(
        [
            math.comb(stories, p)
            * math.comb(stories - p, n)
            * good**p
            * bad**n
            * (1 - good - bad) ** o
            for p, n, o in draws
        ]
    )
    low, high = tone_interval(np.array(draws))
    covered = chances[(low <= good - bad) & (good - bad <= high)].sum()
    assert covered > 0.93
    assert covered < 0.98 or min(shares) * stories < 6


def add_outage(store):
    """A source that delivers, and is then down for an hour. Returns when it stopped."""
    stop = NOW - HOUR
    add(store, stream(stop - HOUR, stop), [Heartbeat("wire", "live", stop - HOUR, stop)], now=stop)
    for now in range(stop + 60, NOW + 1, 60):
        add(store, heartbeats=[Heartbeat("wire", "down", detail="HTTP 503.")], now=now)
    assert [alert.kind for alert in store.watch(12)] == ["silence"]
    return stop


def test_a_topic_has_the_same_alerts_in_the_view_and_in_the_csv(store):
    add_outage(store)
    with serving(store) as url:
        listed = fetch_json(url + "api/view?topic=gr")["alerts"]
        rows = list(csv.DictReader(io.StringIO(fetch(url + "api/alerts.csv?topic=gr")[1])))
    assert [row["id"] for row in rows] == [alert["id"] for alert in listed] != []


def test_a_silence_is_over_as_soon_as_its_source_is_back(store):
    add_outage(store)
    with serving(store, StillClock(NOW + 60)) as url:
        assert len(fetch_json(url + "api/status")["open_alerts"]) == 1
        add(store, heartbeats=[Heartbeat("wire", "live", NOW, NOW + 30)], now=NOW + 30)
        store.watch(12)
        assert fetch_json(url + "api/status")["open_alerts"] == []
        assert fetch_json(url + "api/view")["alerts"][0]["end"] == iso_time(NOW)
        assert iso_time(NOW) in fetch(url + "api/alerts.csv")[1]


def test_a_silence_in_the_counts_is_over_with_the_first_post(store):
    start, stop = NOW - 3 * DAY, NOW - 3 * HOUR
    add(store, stream(start, stop), [Heartbeat("wire", "live", start, NOW - 600)])
    assert [alert.kind for alert in store.watch(12)] == ["silence"]
    with serving(store) as url:
        assert len(fetch_json(url + "api/status")["open_alerts"]) == 1
        add(store, stream(NOW - 60, NOW))
        assert fetch_json(url + "api/status")["open_alerts"] == []
