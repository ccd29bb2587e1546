"""The front door: label, score, relevance, topics and story of each text in a batch."""

import importlib
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from eurosent_core.errors import InputError
from eurosent_core.model import gate, language
from eurosent_core.model.explanation import Explanation, deciding_words
from eurosent_core.model.file import Model, load_model
from eurosent_core.model.recipe import Weighting
from eurosent_core.model.vectors import Columns, Linear, Rows, weigh_rows
from eurosent_core.records import CLASSES, LABELS, NEGATIVE, NEUTRAL, POSITIVE, UNDECIDED
from eurosent_core.text.arrays import Bytes, Flags, Floats, Ints, Masks
from eurosent_core.text.phrases import OWN_TOPIC
from eurosent_core.text.reader import Reader, Reading, chunks
from eurosent_core.text.trie import topic_names

_LABELS = np.array(LABELS, object)


@dataclass(frozen=True, slots=True, eq=False)
class Classification:
    """Everything follows the input's order. The arrays repeat the lists, for the pipeline.

    A label's code is its place in `LABELS`; bit i of a mask is `topic_names[i]`. Columns of
    `probabilities` follow `CLASSES`, and are a third each for an undecided post.
    """

    labels: list[str]
    scores: list[float]
    relevant: list[bool]
    topics: list[tuple[str, ...]]
    label_codes: np.ndarray
    score_array: Floats
    relevant_array: Flags
    topic_masks: Masks
    stories: Ints
    probabilities: Floats
    terms: int
    unknown_terms: int

    def __len__(self) -> int:
        return len(self.labels)


