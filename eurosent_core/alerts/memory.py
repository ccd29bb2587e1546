"""The watcher's state: which name has which slot, within fixed bounds, and its stored form."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np

from eurosent_core.alerts.state import (
    BASELINE,
    EPISODE,
    MAX_EPISODES,
    SOURCE,
    STREAM,
    TOPIC,
    States,
)
from eurosent_core.alerts.surges import SCHEDULED_TOPICS
from eurosent_core.errors import InputError
from eurosent_core.records import ALL_TOPICS, Alert

VERSION = 1
MAX_SOURCES = 48  # later ones share one baseline until a slot comes free
MAX_TOPICS = 256  # later ones are watched only as part of "all"
POOL = "other sources"


class DamagedStateError(InputError):
    pass


class _Header(msgspec.Struct):
    version: int


class _Stored(_Header):
    position: int
    source_names: list[str]
    topic_names: list[str]
    alerts: dict[int, Alert]
    silences: dict[str, Alert]
    arrays: list[bytes]
    recovered: dict[str, int] = {}


@dataclass
class Memory:
    position: int
    source_names: list[str] = field(default_factory=list)
    topic_names: list[str] = field(default_factory=lambda: [ALL_TOPICS])
    alerts: dict[int, Alert] = field(default_factory=dict)  # the open ones, by episode slot
    silences: dict[str, Alert] = field(default_factory=dict)  # the open ones, by source
    stream: States = field(default_factory=lambda: np.zeros(1, STREAM))
    episodes: States = field(default_factory=lambda: np.zeros(MAX_EPISODES + 1, EPISODE))
    sources: States = field(default_factory=lambda: np.zeros(0, SOURCE))
    topics: States = field(default_factory=lambda: np.zeros(1, TOPIC))
    baselines: States = field(default_factory=lambda: np.zeros((0, 1), BASELINE))
    # By source, the end of an outage whose alert was ended before its last bucket closed.
    recovered: dict[str, int] = field(default_factory=dict)

    def admit(self, source: str, topic: str) -> tuple[int, int]:
        """The slots of a source and a topic, made if need be; (−1, −1) if the topic gets none."""
        if topic not in self.topic_names:
            if len(self.topic_names) >= MAX_TOPICS:
                return -1, -1
            self.topic_names.append(topic)
        if source not in self.source_names:
            if len(self.source_names) - (POOL in self.source_names) >= MAX_SOURCES:
                source = POOL
            if source not in self.source_names:
                self.source_names.append(source)
        return self.source_names.index(source), self.topic_names.index(topic)

    def make_room(self) -> None:
        """Give each admitted name its records."""
        shape = len(self.source_names), len(self.topic_names)
        if shape != self.baselines.shape:
            self.sources = _grown(self.sources, shape[:1])
            self.topics = _grown(self.topics, shape[1:])
            self.topics["scheduled"] = [name in SCHEDULED_TOPICS for name in self.topic_names]
            self.baselines = _grown(self.baselines, shape)

    def evict_dormant(self) -> None:
        """Free the slots of sources that have gone, if others are waiting for one."""
        active = self.sources["active"] > 0
        if POOL in self.source_names and not active.all():
            self.source_names = [self.source_names[slot] for slot in np.flatnonzero(active)]
            self.sources, self.baselines = self.sources[active], self.baselines[active]

    def dump(self) -> bytes:
        arrays = self.stream, self.episodes, self.sources, self.topics, self.baselines
        packed = [zlib.compress(array.tobytes(), 1) for array in arrays]
        plain = self.position, self.source_names, self.topic_names, self.alerts, self.silences
        return msgspec.msgpack.encode(_Stored(VERSION, *plain, packed, self.recovered))

    @classmethod
    def load(cls, state: bytes) -> "Memory":
        try:
            version = msgspec.msgpack.decode(state, type=_Header).version
            if version > VERSION:
                raise InputError(
                    f"The alert baselines were saved by a newer eurosent (format {version}; "
                    f"this one reads up to {VERSION}). Upgrade eurosent."
                )
            stored = msgspec.msgpack.decode(state, type=_Stored)
            sources, topics = len(stored.source_names), len(stored.topic_names)
            layouts = STREAM, EPISODE, SOURCE, TOPIC, BASELINE
            shapes = 1, MAX_EPISODES + 1, sources, topics, (sources, topics)
            arrays = [
                np.frombuffer(bytearray(zlib.decompress(packed)), layout).reshape(shape)
                for packed, layout, shape in zip(stored.arrays, layouts, shapes, strict=True)
            ]
        except (msgspec.DecodeError, zlib.error, ValueError) as error:
            raise DamagedStateError(
                f"The saved alert baselines are damaged ({error}). Restore the store from a backup."
            ) from error
        names = stored.source_names, stored.topic_names
        memory = cls(stored.position, *names, stored.alerts, stored.silences, *arrays)
        memory.recovered = stored.recovered
        return memory


def _grown(array: States, shape: Sequence[int]) -> States:
    larger = np.zeros(shape, array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return larger
