"""Decide from the collectors' pulses which buckets are closed, and where the gaps are.

A bucket closes once every live source has passed it on every partition, so a lagging
partition delays alerts and never fakes one. Time comes from the pulses, and each adds at most
MAX_TICK_S to a source's quiet time, so neither a restart nor a clock that jumps is a silence.
"""

from collections.abc import Iterable, Mapping

from msgspec import Struct, field
from msgspec.structs import replace

from eurosent_core.counting.counts import DAY_S, Ints, bucket_start
from eurosent_core.counting.outside import LONGEST_WAIT_S, OutsideSource
from eurosent_core.records import Gap, Heartbeat, Pulse

PATIENCE_S = 900
OUTSIDE_DELAY_S = 900
MAX_TICK_S = 60
GAPS_KEPT = 1000
MOST_OUTSIDE_SOURCES = 50  # further ones are waited for together, as _OTHERS
_OTHERS = ""
# `eurosent collector FILE` sends its pulses under a name with this ending, for this source.
LOAD_SUFFIX, LOAD_SOURCE = "-files", "archive"
LOAD_STOPPED = "The load stopped before its end. The same command goes on from there."


class SourceProgress(Struct):
    collector: str
    heartbeat: Heartbeat
    covered_to: int | None = None
    quiet_s: int = 0

    @property
    def silent(self) -> bool:
        return self.heartbeat.status != "done" and self.quiet_s >= PATIENCE_S

    @property
    def paused(self) -> bool:
        return _is_paused(self.heartbeat)

    @property
    def awaited(self) -> bool:
        return self.heartbeat.status != "done" and not (self.silent or self.paused)


