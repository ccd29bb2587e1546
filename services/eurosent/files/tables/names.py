"""What a column's name says, also behind a prefix such as `article_` or `data.snippet.`."""

import re
from functools import lru_cache
from typing import NamedTuple

from eurosent.files.layouts.known import ALIASES, DESCRIPTIONS

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_EMPTY_ENDINGS = ("main", "original", "plain", "raw", "rendered", "value")  # as in title.rendered
_TEXT_RANKS = {alias: rank for rank, alias in enumerate(ALIASES["text"].split())}
# Elasticsearch keeps the record itself under `_source`.
_OTHER_THINGS = re.compile(
    r"(?i)user|author|account|profile|channel|(?<!\b_)source|query|quoted|parent|flair|categor|location"
    r"|^bio$|^page[ _]|label|(?<!t)error"
)
_OTHER_TIMES = re.compile(
    r"(?i)scrap|crawl|collect|retriev|fetch|export|ingest|updat|modif|(?<!cr)edit|delet|expir"
)
_TIME_WORD = re.compile(r"(?i)date|time|created|publish|posted|unix|epoch|utc")


class TextName(NamedTuple):
    """A name that ends in `alias`, the usual name for texts at place `rank`."""

    rank: int
    alias: str
    prefix: tuple[str, ...]

    @property
    def is_a_description(self) -> bool:
        return self.alias in DESCRIPTIONS.split()


@lru_cache(maxsize=4096)
def text_name(name: str) -> TextName | None:
    """
    >>> [text_name(each)[1:] for each in ("Full Text", "response.webTitle", "title.rendered")]
    [('fulltext', ()), ('title', ('response', 'web')), ('title', ())]
    """
    words = [word.casefold() for word in _WORD_BREAK.split(name[-200:]) if word]
    if words[1:] and words[-1] in _EMPTY_ENDINGS:
        words.pop()
    for start in range(len(words)):
        if (alias := "".join(words[start:])) in _TEXT_RANKS:
            return TextName(_TEXT_RANKS[alias], alias, tuple(words[:start]))
    return None


def is_about_another_thing(name: str) -> bool:
    """Such as the post's author, or a post that it quotes."""
    return bool(_OTHER_THINGS.search(name))


def names_a_time(name: str) -> bool:
    return bool(_TIME_WORD.search(name))


def names_another_time(name: str) -> bool:
    """Such as when an account was made, or a page was scraped."""
    return bool(_OTHER_TIMES.search(name)) or is_about_another_thing(name)
