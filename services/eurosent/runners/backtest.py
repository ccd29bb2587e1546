"""Replay an archive, line it up with a series, and write what the comparison finds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from pathlib import Path

from msgspec import structs

from eurosent.files.markets.events import Event, read_events
from eurosent.files.markets.series import Market, read_market
from eurosent.files.options import ReadOptions
from eurosent.runners.replay import Replay, replayed, write_results
from eurosent.settings import Settings
from eurosent_core import Classifier
from eurosent_core.alerts.names import COUNTRIES
from eurosent_core.backtest.inputs import MARKET_REPORTS, Backtest, Contender, stories_on
from eurosent_core.backtest.periods import (
    DAY_START_ZONE,
    Change,
    Periods,
    Timing,
    periods_of,
    varies,
)
from eurosent_core.counting.counts import DAY_S, Ints
from eurosent_core.errors import InputError
from eurosent_core.records import ALL_TOPICS

REPLAY_PAGE = "replay.html"
# Surveys take most of their answers in the first three weeks of the month.
SURVEY_CUT_DAY = 21
_SURVEY = re.compile(r"(?i)(?<![a-z])(esi|pmi|ifo|zew|sentix)(?![a-z])|sentiment|confidence|survey")
_RATE = re.compile(
    r"(?i)yield|spread|euribor|interest|rendite|unemployment|\^(tnx|tyx|fvx|irx)"
    r"|(?<![a-z])(dgs\d|irlt|\d+-?(y|yr|year)(?![a-z]))"
)
_AVERAGE = re.compile(
    r"(?i)average of observations|(monthly|period) average|\.SP00\.A\b|(?<![a-z])irlt"
)
_CHANGES = {
    "percent": "its change in per cent",
    "difference": "the difference from its last value",
    "as-is": "its values as they stand",
}


@dataclass(frozen=True)
class SeriesOptions:
    """None means "work it out from the file"."""

    path: Path
    reading: ReadOptions
    close_time: time | None = None
    close_zone: str | None = None
    cut_day: int | None = None
    change: Change | None = None


def backtest(
    archives: Sequence[str],
    reading: ReadOptions,
    series: SeriesOptions,
    settings_by_name: dict[str, Settings],
    out: Path,
    *,
    events_file: Path | None = None,
    topic: str = ALL_TOPICS,
    since: datetime | None = None,
    until: datetime | None = None,
) -> str:
    """Write every result to `out`, and return the verdict as text."""
    classifiers = [settings.load_classifier() for settings in settings_by_name.values()]
    for classifier in classifiers:
        _check_topic(topic, classifier)
    market = _read_series(series)
    _check_country(topic, market)
    timing, change, assumptions = conventions(market, series)
    periods = periods_of(market.dates, market.values, timing, change)
    listed = read_events(events_file, reading) if events_file else []
    events = _events_on(topic, listed, classifiers[0])
    if len(events) < len(listed):
        assumptions.append(
            f"Only those with the topic {topic!r} are scored: {len(events)} of the {len(listed)} "
            "known events."
        )

    (name, settings), *others = settings_by_name.items()
    with replayed(archives, reading, settings, since, until) as replay:
        first, notes = contender_of(name, replay, topic, reading)
        periods = shared_periods(periods, first)
        contenders = [first]
        for name, settings in others:
            with replayed(archives, reading, settings, since, until) as other:
                contenders.append(contender_of(name, other, topic, reading)[0])
        write_results(replay, out, REPLAY_PAGE)
    said = replay.notes, [*notes, market.note, *assumptions]
    whole = Backtest(replay.title, market.name, topic, change, periods, contenders, events, *said)

    # statsmodels and matplotlib take seconds to import, which no refusal above should wait for.
    from eurosent.reports.backtest import write_backtest

    return write_backtest(whole, out, REPLAY_PAGE)


def conventions(market: Market, given: SeriesOptions) -> tuple[Timing, Change, list[str]]:
    """When the series is cut and how it is differenced, with a sentence for each."""
    usual = Timing()
    clues = f"{market.name} {market.column} {market.titles} {given.path.stem}"
    survey = market.frequency == "monthly" and bool(_SURVEY.search(clues))
    zone = given.close_zone or market.close_zone or usual.zone
    zone = str(ReadOptions(time_zone=zone).zone)
    if market.frequency == "monthly":
        if given.close_time:
            raise InputError("--close-time is for daily series, and this is monthly: --cut-day.")
        day = given.cut_day or (SURVEY_CUT_DAY if survey else usual.cut_day)
        timing = Timing("monthly", zone=zone, cut_day=day)
        cut = f"Each month's tone ends with its {'last day' if day == 31 else f'day {day}'}, {zone}"
        if not given.cut_day:
            cut += ", when a survey has most of its answers" * survey + " (assumed; see --cut-day)"
    else:
        if given.cut_day:
            raise InputError("--cut-day is for monthly series, and this is daily: --close-time.")
        known = market.close_time if zone == market.close_zone else None
        if not (given.close_time or known) and (market.close_time or zone != usual.zone):
            raise InputError(f"Add --close-time to say when the market closes in {zone}.")
        timing = Timing("daily", given.close_time or known or usual.close, zone)
        cut = f"Each session's tone ends at {timing.close:%H:%M} {zone}"
        if not given.close_time:
            cut += f" ({'from the file' if known else 'assumed'}; see --close-time, --close-zone)"

    sentences = [f"{cut}."]
    # A --cut-day, or a --close-time in the morning, says itself when opening values are set.
    is_told = given.cut_day or (given.close_time and given.close_time < time(12))
    if (days := market.set_at_start) and not is_told:
        timing = replace(timing, set_at_start=days)
        unit = "day" if market.frequency == "daily" else "month"
        sentences = sentences * (len(days) < len(market.dates)) + [
            f"In {len(days):,} of {len(market.dates):,} rows, from {min(days)} on, "
            f"{market.column!r} is the price at the {unit}'s start. Their tone ends as that "
            f"{unit} begins in {DAY_START_ZONE}."
        ]
    if market.frequency == "monthly" and _AVERAGE.search(clues):
        timing = replace(timing, is_average=True)
        sentences.append(
            f"{market.name} is an average over each month, so a month's move is partly in the "
            "next month's change. The tests of a lead and the forecast skip that month."
        )

    is_level = survey or min(market.values) <= 0 or _RATE.search(clues)
    change = given.change or ("difference" if is_level else "percent")
    measure = f"{market.name} is measured by {_CHANGES[change]}"
    return timing, change, [*sentences, measure + ("." if given.change else " (see --change).")]


def contender_of(
    name: str, replay: Replay, topic: str, reading: ReadOptions
) -> tuple[Contender, list[str]]:
    store, classifier = replay.store, replay.classifier
    span = replay.span
    counts = store.counts(*span or (0, 0))
    stories = stories_on(counts, topic)
    if not (span and stories.by_class.any()):
        totals = store.totals()
        raise InputError(
            f"None of the {totals.read:,} posts read was counted under {topic!r} "
            f"({totals.irrelevant:,} irrelevant, {totals.rejected:,} rejected), so there is no "
            "tone. Check the archive with `eurosent peek`, and --topic, --since and --until."
        )
    notes = []
    alerts = [
        alert
        for alert in store.alerts()
        if alert.kind != "silence" and topic in (ALL_TOPICS, alert.topic, *alert.topics)
    ]
    reports = stories_on(counts, MARKET_REPORTS)
    if len(dated := stories.bare_dates(reading.zone)):
        # Read as midnight, the evening's news would pass for news from before the close.
        which = "Posts" if len(dated) == len(stories.times) else "Some posts"
        notes.append(f"{which} have dates but no times, so each counts from the end of its day.")
        stories, reports = stories.a_day_later(dated), reports.a_day_later(dated)
        alerts = [structs.replace(each, time=_known_by(each.time, dated)) for each in alerts]
    without = stories.without(reports) if topic == ALL_TOPICS and len(reports.times) else None
    trained = classifier.trained_periods
    return Contender(name, classifier.model_id, trained, *span, stories, without, alerts), notes


def _known_by(time: int, dated: Ints) -> int:
    """An alert may rest on posts from any hour of the last day that has bare dates."""
    earlier = dated[: dated.searchsorted(time, side="right")]
    return max(time, int(earlier[-1]) + DAY_S) if len(earlier) else time


def _events_on(topic: str, events: list[Event], classifier: Classifier) -> list[Event]:
    """A list that names no topic at all is taken to be about the one asked for."""
    codes = _topic_codes([event.topic for event in events], classifier)
    events = [replace(event, topic=codes.get(event.topic, event.topic)) for event in events]
    if topic == ALL_TOPICS or all(event.topic == ALL_TOPICS for event in events):
        return events
    return [event for event in events if event.topic == topic]


def _topic_codes(written: list[str], classifier: Classifier) -> dict[str, str]:
    """People write "Greece" where the counts say "gr"."""
    names = list({*written} - {ALL_TOPICS, *map(str.lower, classifier.topic_names)})
    found = classifier.classify(names).topics if names else []
    topics = ([each.lower() for each in some if each != ALL_TOPICS] for some in found)
    return {name: some[0] for name, some in zip(names, topics, strict=True) if len(some) == 1}


def shared_periods(periods: Periods, contender: Contender) -> Periods:
    periods = periods.shared_with(contender.stories)
    for what, values in ("Tone", periods.tone(contender.stories)), ("The change", periods.changes):
        if not varies(values):
            raise InputError(
                f"{what} is the same throughout {periods.dates[0]} to {periods.dates[-1]}, so "
                "there is nothing to correlate. Check both files with `eurosent peek`."
            )
    return periods


def _check_topic(topic: str, classifier: Classifier) -> None:
    known = list(dict.fromkeys([ALL_TOPICS, *map(str.lower, classifier.topic_names)]))
    if topic not in known:
        meant = _topic_codes([topic], classifier).get(topic)
        hint = f" Did you mean --topic {meant}?" if meant else ""
        raise InputError(f"There is no topic {topic!r}.{hint} Choose from: {', '.join(known)}.")


def _check_country(topic: str, market: Market) -> None:
    if topic in COUNTRIES and market.countries:
        code = "EL" if topic == "gr" and "GR" not in market.countries else topic.upper()
        raise InputError(
            f"--topic {topic} is about {COUNTRIES[topic]}, but the series would be the euro "
            f"area's. Add --where country={code}, or country=EA if you mean that. The file has: "
            f"{', '.join(market.countries)}."
        )


def _read_series(series: SeriesOptions) -> Market:
    try:
        try:
            # --day-first may be meant for the archive alone: a file that can tell decides.
            return read_market(series.path, replace(series.reading, day_first=None))
        except InputError:
            if series.reading.day_first is None:
                raise
            return read_market(series.path, series.reading)
    except InputError as error:
        raise InputError(re.sub("--(sheet|time-column)", r"--market-\1", str(error))) from None
