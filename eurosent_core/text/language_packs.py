"""A language is a folder of data: `pack.toml` for its grammar, and lexicons in the other files.

docs/languages.md gives the format. A model keeps its own copy of each pack that it reads with.
"""

import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

import msgspec
import Stemmer
from msgspec import Struct

from eurosent_core.errors import InputError
from eurosent_core.text.lexicon import (
    ENDING_MARKS,
    LANGUAGES_FOLDER,
    Lexicon,
    Lists,
    expand,
    read_lexicons,
    split_phrases,
)
from eurosent_core.text.rules import STOP_WORDS, UNMARKED_NEGATIONS

ENGLISH = "en"
MAX_LANGUAGES = 32
_WORD_LISTS = ("stop_words", "spellings_of_not", "particles")


class Grammar(Struct, frozen=True, forbid_unknown_fields=True):
    """A pack's `pack.toml`. With no `endings`, its lexicon's marks have their English sense."""

    stemmer: str = "none"
    stop_words: list[str] = []
    spellings_of_not: list[str] = []
    endings: Lists = {}
    decimal_comma: bool = False
    compounds: bool = False
    particles: list[str] = []
    late_negators: bool = False
    paired_negators: bool = False
    negators_turn_emoji: bool = False

    def __post_init__(self) -> None:
        if self.stemmer not in (known := ["none", *Stemmer.algorithms()]):
            raise ValueError(f"the stemmer {self.stemmer!r} is none of {', '.join(known)}")
        if unknown := sorted(set(self.endings) - set(ENDING_MARKS)):
            raise ValueError(f"the mark {unknown[0]!r} is none of {' '.join(ENDING_MARKS)}")


class LanguagePack(Struct, frozen=True, forbid_unknown_fields=True):
    """`words` come from training: how many posts held each. They tell the language from others."""

    grammar: Grammar
    lexicon: Lexicon
    words: dict[str, int] = {}

    def spellings(self, phrases: Iterable[str]) -> list[str]:
        return [each for phrase in phrases for each in expand(phrase, self.grammar.endings)]


class LanguageSet(Struct, frozen=True):
    """All that a reader knows. `lexicon` lies over every pack's own, and names all the topics.

    `foreign_words` are frequent in languages that have no pack here.
    """

    packs: dict[str, LanguagePack]
    lexicon: Lexicon
    foreign_words: list[str] = []
    is_format_1: bool = False


def language_set(
    packs: Mapping[str, LanguagePack], lexicon: Lexicon | None = None, foreign: Iterable[str] = ()
) -> LanguageSet:
    names = Lexicon(topics={name: [] for pack in packs.values() for name in pack.lexicon.topics})
    return LanguageSet(dict(packs), names.extended(lexicon or Lexicon()), list(foreign))


# Model files of format 1 hold no grammar. They read every language with this one.
FORMAT_1_GRAMMAR = Grammar(
    "english", sorted(STOP_WORDS), sorted(UNMARKED_NEGATIONS), negators_turn_emoji=True
)


def _read_grammar(folder: Path) -> Grammar:
    path = folder / "pack.toml"
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
        for name in table.keys() & _WORD_LISTS:
            table[name] = split_phrases(msgspec.convert(table[name], str | list[str]))
        return msgspec.convert(table, Grammar)
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not a language's grammar: {error}. See docs/languages.md."
        ) from None


def read_pack(folder: Path) -> LanguagePack:
    """The folder's name is the language's code."""
    return LanguagePack(_read_grammar(folder), read_lexicons(folder))


@cache
def stop_words_of(code: str) -> frozenset[str]:
    """As its built-in pack spells them; none for a language that has no such pack."""
    folders = (path.parent for path in LANGUAGES_FOLDER.glob("*/pack.toml"))
    grammars = (_read_grammar(folder) for folder in folders if folder.name == code)
    return frozenset(word for grammar in grammars for word in grammar.stop_words)


@cache
def built_in_packs() -> dict[str, LanguagePack]:
    """English comes first, so a post with no sign of any language is read as English."""
    folders = [path.parent for path in LANGUAGES_FOLDER.glob("*/pack.toml")]
    folders.sort(key=lambda folder: (folder.name != ENGLISH, folder.name))
    return {folder.name: read_pack(folder) for folder in folders}


@cache
def english_only() -> LanguageSet:
    return language_set({ENGLISH: read_pack(LANGUAGES_FOLDER / ENGLISH)})


def built_in_foreign_words() -> list[str]:
    lines = (LANGUAGES_FOLDER / "foreign.txt").read_text("utf-8").splitlines()
    return sorted({word for line in lines for word in line.partition("#")[0].split()})
