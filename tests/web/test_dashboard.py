"""In Chromium: the dashboard's figures agree, and its faults, searches and labels stay in sight."""

import csv
import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from eurosent_core.records import Heartbeat
from tests.store.test_offsets import Partition
from tests.web.harness import (
    BAD,
    DAY,
    GOOD,
    HOUR,
    NEUTRAL,
    NOW,
    StillClock,
    add,
    classifier,
    serving,
    story,
    stream,
)

expect.set_options(timeout=30_000)


def tile(page, name):
    return page.locator("#figures > div").filter(has_text=name)


@pytest.mark.parametrize("backend", ["store", "redis_store"])
def test_sentence_tile_table_and_csv_count_the_same_stories(page, request, backend):
    store, posts = request.getfixturevalue(backend), stream(NOW - 30 * HOUR, NOW, step_s=170)
    add(store, posts)
    morning = NOW - NOW % DAY + HOUR + 1800
    spans = {
        "last=24h": (NOW + 60 - DAY, NOW),
        f"from={morning}&to={morning + 6 * HOUR}": (morning, morning + 6 * HOUR),
    }
    with serving(store) as url:
        for query, (start, end) in spans.items():
            stories = sum(BAD in p.text and start <= p.time.timestamp() < end for p in posts)
            page.goto(f"{url}?topic=gr&{query}")
            expect(tile(page, "Stories in").locator("b")).to_have_text(str(stories))
            expect(page.locator("tr.chosen td").last).to_have_text(str(stories))
            with page.expect_download() as download:
                page.click("#counts-csv")
            rows = csv.DictReader(download.value.path().read_text().splitlines())
            assert sum(int(row["negative_stories"]) for row in rows) == stories
            assert f" {stories} stories" in page.inner_text("#detail")


@pytest.mark.parametrize(("good", "stories", "shown"), [(1, 205, "0.00"), (3, 24, "+0.13")])
def test_a_tone_is_rounded_alike_in_the_sentence_and_the_tile(page, store, good, stories, shown):
    turn = NOW - stories + good
    add(store, stream(NOW - stories, turn, [GOOD], 1) + stream(turn, NOW, [NEUTRAL], 1))
    with serving(store) as url:
        page.goto(url)
        expect(page.locator("#detail")).to_contain_text("Tone is")
        assert page.inner_text("#detail").startswith(f"Tone is {shown} ")
        assert tile(page, "Tone in").locator("b").inner_text() == shown


def test_four_stories_give_no_tone_and_no_tile_is_of_another_time(page, shifted):
    with serving(shifted) as url:
        page.goto(f"{url}?from=2012-07-20T10:00Z&to=2012-07-20T10:05Z")
        expect(page.locator("h1")).to_contain_text("Too few stories")
        assert tile(page, "Tone in").locator("b").inner_text() == "–"
        assert not re.search("Baseline|detectable", page.inner_text("#figures"))
        page.locator("#chart").press("End")
        assert "tone" not in page.inner_text("#readout")


def test_an_alert_zooms_to_its_own_topic_and_hours_and_is_dated(page, shifted):
    with serving(shifted) as url:
        page.goto(url + "?topic=markets&last=30d")
        expect(page.locator("#open-alerts")).to_contain_text("open since 26 Jul 2012")
        assert "in the last" not in page.inner_text("main")
        page.get_by_role("button", name="See the stories").first.click()
        page.get_by_role("button", name="Zoom to it").click()
        expect(page.locator("h1")).to_contain_text("very negative")
        expect(page.locator("h1")).to_be_in_viewport()


def test_a_source_in_trouble_says_why_at_the_top(page, store):
    dead_feed = "Cannot read feed 2 (news.example): HTTP 404."
    add(store, heartbeats=[Heartbeat("files", "down", detail="a.csv has no text column.")])
    with serving(store) as url:
        page.goto(url)
        expect(page.locator("#banners")).to_have_text("Down: files. a.csv has no text column.")
        beats = Heartbeat("feeds", "live", NOW, NOW, dead_feed), Heartbeat("x", "live", NOW, NOW)
        add(store, heartbeats=beats, now=NOW + 1)
        page.reload()
        expect(page.locator("#banners")).to_have_text(f"Trouble with feeds. {dead_feed}")
        expect(page.locator("#banners")).to_be_in_viewport()