class Progress(Struct):
    """Buckets from `start` to `closed_to` are closed. `tick` is the collectors' latest time.

    They are `provisional` if only the clock has closed them, as no source has delivered yet.
    If earlier posts then come, closing starts again from those; `fresh_starts` counts how often.
    """

    start: int | None = None
    closed_to: int | None = None
    tick: int | None = None
    archive_to: int = field(default=0, name="history_to")  # its name since format 1
    outside_seen: int | None = None
    sources: dict[str, SourceProgress] = field(default_factory=dict)
    gaps: list[Gap] = field(default_factory=list)
    pulses: dict[str, dict[int, Pulse]] = field(default_factory=dict)
    provisional: bool = False
    fresh_starts: int = 0
    outside: dict[str, OutsideSource] = field(default_factory=dict)

    @property
    def now(self) -> int:
        return self.tick or 0

    def hear(self, pulse: Pulse) -> None:
        latest = self.pulses.setdefault(pulse.collector, {})
        if pulse.partition in latest and _is_outdated(pulse, latest[pulse.partition]):
            return
        latest[pulse.partition] = pulse
        passed = [latest[number] for number in range(pulse.partitions) if number in latest]
        if len(passed) < pulse.partitions:
            return
        self._pass_time(min(each.at for each in passed))
        heartbeats = _slowest(passed)
        for heartbeat in heartbeats.values():
            # A file may hold old posts of a live source, and says nothing of its health.
            if not (self.is_load(pulse.collector) and self._is_live(heartbeat.source)):
                self._update(pulse.collector, heartbeat)
        for name, source in list(self.sources.items()):
            if source.collector == pulse.collector and name not in heartbeats:
                self._end_gap(name, self.closed_to or 0)
                self._begin_absence(name)
                del self.sources[name]
        self._end_stopped_loads()
        self._close()

    def note_outside_posts(self, times: Mapping[str, Ints]) -> None:
        """Posts came from a producer that sends no heartbeats. `times` are theirs, by source."""
        self.outside_seen = self.now
        for name, posted in times.items():
            if self.provisional:
                self.provisional = False
                if posted.max() < (self.closed_to or 0):
                    self._start_afresh()  # the producer is late, or the clock was ahead
            if self._is_live(name):
                continue  # its heartbeats say how far it has come
            self._end_absence(name, posted)
            known = name in self.outside or name in self.sources
            key = name if known or len(self.outside) < MOST_OUTSIDE_SOURCES else _OTHERS
            self.outside.setdefault(key, OutsideSource()).note_posts(posted, self.now)

    def is_load(self, collector: str) -> bool:
        """Whether the collector only loads files. Nobody is paged if such a one stops."""
        return collector.endswith(LOAD_SUFFIX) and any(
            heartbeat.source == LOAD_SOURCE
            for pulse in self.pulses.get(collector, {}).values()
            for heartbeat in pulse.heartbeats
        )

    def last_pulse_at(self, collector: str) -> int:
        return max((pulse.at for pulse in self.pulses.get(collector, {}).values()), default=0)

    def close_archive(self, start: int, end: int, sources: Iterable[str]) -> None:
        """Close an archive that has been loaded whole. Its alerts are not for sending."""
        if self.closed_to is not None:
            self._start_afresh()
        self.start, self.closed_to, self.archive_to = start, end, end
        self.gaps += [Gap(name, end, None, outage=False) for name in sources]

    def _is_live(self, name: str) -> bool:
        """Whether a collector is meant to go on sending the source's heartbeats."""
        source = self.sources.get(name)
        if source is None or source.heartbeat.status == "done":
            return False
        return not self.is_load(source.collector)

    def _end_absence(self, name: str, posted: Ints) -> None:
        """Outside posts end their source's absence. Its earliest need not be the first to come."""
        closed_to = self.closed_to or 0
        for gap in [gap for gap in self.gaps if gap.source == name and not gap.outage]:
            if gap.end is None or gap.end > closed_to:
                inside = posted[(posted >= gap.start) & (posted < (gap.end or posted.max() + 1))]
                if len(inside):
                    self._set_end(gap, max(bucket_start(int(inside.min())), closed_to))

    def _end_stopped_loads(self) -> None:
        for name, source in self.sources.items():
            if (
                source.silent
                and self.is_load(source.collector)
                and self.now - self.last_pulse_at(source.collector) > MAX_TICK_S
            ):
                source.heartbeat = replace(source.heartbeat, status="done", detail=LOAD_STOPPED)
                self._begin_absence(name)

    def _start_afresh(self) -> None:
        self.start, self.closed_to, self.gaps, self.provisional = None, None, [], False
        self.fresh_starts += 1
        for source in self.sources.values():
            source.heartbeat = replace(source.heartbeat, complete_to=None)
            source.covered_to, source.quiet_s = None, 0

    def _pass_time(self, at: int) -> None:
        if self.tick is not None and self.tick - MAX_TICK_S < at <= self.tick:
            return  # a second collector, a little behind the first
        elapsed = 0 if self.tick is None else min(max(at - self.tick, 0), MAX_TICK_S)
        for source in self.sources.values():
            source.quiet_s += elapsed
        for name, outside in list(self.outside.items()):
            outside.newest = min(outside.newest, at)  # a post from the future proves nothing
            outside.quiet_s += elapsed
            if outside.quiet_s >= DAY_S:
                del self.outside[name]
                if name in self.sources and not self._is_live(name):
                    finished = self.sources[name]
                    finished.covered_to = max(finished.covered_to or 0, outside.newest)
        if self.outside_seen == 0:
            self.outside_seen = at
        self.tick = at

    def _update(self, collector: str, heartbeat: Heartbeat) -> None:
        name, since, reached = heartbeat.source, heartbeat.since, heartbeat.complete_to
        source = self.sources.setdefault(
            name, SourceProgress(collector, Heartbeat(name, "starting"))
        )
        moved = reached is not None and reached != source.heartbeat.complete_to
        if _is_paused(heartbeat):
            since = None if source.paused else source.heartbeat.since
        if self.provisional and reached is not None:
            self.provisional = False
            if (since or reached) < (self.closed_to or 0) - PATIENCE_S:
                self._start_afresh()  # an archive, or the clock was ahead
        source.collector = collector
        source.heartbeat = replace(
            heartbeat, complete_to=source.heartbeat.complete_to if reached is None else reached
        )
        if moved and reached is not None:
            source.quiet_s = 0
            if name in self.outside and self.outside[name].newest < reached:
                del self.outside[name]  # its posts only shared a commit with outside ones
            self._note_coverage(source, reached if since is None else since, reached)
        if source.paused and (gap := self._open_gap(name)) and gap.outage:
            self._end_gap(name, max(self.closed_to or 0, gap.start + 1))
        if heartbeat.status == "done" or source.paused:
            source.quiet_s = 0
            self._begin_absence(name)
        elif self._is_ahead(source):
            source.quiet_s = 0
            self._end_gap(name, self.closed_to or 0)

    def _is_ahead(self, source: SourceProgress) -> bool:
        """Whether it has delivered past the present, as after the clock is set back."""
        beat = source.heartbeat
        return beat.status == "live" and (beat.complete_to or 0) > self.now + MAX_TICK_S

    def _note_coverage(self, source: SourceProgress, since: int, reached: int) -> None:
        name = source.heartbeat.source
        if source.covered_to is not None and reached <= source.covered_to:
            return
        backfill = reached < (self.closed_to or 0) and self.is_load(source.collector)
        if backfill and self._open_gap(name):
            source.covered_to = reached
            return  # it fills in the past, and is still absent from the present
        # Buckets that closed without this source stay a gap, even if it fills them in late.
        resumes = max(since, self.closed_to or 0)
        if not self._end_gap(name, resumes):
            known_to = self._accounted_to(name)
            if known_to is None:
                self._add_gap(Gap(name, 0, resumes, outage=False))
            elif since > known_to:
                self._add_gap(Gap(name, known_to, since, outage=since - known_to >= PATIENCE_S))
        source.covered_to = reached
        if self.closed_to is None:
            self.start = bucket_start(since if self.start is None else min(self.start, since))

    def _accounted_to(self, name: str) -> int | None:
        """The end of the source's coverage or of its last gap: where a new gap can start."""
        ends = [gap.end for gap in self.gaps if gap.source == name]
        ends.append(self.sources[name].covered_to)
        return max((end for end in ends if end is not None), default=None)

    def _open_gap(self, name: str) -> Gap | None:
        return next((gap for gap in self.gaps if gap.source == name and gap.end is None), None)

    def _begin_absence(self, name: str) -> None:
        if name in self.outside and not self._is_live(name):
            return  # its file has ended, but an outside producer carries on
        if not self._open_gap(name) and (start := self._accounted_to(name)) is not None:
            self._add_gap(Gap(name, start, None, outage=False))

    def _open_outage(self, name: str) -> Gap:
        """A silent source's open outage. One that has never delivered has one too."""
        gap = self._open_gap(name)
        if gap and gap.outage:
            return gap
        start = self.now - self.sources[name].quiet_s
        if self.sources[name].covered_to is None:
            # The clock may be ahead, and a source that delivers knows the time better.
            times = [s.covered_to for s in self.sources.values() if s.awaited and s.covered_to]
            start = min(start, max(times, default=start))
        if not self._end_gap(name, start):
            known_to = self._accounted_to(name)
            if known_to is None:
                self._add_gap(Gap(name, 0, start, outage=False))
            else:
                start = min(start, known_to)
        self._add_gap(gap := Gap(name, start, None, outage=True))
        return gap

    def _end_gap(self, name: str, end: int) -> bool:
        if gap := self._open_gap(name):
            self._set_end(gap, end)
        return gap is not None

    def _set_end(self, gap: Gap, end: int) -> None:
        # A source that filled in its outage before any of it closed has had none.
        index = self.gaps.index(gap)
        self.gaps[index : index + 1] = [replace(gap, end=end)] if end > gap.start else []

    def _add_gap(self, gap: Gap) -> None:
        self.gaps.append(gap)
        if len(self.gaps) > GAPS_KEPT:
            self.gaps.remove(next(old for old in self.gaps if old.end is not None or old is gap))

    def _close(self) -> None:
        limits: list[int | None] = []
        # Used if no source is waited for: buckets must still close for a silence to alert.
        fallbacks = []
        backfills = []
        for name, source in self.sources.items():
            is_load = self.is_load(source.collector)
            starting = source.covered_to is None and source.heartbeat.status == "starting"
            if source.silent and (is_load or starting):
                continue  # such as a huge archive on its first pass: left out, but not failing
            if source.silent:  # its own collector may be the one that died
                fallbacks.append(self._open_outage(name).start + source.quiet_s)
            elif self._is_ahead(source):
                limits.append(self.now - OUTSIDE_DELAY_S)
            elif source.awaited and is_load and (source.covered_to or 0) < (self.closed_to or 0):
                backfills.append(source.covered_to)
            elif source.awaited:
                limits.append(source.covered_to)
            elif source.paused:
                fallbacks.append(min(self.now, source.heartbeat.since or 0))
            elif source.covered_to is not None:
                fallbacks.append(source.covered_to)
        if self.outside_seen and self.now - self.outside_seen < DAY_S:
            limits += self._outside_limits()
        limits = limits or backfills  # a load of buckets that have closed holds up no other source
        if None in limits:
            return
        known = [limit for limit in limits if limit is not None]
        if known or fallbacks:
            close_at = bucket_start(min(known) if known else max(fallbacks))
            if self.start is None:
                self.start, self.provisional = close_at, not known
            self.closed_to = max(close_at, self.closed_to or self.start)

    def _outside_limits(self) -> list[int]:
        # The clock may be ahead, so the present is as far as any source has come.
        reached = [outside.reached for outside in self.outside.values()]
        reached += [s.covered_to + s.quiet_s for s in self.sources.values() if s.covered_to]
        if not reached:
            return []
        present = min(max(reached), self.now)
        limits = [present]
        for outside in self.outside.values():
            limits.append(self.now - outside.usual_lateness_s)
            sending = outside.posts > 1 and outside.quiet_s < PATIENCE_S  # one may be a stray
            if sending and present - outside.reached <= LONGEST_WAIT_S:
                limits.append(outside.reached)
        return [limit - OUTSIDE_DELAY_S for limit in limits]


