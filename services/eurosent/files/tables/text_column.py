"""Find the column that holds a plain table's texts, by its name and its cells."""

import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from eurosent.files.tables.headers import is_blank, is_number, mostly
from eurosent.files.tables.names import is_about_another_thing, text_name
from eurosent.files.tables.table import FileTable, Guess
from eurosent.files.values.labels import plain_name
from eurosent.files.values.times import looks_like_time

# Where one of these is empty, another may hold the post. A "comment" may be a labeller's.
_STAND_INS = re.compile(r"text|headline|title|hitsentence|content|body|message|caption|snippet")
_WORDS_OF_A_SENTENCE = 4


class _Rank(NamedTuple):
    """The column with the lowest rank is chosen."""

    is_unlikely: bool
    has_prefix: bool
    place_of_name: int
    prefix_words: int


def text_columns(table: FileTable, taken: Collection[str]) -> Guess:
    """The best column comes first, then those that stand in where it is empty."""
    cells = {name: column for name, column in table.sample.items() if name not in taken and column}
    phrases = _about_the_post(table.holding(_is_phrase, cells))
    sentences = table.holding(_is_sentence, phrases)
    ranks = {
        name: rank
        for name, column in cells.items()
        if (rank := _rank(name, column, name in phrases, bool(sentences)))
    }
    if not ranks:
        unnamed = sentences or phrases
        return Guess(unnamed) if len(unnamed) == 1 else Guess([], sentences)
    best, *others = named = sorted(ranks, key=ranks.__getitem__)
    if all(is_blank(cell) for name in named for cell in cells[name]):
        varied = [name for name in sentences if not repeats_itself(cells[name])]
        return Guess(named + varied) if len(varied) < 2 else Guess([], varied)
    rivals = [name for name in others if ranks[name] == ranks[best] and cells[name] != cells[best]]
    if rivals and ranks[best].has_prefix:
        return Guess([], [best, *rivals])
    return Guess([best, *_stand_ins(table, best, others)])


def _about_the_post(names: list[str]) -> list[str]:
    """Not `user_description`; and `user_comment` only if there is nothing else."""
    return [name for name in names if not is_about_another_thing(name)] or [
        name for name in names if (usual := text_name(name)) and not usual.is_a_description
    ]


def _rank(name: str, cells: Sequence[Any], has_phrases: bool, has_rival: bool) -> _Rank | None:
    """None if the name is not one for texts, or the cells show that it means something else."""
    usual = text_name(name)
    if usual is None or (usual.prefix and not has_phrases):
        return None
    if plain_name(name) == "text":
        is_unlikely = mostly(is_number, cells)
    elif mostly(is_number, cells) or (has_rival and mostly(_is_no_phrase, cells)):
        return None
    else:
        # In a file of comments, "title" is that of the page, and "description" its author's.
        is_unlikely = usual.is_a_description or (usual.alias == "title" and repeats_itself(cells))
    return _Rank(is_unlikely, bool(usual.prefix), usual.rank, len(usual.prefix))


def _stand_ins(table: FileTable, best: str, others: list[str]) -> list[str]:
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
