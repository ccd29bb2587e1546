"""The list of a point's stories is as long as its count, or says how many have lost their text."""

import random
import threading
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from eurosent.history import upkeep
from eurosent.history.folder import Folder
from eurosent.history.history import History
from eurosent.web import server
from eurosent_core.counting.scored import Reading
from eurosent_core.records import CLASSES, Deletion
from tests.store.made import DAY as FIRST
from tests.store.made import NOW, Made, scored
from tests.web.harness import DAY, HOUR, StillClock, fetch, fetch_json, serving

WHOLE = {"from": FIRST, "to": FIRST + 3 * DAY}


@pytest.fixture
def history(store, tmp_path):
    history = History(store, Folder(str(tmp_path / "history")))
    store.append_to_history = history.append
    return history


@pytest.fixture
def url(history):
    with serving(history.store, StillClock(NOW), history=history) as url:
        yield url


def add(history, made=(), deleted=(), merge=False):
    history.store.commit([scored(*made, deletions=[Deletion("test", id) for id in deleted])], NOW)
    if merge:
        upkeep.merge(history, [*history.committed_pieces().values()])


def crowd(count, time=FIRST + HOUR, name="p", **more):
    """Far more than the five examples that the store keeps of a bucket."""
    return [Made(f"{name}{n}", time + n % 3, f"story {name}{n}", **more) for n in range(count)]


def listed(url, **query):
    """Every page's stories, and the first page's answer."""
    query, pages = WHOLE | {"limit": 40} | query, []
    while not pages or pages[-1]["more_before"]:
        pages.append(page := fetch_json(f"{url}api/stories?{urlencode(query)}"))
        query |= {"to": page["more_before"]} | ({"skip": page["skip"]} if "skip" in query else {})
        assert "skip" not in query or len(page["stories"]) <= query["limit"]
    return [story["id"] for page in pages for story in page["stories"]], pages[0]


