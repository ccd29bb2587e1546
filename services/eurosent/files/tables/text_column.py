"""Find the column that holds a plain table's texts, by its name and its cells."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from eurosent.files.layouts.known import DESCRIPTIONS
from eurosent.files.tables.headers import is_blank, is_number, mostly
from eurosent.files.tables.names import is_about_another_thing, text_name
from eurosent.files.tables.table import Guess, Table
from eurosent.files.values.labels import plain_name
from eurosent.files.values.times import looks_like_time

# Where one of these is empty, another may hold the post. A "comment" may be a labeller's.
_STAND_INS = re.compile(r"text|headline|title|hitsentence|content|body|message|caption|snippet")
_WORDS_OF_A_SENTENCE = 4


def text_columns(table: Table, taken: Collection[str]) -> Guess:
    """The best column comes first, then those that stand in where it is empty."""
    cells = {name: column for name, column in table.sample.items() if name not in taken and column}
    phrases = {name for name in cells if mostly(_is_phrase, cells[name])}
    about_the_post = [
        name for name in cells if name in phrases and not is_about_another_thing(name)
    ]
    sentences = [name for name in about_the_post if mostly(_is_sentence, cells[name])]

    likelihood = {}  # the lowest is best
    for name, column in cells.items():
        usual = text_name(name)
        if usual is None or (usual.prefix and name not in about_the_post):
            continue
        if plain_name(name) == "text":
            is_unlikely = mostly(is_number, column)
        elif mostly(is_number, column) or (sentences and mostly(_is_no_phrase, column)):
            continue
        else:
            # In a file of comments, "title" is that of the page, and "description" its author's.
            is_a_pages = usual.alias == "title" and repeats_itself(column)
            is_unlikely = is_a_pages or usual.alias in DESCRIPTIONS.split()
        likelihood[name] = (is_unlikely, bool(usual.prefix), usual.rank, len(usual.prefix))
    named = sorted(likelihood, key=likelihood.__getitem__)

    if not any(not is_blank(cell) for name in named for cell in cells[name]):
        unnamed = sentences or about_the_post
        if len(unnamed) == 1:
            return Guess(unnamed)
        if not named:
            return Guess([], sentences)
    best, *others = named
    rivals = [n for n in others if likelihood[n] == likelihood[best] and cells[n] != cells[best]]
    if rivals and likelihood[best][1]:
        return Guess([], [best, *rivals])
    return Guess([best, *_stand_ins(table, best, others)])


def _stand_ins(table: Table, best: str, others: list[str]) -> list[str]:
    """A monitoring service gives an article a headline, but a tweet only a sentence."""
    cells = table.sample[best]
    if all(map(is_blank, cells)):
        return others
    if best == "text" and not any(map(is_blank, cells)):
        return []
    names = {name: usual for name in [best, *others] if (usual := text_name(name))}
    return [
        name
        for name in others
        if names[name].prefix == names[best].prefix and _STAND_INS.search(names[name].alias)
    ]


def repeats_itself(cells: Sequence[Any]) -> bool:
    filled = [str(cell) for cell in cells if not is_blank(cell)]
    return 0 < 2 * len(set(filled)) <= len(filled)


def _is_phrase(cell: Any) -> bool:
    has_words = isinstance(cell, str) and len(cell.split()) > 1
    return has_words and not is_number(cell) and not looks_like_time(cell)


def _is_no_phrase(cell: Any) -> bool:
    return not _is_phrase(cell)


def _is_sentence(cell: Any) -> bool:
    return len(str(cell).split()) >= _WORDS_OF_A_SENTENCE
