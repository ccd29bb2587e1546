"""Undo what services do to a text on its way out."""

import html
import re
from typing import Any

# Only with the semicolon: html.unescape alone would turn a link's "&para=1" into "¶=1".
_ENTITY = re.compile(r"&#?\w{1,32};")
_BREAK = re.compile(r"</(?:p|li|blockquote|h\d)>|<br\s*/?>", re.IGNORECASE)
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")


def without_entities(text: str) -> str:
    """
    >>> without_entities("S&amp;P says &amp;lt;")
    'S&P says &lt;'
    """
    return _ENTITY.sub(_character, text) if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    return html.unescape(entity[0])


def without_html(text: str) -> str:
    """Tags go without a trace, since a hashtag is split over several.

    >>> without_html("<p>Pay &amp; prices</p><p><a>#<span>ECB</span></a></p>")
    'Pay & prices\\n#ECB'
    """
    return without_entities(_TAG.sub("", _BREAK.sub("\n", text))).strip()


def without_outlet(title: str, outlet: str) -> str:
    """Google News and its like add the outlet's name, which makes Japan's news Ireland's.

    >>> without_outlet("Japan shrinks - The Irish Times", "The Irish Times")
    'Japan shrinks'
    """
    rest = title.removesuffix(outlet)
    return rest[:-3] if rest[-3:] in (" - ", " | ", " – ", " — ") and rest[:-3] else title


def joined_pieces(text: Any) -> Any:
    """Telegram cuts a text wherever its style changes. Other values stay as they are.

    >>> joined_pieces([{"type": "bold", "text": "Orders"}, " plunge"])
    'Orders plunge'
    """
    if type(text) is not list:
        return text
    pieces: list[Any] = [each.get("text") if type(each) is dict else each for each in text]
    if not all(type(each) is str for each in pieces):
        return text
    # A list of bare strings is one of paragraphs.
    return ("\n" if pieces == text else "").join(pieces)


def without_twarc_escapes(text: str) -> str:
    return without_entities(text.replace("\\n", "\n"))
