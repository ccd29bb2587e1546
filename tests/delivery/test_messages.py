import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eurosent.delivery.messages import discord_body, generic_body, headline, slack_body
from tests.delivery.alerts import T, alert

LOUD = "@everyone <!here> <@123> [bank](https://evil.example) **euro** crash"
texts = st.builds(
    lambda part, times: part * times,
    st.text("a *_\\<&\n😀", min_size=1, max_size=6),
    st.sampled_from([1, 60, 390, 2000]),
)


def test_slack_readers_see_the_words_and_nobody_is_notified():
    body = slack_body(alert(texts=[LOUD], summary="Led by <!here> & co"), "start")
    *words, link = [block["text"] for block in body["blocks"]]
    assert {text["type"] for text in words} == {"plain_text"}
    assert LOUD in words[-1]["text"]
    assert link["text"] == "<https://n.example/1>"
    assert body["text"].endswith("Led by &lt;!here&gt; &amp; co")
    assert "link_names" not in body


def test_a_storys_link_can_be_clicked_in_slack():
    body = slack_body(alert(url="https://n.example/a_b?x=1&y=2"), "start")
    link = {"type": "mrkdwn", "text": "<https://n.example/a_b?x=1&amp;y=2>", "verbatim": True}
    assert body["blocks"][-1] == {"type": "section", "text": link}


def test_discord_readers_see_the_words_and_nobody_is_notified():
    body = discord_body(alert(texts=[LOUD]), "start")
    quote = body["content"].splitlines()[-1].removeprefix("> ")
    quote = quote.removesuffix(" <https://n.example/1>")
    assert re.sub(r"\\(.)", r"\1", quote) == LOUD
    assert not set("@<[*") & set(re.sub(r"\\.", "", quote))
    assert (body["allowed_mentions"], body["flags"]) == ({"parse": []}, 4)


@pytest.mark.parametrize("url", ["javascript:alert(1)", "https://n.example/> @everyone"])
def test_a_link_that_is_not_plain_is_left_out(url):
    for body in (discord_body, slack_body):
        assert body(alert(url=url), "start") == body(alert(url=None), "start")


@given(st.lists(texts, max_size=7), texts)
def test_any_alert_fits_after_escaping_and_keeps_its_headline_and_quotes(quotes, summary):
    long = alert(texts=quotes, summary=summary, url="https://n.example/" + "a" * 120)
    content = discord_body(long, "start")["content"]
    assert len(content.encode("utf-16-le")) <= 2 * 2000
    assert content.startswith("**Tone fell\\: Greece**\n")
    assert content.count("\n> ") == min(len(quotes), 5)
    assert "\\" not in re.sub(r"\\[^\w\s…]|\\_", "", content)
    slack = slack_body(long, "start")
    assert slack["text"].startswith("Tone fell: Greece")
    assert all(0 < len(block["text"]["text"]) <= 3000 for block in slack["blocks"])


@pytest.mark.parametrize(
    ("changes", "start", "end"),
    [
        ({"direction": "positive"}, "Tone rose: Greece", "Tone shift over: Greece"),
        ({"kind": "surge", "topic": "banks"}, "Surge: banks", "Surge over: banks"),
        ({"kind": "silence", "source": "x"}, "Silence: x", "Silence over: x"),
    ],
)
def test_headlines(changes, start, end):
    assert [headline(alert(**changes), event) for event in ("start", "end")] == [start, end]


def test_the_end_says_when_and_the_generic_body_lets_a_receiver_drop_repeats():
    ended = alert(end=T + 3 * 3600 - 600)
    assert "Ended 2026-11-03 12:00 UTC, after 3 hours" in slack_body(ended, "end")["text"]
    body = generic_body(ended, "end")
    assert (body["id"], body["event"], body["end"]) == ("tone-gr-1", "end", "2026-11-03T12:00:00Z")
    assert body["examples"][0]["text"] == "Greek talks collapse"
