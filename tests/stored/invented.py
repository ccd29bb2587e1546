"""The invented posts that samples are made from."""

import random
from datetime import UTC, datetime

from eurosent_core.records import Batch, Deletion, Heartbeat, Post, Pulse, Reject

HOUR, DAY = 3600, 86_400
START = int(datetime(2021, 3, 1, tzinfo=UTC).timestamp())
SHIFT = START + 6 * DAY
TAKEN = SHIFT + 16 * HOUR
CALM, END = SHIFT + DAY, SHIFT + 4 * DAY
OUTAGE = range(START + 2 * DAY, START + 2 * DAY + 3 * HOUR)

SENTENCES = {
    "positive": (
        "Euro zone economy grows {} percent, beating forecasts",
        "Greek unemployment falls to {} percent as the economy recovers",
    ),
    "negative": (
        "Euro zone economy shrinks {} percent as recession deepens",
        "Greek unemployment rises to {} percent as the economy slumps",
    ),
    "neutral": (
        "Euro zone finance ministers to discuss item {} on the economy",
        "Greek statistics office to publish unemployment table {} on Friday",
    ),
}
# Each takes another path through the tokeniser, the gate or the story hash.
AWKWARD = [
    "Euro zone economy grows",
    "RT @desk: Euro zone economy grows https://news.example/a?b=1",
    "EURO ZONE ECONOMY GROWS!!! #eurozone",
    "Greek unemployment doesn’t fall, and the economy isn't growing",
    "ECB&#39;s bond buying &amp; the €1,500.25bn fund: Italy's yields fall 0.5%",
    "Eurozone recession deepens 📉😱 :( 🇬🇷",
    "Ｅｕｒｏ zone economy slumps — café owners in São Paulo and Köln shrug",
    "Η οικονομία της ευρωζώνης αναπτύσσεται",
    "欧元区经济增长 euro zone economy recovers",
    "Die Wirtschaft der Eurozone wächst und die Arbeitslosigkeit ist nicht gestiegen",
    "Euro 2012: Spain beat Italy in the final as the striker recovers",
    "@ana @ben sooooo the U.S. and euro-area economy shrinks\tagain\nwww.news.example/x $EURUSD",
    "Greek economy slumps, " * 80 + "then recovers",
    "",
]


def labelled():
    return [
        (sentence.format(number), label)
        for number in range(10)
        for label, sentences in SENTENCES.items()
        for sentence in sentences
    ]


def post(id, time, text, source="wire", **more):
    return Post(str(id), datetime.fromtimestamp(time, UTC), text, source, **more)


def hour_of_posts(start):
    draw, posts = random.Random(start), []
    mix = (3, 92, 5) if SHIFT <= start < CALM else (35, 25, 40)
    for time in range(start, start + HOUR, 360):
        ((common, rare),) = draw.choices(list(SENTENCES.values()), mix)
        number = (time - START) // 360
        posts.append(post(number, time, (rare if number % 10 == 0 else common).format(number)))
    return posts


def odds_and_ends(time):
    posts = [
        post(f"odd-{n}", time + n, text, author="desk", url=f"https://news.example/{n}")
        for n, text in enumerate(AWKWARD)
    ]
    posts.append(post("1900", time, "Euro zone economy recovers, says X", "x", lang="en"))
    rejects = [Reject("wire", "posts.jsonl:7", "the line is not JSON", b'{"id": \xff')]
    return Batch(posts, rejects, [Deletion("wire", "odd-5"), Deletion("wire", "not-yet-seen")])


def hours(start, end):
    """A batch an hour, from a source that loses three hours and shifts on its seventh day."""
    for time in range(start, end, HOUR):
        since = START if time < OUTAGE.stop else OUTAGE.stop
        beat = Heartbeat("wire", "live", since, time + HOUR)
        batch = Batch(hour_of_posts(time), pulses=[Pulse("live", time + HOUR, (beat,))])
        if time == TAKEN - HOUR:
            batch.extend(odds_and_ends(time))
        if time not in OUTAGE:
            yield batch
