"""Labels and column names as people write them."""

import unicodedata
from typing import Any

_SPELLINGS = {
    "positive": "positive pos p + ++ bullish good positiv positif positivo",
    "negative": "negative neg - -- − – — bearish bad negativ négatif negativo",
    "neutral": "neutral neu neut ntr = neutre neutro neutrale",
}
_CLASS_OF = {word: name for name, words in _SPELLINGS.items() for word in words.split()}
_DEGREES = ("very ", "extremely ", "strongly ", "slightly ", "somewhat ", "mildly ", "moderately ")


def plain_name(name: object) -> str:
    """
    >>> plain_name(" Created_At "), plain_name("Time (UTC)")
    ('createdat', 'timeutc')
    """
    return "".join(filter(str.isalnum, str(name).casefold()))


def plain_value(value: Any) -> str:
    """One spelling for a cell, whichever program saved it.

    >>> plain_value(" Bullish "), plain_value(1.0), plain_value("+1"), plain_value("−1,00")
    ('bullish', '1', '1', '-1')
    """
    text = unicodedata.normalize("NFKC", "" if value is None else str(value))
    text = " ".join(text.casefold().split())
    try:
        number = float(text.replace("−", "-").replace(",", "."))
    except ValueError:
        return text
    return f"{number:g}" if abs(number) < 1e6 else text


def class_of(value: Any) -> str | None:
    """The class that a word names. A number names none."""
    word = plain_value(value).rstrip(".")
    for degree in _DEGREES:
        word = word.removeprefix(degree)
    return _CLASS_OF.get(word)
