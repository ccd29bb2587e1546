"""The sieve must never stop a word whose stem is in the vocabulary."""

import gzip
import random
import re

import pytest

from eurosent_core import Classifier
from eurosent_core.text.rules import load_stemmer
from eurosent_core.text.sieve import as_bytes, build_sieve, may_be_known
from tests.support import shared_file

# Every ending that either algorithm names, and the words that they treat as exceptions.
ENDINGS = """s sses ies ied us ss eed eedly ed edly ing ingly y ly li e l tional ational enci ency
    anci ancy abli ably entli izer ization ation ator alism aliti ality alli fulness ousli ousness
    iveness iviti ivity biliti bility bli logi logy ogist fulli lessli eli alize icate iciti icity
    ical ful ness ative al ance ence er ic able ible ant ement ment ent ism ate iti ity ous ou ive
    ize sion tion at bl iz bb dd ff gg mm nn pp rr tt ll xx cc""".split()  # noqa: SIM905
ODD = """skis skies sky dying lying tying vying idly gently ugly early only singly news howe atlas
    cosmos bias andes innings outings cannings herrings earrings evenings proceed exceeds succeeded
    generously communism arsenal pasted universal laterally emergency
    organizer added egged""".split()  # noqa: SIM905


def stopped(words, stemmer):
    """Each stem gets a sieve of its own, where no other stem can let its word through."""
    return [
        (word, stem)
        for word, stem in zip(words, load_stemmer(stemmer)(words), strict=True)
        if not may_be_known(as_bytes(word), 0, len(word.encode()), build_sieve([stem]))
    ]


@pytest.mark.parametrize("stemmer", ["snowball", "porter", "none"])
def test_any_chain_of_endings_gets_through(stemmer):
    draw = random.Random(0)
    roots = ["", "d", "ski", "hop", "agre", "refer", "sensib", "contro", "εξel", "u.", "internat"]
    words = [
        draw.choice(roots) + "".join(draw.choices(ENDINGS, k=draw.randint(1, 4)))
        for _ in range(30_000)
    ]
    assert stopped(ODD + words, stemmer) == []


@pytest.mark.parametrize("stemmer", ["snowball", "porter"])
def test_real_words_get_through(stemmer):
    text = gzip.decompress(shared_file("data/streams/brexit-tweets.jsonl.gz").read_bytes())
    words = sorted(set(re.findall(r" ([a-z]+) ", text.decode().lower())))
    assert len(words) > 20_000
    assert stopped(words, stemmer) == []


def test_most_invented_words_are_stopped():
    draw = random.Random(0)
    sieve = build_sieve(Classifier.load().model.vocabulary)
    words = ["".join(draw.choices("abcdefghijklmnopqrstuvwxyz", k=8)) for _ in range(2000)]
    assert sum(may_be_known(as_bytes(word), 0, 8, sieve) for word in words) < 400
