"""`Classifier.classify` and `eurosent classify`, against fastText and scikit-learn.

Every round gives both sides new strings and, but for the rows of 1 and 100 posts a call, eurosent
a newly loaded model, so that its cache of words is cold. eurosent also works out language,
relevance, topics and stories; the peers give a label only. fastText predicts on one core in all
rows. It has its default size against the API; the small one, also used against the command, has
its tutorial's.
"""

import gzip
import json
import time
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import fasttext
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks import inputs
from benchmarks.peers import training
from benchmarks.process import cost
from benchmarks.table import (
    RATE,
    Row,
    command_rows,
    cpu_seconds,
    medians,
    need_data,
    one_core,
    peer_script,
    scaled,
    wall_row,
)
from eurosent_core import Classifier
from tests.support import SHARED, write_posts

API = "`Classifier.classify`"
LANGUAGES = {
    "en": "The economy grows", "de": "Die Wirtschaft wächst", "fr": "Le chômage recule",
    "it": "La disoccupazione scende", "es": "El paro baja", "nl": "De werkloosheid daalt",
}  # fmt: skip


def recent_stream(lang):
    name = "en-business" if lang == "en" else lang
    return need_data(SHARED / f"data/today/streams/{name}.jsonl.gz")


def timed(work, texts, clock=time.process_time):
    # Python keeps a string's UTF-8 once something has asked for it.
    return cpu_seconds(work, [text.encode().decode() for text in texts], clock=clock)


def ours(texts, clock=time.process_time):
    classify = Classifier.load().classify
    classify(list(LANGUAGES.values()))  # a language's lexicon is loaded with its first post
    return timed(lambda texts: classify(texts).labels, texts, clock)


def against(fast, input, texts, rounds=5):
    lines, count = list(map(training.one_line, texts)), len(texts)
    with one_core():
        own, theirs = medians(partial(ours, texts), partial(timed, fast, lines), rounds=rounds)
    yield Row(f"{API}, one core", input, count / own, RATE, "fastText", count / theirs)
    wall = partial(ours, texts, time.perf_counter), partial(timed, fast, lines, time.perf_counter)
    own, theirs = medians(*wall, rounds=rounds)
    yield Row(f"{API}, all cores", input, count / own, "posts/s", "fastText", count / theirs)


def api_rows(fast, small, svm):
    for stream in inputs.STREAMS:
        lines = gzip.decompress(inputs.stream_file(stream).read_bytes()).splitlines()
        texts = [json.loads(line)["text"] for line in lines[-scaled(95_000) :]]
        yield from against(fast, f"{len(texts):,} of {stream}", texts)
    for lang in LANGUAGES:
        lines = gzip.decompress(recent_stream(lang).read_bytes()).splitlines()
        real = [json.loads(line)["text"] for line in lines]
        texts = list(islice(cycle(real), scaled(95_000)))
        input = f"{len(texts):,} in `{lang}`, from {min(len(real), len(texts)):,} headlines"
        yield next(against(fast, input, texts))
    million = scaled(1_000_000)
    yield from against(fast, f"{million:,} ordinary", inputs.ordinary(million), rounds=1)

    texts = inputs.ordinary(scaled(50_000))
    lines, count, classify = (
        list(map(training.one_line, texts)),
        len(texts),
        Classifier.load().classify,
    )
    with one_core():
        own, theirs = medians(partial(ours, texts), partial(timed, svm, texts))
        yield Row(API, f"{count:,} ordinary", count / own, RATE, "scikit-learn", count / theirs)
        own, theirs = medians(partial(ours, texts), partial(timed, small, lines))
        yield Row(API, f"{count:,} ordinary", count / own, RATE, "a small fastText", count / theirs)
        for size in 1, 100:
            starts = range(0, count // (10 if size == 1 else 1), size)
            own, theirs = medians(
                partial(timed, lambda t: [classify(t[a : a + size]).labels for a in starts], texts),  # noqa: B023
                partial(timed, lambda t: [fast(t[at : at + size]) for at in starts], lines),  # noqa: B023
            )
            posts = len(starts) * size
            yield Row(API, f"{size} a call", posts / own, RATE, "fastText", posts / theirs)
        for kind, awkward in inputs.awkward(count):
            own, usual = medians(partial(ours, awkward), partial(ours, texts))
            own, usual = inputs.megabytes(awkward) / own, inputs.megabytes(texts) / usual
            yield Row(API, kind, own, "MB/CPU-s", "ordinary posts", usual, peer=False)


def rows():
    texts, labels = inputs.labelled(None)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        examples = inputs.write_labelled(folder / "examples.csv", texts, labels)
        options = {"dim": 100, "wordNgrams": 2, "thread": 1, "verbose": 0}
        fast = fasttext.train_supervised(training.for_fasttext(examples), **options)
        svm = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), min_df=2), LinearSVC(C=0.5))
        Classifier.load().classify(["compile or load the kernels"])
        for library in "fasttext", "sklearn":
            cost(peer_script("training", f"{library}_train", folder / library, examples))
        small = fasttext.load_model(str(folder / "fasttext"))
        yield from api_rows(fast.predict, small.predict, svm.fit(texts, labels).predict)

        for size in 1, scaled(500_000):
            file = write_posts(folder / "posts.jsonl", inputs.as_posts(inputs.ordinary(size)))
            peers = {
                name: peer_script("classify", library, folder / library, file)
                for library, name in (("fasttext", "fastText"), ("sklearn", "scikit-learn"))
            }
            command, input = ("classify", file, "--format", "jsonl"), f"{size:,} ordinary"
            yield from command_rows(command, input, peers, rounds=3 if size == 1 else 1)
        yield wall_row(command, input)