class Classifier:
    """A frozen model, ready to serve. Safe to share between threads.

    >>> result = Classifier.load().classify(["Spanish unemployment falls to a record low"])
    >>> result.labels, result.relevant, result.topics
    (['positive'], [True], [('es', 'jobs')])
    """

    def __init__(self, model: Model, topics: Mapping[str, Sequence[str]] | None = None) -> None:
        self.model = model
        self.model_id = model.id
        self.trained_period = model.trained_period
        self.topic_names = topic_names(model.lexicon, topics or {})
        self._lock = threading.Lock()
        self._topics_of = lru_cache(maxsize=1 << 14)(self._spell_topics)

        word_lists = model.gate.words, language.ENGLISH_GLUE_WORDS, language.FOREIGN_GLUE_WORDS
        pinned = [word for words in word_lists for word in words]
        self._reader = Reader(model.recipe.text, model.lexicon, model.vocabulary, topics, pinned)
        self._columns = Columns(self._reader.vocabulary_keys)
        forms = self._reader.pinned_forms
        self._word_classes = np.zeros(forms.max() + 2, np.uint8)
        self._word_classes[forms] = np.repeat([1, 2, 3], list(map(len, word_lists)))
        self._word_weights = np.zeros(len(self._word_classes), np.float32)
        self._word_weights[forms[: len(model.gate.words)]] = model.gate.word_weights
        self._cue_weights = np.array(model.gate.cue_weights)
        self._linear = None
        if model.weights is not None and model.bias is not None:
            self._linear = Linear(model.weights, model.bias)
        self._adds_up = bool(self._linear) and model.recipe.weighting == Weighting("count")
        self._head: Any = None
        if model.head:
            self._head = importlib.import_module("eurosent_core.lab.head").load_head(
                model.head.data
            )

    @classmethod
    def load(
        cls, path: Path | str | None = None, topics: Mapping[str, Sequence[str]] | None = None
    ) -> "Classifier":
        """The model at `path`, or the built-in one. `topics` maps your own names to words and
        phrases; a post that has one of them is relevant.
        """
        return cls(load_model(path), topics)

    def classify(
        self, texts: Sequence[str], langs: Sequence[str | None] | None = None
    ) -> Classification:
        """`langs` are the sources' language tags, where they gave any."""
        if isinstance(texts, str):
            raise TypeError("classify takes a list of texts; put a single text in a list")
        texts = texts if isinstance(texts, list) else list(texts)
        count = len(texts)
        if langs is not None and len(langs := list(langs)) != count:
            raise ValueError(f"{len(langs)} language tags for {count} texts")
        probabilities = np.empty((len(CLASSES), count)).T  # a class a row is faster to compare
        relevant, undecided = np.empty(count, np.bool_), np.empty(count, np.bool_)
        masks, stories = np.empty(count, np.uint64), np.empty(count, np.int64)
        terms = unknown_terms = 0
        for span, chunk in chunks(texts):
            with self._lock:
                reading = self._reader.read(chunk)
                rows = self._raw_rows(reading) if self._adds_up else self._rows(reading)
            odds, domains = self._judge(reading)
            probabilities[span] = self._probabilities(rows, domains, chunk)
            relevant[span] = (odds > 0) | (reading.cues >= OWN_TOPIC)
            foreign = self._foreign(chunk, None if langs is None else langs[span], reading)
            undecided[span] = foreign | (reading.known == 0)
            masks[span], stories[span] = reading.topics, reading.tokens.stories
            terms += reading.words
            unknown_terms += reading.unknown_words
        probabilities[undecided] = 1 / len(CLASSES)
        positive, negative, neutral = probabilities.T
        scores = positive - negative
        codes = (scores < 0).astype(np.int8)
        codes[neutral >= np.maximum(positive, negative)] = NEUTRAL
        codes[undecided] = UNDECIDED
        return Classification(
            _LABELS[codes].tolist(), scores.tolist(), relevant.tolist(),
            list(map(self._topics_of, masks.tolist())),
            codes, scores, relevant, masks, stories, probabilities, terms, unknown_terms,
        )  # fmt: skip

    def explain(self, text: str, lang: str | None = None) -> Explanation:
        result = self.classify([text], [lang])
        with self._lock:
            reading = self._reader.read([text], with_origins=True)
            rows = self._rows(reading)
            (spelled,) = self._reader.tokeniser.spell(reading.tokens)
        odds, domains = self._judge(reading)
        words, undecided = [], None
        if result.labels[0] != LABELS[UNDECIDED]:
            keys = self._reader.vocabulary_keys[rows.columns].tolist()
            leanings = dict(zip(keys, self._leanings(rows, domains, text).tolist(), strict=True))
            words = deciding_words(reading, spelled, leanings)
        elif self._foreign([text], [lang], reading)[0]:
            undecided = "not in a language that the model knows"
        else:
            undecided = "no word that the model knows"
        return Explanation(
            result.labels[0], result.scores[0], tuple(words), result.relevant[0],
            gate.reason(int(reading.cues[0]), odds[0]), result.topics[0], undecided,
        )  # fmt: skip

    def _raw_rows(self, reading: Reading) -> Rows:
        """Plain counts in a linear model sum to the same with their repeats left unmerged."""
        return Rows(np.empty(0), self._columns.find(reading.keys), reading.key_starts)

    def _rows(self, reading: Reading) -> Rows:
        rows = self._columns.count(reading.keys, reading.key_starts)
        weigh_rows(rows, self.model.recipe.weighting, self.model.idf)
        return rows

    def _judge(self, reading: Reading) -> tuple[Floats, Bytes]:
        odds, domains = np.empty(len(reading.cues)), np.empty(len(reading.cues), np.uint8)
        gate.judge(
            reading.tokens.forms, reading.tokens.starts, reading.cues,
            self._word_weights, self._cue_weights, self.model.gate.bias, odds, domains,
        )  # fmt: skip
        return odds, domains

    def _foreign(
        self, texts: Sequence[str], langs: Sequence[str | None] | None, reading: Reading
    ) -> Flags:
        languages = self.model.languages
        return language.find_foreign(texts, langs, reading.tokens, self._word_classes, languages)

    def _probabilities(self, rows: Rows, domains: Bytes, texts: Sequence[str]) -> Floats:
        if self._linear:
            return self._linear.probabilities(rows, domains)
        from scipy.sparse import csr_matrix

        model, out = self.model, np.zeros((len(texts), len(CLASSES)))
        matrix = csr_matrix(tuple(rows), shape=(len(texts), len(model.vocabulary)))
        given = self._head.probabilities(matrix.sorted_indices(), texts)
        names = CLASSES if given.shape[1] == len(CLASSES) else model.classes
        if len(names) != given.shape[1]:
            raise InputError("The model's learner does not fit its classes. Train it again.")
        out[:, [CLASSES.index(name) for name in names]] = given
        return out

    def _leanings(self, rows: Rows, domains: Bytes, text: str) -> Floats:
        """How far each feature of one post pushes it towards positive and away from negative."""
        if self.model.weights is not None:
            weights = self.model.weights[domains[0], rows.columns]
            return np.asarray(rows.values * (weights[:, POSITIVE] - weights[:, NEGATIVE]))
        # A head has no weights to read, so leave each feature out in turn.
        size, tried = len(rows.columns), min(len(rows.columns), 200)
        values = np.tile(rows.values, (tried + 1, 1))
        values[np.arange(1, tried + 1), np.arange(tried)] = 0
        variants = Rows(
            values.ravel(), np.tile(rows.columns, tried + 1), np.arange(tried + 2) * size
        )
        probabilities = self._probabilities(variants, domains, [text] * (tried + 1))
        scores = probabilities[:, POSITIVE] - probabilities[:, NEGATIVE]
        return np.pad(scores[0] - scores[1:], (0, size - tried))

    def _spell_topics(self, mask: int) -> tuple[str, ...]:
        return tuple(name for bit, name in enumerate(self.topic_names) if mask >> bit & 1)
