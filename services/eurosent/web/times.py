"""The API spells times as webhooks and files do. Inside, and in the pages, they are seconds."""

from typing import Any

import msgspec

from eurosent_core.records import iso_time

# api.js has the same list, to read them back.
TIME_FIELDS = frozenset(
    {"time", "start", "end", "now", "closed_to", "complete_to"}
    | {"position", "learning_until", "more_before"}
)


def with_iso_times(answer: object) -> Any:
    """
    >>> with_iso_times([{"start": 0, "end": None, "posts": 7}])
    [{'start': '1970-01-01T00:00:00Z', 'end': None, 'posts': 7}]
    """
    return _spelled(msgspec.to_builtins(answer), "")


def _spelled(value: Any, field: str) -> Any:
    if isinstance(value, dict):
        by_topic = field == "muted_until"
        return {key: _spelled(each, "time" if by_topic else key) for key, each in value.items()}
    if isinstance(value, list | tuple) and value and isinstance(value[0], dict):
        return [_spelled(each, field) for each in value]
    return iso_time(value) if field in TIME_FIELDS and type(value) is int else value
