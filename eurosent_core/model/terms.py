"""Term counts and weights as scipy matrices, for training and the lab.

>>> from eurosent_core.text.rules import TextRules
>>> rules = TextRules(drop_stop_words=True, ngrams=1, direction=False)
>>> counts, names = count_terms(["Stocks jump", "The stock of stocks"], rules)
>>> names, counts.toarray().tolist()
(['jump', 'stock'], [[1.0, 1.0], [0.0, 2.0]])
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_matrix

from eurosent_core.kernels.arrays import Floats, Ints
from eurosent_core.model.recipe import Weighting
from eurosent_core.model.vectors import Rows, weigh_rows
from eurosent_core.text.language_packs import (
    ENGLISH,
    LanguagePack,
    LanguageSet,
    english_only,
    language_set,
)
from eurosent_core.text.lexicon import Lexicon
from eurosent_core.text.packing import packs
from eurosent_core.text.reader import Reader, Tags
from eurosent_core.text.rules import TextRules


def count_terms(
    texts: Sequence[str], rules: TextRules, languages: LanguageSet | None = None, tags: Tags = None
) -> tuple[csr_matrix, list[str]]:
    """Every term of every text, with no fitted vocabulary: a row a text, names sorted.

    A row depends on its own text alone, so folds can be sliced from one matrix. With no
    `languages`, every text is read as English.
    """
    if languages is None:
        languages = english_only() if rules.negation or rules.direction else _bare_english()
    reader = Reader(rules, languages)
    keys, sizes = [np.zeros(0, np.int64)], [np.zeros(1, np.int64)]
    for packed in packs(texts):
        reading = reader.read(packed, tags and tags[packed.span])
        keys.append(reading.keys.copy())
        sizes.append(np.diff(reading.key_starts))
    distinct, columns = np.unique(np.concatenate(keys), return_inverse=True)
    names = reader.names(distinct)
    order = sorted(range(len(names)), key=names.__getitem__)
    counts = csr_matrix(
        (np.ones(len(columns)), np.argsort(order)[columns], np.cumsum(np.concatenate(sizes))),
        shape=(len(texts), len(names)),
    )
    counts.sum_duplicates()
    return counts, [names[column] for column in order]


def _bare_english() -> LanguageSet:
    """With no lexicon to compile."""
    grammar = english_only().packs[ENGLISH].grammar
    return language_set({ENGLISH: LanguagePack(grammar, Lexicon())})


def document_frequency(counts: csr_matrix) -> Ints:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def fit_idf(counts: csr_matrix, weighting: Weighting) -> Floats:
    """log(N / df) for each column, with 1 added to both if smoothed; 0 for an empty column."""
    frequency = document_frequency(counts)
    smooth = int(weighting.smooth)
    idf = np.log((counts.shape[0] + smooth) / np.maximum(frequency + smooth, 1))
    return np.where(frequency > 0, idf, 0.0)


def weigh(counts: csr_matrix, weighting: Weighting, idf: Floats) -> csr_matrix:
    """Weights for counts whose columns are the vocabulary, exactly as a model serves them."""
    if len(idf) != counts.shape[1]:
        raise ValueError(f"{len(idf)} idf values for {counts.shape[1]} columns")
    weighted = csr_matrix(counts, dtype=np.float64, copy=True)
    columns, starts = weighted.indices.astype(np.int32), weighted.indptr.astype(np.int64)
    weigh_rows(Rows(weighted.data, columns, starts), weighting, np.array(idf, np.float64))
    return weighted
