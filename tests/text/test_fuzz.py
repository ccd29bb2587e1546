"""Dense and broken text, at every alignment with the reads of 64 bytes. `FUZZ_POSTS` runs more."""

import os
import random

import numpy as np

from eurosent_core import Classifier
from tests.text.test_against_reference import PIECES, assert_agrees

POSTS = int(os.environ.get("FUZZ_POSTS", "3000"))
WORDS = [
    "not ", "no ", "Spain ", "unemployment ", "falls ", "fears ", "rise ", "but ", "euro ", "over ",
    "French Open ", "5 vs 4 ", "@ecb ", "?", ",", "|", "&", "&#", "&#x", "n't", ";-", "+", "€", "ﷺ",
    "\u0301", "\U0010ffff", "İ", "🇩", "9" * 50, "x" * 61, "Gewinneinbruch ", "legt ", "zu ",
    "nicht ", "ne ", "pas ", "1.000,5 ",
]  # fmt: skip


def batches(pieces):
    draw = random.Random(0)
    for _ in range(POSTS // 10):
        # A few pieces at a time, so that each fills a buffer as far as it can.
        few = draw.sample(pieces, draw.choice([1, 2, 3, 8, len(pieces)]))
        sizes = draw.choices([0, 1, 2, 5, 20, 70, 300], k=draw.choice([1, 1, 15, 16, 17]))
        yield ["".join(draw.choices(few, k=size)) for size in sizes]


def test_any_text_gets_the_same_answer_alone_as_in_a_batch():
    classifier = Classifier.load(topics={"own": ["x", "$dax falls", "3.5"]})
    for texts in batches(PIECES + WORDS):
        together, alone = classifier.classify(texts), classifier.explain(texts[-1])
        assert (together.scores[-1], together.topics[-1]) == (alone.score, alone.topics)
        np.testing.assert_allclose(together.probabilities.sum(axis=1), 1)


def test_any_text_has_the_tokens_of_the_plain_rules():
    # The plain rules lack the scanner's limit on the length of a link's host, so a space ends it.
    assert_agrees(
        [text for texts in batches([*PIECES, "x" * 61 + " "]) for text in texts if len(text) < 400]
    )
