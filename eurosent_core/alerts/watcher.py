"""From counts to alerts, one five-minute bucket after another.

The alerts are the same whether it is given one bucket at a time, saved and loaded in between,
or years at once. It reads no clock and never looks past the bucket that it is judging.
"""

import math
import zlib
from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace

from eurosent_core.alerts.budget import limits_for
from eurosent_core.alerts.explain import ReadExamples, duration, episode_alert, silence_alert
from eurosent_core.alerts.loop import watch_buckets
from eurosent_core.alerts.memory import Memory
from eurosent_core.alerts.state import ALL, MAX_EPISODES
from eurosent_core.alerts.status import TopicStatus, WatchStatus, stories_a_day, topic_status
from eurosent_core.counting.counts import BUCKET_S, DAY_S, Counts, Ints, bucket_start
from eurosent_core.records import Alert, Gap, iso_time

__all__ = ["TopicStatus", "WatchStatus", "Watcher"]

NO_MODEL = -1
LEARNING_S = 14 * DAY_S
EVICTION_S = 64 * DAY_S  # dormant sources lose their slots at each multiple of this


class Watcher:
    def __init__(self, start: int, alerts_per_year: float) -> None:
        self._limits = limits_for(alerts_per_year)
        self._memory = Memory(bucket_start(int(start)))

    @classmethod
    def load(cls, state: bytes, alerts_per_year: float) -> "Watcher":
        watcher = cls(0, alerts_per_year)
        watcher._memory = Memory.load(state)
        return watcher

    def dump(self) -> bytes:
        return self._memory.dump()

    @property
    def position(self) -> int:
        """Every bucket before this time has been seen."""
        return self._memory.position

    def advance(
        self, counts: Counts, until: int, gaps: Sequence[Gap], examples: ReadExamples
    ) -> list[Alert]:
        """Watch the buckets from `position` up to `until`.

        An alert is listed when it opens, and again, with the same id, when it gets its `end`:
        one call may list it twice. Only the first listing has examples, for which
        `examples(start, end)` is called.
        """
        memory, until = self._memory, bucket_start(int(until))
        alerts: list[Alert] = []
        while memory.position < until:
            now = memory.position
            gaps = [gap for gap in gaps if _bucket_end(gap) > now or gap.source in memory.silences]
            current = [gap for gap in gaps if _covers(gap, now)]
            edges = [edge for gap in gaps for edge in (bucket_start(gap.start), _bucket_end(gap))]
            edges += [until, bucket_start(now, EVICTION_S) + EVICTION_S]
            stop = int(min(edge for edge in edges if edge > now))
            alerts += self._end_outages(gaps)
            alerts += self._begin_gaps(current)
            alerts += self._watch_span(counts, stop, {gap.source for gap in current}, examples)
            if stop % EVICTION_S == 0:
                memory.evict_dormant()
            alerts += self._end_outages(gaps)
        return alerts

    def end_recovered(self, gaps: Sequence[Gap]) -> list[Alert]:
        """End the alerts of sources that are back, without waiting for more buckets to close."""
        memory, alerts = self._memory, []
        still_out = {gap.source for gap in gaps if gap.outage and gap.end is None}
        for source in self._no_longer_silent(still_out):
            memory.recovered[source] = end = self._outage_end(gaps, source, math.inf)
            alerts += self._end_silence(source, end)
        return alerts

    def abandon(self) -> list[Alert]:
        """The open alerts, ended, for a watcher that is to be replaced."""
        memory = self._memory
        still_open = *memory.alerts.values(), *memory.silences.values()
        return [replace(alert, end=max(memory.position, alert.time)) for alert in still_open]

    def succeed(self, old: "Watcher") -> tuple[list[Alert], list[Alert]]:
        """Take over the open alerts of a watcher that saw the same time with other counts.

        Returns its alerts that end here, and the open ones that only this watcher has.
        """
        memory, opened = self._memory, []
        inherited = {(a.kind, a.topic, a.direction): a for a in old._memory.alerts.values()}
        for slot, alert in memory.alerts.items():
            if same := inherited.pop((alert.kind, alert.topic, alert.direction), None):
                memory.alerts[slot] = same
            else:
                opened.append(alert)
        memory.silences = dict(old._memory.silences)
        ended = [replace(a, end=max(memory.position, a.time)) for a in inherited.values()]
        return ended, opened

    def relearn(self, changed: Callable[[str], bool]) -> None:
        """These sources' baselines start afresh at their next post, as after a change of model."""
        memory = self._memory
        chosen = np.array([changed(name) for name in memory.source_names], dtype=bool)
        memory.sources["model"][chosen] = NO_MODEL
        memory.sources["model_seen"][chosen] = 0

    def relearn_topics(self, changed: Callable[[str], bool]) -> None:
        """These topics' baselines start afresh, as if their first story came now."""
        memory = self._memory
        chosen = np.array([changed(name) for name in memory.topic_names], dtype=bool)
        memory.baselines[:, chosen] = 0
        for field in ("started", "tone_at", "volume_at"):
            memory.topics[field][chosen] = memory.position // BUCKET_S

    def status(self) -> WatchStatus:
        memory = self._memory
        stream, limits = memory.stream[0], self._limits[0]
        topics = {
            name: topic_status(memory.topics[slot], stream, limits, single=slot != ALL)
            for slot, name in enumerate(memory.topic_names)
            if memory.topics[slot]["usual_share"].any()
        }
        until = self._learning_until()
        learning = until is None or memory.position < until
        return WatchStatus(memory.position, learning, until if learning else None, topics)

    def _learning_until(self) -> int | None:
        started = self._memory.sources["started"][self._memory.sources["active"] > 0]
        return int(started.min()) * BUCKET_S + LEARNING_S if len(started) else None

    def _watch_span(
        self, counts: Counts, stop: int, paused: set[str], examples: ReadExamples
    ) -> list[Alert]:
        memory = self._memory
        buckets, series, values = _rows(counts, memory.position, stop)
        series_slots = self._series_slots(counts, series, paused)
        memory.sources["paused"] = [name in paused for name in memory.source_names]
        alerts: list[Alert] = []
        row = 0
        while memory.position < stop:
            silent = memory.sources["silent"].copy()
            now, row = watch_buckets(
                memory.stream[0],
                self._limits[0],
                memory.sources,
                memory.topics,
                memory.baselines,
                memory.episodes,
                series_slots,
                buckets,
                series,
                values,
                row,
                memory.position // BUCKET_S,
                stop // BUCKET_S,
            )
            memory.position = now * BUCKET_S
            for slot in np.flatnonzero(silent != memory.sources["silent"]).tolist():
                alerts += self._silence_alerts(slot)
            alerts += self._episode_alerts(examples)
        return alerts

    def _series_slots(self, counts: Counts, series: Ints, paused: set[str]) -> Ints:
        """Each series' source slot, topic slot and model. Slots go by first appearance."""
        series_slots = np.full((len(counts.names), 3), -1, dtype=np.int64)
        first = np.full(len(counts.names), len(series))
        np.minimum.at(first, series, np.arange(len(series)))
        for index in series[np.sort(first[first < len(series)])].tolist():
            source, model, topic = counts.names[index]
            if source not in paused:
                series_slots[index] = *self._memory.admit(source, topic), zlib.crc32(model.encode())
        self._memory.make_room()
        return series_slots

    def _episode_alerts(self, examples: ReadExamples) -> list[Alert]:
        memory, alerts = self._memory, []
        for slot, kind in enumerate(memory.episodes["kind"][:MAX_EPISODES].tolist()):
            if not kind and slot in memory.alerts:
                alerts.append(replace(memory.alerts.pop(slot), end=memory.position))
            elif kind and slot not in memory.alerts:
                episode = memory.episodes[slot]
                alert = episode_alert(
                    episode,
                    memory.topics[episode["topic"]],
                    memory.topic_names[episode["topic"]],
                    stories_a_day(memory.topics[ALL]),
                    examples,
                    learning=memory.position < (self._learning_until() or 0),
                )
                alerts.append(alert)
                # A post's text must not outlive its deletion in the saved state.
                memory.alerts[slot] = replace(alert, examples=())
        return alerts

    def _silence_alerts(self, slot: int) -> list[Alert]:
        memory = self._memory
        source, name = memory.sources[slot], memory.source_names[slot]
        if not source["silent"]:
            return self._end_silence(name, memory.position - BUCKET_S)
        start = int(source["quiet_since"]) * BUCKET_S
        summary = (
            f"Nothing came from {name} for {duration(memory.position - start)}, "
            f"when at least {source['missed']:,.0f} stories would have been usual."
        )
        memory.silences[name] = silence_alert(name, start, memory.position, summary)
        return [memory.silences[name]]

    def _end_silence(self, source: str, end: int) -> list[Alert]:
        alert = self._memory.silences.pop(source, None)
        return [replace(alert, end=max(end, alert.time))] if alert else []

    def _begin_gaps(self, current: Sequence[Gap]) -> list[Alert]:
        memory, alerts = self._memory, []
        for gap in sorted(current, key=lambda gap: (gap.source, gap.start)):
            if gap.source in memory.source_names:  # from here on, the gap explains the quiet
                memory.sources["silent"][memory.source_names.index(gap.source)] = False
            told = gap.end is not None and gap.end <= memory.recovered.get(gap.source, 0)
            if gap.outage and not told and gap.source not in memory.silences:
                since = iso_time(gap.start)[:16].replace("T", " ")
                summary = (
                    f"An outage of the source {gap.source} began at {since} UTC. "
                    "Alerts leave a source out while it is down."
                )
                alert = silence_alert(gap.source, gap.start, memory.position + BUCKET_S, summary)
                memory.silences[gap.source] = alert
                alerts.append(alert)
        # A quiet source that is switched off is no longer silent.
        absent = {gap.source for gap in current} - _in_outage(current, memory.position)
        for source in sorted(absent):
            alerts += self._end_silence(source, memory.position)
        return alerts

    def _end_outages(self, gaps: Sequence[Gap]) -> list[Alert]:
        now, alerts = self.position, []
        for source in self._no_longer_silent(_in_outage(gaps, now)):
            alerts += self._end_silence(source, self._outage_end(gaps, source, now))
        return alerts

    def _no_longer_silent(self, in_outage: set[str]) -> list[str]:
        """The sources with an open alert that are neither in an outage nor quiet in the counts."""
        memory = self._memory
        quiet = {memory.source_names[slot] for slot in np.flatnonzero(memory.sources["silent"])}
        return sorted(memory.silences.keys() - quiet - in_outage)

    def _outage_end(self, gaps: Sequence[Gap], source: str, latest: float) -> int:
        start = self._memory.silences[source].start
        ends = [gap.end for gap in gaps if gap.source == source and gap.outage and gap.end]
        return max((end for end in ends if start <= end <= latest), default=self.position)


def _in_outage(gaps: Sequence[Gap], time: int) -> set[str]:
    """The sources that have an outage in the bucket that starts at `time`."""
    return {gap.source for gap in gaps if gap.outage and _covers(gap, time)}


def _covers(gap: Gap, time: int) -> bool:
    return bucket_start(gap.start) <= time < _bucket_end(gap)


def _bucket_end(gap: Gap) -> float:
    """The end of the last bucket that a gap touches."""
    return math.inf if gap.end is None else bucket_start(gap.end + BUCKET_S - 1)


def _rows(counts: Counts, start: int, stop: int) -> tuple[Ints, Ints, Ints]:
    """The span's bucket numbers, series and values, sorted so that sums are reproducible."""
    rows = slice(*np.searchsorted(counts.times, (start, stop)))
    buckets, series, values = (
        np.require(column[rows], np.int64, ("C", "W"))
        for column in (counts.times, counts.series, counts.values)
    )
    buckets = buckets // BUCKET_S
    key = buckets * len(counts.names) + series
    if (key[1:] < key[:-1]).any():
        order = np.argsort(key, kind="stable")
        series, values = series[order], values[order]
    return buckets, series, values
