"""The word lists: what a phrase does in a sentence, what it hints at, and its topics.

A lexicon is TOML with the tables `roles`, `cues` and `topics`. Each value is a list of
phrases, or one string of them with commas between. A star stands for regular endings, a
plus for the plural, and a slash for a choice. A language may give the marks its own endings.

>>> sorted(expand("job cut*"))[:3]
['job cut', 'job cuted', 'job cuting']
>>> expand("beat/tops forecasts")
['beat forecasts', 'tops forecasts']
>>> expand("steig*", {"*": ["t", "en"]})
['steigt', 'steigen']
"""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, product
from pathlib import Path

import msgspec
from msgspec import Struct

from eurosent_core.errors import InputError
from eurosent_core.text.clauses import ROLES
from eurosent_core.text.phrases import LEXICON_CUES

LANGUAGES_FOLDER = Path(__file__).parent / "languages"
ENDING_MARKS = "*+~^"
MAX_SPELLINGS = 2000

Lists = dict[str, list[str]]


class Lexicon(Struct, frozen=True, forbid_unknown_fields=True):
    """A phrase has one role, the last that it is given, but any number of cues and topics."""

    roles: list[tuple[str, list[str]]] = []
    cues: Lists = {}
    topics: Lists = {}

    def __post_init__(self) -> None:
        roles = [role for role, _ in self.roles]
        for names, allowed in (roles, ROLES), (self.cues, LEXICON_CUES):
            if unknown := sorted(set(names) - set(allowed)):
                raise ValueError(f"{unknown[0]!r} is none of {', '.join(allowed)}")

    def phrases(self) -> Iterator[str]:
        roles = (listed for _, listed in self.roles)
        return chain(*roles, *self.cues.values(), *self.topics.values())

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
            table: {name: split_phrases(value) for name, value in entries.items()}
            for table, entries in tables.items()
        }
        return msgspec.convert(lists | {"roles": list(lists.get("roles", {}).items())}, Lexicon)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a lexicon: {error}. See docs/classifier.md.") from None


def split_phrases(value: str | list[str]) -> list[str]:
    phrases = value.replace("\n", ",").split(",") if isinstance(value, str) else value
    return [phrase.strip() for phrase in phrases if phrase.strip()]


def read_lexicons(folder: Path) -> Lexicon:
    """A language's lexicons, laid over the one that all languages share."""
    lexicon = read_lexicon(LANGUAGES_FOLDER / "shared.toml")
    for path in sorted(folder.glob("*.toml")):
        if path.name != "pack.toml":
            lexicon = lexicon.extended(read_lexicon(path))
    return lexicon


@cache
def built_in_lexicon() -> Lexicon:
    """The English one."""
    return read_lexicons(LANGUAGES_FOLDER / "en")


def expand(phrase: str, endings: Mapping[str, Sequence[str]] | None = None) -> list[str]:
    """Every spelling of a phrase. Some are no words, and simply never match."""
    if not endings and "*" not in phrase and "+" not in phrase and "/" not in phrase:
        return [phrase]
    choices, spellings = [], 1
    for word in phrase.split():
        choices.append([form for each in word.split("/") for form in _inflections(each, endings)])
        spellings *= len(choices[-1])
    if spellings > MAX_SPELLINGS:
        raise InputError(f"The phrase {phrase!r} has over {MAX_SPELLINGS} spellings. Split it.")
    return [" ".join(words) for words in product(*choices)]


def plural(word: str) -> str:
    if word.endswith("y") and word[-2:-1] not in "aeou":
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "z", "ch", "sh")) else "s")


def _inflections(word: str, endings: Mapping[str, Sequence[str]] | None) -> list[str]:
    if not endings:
        return _english_inflections(word)
    return [word[:-1] + ending for ending in endings[word[-1]]] if word[-1:] in endings else [word]


def _english_inflections(word: str) -> list[str]:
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
