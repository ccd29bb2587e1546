import gzip
import json
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eurosent_core.model.recipe import Weighting
from eurosent_core.model.terms import count_terms, fit_idf, weigh
from eurosent_core.text.rules import THESIS_RULES
from tests.support import shared_file
from tests.text import reference

THESIS = [
    "Unemployment in eurozone hits 30-year high",
    "US stocks jump on eurozone hope",
    "Stock Market: Stocks closed lower on Tuesday",
    "Eurozone not in danger, central bank chief says",
]
PIECES = [
    " ", " ", "Banks", "isn’t", "won't", "ECB's", "U.S.", "S&P;", "&amp;", "&#233;", "&eacute;",
    "#EuroCrisis", "@a.b", "$DAX", "http://t.co/x", "ft.com/a", "RT ", "UPDATE 2-", "3.5", ".",
    ":(", "🇩🇪", "\n", "\0", "\ud800", "Ελλάδα", "'", "#", "aB", "@", "$", "-", ":",
    " " * 59,
]  # fmt: skip
posts = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=20).map("".join)


def assert_agrees(texts):
    counts, names = count_terms(texts, THESIS_RULES)
    for text, row in zip(texts, counts, strict=True):
        found = {names[column]: count for column, count in zip(row.indices, row.data, strict=True)}
        assert found == Counter(reference.thesis_terms(text)), text


@given(st.lists(posts, min_size=10, max_size=30))
def test_the_kernel_agrees_on_generated_text(texts):
    assert_agrees(texts)


def test_the_kernel_agrees_on_each_character_in_a_word_a_contraction_and_a_link():
    points = [
        *range(0x600),
        *range(0x1E00, 0x2300),
        *range(0x1F3F0, 0x1F410),
        0x3002,
        0xFB01,
        0xFF21,
    ]
    assert_agrees([f"ax{c}b isn{c}t q.de/{c}z" for c in map(chr, points)])


@pytest.mark.parametrize("stream", ["brexit-tweets", "stocknet-tweets", "reuters-europe-2007-2013"])
def test_the_kernel_agrees_on_real_posts(stream):
    with gzip.open(shared_file(f"data/streams/{stream}.jsonl.gz"), "rt") as file:
        assert_agrees([json.loads(line)["text"] for line in islice(file, 0, 40_000, 20)])


@pytest.mark.parametrize("kind", ["binary", "count", "tf", "tfidf"])
@pytest.mark.parametrize(("smooth", "normalise"), [(False, False), (True, True)])
def test_weights_agree(kind, smooth, normalise):
    texts, weighting = [*THESIS, "the"], Weighting(kind, smooth, normalise)
    counts, names = count_terms(texts, THESIS_RULES)
    plain, plain_names = reference.thesis_counts(texts)

    assert names == plain_names
    np.testing.assert_allclose(
        weigh(counts, weighting, fit_idf(counts, weighting)).toarray(),
        reference.weights(plain, kind, smooth, normalise),
    )


def test_the_thesis_example_has_its_terms_and_idf():
    counts, names = count_terms(THESIS, THESIS_RULES)
    terms = """unemploy eurozon hit year high stock jump hope market close lower tuesday not
        danger central bank chief say"""
    expected = dict.fromkeys(terms.split(), np.log(4))
    expected |= {"eurozon": np.log(4 / 3), "stock": np.log(2)}

    assert len(names) == 18
    idf = fit_idf(counts, Weighting("tfidf"))
    assert dict(zip(names, idf, strict=True)) == pytest.approx(expected)