def _is_paused(heartbeat: Heartbeat) -> bool:
    """Whether it has stopped on purpose until a later `since`, as at a daily cap."""
    return heartbeat.status == "waiting" and (heartbeat.since or 0) > (heartbeat.complete_to or 0)


def _is_outdated(pulse: Pulse, latest: Pulse) -> bool:
    """Whether a pulse is a repeat from before `latest`, as a service that was frozen sends.

    Its time alone cannot tell, as a clock may be set back: its sources must be behind too.
    """
    finished = all(beat.status == "done" for beat in latest.heartbeats)
    if pulse.at > latest.at or (latest.at - pulse.at > PATIENCE_S and not finished):
        return False
    said, known = ({beat.source: _how_far(beat) for beat in p.heartbeats} for p in (pulse, latest))
    return said != known and all(name in known and said[name] <= known[name] for name in said)


def _how_far(heartbeat: Heartbeat) -> tuple[int, bool]:
    """Sorts a source's heartbeats by how far it had come."""
    return heartbeat.complete_to or 0, heartbeat.status == "done"


def _slowest(pulses: list[Pulse]) -> dict[str, Heartbeat]:
    """Each source's heartbeat as it stands on the partition that is furthest behind."""
    by_partition = [{beat.source: beat for beat in pulse.heartbeats} for pulse in pulses]
    return {
        name: min(
            (beats.get(name) or Heartbeat(name, "starting") for beats in by_partition),
            key=_how_far,
        )
        for name in sorted(set().union(*by_partition))
    }
