"""Hashes of the settings that decide which posts count. A change to them is no change of mood."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from eurosent.settings.source_kinds import SOURCE_KINDS
from eurosent_core.counting.scored import stable_id

if TYPE_CHECKING:
    from eurosent.settings import Settings

# A selection is named for its source, or is one of these.
EVERY_SOURCE = ""
TOPIC_PREFIX = "topic "


def selections(settings: "Settings") -> dict[str, int]:
    by_source = {name: kind.selects(settings) for name, kind in SOURCE_KINDS.items()}
    return _hashed(by_source) | topic_selections(settings)


def topic_selections(settings: "Settings") -> dict[str, int]:
    extended = settings.extended_topics()
    # A word added to a built-in topic makes a post relevant, whatever its source.
    chosen = {EVERY_SOURCE: [f"{name}={word}" for name in extended for word in extended[name]]}
    for name, words in settings.topics.items():
        if name not in extended:
            chosen[TOPIC_PREFIX + name.lower()] = [*words, f"alone={settings.stands_alone(name)}"]
    return _hashed(chosen)


def _hashed(chosen: Mapping[str, Iterable[str]]) -> dict[str, int]:
    return {name: stable_id(sorted(set(values))) for name, values in chosen.items()}
