"""A small invented stream with one shift in it."""

import random
from datetime import UTC, datetime, timedelta

from eurosent_core.records import Post

START = datetime(2021, 3, 1, tzinfo=UTC)
TEXTS = (
    "Euro zone economy grows {} percent, beating forecasts",
    "Euro zone unemployment rises to {} percent as recession deepens",
    "Euro zone finance ministers to discuss item {} of the budget rules",
)


def shifted_stream(start=START, days=9, shift_day=6, source="archive"):
    """A post every 90 seconds; for the first 12 hours of `shift_day`, most are bad news."""
    draw, posts = random.Random(7), []
    for number in range(days * 960):
        shifted = 0 <= number - shift_day * 960 < 480
        (text,) = draw.choices(TEXTS, (5, 85, 10) if shifted else (30, 30, 40))
        time = start + timedelta(seconds=90 * number)
        posts.append(Post(time.isoformat(), time, text.format(number / 100), source))
    return posts
