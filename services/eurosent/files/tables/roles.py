"""Which column of a plain table holds what: by its name if that is usual, else by its cells."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from eurosent.files.layouts.known import ALIASES
from eurosent.files.tables.headers import are_values, is_blank, is_number, mostly
from eurosent.files.tables.names import text_name
from eurosent.files.tables.table import FileTable, Guess, Roles
from eurosent.files.tables.text_column import repeats_itself, text_columns
from eurosent.files.tables.time_column import TIME_ROLES, is_bare_date, is_time, time_column
from eurosent.files.values.countries import country_code
from eurosent.files.values.labels import class_of, plain_name, plain_value
from eurosent.files.values.numbers import bare, is_missing

_APP_OR_LINK = re.compile(r"https?://|<a |Twitter (?:for|Web)|TweetDeck")
_SOURCE_NAME = re.compile(r"[a-z0-9_-]*")
_SURELY_POSTS = re.compile(r"(?i)text|tweet|headline|post|message")
_TRUE_LABEL = re.compile(r"(?i)gold|tru(?:e|th)|actual|manual|human|correct")
_GUESSED_LABEL = re.compile(r"(?i)pred|model|vader|blob|bert")
_DETAILS = ("id", "author", "url", "lang", "outlet", "edited", "relevant")


def guessed_roles(table: FileTable) -> dict[str, Guess]:
    sample = table.sample
    time = time_column(table)
    label = _labels(table, table.named(ALIASES["label"]), table.named(ALIASES["text"])[:1])[:1]
    text = text_columns(table, taken=time.columns + label)
    if text.columns and time.columns and _are_remarks(table, text.columns[0], time.columns[0]):
        text = Guess([])
    if not text.columns:
        time = Guess(time.columns)  # a series may well have two dates, such as start and end
    if not label and all(name.isdecimal() for name in sample):
        label = [name for name in table.holding(is_number, sample) if _are_codes(sample[name])]
    named = {role: _named(table, role, text.columns) for role in _DETAILS} | {"label": label}
    named["home"] = _home_columns(table)
    if _has_own_sources(table):
        named |= {"source": source_column(table), "outlet": []}
    return {"text": text, "time": time} | {role: Guess(names[:1]) for role, names in named.items()}


def _named(table: FileTable, role: str, texts: list[str]) -> list[str]:
    """By a usual name, or by one with the texts' prefix: `post_id` beside `post_body`."""
    usual = text_name(texts[0]) if texts else None
    words = usual.prefix if usual else ()
    prefixes = ["".join(words[:end]) for end in (0, *range(len(words), 0, -1))]
    aliases = " ".join(prefix + alias for prefix in prefixes for alias in ALIASES[role].split())
    return [name for name in table.named(aliases) if table.sample[name]]


def _home_columns(table: FileTable) -> list[str]:
    """Those named so, unless they hold something else, such as a link, a yes or no, or a team."""

    def holds_countries(name: str) -> bool:
        # Each value counts once, or a column of yes and no would mostly be Norway.
        values = {str(cell).strip() for cell in table.sample[name] if not is_missing(cell)}
        values -= {"", "None"}
        return not values or 2 * len(list(filter(country_code, values))) > len(values)

    if table.named("away awayteam visitor"):
        return []
    return list(filter(holds_countries, table.named(ALIASES["home"])))


def source_column(table: FileTable) -> list[str]:
    """The column named so, unless it holds X's apps, or links."""
    return [
        name
        for name in table.named(ALIASES["source"])
        if not any(_APP_OR_LINK.search(str(cell)) for cell in table.sample[name])
    ][:1]


def _has_own_sources(table: FileTable) -> bool:
    """Outside our own layout, "source" means an outlet, and outlets must share one baseline."""
    if not {"time", "text", "source"} <= table.sample.keys():
        return False
    return table.is_json or all(
        _SOURCE_NAME.fullmatch(str(c or "")) for c in table.sample["source"]
    )


def series_columns(table: FileTable, roles: Roles) -> list[str]:
    """The columns of numbers, without the dates or a count of the rows."""

    def is_a_count(name: str) -> bool:
        cells = table.sample[name][:9]
        start = "".join(map(plain_value, cells))
        is_unnamed = plain_name(name) in ("1", "unnamed0", "index")
        return start in "0123456789" and len(start) == len(cells) > (0 if is_unnamed else 8)

    def starts_later(cells: Sequence[Any]) -> bool:
        return mostly(lambda cell: is_missing(cell) and cell != "-", cells[-25:])

    dates = [name for role in TIME_ROLES for name in roles.get(role, ())]
    names = [name for name in table.sample if name not in dates]
    found = [name for name in names if are_values(table.sample[name]) and not is_a_count(name)]
    return found and found + [n for n in names if n not in found and starts_later(table.sample[n])]


def _are_remarks(table: FileTable, texts: str, times: str) -> bool:
    """Beside daily values, a column that is mostly empty or repeats itself holds no posts."""
    cells = table.sample[texts]
    is_sparse = 2 * sum(map(is_blank, cells)) >= len(cells)
    if _SURELY_POSTS.search(texts) or not (is_sparse or repeats_itself(cells)):
        return False
    is_daily = mostly(is_bare_date, list(filter(is_time, table.sample[times])))
    others = (name for name in table.sample if name != times)
    return is_daily and any(_are_measurements(table, name) for name in others)


def _are_measurements(table: FileTable, name: str) -> bool:
    """Whether a column's numbers have decimals or a name such as Close, unlike ids and likes."""
    cells = table.sample[name]
    has_decimals = any(re.search(r"[.,]\d*[1-9]\d*$", bare(cell) or "") for cell in cells)
    return (has_decimals or name in table.named(ALIASES["value"])) and are_values(cells)


def _labels(table: FileTable, usual: list[str], texts: list[str]) -> list[str]:
    """The columns of labels, likeliest first. A model's output beside them is not one."""
    sample = table.sample
    words = table.holding(class_of, (name for name in sample if name not in texts))
    stated = [*filter(_TRUE_LABEL.search, words), *(name for name in usual if name in words)]
    if stated:
        return stated
    words = [name for name in words if not _GUESSED_LABEL.search(name)] or ([] if usual else words)
    if codes := [name for name in table.holding(is_number, usual) if _are_codes(sample[name])]:
        # Words may stand in for the codes only if they spell out the same classes.
        words = [name for name in words if _match_up(sample[codes[0]], sample[name])]
    return words if len(words) == 1 else usual


def _match_up(codes: Iterable[Any], words: Iterable[Any]) -> bool:
    """Whether each code always stands beside the same word, and each word beside one code."""
    pairs = {(plain_value(a), plain_value(b)) for a, b in zip(codes, words, strict=False)}
    return all(len(set(side)) == len(pairs) for side in zip(*pairs, strict=True))


def _are_codes(cells: Iterable[Any]) -> bool:
    return {plain_value(cell) for cell in cells if not is_blank(cell)} <= {*"012345", "-1"}
