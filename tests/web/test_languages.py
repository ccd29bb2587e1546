"""Every figure of a view obeys its language, and what cannot says so."""

import csv
import io

from playwright.sync_api import expect

from eurosent.history.folder import Folder
from eurosent.history.history import History
from eurosent.reports.counts_csv import write_counts
from eurosent.store import reading
from tests.store.made import DAY as FIRST
from tests.store.made import NOW, Made, scored
from tests.support import eurosent
from tests.web.harness import DAY, HOUR, StillClock, fetch, fetch_json, serving

THEMES = "trade", "energy", "politics", "housing"


def posts(lang, label, count, start=FIRST, topics=THEMES):
    return [
        Made(f"{lang} {start + n}", start + n * 600, "", label, topics, lang=lang)
        for n in range(count)
    ]


def sums(text):
    rows = [row for row in csv.DictReader(io.StringIO(text)) if row["topic"] == "all"]
    return [sum(int(row[label]) for row in rows) for label in ("positive", "negative")]


def test_a_view_of_one_language_is_that_of_a_store_with_no_other(store, redis_store):
    german = posts("de", "positive", 900) + posts("de", "neutral", 99, FIRST + 4 * DAY + 7000)
    store.commit([scored(*german, *posts("en", "negative", 900, topics=("gr",)))], NOW)
    redis_store.commit([scored(*german)], NOW)
    query = f"api/view?from={FIRST + 5 * DAY}&to={FIRST + 7 * DAY}&lang=DE"
    with serving(store) as mixed, serving(redis_store) as alone:
        view, wanted = fetch_json(mixed + query), fetch_json(alone + query)
    assert view.pop("languages") == {"de": "German", "en": "English"}
    assert wanted.pop("languages") == {"de": "German"}
    assert view == wanted
    assert view["topics"][0]["stories_before"] == 720 + 99


def test_the_stores_examples_obey_the_language_too(store):
    store.commit([scored(*posts("en", "negative", 3), *posts("de", "positive", 2))], NOW)
    with serving(store) as url:
        for lang, count in ("en", 3), ("de", 2):
            stories = fetch_json(f"{url}api/stories?last=all&lang={lang}")["stories"]
            assert [story["lang"] for story in stories] == [lang] * count


def test_an_export_finds_a_language_that_begins_late(store, tmp_path, monkeypatch):
    store.commit(
        [scored(*posts("en", "negative", 50), *posts("fr", "positive", 3, FIRST + DAY))], 1
    )
    monkeypatch.setattr(reading, "_PAGES_A_READ", 10)
    write_counts(file := io.StringIO(), store, lang="fr")
    command = "export", "--data-dir", tmp_path, "--lang", "French"
    assert sums(file.getvalue()) == sums(eurosent(*command).stdout) == [3, 0]
    assert "all languages" in eurosent(*command, "alerts").stderr


def test_the_page_offers_the_languages_that_have_counts(page, store, tmp_path):
    history = History(store, Folder(str(tmp_path / "history")))
    store.append_to_history = history.append
    store.commit([scored(*posts("en", "negative", 40))], NOW)
    with serving(store, StillClock(NOW), history=history) as url:
        page.goto(url)
        themes = page.locator("#themes tbody th")
        expect(themes).to_have_text(["Energy", "Housing", "Politics", "Trade"])
        expect(page.locator("#lang")).to_be_hidden()

        store.commit([scored(*posts("de", "positive", 25, FIRST + HOUR, ("trade",)))], NOW)
        page.reload()
        expect(page.locator("#lang option")).to_have_text(["All", "English", "German"])
        page.select_option("#lang", label="German")
        expect(page.locator("h1")).to_contain_text("in German was very positive")
        expect(themes).to_have_text(["Trade"])
        expect(page.locator("#stories-note")).to_have_text("12 of 25 stories.")
        expect(page.locator("#stories li > p", has_text="text de")).to_have_count(12)
        expect(page.locator("#alerts-note")).to_contain_text("all languages")
        assert sums(fetch(url + page.get_attribute("#counts-csv", "href"))[1]) == [25, 0]
