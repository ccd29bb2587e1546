"""The default model's training sets, without any near-copy of a test row or probe.

Others' texts are read from the reference data folder. The repository holds only the project's
own: written examples, and labels of headlines by id.
"""

import csv
import gzip
import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from eurosent_core.errors import InputError
from eurosent_core.model.terms import count_terms
from eurosent_core.text.language_packs import ENGLISH
from eurosent_core.text.rules import TextRules
from eurosent_core.training.checks import stories_of
from eurosent_core.training.examples import LabelledText, texts_of

OWN = Path(__file__).parent
REUTERS_STREAM = "streams/reuters-europe-2007-2013.jsonl.gz"
TEST_ERA, ENGLISH_TEST_ERA = "2013", "2025"
NEAR_COPY = 0.75  # Jaccard similarity of two texts' sets of stems
GENERAL_WEIGHTS = {"tfns": 1.5, "sentfin": 1.0, "finentity": 1.0}
REUTERS_WEIGHT, WRITTEN_WEIGHT = 0.7, 1.5
HEADLINE_WEIGHT, TODAYS_WRITTEN_WEIGHT, BLUESKY_WEIGHT, ECOSENT_WEIGHT = 2.0, 1.0, 3.0, 0.1
_TWEET_STEP = 8
_STEMS = TextRules(
    drop_stop_words=True, ngrams=1, numbers=False, marks=False, emoji=False,
    negation=False, direction=False,
)  # fmt: skip


class Source(NamedTuple):
    """`weeks` has a number for each example of a dated set, by which to hold some out."""

    name: str
    examples: list[LabelledText]
    weeks: list[int] | None = None


def _existing(path: Path) -> Path:
    if not path.exists():
        raise InputError(f"{path} is missing. docs/model-card.md lists the files; see --data.")
    return path


def _rows(path: Path) -> list[dict[str, str]]:
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(_existing(path), "rt", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _posts(path: Path) -> Iterator[dict[str, str]]:
    with gzip.open(_existing(path), "rt", encoding="utf-8") as file:
        yield from map(json.loads, file)


def _example(row: dict[str, str], weight: float, lang: str | None) -> LabelledText:
    relevant = row["relevant"] == "yes" if "relevant" in row else None
    return LabelledText(row["text"], row["label"], relevant, weight, lang, row.get("home") or None)


def read_examples(
    path: Path, weight: float = 1.0, lang: str | None = ENGLISH
) -> list[LabelledText]:
    return [_example(row, weight, lang) for row in _rows(path)]


def _reuters_headlines(data: Path) -> list[LabelledText]:
    labels = {row["id"]: row for row in _rows(OWN / "data" / "reuters-labels.csv")}
    return [
        _example(labels[post["id"]] | {"text": post["text"]}, REUTERS_WEIGHT, ENGLISH)
        for post in _posts(data / REUTERS_STREAM)
        if post["id"] in labels and post["time"] < TEST_ERA
    ]


def _recent_headlines(data: Path, labelled: Path) -> Source:
    """A national stream's home is its language's country."""
    lang, labels = labelled.stem, {row["id"]: row for row in _rows(labelled)}
    streams = ["en-euro", "en-business"] if lang == ENGLISH else [lang]
    home = "" if lang == ENGLISH else lang
    examples, weeks = [], []
    for stream in streams:
        for post in _posts(data / "today" / "streams" / f"{stream}.jsonl.gz"):
            row = labels.pop(post["id"], None)
            if row and (lang != ENGLISH or post["time"] < ENGLISH_TEST_ERA):
                row |= {"text": post["text"], "home": home}
                examples.append(_example(row, HEADLINE_WEIGHT, lang))
                weeks.append((datetime.fromisoformat(post["time"]).toordinal() - 1) // 7)
    return Source(f"headlines-{lang}", examples, weeks)


def near_copies(texts: Sequence[str], others: Sequence[str]) -> np.ndarray:
    """Which of `texts` tell the same story as one of `others`, or share most of its stems."""
    stems = count_terms([*texts, *others], _STEMS)[0].sign().astype(np.float32)
    sizes = stems.getnnz(axis=1)
    theirs = csr_matrix(stems[len(texts) :].T)
    found = np.isin(stories_of(texts), stories_of(others))
    for start in range(0, len(texts), 2000):
        shared = (stems[start : min(start + 2000, len(texts))] @ theirs).tocoo()
        union = sizes[start + shared.row] + sizes[len(texts) + shared.col] - shared.data
        found[start + shared.row[shared.data >= NEAR_COPY * union]] = True
    return found


def _older_sources(data: Path, with_reuters: bool) -> list[Source]:
    labelled = data / "labelled"
    sources = [
        Source(name, read_examples(labelled / f"{name}-train.csv.gz", weight))
        for name, weight in GENERAL_WEIGHTS.items()
    ]
    written = sorted([*OWN.glob("written-*.csv"), *OWN.glob("data/written-*.csv")])
    sources.append(
        Source("written", [row for path in written for row in read_examples(path, WRITTEN_WEIGHT)])
    )
    if with_reuters:
        first = read_examples(labelled / "eurozone-train.csv.gz", REUTERS_WEIGHT)
        sources += [Source("eurozone", first), Source("reuters", _reuters_headlines(data))]
    return sources


def _recent_sources(data: Path) -> list[Source]:
    ecosent = _rows(data / "today" / "ecosent-nl-train.csv.gz")
    return [
        *(_recent_headlines(data, path) for path in sorted(OWN.glob("data/labels/*.csv"))),
        *(
            Source(f"written-{path.stem}", read_examples(path, TODAYS_WRITTEN_WEIGHT, path.stem))
            for path in sorted(OWN.glob("data/written/*.csv"))
        ),
        Source(
            "ecosent", [_example(row | {"home": "nl"}, ECOSENT_WEIGHT, "nl") for row in ecosent]
        ),
        Source(
            "bluesky", read_examples(data / "today" / "bluesky-train.csv", BLUESKY_WEIGHT, None)
        ),
    ]


def load_sources(data: Path, with_reuters: bool = True) -> list[Source]:
    sources = _older_sources(data, with_reuters) + _recent_sources(data)
    tests = [*data.glob("labelled/*-test.csv.gz"), *data.glob("today/*-test.csv")]
    held_out = [
        row["text"] for path in (*tests, data / "labelled/probes.csv") for row in _rows(path)
    ]
    texts = [text for source in sources for text in texts_of(source.examples)]
    is_copy = iter(near_copies(texts, held_out).tolist())
    cleaned = []
    for name, examples, weeks in sources:
        rows = [row for row in range(len(examples)) if not next(is_copy)]
        kept_weeks = weeks and [weeks[row] for row in rows]
        cleaned.append(Source(name, [examples[row] for row in rows], kept_weeks))
    return cleaned


def english_texts(data: Path) -> list[str]:
    """Everyday English, to widen the words that the model takes for English."""
    return texts_of(read_examples(data / "labelled" / "newsmtsc-train.csv.gz"))


def chatter(data: Path) -> list[str]:
    """Unlabelled posts and sentences, nearly all off topic."""
    tweets = [post["text"] for post in _posts(data / "streams" / "brexit-tweets.jsonl.gz")]
    return list(dict.fromkeys([*english_texts(data), *tweets[::_TWEET_STEP]]))
