"""The default model's training sets, without any near-copy of a test row or probe.

Others' texts are read from the reference data folder. The repository holds only the project's
own: written examples, and labels of Reuters headlines by id.
"""

import csv
import gzip
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from eurosent_core.errors import InputError
from eurosent_core.model.terms import count_terms
from eurosent_core.text.rules import TextRules
from eurosent_core.training.checks import stories_of
from eurosent_core.training.examples import LabelledText, texts_of

OWN = Path(__file__).parent
REUTERS_STREAM = "streams/reuters-europe-2007-2013.jsonl.gz"
TEST_ERA = "2013"
NEAR_COPY = 0.75  # Jaccard similarity of two texts' sets of stems
GENERAL_WEIGHTS = {"tfns": 1.5, "sentfin": 1.0, "finentity": 1.0}
REUTERS_WEIGHT, WRITTEN_WEIGHT = 1.0, 1.5
_STEMS = TextRules(
    drop_stop_words=True, ngrams=1, numbers=False, marks=False, emoji=False,
    negation=False, direction=False,
)  # fmt: skip


class Source(NamedTuple):
    name: str
    examples: list[LabelledText]
    is_reuters: bool = False


def _rows(path: Path) -> list[dict[str, str]]:
    if not path.exists():
        raise InputError(f"{path} is missing. docs/model-card.md lists the files; see --data.")
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _example(row: dict[str, str], weight: float) -> LabelledText:
    relevant = row["relevant"] == "yes" if "relevant" in row else None
    return LabelledText(row["text"], row["label"], relevant, weight)


def read_examples(path: Path, weight: float = 1.0) -> list[LabelledText]:
    return [_example(row, weight) for row in _rows(path)]


def _labelled_headlines(data: Path) -> list[LabelledText]:
    labels = {
        row["id"]: row for path in sorted(OWN.glob("data/reuters-*.csv")) for row in _rows(path)
    }
    with gzip.open(data / REUTERS_STREAM, "rt", encoding="utf-8") as file:
        return [
            _example(labels[post["id"]] | {"text": post["text"]}, REUTERS_WEIGHT)
            for post in map(json.loads, file)
            if post["id"] in labels and post["time"] < TEST_ERA
        ]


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


def load_sources(data: Path, with_reuters: bool = True) -> list[Source]:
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
        sources += [
            Source("eurozone", first, True),
            Source("reuters", _labelled_headlines(data), True),
        ]
    tests = [*sorted(labelled.glob("*-test.csv.gz")), labelled / "probes.csv"]
    held_out = [row["text"] for path in tests for row in _rows(path)]
    texts = [text for source in sources for text in texts_of(source.examples)]
    is_copy = iter(near_copies(texts, held_out).tolist())
    return [
        source._replace(examples=[each for each in source.examples if not next(is_copy)])
        for source in sources
    ]


def english_texts(data: Path) -> list[str]:
    """Everyday English, to widen the words that the model takes for English."""
    return texts_of(read_examples(data / "labelled" / "newsmtsc-train.csv.gz"))
