"""An alert as each channel's request body.

Quoted posts are strangers' text: readers must see the words, and nothing in them may notify
anyone, format the message or disguise a link. Lengths are measured after escaping.
"""

import html
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from eurosent.store.losses import KAFKA
from eurosent.store.outbox import Event
from eurosent.wire.published import alert_record
from eurosent_core.alerts.explain import duration
from eurosent_core.alerts.names import topic_name
from eurosent_core.records import Alert, iso_time

Body = dict[str, Any]

SLACK_SECTION = 3000
DISCORD_CONTENT = 2000
DISCORD_NO_PREVIEWS = 4
LONGEST_HEADLINE = 200
LONGEST_QUOTE = 500
MOST_QUOTES = 5
TEST_ID = "test-"

_PLAIN_LINK = re.compile(r"https?://[\w\-.:/%?=&#@+~,]{1,200}", re.ASCII)
_MARKDOWN = re.compile(r"[\\*_~`|<>\[\]#@:-]")


class _Wording(NamedTuple):
    headline: str
    summary: str
    quotes: list[tuple[str, str]]  # each text, and its link or nothing


def headline(alert: Alert, event: Event) -> str:
    if alert.id.startswith(TEST_ID):
        return "Test alert from eurosent"
    subject = topic_name(alert.topic)
    if alert.source == KAFKA:
        return "Posts lost in Kafka"
    if alert.kind == "silence":
        source = alert.source or "a source"
        return f"Silence: {source}" if event == "start" else f"Silence over: {source}"
    if event == "end":
        return f"{'Tone shift' if alert.kind == 'tone' else 'Surge'} over: {subject}"
    if alert.kind == "surge":
        return f"Surge: {subject}"
    return f"Tone {'rose' if alert.direction == 'positive' else 'fell'}: {subject}"


def generic_body(alert: Alert, event: Event) -> Body:
    return {"event": event, "headline": headline(alert, event), **alert_record(alert)}


def slack_body(alert: Alert, event: Event) -> Body:
    words = _wording(alert, event)

    def escaped(text: str) -> str:
        return _cut(text, SLACK_SECTION, lambda letter: html.escape(letter, quote=False))

    def block(kind: str, text: str) -> Body:
        return {"type": kind, "text": {"type": "plain_text", "text": text, "emoji": False}}

    blocks = [
        block("header", _cut(words.headline, 150)),
        block("section", _cut(words.summary, SLACK_SECTION)),
    ]
    for text, link in words.quotes:
        blocks.append(block("section", f"“{_cut(text, LONGEST_QUOTE)}”"))
        if link:
            # Plain text makes no links, and a stranger's words must stay out of Markdown.
            markdown = {"type": "mrkdwn", "text": f"<{escaped(link)}>", "verbatim": True}
            blocks.append({"type": "section", "text": markdown})
    return {
        "text": escaped(f"{words.headline}. {words.summary}"),
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "blocks": blocks,
    }


def discord_body(alert: Alert, event: Event) -> Body:
    words = _wording(alert, event)
    content = f"**{_cut(words.headline, LONGEST_HEADLINE, _without_markdown)}**\n"
    content += _cut(words.summary, DISCORD_CONTENT // 3, _without_markdown)
    for number, (text, link) in enumerate(words.quotes):
        share = (DISCORD_CONTENT - _length(content)) // (len(words.quotes) - number)
        ending = f" <{link}>" if 0 < len(link) < share // 2 else ""
        room = min(share - len(f"\n> {ending}"), LONGEST_QUOTE)
        content += f"\n> {_cut(text, room, _without_markdown)}{ending}"
    return {"content": content, "allowed_mentions": {"parse": []}, "flags": DISCORD_NO_PREVIEWS}


def _wording(alert: Alert, event: Event) -> _Wording:
    if event == "end" and alert.end is not None:
        lasted = duration(alert.end - alert.start)
        summary = f"Ended {_minute(alert.end)}, after {lasted}. The alert was: {alert.summary}"
        return _Wording(headline(alert, event), summary, [])
    quotes = [
        (each.text, each.url if each.url and _PLAIN_LINK.fullmatch(each.url) else "")
        for each in alert.examples[:MOST_QUOTES]
    ]
    return _Wording(headline(alert, event), f"{_minute(alert.time)}: {alert.summary}", quotes)


def _minute(seconds: int) -> str:
    return f"{iso_time(seconds)[:16].replace('T', ' ')} UTC"


def _without_markdown(letter: str) -> str:
    return f"\\{letter}" if _MARKDOWN.match(letter) else letter


def _length(text: str) -> int:
    """In UTF-16 units, the strictest way in which a service may count."""
    return len(text.encode("utf-16-le")) // 2


def _cut(text: str, room: int, escape: Callable[[str], str] = str) -> str:
    r"""One line that fits, with no escape cut in two.

    >>> _cut("a*b\n*c", 9, _without_markdown), _cut("a*b\n*c", 7, _without_markdown)
    ('a\\*b \\*c', 'a\\*b …')
    """
    letters = [escape(letter) for letter in " ".join(text.split())[: room + 1]]
    used = sum(map(_length, letters))
    if used <= room:
        return "".join(letters)
    while letters and used >= room:
        used -= _length(letters.pop())
    return "".join(letters) + "…"
