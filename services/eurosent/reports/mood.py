"""The plain sentences that a page leads with.

They read nothing from the store. They put into words the row and the chart that the page
shows below them, so they cannot disagree with either.
"""

import math
from collections.abc import Sequence

from msgspec import Struct

from eurosent.reports.grid import Grid, days_before
from eurosent.reports.names import day_name, language_name, minute_name, period_name, signed
from eurosent.reports.tones import tone_interval
from eurosent.reports.topic_rows import TopicRow
from eurosent_core.alerts.band import EDGE, FEWEST_STORIES, PRIOR_STRAY
from eurosent_core.alerts.names import topic_name
from eurosent_core.counting.counts import DAY_S, HOUR_S, STORIES, Ints, tone
from eurosent_core.records import CLASSES, NEGATIVE, POSITIVE, Alert

FEWEST_USUAL_DAYS = 3
# Five coin tosses agree once in 16 times, and six once in 32.
FEWEST_AGREEING = 6
# The mean of a longer span says little about the present, even if the span ends now.
LONGEST_PRESENT_S = 2 * DAY_S
# A longer span is not fairly compared with the four weeks before it.
LONGEST_COMPARED_S = 32 * DAY_S
# A narrower interval would only repeat the tone.
NARROWEST_INTERVAL_TOLD = 0.05
# Where "balanced" ends, where "slightly" ends, and where "very" begins.
SLIGHT, PLAIN, STRONG = 0.05, 0.15, 0.35


class Mood(Struct, frozen=True):
    headline: str
    detail: str


def describe_mood(
    row: TopicRow, grid: Grid, past: Grid, width_s: int, alerts: Sequence[Alert], now: int | None
) -> Mood:
    """`width_s` is that of the chart's points. `now` is None for a replay."""
    subject = topic_name(row.topic) + (f" in {language_name(grid.lang)}" if grid.lang else "")
    reaches_now = now is not None and grid.start <= now <= grid.end
    when = period_name(grid.start, None if reaches_now else grid.end)
    if not row.stories:
        return Mood(f"No stories on {subject}.", f"None was counted {when}.")
    if row.stories < FEWEST_STORIES:
        return _mood_of_few(subject, grid.layer(row.topic)[:, STORIES].sum(axis=0), when)

    span_s = grid.end - grid.start
    # An alert is about all languages together, and need not be true of one.
    turn = _open_turn(row.topic, alerts) if reaches_now and not grid.lang else None
    is_present = reaches_now and span_s <= LONGEST_PRESENT_S and not turn
    headline = f"The mood on {subject} {_verdict(row, is_present)}"
    detail = f"Tone {'is' if is_present else 'was'} {signed(row.tone)}"
    if interval := _interval(row.tone_low, row.tone_high):
        detail += f" ({interval})"
    detail += f" in {row.stories:,} stories {when}"

    days_known = days_before(past, row.topic).any(axis=1).sum()
    has_usual = days_known >= FEWEST_USUAL_DAYS and row.stories_before >= FEWEST_STORIES
    comparison = None
    if has_usual and span_s <= LONGEST_COMPARED_S:
        detail += f", against {signed(row.before)} in the four weeks before"
        comparison = _against_usual(row, span_s / DAY_S)
    if turn:
        headline += f" over this period, {turn}"
    elif comparison:
        headline += f", {comparison} usual"
    elif not is_present:
        headline += " over this period"
    return Mood(f"{headline}.", f"{detail}.{_extremes(row.topic, grid, width_s)}")


def _mood_of_few(subject: str, by_class: Ints, when: str) -> Mood:
    """Too few stories for a tone are still worth a word if they clearly agree."""
    stories, (low, high) = int(by_class.sum()), tone_interval(by_class)
    headline = f"Too few stories on {subject} to tell the mood."
    side = POSITIVE if low > 0 else NEGATIVE if high < 0 else None
    if side is not None and by_class[side] >= FEWEST_AGREEING and 2 * by_class[side] > stories:
        share = "all" if by_class[side] == stories else "mostly"
        headline = f"The few stories on {subject} were {share} {CLASSES[side]}."
    split = ", ".join(f"{n} {label}" for n, label in zip(by_class, CLASSES, strict=True) if n)
    return Mood(headline, f"Only {stories} {when}: {split}. A tone takes {FEWEST_STORIES}.")