def test_what_kafka_lost_is_told_while_it_is_news_and_over_its_own_span(page, store):
    partition = Partition(classifier())
    for start in (0, 2, 4):
        partition.collect(5)
        if start != 2:
            partition.score(start, expected=min(start, 2))
    partition.count(store)
    told = re.compile("Posts are missing.*2 records, with at least 5 posts")
    banners, clock = page.locator("#banners"), StillClock(partition.now)
    with serving(store, clock) as url:
        page.goto(url + "?from=2001-01-01&to=2001-01-01")
        expect(banners).to_contain_text(told)
        clock.time += 2 * DAY
        page.reload()
        expect(page.locator("#sources")).to_contain_text("Lost in Kafka")
        expect(banners).not_to_contain_text(told)
        page.goto(f"{url}?from={partition.now - HOUR}&to={partition.now + HOUR}")
        expect(banners).to_contain_text(told)
        expect(page.locator("#chart rect[fill='url(#hatch)']").first).to_be_visible()


def test_an_error_is_in_sight_and_outlasts_a_refresh(page, shifted):
    with serving(shifted) as url:
        page.goto(url)
        page.route(
            "**/api/explain*", lambda route: route.fulfill(status=503, json={"error": "No."})
        )
        page.get_by_role("button", name="Why?").last.click()
        problem = page.get_by_role("alert")
        expect(problem).to_contain_text("No.")
        page.evaluate("refresh()")
        assert page.evaluate("scrollY") > 500
        expect(problem.get_by_text("No.")).to_be_in_viewport(timeout=2000)
        page.get_by_role("button", name="Dismiss").click()
        expect(problem).to_be_empty()


def test_a_search_finds_phrases_and_survives_a_reload_and_any_topic_can_be_picked(page, store):
    texts = "Italy's bond yields rise", "Italy pays higher yields on a new bond", BAD
    add(store, [story(NOW - n, text) for n, text in enumerate(texts)])
    with serving(store) as url:
        page.goto(url)
        listed = page.locator("#stories li > p")
        expect(listed).to_have_count(3)
        page.fill("#words", "“bond yields” Italy’s")
        page.keyboard.press("Enter")
        expect(listed).to_have_text([texts[0]])
        page.reload()
        expect(listed).to_have_text([texts[0]])
        expect(page.locator("#words")).to_have_value("“bond yields” Italy’s")
        page.go_back()
        expect(listed).to_have_count(3)
        page.select_option("#topic", label="Portugal")
        expect(page.locator("h1")).to_have_text("No stories on Portugal.")


def test_a_correction_shows_with_a_mark_and_holds_over_a_restart(page, store):
    add(store, [story(NOW, BAD), story(NOW - 9, GOOD)])
    mine, other = (page.locator("#stories .meta").nth(n) for n in (0, 1))
    marked = re.compile("neutral.*your label.*counted as negative")
    with serving(store) as url:
        page.goto(url)
        page.get_by_role("button", name="Why?").first.click()
        page.get_by_role("button", name="neutral").click()
        expect(mine).to_contain_text(marked)
    with serving(store, port=urlsplit(url).port):
        page.reload()
        expect(mine).to_contain_text(marked)
        expect(other).not_to_contain_text("your label")
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Forget them").click()
        expect(mine).not_to_contain_text("your label")


def test_labels_kept_by_the_first_release_still_show(page, store):
    add(store, [story(NOW, BAD, id="7")])
    entry = {"text": BAD, "label": "neutral", "relevant": False, "source": "wire", "id": "7"}
    with serving(store) as url:
        page.goto(url)
        keep = "kept => localStorage.setItem('eurosent.corrections.v1', JSON.stringify(kept))"
        page.evaluate(keep, {'["wire","7"]': entry})
        page.reload()
        expect(page.locator("#stories .meta")).to_contain_text(re.compile("off-topic.*your label"))
