"""Find the records in decoded JSON, whatever an API or a library has wrapped them in."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from eurosent.files.layouts.envelopes import Record
from eurosent.files.layouts.rows import Column
from eurosent.files.limits import MAX_COLUMNS
from eurosent.files.tables.names import (
    is_about_another_thing,
    names_a_time,
    names_another_time,
    text_name,
)
from eurosent.files.tables.table import sampled
from eurosent.files.values.markup import joined_pieces

KeyPath = tuple[str, ...]

_DEEPEST_PATH = 4
_LONGEST_PATH = 1000
_ENOUGH_VALUES = 20


def sample_of_records(records: Iterable[Any]) -> dict[str, Column]:
    """The first values at each path. A path through a list is no column, and so gets none."""
    sample: dict[str, list[Any]] = {}

    def add(path: str, value: Any, depth: int, in_list: bool) -> None:
        if path:
            if len(sample) >= MAX_COLUMNS or len(path) > _LONGEST_PATH:
                return
            values = sample.setdefault(path, [])
            if path.rpartition(".")[2] == "text":
                value = joined_pieces(value)
            if type(value) not in (dict, list):
                if len(values) < _ENOUGH_VALUES and not in_list:
                    values.append(sampled(value))
                return
            in_list = in_list or type(value) is list
        for each in value[:_ENOUGH_VALUES] if type(value) is list else [value]:
            if type(each) is dict and depth < _DEEPEST_PATH:
                for key, inner in each.items():
                    add(f"{path}.{key}" if path else key, inner, depth + 1, in_list)

    for record in records:
        add("", record, 0, False)
    return dict(sample)


def text_paths(records: Sequence[Any]) -> set[str]:
    """Where these records keep their texts, if they look like posts with a text and a time."""
    sample = sample_of_records(records[:_ENOUGH_VALUES])
    paths = [path for path, values in sample.items() if any(values)]
    if not any(names_a_time(path) and not names_another_time(path) for path in paths):
        return set()
    names = {path: text_name(path) for path in paths if not is_about_another_thing(path)}
    return {path for path, name in names.items() if name and not name.is_a_description}


def lists_of_posts(records: Sequence[Any]) -> list[KeyPath]:
    """The keys that lead to the nearest lists of posts inside these records."""
    level: dict[KeyPath, list[Record]] = {(): [r for each in records for r in _records(each)]}
    for _ in range(_DEEPEST_PATH):
        inner: dict[KeyPath, list[Record]] = defaultdict(list)
        lists = {}
        for path, parents in level.items():
            for key, value in (item for parent in parents for item in parent.items()):
                if found := _records(value):
                    inner[*path, key] += found
                    if type(value) is list:
                        lists[*path, key] = True
        texts = {path: names for path in lists if (names := text_paths(inner[path]))}
        if texts:
            longest = max(texts, key=lambda path: len(inner[path]))
            return [path for path in texts if texts[path] & texts[longest]]
        level = inner
    return []


def records_under(paths: Sequence[KeyPath], record: Any) -> list[Record]:
    """
    >>> records_under([("chats", "posts")], {"chats": [{"posts": [{"a": 1}]}, {"posts": []}]})
    [{'a': 1}]
    """
    found = []
    for *keys, last in paths:
        parents = _records(record)
        for key in keys:
            parents = [each for parent in parents for each in _records(parent.get(key))]
        lists = [parent[last] for parent in parents if type(parent.get(last)) is list]
        # An item that is no record stays, as an empty one, to be counted as a reject.
        found += [item if type(item) is dict else {} for items in lists for item in items]
    return found


def _records(value: Any) -> list[Record]:
    return [each for each in (value if type(value) is list else [value]) if type(each) is dict]


def records_in(document: Record) -> Iterable[Any]:
    """The shapes that pandas and R write, and lists under a key such as "articles"."""
    parts = list(document.values())
    if type(document.get("columns")) is list and type(document.get("data")) is list:
        names = list(map(str, document["columns"]))
        rows = (row if type(row) is list else [] for row in document["data"])
        return (dict(zip(names, row, strict=False)) for row in rows)
    if paths := lists_of_posts([document]):
        return records_under(paths, document)
    lists = [part for part in parts if type(part) is list and part and type(part[0]) is dict]
    if lists:
        return max(lists, key=len)
    if all(type(part) is list for part in parts) and len(set(map(len, parts))) == 1:
        return (dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True))
    if parts and all(type(part) is dict for part in parts):

        def index(key: str) -> dict[str, str]:
            return {"date": key} if len(key) > 7 else {}  # not a row number

        if text_paths(parts):
            return parts
        if all(key[:1].isdigit() for key in document):
            return ({**index(key), **part} for key, part in document.items())
        return (
            {**index(key), **{name: part.get(key) for name, part in document.items()}}
            for key in parts[0]
        )
    return [document]
