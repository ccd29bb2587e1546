"""The terms and stories that explain an alert."""

from eurosent_core.alerts.drivers import drivers, first_copies
from eurosent_core.records import Example


def stories(*texts, label="negative", first=0):
    return [
        Example(key, key, key, label, 0.0, ("gr",), "wire", str(key), text, None)
        for key, text in enumerate(texts, start=first)
    ]


USUAL = stories(*(f"Greece talks go on, day {day}" for day in range(20)), first=100)
SHOCK = stories(
    "UPDATE 1-Fitch cuts Greece to junk",
    "UPDATE 2-Fitch cuts Greece to junk https://t.co/abc",
    "Banks in Greece slide after the junk rating from Fitch",
    "Junk status lifts borrowing costs for Greece",
    "Ferry strike in Greece",
)


def test_terms_are_what_is_new_not_what_is_always_there():
    terms, _ = drivers(SHOCK, USUAL, "negative")
    assert terms == ("junk", "fitch", "cuts")


def test_retellings_of_one_story_are_quoted_once_and_the_stray_one_comes_last():
    _, quoted = drivers(SHOCK, USUAL, "negative")
    assert sum("cuts" in story.text for story in quoted) == 1
    assert quoted[-1].text == "Ferry strike in Greece"


def test_stories_that_point_the_alert_s_way_are_preferred():
    good = stories("Fitch praises junk buyers", "Fitch lifts junk", label="positive", first=50)
    _, quoted = drivers(SHOCK + good, USUAL, "negative")
    assert {story.label for story in quoted} == {"negative"}


def test_three_stories_are_quoted_even_if_they_are_alike():
    _, quoted = drivers(stories(*(f"Greek output falls {n}%" for n in range(9))), [], "negative")
    assert len(quoted) == 3


def test_a_story_that_returns_in_later_buckets_stands_once():
    again = Example(9, SHOCK[0].story, 999, "negative", 0.0, (), "wire", "9", "copy", None)
    assert first_copies([again, *SHOCK]) == SHOCK


def test_nothing_to_quote_is_no_error():
    assert drivers([], [], None) == ((), ())
