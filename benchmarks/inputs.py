"""Seeded texts and posts: ordinary ones, and the awkward kinds.

Each kind is `kind(count, seed=0) -> list[str]`. Another seed gives texts that nobody tuned to.
"""

import csv
import gzip
import random
from datetime import UTC, datetime, timedelta
from functools import cache
from string import ascii_lowercase

import msgspec

from benchmarks.table import need_data
from eurosent_core.records import Post
from tests.support import SHARED

STREAMS = ("stocknet-tweets", "brexit-tweets", "reuters-europe-2007-2013")
LABELLED = ("eurozone", "sentfin", "tfns")
START = datetime(2024, 1, 1, tzinfo=UTC)
_EMOJI = [*map(chr, range(0x1F600, 0x1F650)), "📈", "📉", "🇪🇺", "🇬🇷", "❤️", "👍🏽", "👨‍👩‍👧"]
# Greek, Cyrillic, Arabic, Devanagari, Hiragana and Han; the last two put no spaces between words.
_SCRIPTS = (
    (0x3B1, 0x3CA, " "), (0x430, 0x450, " "), (0x627, 0x63B, " "), (0x915, 0x93A, " "),
    (0x3042, 0x3094, ""), (0x4E00, 0x5A00, ""),
)  # fmt: skip


def stream_file(name):
    return need_data(SHARED / f"data/streams/{name}.jsonl.gz")


@cache
def _real_lines():
    files = [stream_file(name).read_bytes() for name in STREAMS]
    return [line for file in files for line in gzip.decompress(file).splitlines()]


def ordinary(count, seed=0):
    """Real tweets and headlines, shuffled. They come round again after 650,000."""
    lines = _real_lines()
    drawn = random.Random(seed).sample(lines, min(count, len(lines)))
    return [msgspec.json.decode(drawn[n % len(drawn)])["text"] for n in range(count)]


def long_posts(count, seed=0):
    """About 2,000 characters each."""
    texts = ordinary(20 * count, seed)
    return [". ".join(texts[start : start + 20]) for start in range(0, len(texts), 20)]


def emoji(count, seed=0):
    """Ordinary posts with one to three emoji after every other word."""
    draw = random.Random(seed)

    def adorned(word):
        return word + "".join(draw.choices(_EMOJI, k=draw.choice((0, 0, 0, 1, 2, 3))))

    return [" ".join(map(adorned, text.split())) for text in ordinary(count, seed)]


def non_latin(count, seed=0):
    """Invented words in six scripts, 5,000 of each, at Zipf's frequencies."""
    draw, languages = random.Random(seed), []
    for first, last, space in _SCRIPTS:
        letters = list(map(chr, range(first, last)))
        words = ["".join(draw.choices(letters, k=draw.randint(2, 8))) for _ in range(5000)]
        languages.append((words, space))
    return [
        space.join(words[int(5000 ** draw.random()) - 1] for _ in range(draw.randint(6, 20)))
        for words, space in draw.choices(languages, k=count)
    ]


def new_words(count, seed=0):
    """Random letters, so that no cache of words helps."""
    draw = random.Random(seed)
    return [
        " ".join("".join(draw.choices(ascii_lowercase, k=draw.randint(5, 10))) for _ in range(12))
        for _ in range(count)
    ]


def copies(count, seed=0):
    """One relevant post, over and over. Each is a string of its own, as if read from a file."""
    text = f"Euro zone unemployment falls to {seed % 9 + 4}.1% as German factories take on staff"
    return [text.encode().decode() for _ in range(count)]


AWKWARD = {
    "long posts": long_posts,
    "emoji": emoji,
    "non-Latin text": non_latin,
    "all-new words": new_words,
    "all copies": copies,
}
KINDS = {"ordinary": ordinary} | AWKWARD


def awkward(count, seed=0):
    """Each awkward kind's name and texts, with about the bytes of `count` ordinary posts."""
    for name, kind in AWKWARD.items():
        yield name, kind(max(count // 20, 1) if kind is long_posts else count, seed)


def megabytes(texts):
    return sum(len(text.encode()) for text in texts) / 1e6


def as_posts(texts, start=START, step_s=1.0, source="archive"):
    return [
        Post(str(number), start + timedelta(seconds=int(number * step_s)), text, source)
        for number, text in enumerate(texts)
    ]


def labelled(count):
    """The first texts of the training sets, and their labels."""
    rows = []
    for name in LABELLED:
        with gzip.open(need_data(SHARED / f"data/labelled/{name}-train.csv.gz"), "rt") as file:
            rows += [(row["text"], row["label"]) for row in csv.DictReader(file)]
    return list(map(list, zip(*rows[:count], strict=True)))


def write_labelled(path, texts, labels):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *zip(texts, labels, strict=True)])
    return path
