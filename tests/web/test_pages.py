"""The dashboard and the report, in Chromium."""

import re

from playwright.sync_api import expect

from eurosent.reports.replay import write_report
from eurosent_core.records import Reject
from tests.web.harness import BAD, GOOD, HOUR, NOW, add, serving, story, stream

MARKUP = "</script><img src=x onerror=alert(1)> <b>"

expect.set_options(timeout=30_000)


def test_an_empty_page_fills_in_by_itself_and_says_when_it_is_cut_off(page, store):
    with serving(store, notice="All <synthetic>.") as url:
        page.goto(url)
        expect(page.locator("h1")).to_have_text("Waiting for the first posts.")
        expect(page.get_by_text("All <synthetic>.")).to_be_visible()
        expect(page.locator("#alerting")).to_contain_text("Learning")
        add(store, stream(NOW - HOUR, NOW, [BAD]))
        expect(page.locator("h1")).to_contain_text("is very negative")
        expect(page.locator("#stories li").first).to_contain_text(BAD)
    expect(page.get_by_role("alert")).to_contain_text("may be out of date")


def test_the_keyboard_reads_the_chart_and_opens_an_alert_to_its_stories(page, shifted):
    with serving(shifted) as url:
        page.goto(url)
        expect(page.locator("h1")).to_contain_text("worse")
        page.locator("#chart").press("End")
        expect(page.locator("#readout")).to_contain_text("tone −1.00")
        for _ in range(12):
            if "Enter opens it" not in page.locator("#readout").inner_text():
                page.keyboard.press("ArrowLeft")
        page.keyboard.press("Enter")
        expect(page.locator("details[open] li").first).to_contain_text(BAD)


def test_topic_range_zoom_and_back(page, shifted):
    with serving(shifted) as url:
        page.goto(url)
        page.get_by_role("button", name="Spain").click()
        expect(page.locator("h1")).to_contain_text("Spain was very positive")
        page.fill("#from", "2012-07-20")
        page.fill("#to", "2012-07-21")
        page.get_by_role("button", name="Show", exact=True).click()
        expect(page.locator("#chart-title")).to_contain_text("Spain, 20 Jul 2012 to 21 Jul 2012")
        with page.expect_download() as download:
            page.click("#counts-csv")
        assert len(download.value.path().read_text().splitlines()) == 1 + 48

        ends = {"source_position": {"x": 100, "y": 99}, "target_position": {"x": 300, "y": 99}}
        page.drag_and_drop("#chart", "#chart", **ends)
        expect(page.locator("#chart-title")).to_have_text("Tone and volume: Spain, 20 Jul 2012")
        page.go_back()
        expect(page.locator("#chart-title")).to_contain_text("to 21 Jul 2012")


def test_posts_stay_text_and_link_only_to_the_web(page, store):
    linked = story(NOW - 9, GOOD, url="https://news.example/1")
    add(store, [story(NOW, f"{BAD} {MARKUP}", url="javascript:alert(1)"), linked])
    with serving(store) as url:
        page.goto(url)
        expect(page.locator("#stories li").first).to_contain_text(MARKUP)
        expect(page.locator("#stories a")).to_have_attribute("href", linked.url)
        page.fill("#words", "spanish")
        page.keyboard.press("Enter")
        expect(page.locator("#stories li")).to_have_count(1)


def test_a_correction_survives_a_reload_and_downloads_as_csv(page, store):
    add(store, [story(NOW, BAD, id="7"), story(NOW - 9, GOOD, source="x")])
    with serving(store) as url:
        page.goto(url)
        page.get_by_role("button", name="Why?").last.click()
        expect(page.locator(".why")).to_contain_text(re.compile("unemployment.*out of training"))
        page.get_by_role("button", name="Most uncertain").click()
        expect(page.locator("#stories li")).to_have_count(1)
        page.get_by_role("button", name="neutral").click()
        page.reload()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download corrections").click()
        lines = download.value.path().read_text().splitlines()
    assert lines == ["text,label,relevant,source,id,lang,home", f"{BAD},neutral,yes,wire,7,en,"]


def test_the_report_stands_alone(page, shifted, tmp_path):
    write_report(tmp_path / "r.html", shifted, title=MARKUP, notes=[MARKUP], model_id="abc")
    page.goto((tmp_path / "r.html").as_uri())
    expect(page.locator(".figures")).to_contain_text(f"{shifted.totals().read:,}")
    expect(page.get_by_role("listitem").filter(has_text=MARKUP)).to_be_visible()
    page.locator(".marker").last.click()
    expect(page.locator("details[open] li").first).to_contain_text(BAD)
    page.select_option("#topic", "gr")
    expect(page.locator("h1")).to_contain_text("Greece was very negative")


def test_a_report_of_nothing_but_rejects_says_why(page, store, tmp_path):
    reasons = ["unreadable time 'soon'", "no text", f"unreadable time '{MARKUP}'"]
    add(store, rejects=[Reject("f", f"f:{n}", why, b"") for n, why in enumerate(reasons)])
    write_report(tmp_path / "r.html", store, title="f", notes=[], model_id="abc")
    page.goto((tmp_path / "r.html").as_uri())
    expect(page.locator("h1")).to_have_text("No post was counted.")
    expect(page.locator("tbody tr")).to_have_text(["2unreadable time 'soon'f:0", "1no textf:1"])
