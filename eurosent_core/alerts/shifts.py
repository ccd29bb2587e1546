"""Tone shifts: the negative and the positive share of stories against their baselines.

Each source's stories are compared with that source's own past (recursive residuals; Brown,
Durbin and Evans 1975), and the excess is added up by topic in exponential windows from five
minutes to three days. `noise` says how large an excess is ordinary.
"""

import math

from eurosent_core.alerts import noise
from eurosent_core.alerts.state import (
    FALL,
    HOUR,
    RISE,
    SHARES,
    TONE,
    TONE_HALF_LIVES,
    TONE_WINDOWS,
    State,
    States,
    decay_table,
)
from eurosent_core.kernels.arrays import kernel
from eurosent_core.records import NEGATIVE, POSITIVE

SMALLEST_SHIFT = 0.08
STREAK_SLACK = 0.07  # a streak lasts while the share is further than this from its baseline
FEWEST_IN_WINDOW = 8.0
IDEAL_STORIES = 100.0  # about as many as it takes to see a 20-point shift
FIRM_BASELINE = 50.0  # a baseline of fewer stories goes on learning while others are frozen
WORSE, BETTER = 1, 2  # bits that say which moods have an open episode

MIX_WINDOW = 4  # the window over which the sources' baselines are averaged for display
DECAY = decay_table(TONE_HALF_LIVES)


@kernel
def compare(
    topic: State, baseline: State, positive: float, negative: float, stories: float, frozen: bool
) -> None:
    """Add one source's stories to the current bucket; `frozen` keeps them out of its baseline."""
    known = baseline.stories
    if known >= 1.0:
        weight = known / (known + stories)
        topic.new_stories += weight * stories
        pull = weight * stories / (topic.stories[MIX_WINDOW] + topic.new_stories)
        for share in range(SHARES):
            count = positive if share == POSITIVE else negative
            smoothed = (baseline.labelled[share] + 1.0) / (known + 3.0)
            topic.new_excess[share] += weight * (count - stories * baseline.labelled[share] / known)
            topic.new_variance[share] += weight * stories * smoothed * (1.0 - smoothed)
            topic.usual_share[share] += pull * (smoothed - topic.usual_share[share])
    if not frozen or known < FIRM_BASELINE:
        baseline.stories += stories
        baseline.labelled[POSITIVE] += positive
        baseline.labelled[NEGATIVE] += negative


@kernel
def forget(baseline: State) -> None:
    """Age a baseline by a day. A busy one remembers 4 days and a quiet one 28."""
    days = min(28.0, max(4.0, 28.0 * 2000.0 / (baseline.stories + 1.0)))
    kept = 1.0 - 1.0 / days
    baseline.stories *= kept
    for share in range(SHARES):
        baseline.labelled[share] *= kept


@kernel
def move(baseline: State, share: int, by: float) -> None:
    moved = baseline.labelled[share] + by * baseline.stories
    baseline.labelled[share] = min(max(moved, 0.0), baseline.stories)


@kernel
def fade(topic: State, now: int) -> None:
    """Bring the windows up to `now`. The loop calls this at least hourly while it has data."""
    steps = min(now - topic.tone_at, HOUR)
    topic.tone_at = now
    for window in range(TONE_WINDOWS):
        # Tiny values become 0, as arithmetic on denormal numbers is very slow.
        kept = DECAY[steps, window] if topic.stories[window] > 1e-6 else 0.0
        topic.stories[window] *= kept
        for share in range(SHARES):
            topic.excess[share, window] *= kept
            topic.variance[share, window] *= kept * kept


@kernel
def absorb(topic: State, now: int) -> None:
    """Move the current bucket into the windows and the streaks (Page's CUSUM)."""
    stories = topic.new_stories
    if stories == 0.0:
        return
    fade(topic, now)
    noise.learn_clumping(topic)
    topic.new_stories = 0.0
    topic.since_stories += stories
    for window in range(TONE_WINDOWS):
        topic.stories[window] += stories
    for share in range(SHARES):
        excess, variance = topic.new_excess[share], topic.new_variance[share]
        topic.new_excess[share] = topic.new_variance[share] = 0.0
        topic.since_excess[share] += excess
        for window in range(TONE_WINDOWS):
            topic.excess[share, window] += excess
            topic.variance[share, window] += variance
        for way in range(2):
            if topic.streak[share, way] <= 0.0:
                topic.streak[share, way] = 0.0
                topic.streak_start[share, way] = now
                topic.streak_stories[share, way] = topic.streak_excess[share, way] = 0.0
            gain = excess if way == RISE else -excess
            topic.streak[share, way] += gain - STREAK_SLACK * stories
            topic.streak_stories[share, way] += stories
            topic.streak_excess[share, way] += excess