def _verdict(row: TopicRow, is_present: bool) -> str:
    """The words claim no more than the tone's interval bears out."""
    verb, size = "is" if is_present else "was", abs(row.tone)
    side = "positive" if row.tone > 0 else "negative"
    least_size = row.tone_low if row.tone > 0 else -row.tone_high
    if size < SLIGHT:
        is_sure = row.tone_low > -PLAIN and row.tone_high < PLAIN
        return f"{verb} {'' if is_sure else 'roughly '}balanced"
    if least_size <= 0:
        return f"{'leans' if is_present else 'leaned'} {side}"
    return (
        f"{verb} {'slightly ' if size < PLAIN else 'very ' if least_size >= STRONG else ''}{side}"
    )


def _interval(low: float, high: float) -> str:
    is_told = high - low >= NARROWEST_INTERVAL_TOLD
    return f"95% interval {signed(low)} to {signed(high)}" if is_told else ""


def _open_turn(topic: str, alerts: Sequence[Alert]) -> str | None:
    """What an open tone alert adds: a span's mean can hide a turn in its last hours."""
    shifts = [alert for alert in alerts if alert.kind == "tone" and alert.end is None]
    if not shifts:
        return None
    alert = max(shifts, key=lambda alert: (alert.topic == topic, alert.time))
    where = "" if alert.topic == topic else f"on {topic_name(alert.topic)} it "
    return f"and {where}has now turned {'better' if alert.direction == 'positive' else 'worse'}"


def _against_usual(row: TopicRow, days: float) -> str | None:
    """Usual is the four weeks before. None if the change is large but could be chance."""
    change = row.tone - row.before
    margin = math.hypot(
        (row.tone_high - row.tone_low) / 2,
        (row.before_high - row.before_low) / 2,
        # Tone also wanders from day to day, which evens out over a longer span.
        EDGE * PRIOR_STRAY / math.sqrt(max(days, 1)),
    )
    if abs(change) > max(margin, SLIGHT):
        return "better than" if change > 0 else "worse than"
    return "much as" if abs(change) < 2 * SLIGHT else None


def _extremes(topic: str, grid: Grid, width_s: int) -> str:
    """The chart's lowest and highest point, of those with enough stories to have a tone."""
    points = grid.of_topic(topic).coarser(width_s)
    by_class = points.layers[topic][:, STORIES]
    volume = by_class.sum(axis=1)
    enough = volume >= FEWEST_STORIES
    # If most stories lie in thinner points, the real extremes probably do too.
    if 2 * volume[enough].sum() < volume.sum():
        return ""
    by_class, times = by_class[enough], points.times[enough].tolist()
    tones = tone(by_class)
    if tones.min() == tones.max():
        return ""
    worst, best = (
        _point_name(max(times[at], grid.start), min(times[at] + width_s, grid.end), by_class[at])
        for at in (tones.argmin(), tones.argmax())
    )
    return f" It was worst {worst} and best {best}."


def _point_name(start: int, end: int, by_class: Ints) -> str:
    hours, first = round((end - start) / HOUR_S), minute_name(start)
    if start % DAY_S or end % DAY_S:
        when = f"in the {hours} hours from {first}" if hours > 1 else f"around {first}"
    elif hours > 24:
        when = f"in the {hours // 24} days from {day_name(start)}"
    else:
        when = f"on {day_name(start)}"
    low, high = tone_interval(by_class)
    # The count is warning enough: two more intervals would drown the sentence.
    is_rough = high - low >= 2 * PLAIN
    basis = f", from {by_class.sum()} stories" if is_rough else ""
    return f"{when} ({signed(float(tone(by_class)))}{basis})"
