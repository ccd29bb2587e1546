"""The text rules and weightings written plainly, with re, nltk and scikit-learn.

It shares lists of words with the product, and no code.
"""

import html
import re
import unicodedata
from html.entities import name2codepoint

import numpy as np
from nltk.stem.porter import PorterStemmer
from sklearn.feature_extraction.text import CountVectorizer

from eurosent_core.text.rules import STOP_WORDS, UNMARKED_NEGATIONS
from eurosent_core.text.scan import WIRE_PREFIXES

LONGEST_WORD = 64  # bytes
LETTER = "[a-z\x80-\U0010ffff]"
ALNUM = "[0-9a-z\x80-\U0010ffff]"
MENTION = rf"@(?:{ALNUM}|_|[.@](?={ALNUM}))*"
PREFIXES = re.compile(
    rf"(?: *(?:rt(?!{LETTER})[ 0-9]*{MENTION}:?|(?:{'|'.join(WIRE_PREFIXES)})[ 0-9]*[-:]))*"
)
TOKEN = re.compile(
    rf"""(?:https?: | www\.(?={LETTER})
           | {LETTER}+(?:\.{LETTER}+)*\.(?:{LETTER}{{2,}}|[^\0-\x7f])/)[^ |\x01]*
    | (?<!{ALNUM})(?:{MENTION}|\${LETTER}+)
    | (?P<word>(?P<short>[a-z](?:\.[a-z](?!{LETTER}))+)\.?
             | (?P<joined>[a-z](?:&[a-z](?!{LETTER}))+);?
             | {LETTER}+)
      (?:(?P<not>(?<={LETTER}n)'t)(?!{LETTER})|'(?:s|d|m|re|ve|ll)(?!{LETTER}))?""",
    re.VERBOSE,
)
ENTITY = re.compile(r"&(?:amp;|AMP;)*(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,5};|[A-Za-z0-9]+;)?")


def _decoded(found):
    name = (found[1] or "").rstrip(";")
    if name.startswith("#"):
        point = int(name[2:], 16) if name[1] in "xX" else int(name[1:])
        return chr(point) if 0 < point < 0x110000 else f"&{name};"
    return html.unescape(f"&{name};") if name in {*name2codepoint, "apos"} else f"&{found[1] or ''}"


TYPOGRAPHY = str.maketrans("‘’‛ʼ`´′‐‑‒–−—―•·\n…。\u200b", "'''''''-----|||||.. ")
SYMBOL = "\1"
SKIN_TONES = range(0x1F3FB, 0x1F400)


def plain(character):
    """A lower-case letter without its accent, ASCII, SYMBOL, a space, or nothing."""
    kind = unicodedata.category(character)
    if kind in ("Mn", "Mc", "Me", "Cf") or ord(character) in SKIN_TONES:
        return ""
    bases = [c for c in unicodedata.normalize("NFKD", character) if unicodedata.combining(c) == 0]
    # A ligature or a fraction has several bases, and stays one character.
    base = (bases[0] if len(bases) == 1 else character).lower()[0]
    if base.isalpha() or " " <= base <= "~":
        return base
    return SYMBOL if kind in ("So", "Sc") or base in "↔◼◻" else " "


def words(text):
    text = re.sub("#[A-Za-z]+", lambda tag: re.sub("(?<=[a-z])(?=[A-Z])", " ", tag[0]), text)
    text = "".join(map(plain, ENTITY.sub(_decoded, text).translate(TYPOGRAPHY)))
    for token in TOKEN.finditer(text, PREFIXES.match(text).end()):
        word = token["short"] or token["joined"] or token["word"]
        if token["not"]:
            word = {"can": "can", "won": "will"}.get(word, word[:-1])
        if word and len(word.encode()) <= LONGEST_WORD:
            yield "not" if word in UNMARKED_NEGATIONS else word
        if token["not"]:
            yield "not"


def thesis_terms(text, stem=PorterStemmer().stem):  # noqa: B008
    return [stem(word) for word in words(text) if word not in STOP_WORDS]


def thesis_counts(texts):
    vectorizer = CountVectorizer(analyzer=thesis_terms)
    return vectorizer.fit_transform(texts), list(vectorizer.get_feature_names_out())


def weights(counts, kind, smooth, normalise):
    counts = counts.toarray().astype(float)
    tf = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    idf = np.log((len(counts) + smooth) / ((counts > 0).sum(axis=0) + smooth))
    rows = {"binary": 1.0 * (counts > 0), "count": counts, "tf": tf, "tfidf": tf * idf}[kind]
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1) if normalise else rows
