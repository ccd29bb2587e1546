"""Terms and posts as points of one space, by latent semantic analysis (Deerwester et al. 1990)."""

import difflib
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import normalize

from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import Floats, Ints
from eurosent_core.lab.transformers import TermCounter
from eurosent_core.model.recipe import Weighting
from eurosent_core.model.terms import count_terms, document_frequency, fit_idf, weigh
from eurosent_core.text.rules import THESIS_RULES, load_stemmer
from eurosent_core.training.checks import stories_of

_CONTENT_WORDS = replace(THESIS_RULES, stemmer="snowball")
_EXACT_BELOW = 200_000  # entries; a larger matrix gets the randomised SVD
BALANCED = Weighting("tfidf", normalise=True)


class Space:
    """Copies of a story count once; `texts` are the first of each, `copies` how many there were.

    `terms` are stems, each shown as its commonest word.
    Both `term_points` and `post_points` are scaled by the singular values.
    """

    def __init__(
        self,
        texts: Sequence[str],
        dimensions: int = 100,
        weighting: Weighting = BALANCED,
        min_frequency: int = 2,
        seed: int = 0,
    ) -> None:
        if not texts:
            raise InputError("There are no posts to map. Check the files and the flags.")
        _, firsts, copies = np.unique(stories_of(texts), return_index=True, return_counts=True)
        order = np.argsort(firsts)
        self.texts, self.copies = [texts[row] for row in firsts[order]], copies[order]
        self._counter = TermCounter(_CONTENT_WORDS, min_frequency)
        counts = self._counter.fit_transform(self.texts)
        self.terms = _commonest_words(self.texts, list(self._counter.vocabulary_))
        self._weighting, self._idf = weighting, fit_idf(counts, weighting)
        self.matrix = weigh(counts, weighting, self._idf)
        if min(counts.shape) < 3 or not self.matrix.count_nonzero():
            raise InputError(
                f"{len(self.texts):,} different posts with {len(self.terms):,} terms that occur in "
                f"{min_frequency} of them are too few to map. Add posts, or lower --min-frequency."
            )
        algorithm = "arpack" if np.prod(counts.shape) < _EXACT_BELOW else "randomized"
        size = min(dimensions, min(counts.shape) - 1)
        self._svd = TruncatedSVD(size, algorithm=algorithm, random_state=seed)
        with np.errstate(invalid="ignore", divide="ignore"):  # if the posts have no variance
            self.post_points: Floats = self._svd.fit_transform(self.matrix)
        self.singular_values: Floats = self._svd.singular_values_
        self.term_points: Floats = self._svd.components_.T * self.singular_values

    def term_of(self, word: str) -> int:
        if len(columns := self._counter.transform([word]).indices) == 1:
            return int(columns[0])
        close = ", ".join(difflib.get_close_matches(word.lower(), self.terms))
        hint = f"Try {close}." if close else "Try another, or lower --min-frequency."
        cause = "is several terms. Use --text." if len(columns) else f"is not a term here. {hint}"
        raise InputError(f"{word!r} {cause}")

    def point_of(self, text: str) -> Floats:
        counts = self._counter.transform([text])
        if not counts.nnz:
            raise InputError(f"No word of {text[:60]!r} is a term of these posts. Try other words.")
        return np.asarray(self._svd.transform(weigh(counts, self._weighting, self._idf))[0])


def _commonest_words(texts: Sequence[str], stems: list[str]) -> list[str]:
    counts, words = count_terms(texts, replace(_CONTENT_WORDS, stemmer="none"))
    words = [words[column] for column in np.argsort(document_frequency(counts), kind="stable")]
    word_of = dict(zip(load_stemmer(_CONTENT_WORDS.stemmer)(words), words, strict=True))
    return [word_of.get(stem, stem) for stem in stems]


def nearest(points: Floats, point: Floats, limit: int) -> tuple[Ints, Floats]:
    """The rows of greatest cosine, and those cosines."""
    cosines = normalize(points) @ normalize(point[None])[0]
    rows = np.argsort(-cosines.round(9), kind="stable")[:limit]
    return rows, cosines[rows]


def flattened(points: Floats) -> Floats:
    """Places on a 2-D map: the two principal components of the points, scaled to length 1."""
    directions = normalize(points)
    centred = directions - directions.mean(axis=0)
    return np.asarray(centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T)
