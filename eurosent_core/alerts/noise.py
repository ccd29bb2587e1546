"""How much a topic's negative and positive shares vary when nothing is happening.

There are two causes. Sampling error is binomial, times `clumping`, and shrinks with more stories.
Ordinary variation is the true share's own movement from hour to hour, which does not shrink.
Both are multiplied by a scale that each window learns from the topic's past.
"""

from eurosent_core.alerts.state import (
    HOUR,
    KEPT_AN_HOUR,
    SHARES,
    TONE_HALF_LIVES,
    TONE_WINDOWS,
    State,
)
from eurosent_core.kernels.arrays import kernel
from eurosent_core.records import NEGATIVE

SHARE_SD = 0.03  # ordinary variation as a standard deviation, before any is learnt
# A long window averages most of it away; 15% remains, for slow drift.
SHARE_VARIANCE = SHARE_SD**2 * (0.15 + 0.85 / (1.0 + TONE_HALF_LIVES / (6 * HOUR)))
# How many hours apart two looks at a window must be to count as independent.
LOOK_HOURS = 4.0 + 2.0 * TONE_HALF_LIVES / HOUR

PRIOR_SCALE = 1.1
PRIOR_LOOKS = 6.0
PRIOR_FREEDOM = 60.0
CLIP = 5.0  # the most variances that one look adds, lest a real shift be learnt as noise
CLUMP_PRIOR, CLUMP_MEMORY = 100.0, 30_000.0  # in the weights of `learn_clumping`, about 10 a bucket


@kernel
def learn_clumping(topic: State) -> None:
    """Compare neighbouring buckets: the true share moves slowly, so they differ by chance."""
    offset = topic.new_excess[NEGATIVE] / topic.new_stories
    variance = topic.new_variance[NEGATIVE] / topic.new_stories**2
    if topic.last_variance > 0.0:
        chance = variance + topic.last_variance
        # Buckets of a few dozen stories tell most: one story cannot clump, and in thousands
        # ordinary variation outweighs chance.
        weight = chance / (chance + 0.02) ** 2
        kept = 1.0 - weight / CLUMP_MEMORY
        ratio = min((offset - topic.last_offset) ** 2 / (chance + 1e-4), 25.0)
        topic.clump_sum = kept * topic.clump_sum + weight * ratio
        topic.clump_weight = kept * topic.clump_weight + weight
    topic.last_offset, topic.last_variance = offset, variance


@kernel
def clumping(topic: State) -> float:
    """A bucket's variance over the binomial's: retellings of one story come together."""
    return float(max(1.0, (topic.clump_sum + CLUMP_PRIOR) / (topic.clump_weight + CLUMP_PRIOR)))


@kernel
def learnt_scale(topic: State, share: int, window: int) -> float:
    prior = PRIOR_LOOKS * LOOK_HOURS[window]
    total = topic.noise_sum[share, window] + PRIOR_SCALE * prior
    return float(total / (topic.noise_hours[window] + prior))


@kernel
def excess_variance(topic: State, share: int, window: int) -> float:
    """The variance of a window's excess. A calm past lowers it only so far."""
    learnt = learnt_scale(topic, share, window)
    chance = clumping(topic) * topic.variance[share, window]
    variation = SHARE_VARIANCE[window] * topic.stories[window] ** 2
    return float(max(learnt, 0.9) * chance + max(learnt, 0.6) * variation)


@kernel
def widened(topic: State, window: int, squared_z: float) -> float:
    """Raise a threshold while the noise level is uncertain, as Student's t does."""
    freedom = PRIOR_FREEDOM + 2.0 * topic.noise_hours[window] / LOOK_HOURS[window]
    return float(squared_z * (1.0 + (squared_z + 1.0) / (2.0 * freedom)))


@kernel
def learn_hour(topic: State) -> None:
    """Take the hourly look at how far each window is from its baseline."""
    clumps = clumping(topic)
    for window in range(TONE_WINDOWS):
        stories = topic.stories[window]
        if stories < 4.0:
            continue
        for share in range(SHARES):
            nominal = clumps * topic.variance[share, window] + SHARE_VARIANCE[window] * stories**2
            squared = topic.excess[share, window] ** 2 / nominal
            if squared > 3.0:
                squared = min(squared, max(3.0, CLIP * learnt_scale(topic, share, window)))
            recent = (1.0 - 1.0 / LOOK_HOURS[window]) * topic.recent_noise[share, window]
            topic.recent_noise[share, window] = recent + squared
            topic.noise_sum[share, window] = KEPT_AN_HOUR * topic.noise_sum[share, window] + squared
        topic.noise_hours[window] = KEPT_AN_HOUR * topic.noise_hours[window] + 1.0


@kernel
def unlearn(topic: State, share: int) -> None:
    """Take back what the last looks added beyond the usual: it was the start of a shift."""
    for window in range(TONE_WINDOWS):
        hours = min(LOOK_HOURS[window], topic.noise_hours[window])
        usual = learnt_scale(topic, share, window) * hours
        topic.noise_sum[share, window] -= max(0.0, topic.recent_noise[share, window] - usual)
        topic.recent_noise[share, window] = min(topic.recent_noise[share, window], usual)