def test_a_list_has_the_earliest_copy_of_each_day_whatever_is_chosen(history, url, monkeypatch):
    monkeypatch.setattr(upkeep, "PART_POSTS", 70)
    draw = random.Random(1)
    posts = [
        Made(
            str(n), FIRST + second, f"{'oil' if story % 2 else 'turmoil'} {story}",
            draw.choice([*CLASSES, "irrelevant"]), tuple(draw.sample(["de", "gr"], story % 3)),
            lang=draw.choice(["en", "de"]),
        )
        for n, second in enumerate(draw.sample(range(3 * DAY), 900))
        for story in [draw.randrange(150)]
    ]  # fmt: skip
    for start in range(0, 900, 100):
        add(history, posts[start : start + 100], merge=start < 600)
    earliest = {}
    for post in sorted(posts, key=lambda post: post.time):
        if post.label != "irrelevant":
            earliest.setdefault((post.time // DAY, post.story), post)

    for _ in range(40):
        start, end = sorted(draw.sample(range(FIRST, FIRST + 3 * DAY + 1, 900), 2))
        topic, lang = draw.choice(["all", "gr"]), draw.choice(["", "de"])
        label, q = draw.choice(["", "negative"]), draw.choice(["", "OIL"])
        wanted = [
            post.id
            for post in reversed(earliest.values())
            if start <= post.time < end and topic in ("all", *post.topics)
            if lang in ("", post.lang) and label in ("", post.label)
            if post.story.startswith(q.lower())
        ]
        found, page = listed(
            url, **{"from": start, "to": end}, topic=topic, lang=lang, label=label, q=q
        )
        assert (found, page["total"]) == (wanted, None if q else len(wanted))


@pytest.mark.parametrize("paging", [{}, {"skip": 0}])
def test_paging_through_one_busy_second_misses_and_repeats_nothing(history, url, paging):
    add(history, posts := crowd(300) + crowd(7, FIRST + DAY, "q"))
    assert sorted(listed(url, **paging)[0]) == sorted(post.id for post in posts)


@pytest.mark.parametrize("merge", [False, True])
def test_a_deleted_text_is_hidden_at_once(history, url, merge):
    add(history, crowd(20), merge=merge)
    assert listed(url, q="p7")[0] == ["p7"]
    add(history, deleted=["p7"], merge=merge)
    found, page = listed(url)
    assert (listed(url, q="p7")[0], "p7" in found, len(found), page["total"]) == ([], False, 19, 20)


def test_a_story_is_listed_under_the_label_that_its_topic_counts(history, url):
    readings = (Reading("tone", "de", "positive"),)
    add(history, [Made("a", topics=("de", "gr"), readings=readings), Made("b", topics=("de",))])
    assert listed(url, topic="de", label="positive")[0] == ["a"]
    assert listed(url, topic="de", label="negative")[0] == ["b"]
    assert listed(url, topic="gr", label="negative")[0] == ["a"]


def test_examples_stand_in_for_what_was_counted_before_the_history_began(history, url):
    history.store.append_to_history = None
    add(history, crowd(3, name="old") + crowd(2, FIRST + DAY, "morning"))
    history.store.append_to_history = history.append
    add(history, crowd(90, FIRST + DAY + HOUR), merge=True)
    found, page = listed(url)
    assert len(set(found)) == len(found) == page["total"] == 95
    assert listed(url, q="morning1")[0] + listed(url, q="old2")[0] == ["morning1", "old2"]


def test_a_poll_reads_only_the_files_that_are_new(history, url, monkeypatch):
    for n in range(10):
        add(history, crowd(2, name=f"p{n}-"), merge=n == 4)
    listed(url)
    add(history, crowd(1))
    opened, open_file = [], history.folder.open
    monkeypatch.setattr(history.folder, "open", lambda n: opened.append(n) or open_file(n))
    assert len(listed(url)[0]) == 21
    assert len([name for name in opened if not name.startswith("_deleted")]) == 1


def test_a_history_that_fails_or_hangs_is_named_and_the_rest_is_served(history, url, monkeypatch):
    add(history, crowd(3))
    released = threading.Event()

    class Away:
        def get_file_info(self, _):
            released.wait(30)
            raise OSError("Could not connect")

    monkeypatch.setattr(history.folder, "_files", Away())
    with monkeypatch.context() as patch:
        patch.setattr(server, "LONGEST_WAIT_S", 0.01)
        answers = [fetch(url + "api/stories") for _ in range(12)]
    assert fetch(url + "api/view")[0] == 200
    released.set()
    answers.append(fetch(url + "api/stories"))
    assert all(status == 503 and history.folder.title in text for status, text, _ in answers)
    assert "Could not connect" in answers[-1][1]


def test_a_click_on_a_point_lists_all_its_stories(page, history, url):
    add(history, crowd(130, FIRST + 36 * HOUR) + crowd(9, FIRST, "q"), merge=True)
    add(history, deleted=["p1", "p2"])
    page.goto(f"{url}?{urlencode(WHOLE)}&q=q1")
    stories = page.locator("#stories li")
    expect(stories).to_have_count(1)
    box = page.locator("#chart").bounding_box()
    page.click("#chart", position={"x": 40 + 0.51 * (box["width"] - 46), "y": 150})
    expect(page.locator("#point-name")).to_contain_text("27 Jul 2012, 12:00 to")
    for shown in 50, 100:
        expect(page.locator("#stories-note")).to_have_text(f"{shown} of 130 stories.")
        page.click("#more")
    expect(stories).to_have_count(128)
    expect(page.locator("#stories-lost")).to_have_text("2 more have lost their text.")
    expect(page.locator("#more")).to_be_hidden()
    page.click("#unpick")
    expect(page.locator("#stories-note")).to_have_text("12 of 139 stories.")
    page.focus("#chart")
    page.keyboard.press("Home")
    page.keyboard.press("Enter")
    expect(stories).to_have_count(9)
    page.route("**/api/stories*", lambda route: route.abort())
    page.keyboard.press("End")
    page.keyboard.press("Enter")
    expect(page.locator("#problem")).to_contain_text("Could not load the stories.")
    expect(stories).to_have_count(0)


def test_a_damaged_file_is_named_on_the_page_until_it_is_gone(page, history, url):
    add(history, crowd(8) + crowd(60, FIRST + DAY, "q"), merge=True)
    part = history.folder.local / "day=2012-07-27/0000.parquet"
    part.write_bytes(part.read_bytes()[:500])
    page.goto(f"{url}?{urlencode(WHOLE)}")
    expect(page.locator("#damage")).to_contain_text(f"{part} is damaged")
    assert {f"p{n}" for n in range(8)} < set(listed(url)[0])
    part.unlink()
    assert listed(url)[1]["damaged"] == []
