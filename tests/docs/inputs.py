"""Small invented files, under the names that the pages use."""

import csv
import gzip
import random
import shutil
from datetime import UTC, datetime, timedelta

import msgspec

from eurosent.history.history import keep_history
from eurosent.history.upkeep import merge
from eurosent.settings import load_settings
from eurosent.store import open_store
from eurosent_core import Classifier
from eurosent_core.counting.scored import score
from eurosent_core.records import Batch, Post
from tests.lab import made
from tests.runners.streams import TEXTS
from tests.support import ROOT

DAYS = 60
NOW = datetime.now(UTC).replace(microsecond=0)
START = NOW - timedelta(DAYS)
PORTUGUESE = [
    ("Economia portuguesa cresce mais do que o previsto", "positive", "yes", "pt"),
    ("Produção em Portugal cai pelo terceiro mês", "negative", "yes", "pt"),
    ("Governo de Portugal apresenta o orçamento", "neutral", "yes", "pt"),
]


def posts():
    draw = random.Random(1)
    times = (START + timedelta(hours=2 * step) for step in range(12 * DAYS))
    return [
        Post(str(number), time, draw.choice(TEXTS).format(number / 100), "archive")
        for number, time in enumerate(times)
    ]


def _table(path, *rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def _pack(path, name):
    path.with_name(name).write_bytes(gzip.compress(path.read_bytes()))


def write_inputs(folder):
    (folder / "more-posts").mkdir()
    lines = msgspec.json.Encoder().encode_lines(posts())
    for name in ("posts.jsonl", "archive.jsonl", "more-posts/posts.jsonl"):
        (folder / name).write_bytes(lines)
    for name in ("posts.jsonl.gz", "headlines.jsonl.gz", "last-month.jsonl.gz"):
        _pack(folder / "posts.jsonl", name)
    headlines = [(post.time.isoformat(), post.text) for post in posts()[:20]]
    _table(folder / "headlines.csv", ("time", "text"), *headlines)
    _table(folder / "handelsblatt.csv", ("time", "text"), (START, "Arbeitslosigkeit steigt"))
    shutil.copytree(ROOT / "tests/model/pt", folder / "pt")
    _table(folder / "portuguese.csv", ("text", "label", "relevant", "lang"), *PORTUGUESE)

    draw, days = random.Random(2), [(START + timedelta(day)).date() for day in range(DAYS)]
    closes = [(day, round(draw.gauss(4000, 40), 2)) for day in days if day.weekday() < 5]
    for name in ("stoxx50.csv", "^STOXX50E.csv"):
        _table(folder / name, ("Date", "Close"), *closes)
    _table(folder / "shocks.csv", ("time", "event"), (f"{days[40]}T09:00:00Z", "A bank fails"))

    for seed, name in enumerate(("labelled.csv", "other.csv", "corrections.csv")):
        made.write(folder / name, *made.posts(60, seed=seed))
    thesis = made.write(folder / "eurozone-train.csv", *made.posts(320, classes=2))
    _pack(thesis, "eurozone-train.csv.gz")


def fill_store(**where):
    with open_store(settings := load_settings(**where), create=True) as store:
        history = keep_history(store, settings)
        store.commit([score(Batch(posts()), Classifier.load())], NOW.timestamp())
        merge(history, list(history.committed_pieces().values()))
