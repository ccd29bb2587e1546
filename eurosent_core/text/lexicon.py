"""The word lists: what a phrase does in a sentence, what it hints at, and its topics.

A lexicon is TOML with the tables `roles`, `cues` and `topics`. Each value is a list of
phrases, or one string of them with commas between. A star stands for regular endings, a
plus for the plural, and a slash for a choice.

>>> sorted(expand("job cut*"))[:3]
['job cut', 'job cuted', 'job cuting']
>>> expand("beat/tops forecasts")
['beat forecasts', 'tops forecasts']
"""

import tomllib
from functools import cache
from itertools import product
from pathlib import Path

import msgspec
from msgspec import Struct

from eurosent_core.errors import InputError
from eurosent_core.text.clauses import ROLES
from eurosent_core.text.phrases import CUES

LEXICON_FOLDER = Path(__file__).parent / "languages" / "en"
MAX_TOPICS = 63
MAX_SPELLINGS = 2000

Lists = dict[str, list[str]]


class Lexicon(Struct, frozen=True, forbid_unknown_fields=True):
    """A phrase has one role, the last that it is given, but any number of cues and topics."""

    roles: list[tuple[str, list[str]]] = []
    cues: Lists = {}
    topics: Lists = {}

    def __post_init__(self) -> None:
        for names, allowed in (([role for role, _ in self.roles], ROLES), (self.cues, CUES)):
            if unknown := sorted(set(names) - set(allowed)):
                raise ValueError(f"{unknown[0]!r} is none of {', '.join(allowed)}")

    def extended(self, other: "Lexicon") -> "Lexicon":
        return Lexicon(
            self.roles + other.roles,
            _merged(self.cues, other.cues),
            _merged(self.topics, other.topics),
        )


def _merged(first: Lists, second: Lists) -> Lists:
    return {name: first.get(name, []) + second.get(name, []) for name in first | second}


def read_lexicon(path: Path) -> Lexicon:
    try:
        tables = msgspec.convert(
            tomllib.loads(path.read_text("utf-8-sig")), dict[str, dict[str, str | list[str]]]
        )
        lists = {
            table: {name: _phrases(value) for name, value in entries.items()}
            for table, entries in tables.items()
        }
        return msgspec.convert(lists | {"roles": list(lists.get("roles", {}).items())}, Lexicon)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a lexicon: {error}. See docs/classifier.md.") from None


def _phrases(value: str | list[str]) -> list[str]:
    phrases = value.replace("\n", ",").split(",") if isinstance(value, str) else value
    return [phrase.strip() for phrase in phrases if phrase.strip()]


@cache
def built_in_lexicon() -> Lexicon:
    lexicon = Lexicon()
    for path in sorted(LEXICON_FOLDER.glob("*.toml")):
        lexicon = lexicon.extended(read_lexicon(path))
    return lexicon


def expand(phrase: str) -> list[str]:
    """Every spelling of a phrase. Some are not English, and simply never match."""
    if "*" not in phrase and "+" not in phrase and "/" not in phrase:
        return [phrase]
    choices, spellings = [], 1
    for word in phrase.split():
        choices.append([form for choice in word.split("/") for form in _inflections(choice)])
        spellings *= len(choices[-1])
    if spellings > MAX_SPELLINGS:
        raise InputError(f"The phrase {phrase!r} has over {MAX_SPELLINGS} spellings. Split it.")
    return [" ".join(words) for words in product(*choices)]


def plural(word: str) -> str:
    if word.endswith("y") and word[-2:-1] not in "aeou":
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "z", "ch", "sh")) else "s")


def _inflections(word: str) -> list[str]:
    if word.endswith("+"):
        return [word[:-1], plural(word[:-1])]
    if not word.endswith("*") or len(word) < 3:
        return [word]
    word = word[:-1]
    if word.endswith("e"):
        return [word, word + "s", word + "d", (word if word[-2] == "e" else word[:-1]) + "ing"]
    if plural(word).endswith("ies"):
        return [word, plural(word), word[:-1] + "ied", word + "ing"]
    forms = [word, plural(word), word + "ed", word + "ing"]
    if word[-1] in "bdglmnprt" and word[-2] in "aeiou" and word[-3:-2] not in "aeio":
        forms += [word + word[-1] + "ed", word + word[-1] + "ing"]
    return forms