@kernel
def threshold(topic: State, window: int, squared_z: float) -> float:
    """A window's threshold. It is lowest for the window that holds about IDEAL_STORIES."""
    misfit = 2.0 * math.log(topic.stories[window] / IDEAL_STORIES)
    return noise.widened(topic, window, squared_z + (min(misfit, 2.7) if misfit > 0 else -misfit))


@kernel
def _skew_allowance(usual: float, shift: float) -> float:
    """Binomial deviance over Pearson's χ². It lowers a rare class's score, which z overstates."""
    reached = min(max(usual + shift, 1e-6), 1.0 - 1e-6)
    divergence = reached * math.log(reached / usual)
    divergence += (1.0 - reached) * math.log((1.0 - reached) / (1.0 - usual))
    return min(1.0, 2.0 * divergence * usual * (1.0 - usual) / ((reached - usual) ** 2 + 1e-12))


@kernel
def find(
    topic: State, limits: State, scope: int, penalty: float, open_moods: int, found: State
) -> None:
    """Put the topic's strongest shift in `found`, if it beats the score there.

    A shift in the direction of an open episode is measured from that episode's level so far.
    """
    for window in range(TONE_WINDOWS):
        stories = topic.stories[window]
        if stories < FEWEST_IN_WINDOW:
            continue
        balance = topic.excess[POSITIVE, window] - topic.excess[NEGATIVE, window]
        mood = 1 if balance > 0 else -1
        for share in range(SHARES):
            sign = mood if share == POSITIVE else -mood
            excess = sign * topic.excess[share, window]
            limit = limits.tone[scope, share, window] + penalty
            # When both shares rise together, only the neutral stories have gone.
            if excess < SMALLEST_SHIFT * stories or abs(balance) < 0.5 * excess:
                continue
            if excess**2 < 0.9 * limit * topic.variance[share, window]:
                continue
            variance, settled = noise.excess_variance(topic, share, window), 0.0
            if open_moods & (WORSE if mood < 0 else BETTER):
                so_far = topic.since_stories + 1e-9
                settled = max(0.0, sign * topic.since_excess[share] / so_far)
                variance += stories**2 * (0.25 / so_far + noise.SHARE_SD**2 / 2)
            shift = excess / stories - settled
            score = (shift * stories) ** 2 / variance / threshold(topic, window, limit)
            if shift < SMALLEST_SHIFT or score <= found.score:
                continue
            score *= _skew_allowance(topic.usual_share[share], sign * shift)
            if score > found.score:
                found.kind, found.measure, found.score = TONE, share, score
                found.sign, found.mood = sign, mood
                _describe(topic, window, settled, found)


@kernel
def _describe(topic: State, window: int, settled: float, found: State) -> None:
    """Set the shift's start and size: from its streak, or the window if that is more telling."""
    share, way = found.measure, RISE if found.sign > 0 else FALL
    in_window = topic.excess[share, window] / topic.stories[window]
    offset = topic.streak_excess[share, way] / topic.streak_stories[share, way]
    found.start = topic.streak_start[share, way]
    too_short = topic.streak_stories[share, way] < topic.stories[window] / 2
    if settled > 0.0 or too_short or found.sign * in_window > 1.25 * found.sign * offset:
        offset, found.start = in_window, topic.tone_at + 1 - 2 * int(TONE_HALF_LIVES[window])
    found.before = min(max(topic.usual_share[share] + found.sign * settled, 0.0), 1.0)
    found.after = min(max(topic.usual_share[share] + offset, 0.0), 1.0)


@kernel
def unlearn(topic: State, baselines: States, slot: int, mood: int) -> None:
    """Remove from the baselines and the noise what they learnt of a shift before it alerted."""
    stories = 1e-9
    for source in range(len(baselines)):
        stories += baselines[source, slot].stories
    for share in range(SHARES):
        way = RISE if (mood > 0) == (share == POSITIVE) else FALL
        if topic.streak[share, way] > 0.0:
            noise.unlearn(topic, share)
            earlier = max(stories - topic.streak_stories[share, way], stories / 2)
            by = -0.8 * topic.streak_excess[share, way] / earlier  # a fifth is put down to chance
            for source in range(len(baselines)):
                move(baselines[source, slot], share, by)


@kernel
def clear(topic: State, mood: int) -> None:
    """Drop what the windows still hold of an episode that is over."""
    for share in range(SHARES):
        sign = mood if share == POSITIVE else -mood
        topic.streak[share, RISE if sign > 0 else FALL] = 0.0
        for window in range(TONE_WINDOWS):
            if sign * topic.excess[share, window] > 0.0:
                topic.excess[share, window] = 0.0
