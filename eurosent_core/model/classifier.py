"""Give each text in a batch its label, score, relevance, topics and story."""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np

from eurosent_core.cores import usable_cores
from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import Bytes, Flags, Floats
from eurosent_core.model import gate, language
from eurosent_core.model.explanation import Explanation, deciding_words
from eurosent_core.model.file import Model
from eurosent_core.model.linear import Linear
from eurosent_core.model.recipe import Weighting
from eurosent_core.model.result import Classification, decide
from eurosent_core.model.training_periods import trained_periods
from eurosent_core.model.vectors import Columns, Rows, weigh_rows
from eurosent_core.records import CLASSES, LABELS, NEGATIVE, POSITIVE, UNDECIDED
from eurosent_core.text.clues import ClueWeights
from eurosent_core.text.packing import PACK_TEXTS, pack, packs
from eurosent_core.text.reader import Reader, Reading, Tags
from eurosent_core.text.topics import (
    MASK_BITS,
    topic_mask,
    topic_names,
    widens_relevance,
)

# About a quarter of the work holds the GIL, so more threads would only wait.
_MOST_THREADS = 4
_THREADED_FROM = 4 * PACK_TEXTS


# Class probabilities, from a scipy matrix of weighted terms and its texts.
HeadLearner = Callable[[Any, Sequence[str]], Floats]


class BaseClassifier:
    """Serves linear models. `Classifier` adds those whose learner only the lab can load."""

    def __init__(
        self,
        model: Model,
        topics: Mapping[str, Sequence[str]] | None = None,
        standalone_topics: Collection[str] = (),
    ) -> None:
        self.model = model
        self.model_id = model.id
        self.languages = model.languages
        self.trained_periods = trained_periods(model)
        self.topic_names = topic_names(model.lexicon, topics or {})
        new = [name.lower() for name in topics or () if not widens_relevance(name, model.lexicon)]
        if wrong := [name for name in standalone_topics if name.lower() not in new]:
            raise InputError(
                f"{wrong[0]!r} cannot stand alone: only a topic of your own with a new name can. "
                "Give it words under `topics`, or take it out of `standalone_topics`."
            )
        self.standalone_mask = topic_mask(self.topic_names, standalone_topics)
        self._lock = threading.Lock()

        self._language_set = model.language_set
        word_weights = ClueWeights(model.gate.words, model.gate.word_weights)
        self._reader = Reader(
            model.recipe.text, self._language_set, model.vocabulary, topics, word_weights
        )
        self._idle = [self._reader.twin()]  # each call borrows one; `_reader` only makes more
        self._columns = Columns(self._reader.vocabulary_keys)
        self._cue_weights = np.array(model.gate.cue_weights)
        self._linear = None
        if model.weights is not None and model.bias is not None:
            self._linear = Linear(model.weights, model.bias, self._columns)
        self._adds_up = model.recipe.weighting == Weighting("count")
        if model.head:
            self._head = self._load_head(model.head.data)

    def _load_head(self, data: bytes) -> HeadLearner:
        raise TypeError("this model is not linear; serve it with eurosent_core.Classifier")

    def classify(
        self,
        texts: Sequence[str],
        langs: Sequence[str | None] | None = None,
        homes: Sequence[str | None] | None = None,
    ) -> Classification:
        """`langs` are the sources' language tags, where they gave any. `homes` are the outlets'
        countries, as lower-case ISO codes; a person's post has none.
        """
        if isinstance(texts, str):
            raise TypeError("classify takes a list of texts; put a single text in a list")
        texts = texts if isinstance(texts, list) else list(texts)
        if langs is not None and len(langs := list(langs)) != len(texts):
            raise ValueError(f"{len(langs)} language tags for {len(texts)} texts")
        if homes is not None and len(homes := list(homes)) != len(texts):
            raise ValueError(f"{len(homes)} homes for {len(texts)} texts")
        if len(texts) >= _THREADED_FROM and usable_cores() > 1:
            # No pool starts once the main thread has ended, or past a limit on threads.
            with suppress(RuntimeError):
                return self._in_threads(texts, langs, homes)
        result = Classification.blank(len(texts), self.languages, self.topic_names)
        self._fill(result, texts, langs, homes, 0)
        return result

    def _in_threads(self, texts: list[str], langs: Tags, homes: Tags) -> Classification:
        result = Classification.blank(len(texts), self.languages, self.topic_names)

        def fill_from(start: int) -> None:
            self._fill(result, texts[start : start + PACK_TEXTS], langs, homes, start)

        with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as threads:
            list(threads.map(fill_from, range(0, len(texts), PACK_TEXTS)))
        return result

    def _fill(
        self,
        result: Classification,
        texts: list[str],
        langs: Tags,
        homes: Tags,
        start: int,
    ) -> None:
        """Classify `texts`, whose places in `result`, `langs` and `homes` begin at `start`."""
        reader = self._borrow_reader()
        for packed in packs(texts, start):
            span = packed.span
            tags = langs and langs[span]
            reading = reader.read(packed, tags, homes and homes[span])
            odds, domains = self._judge(reading)
            probabilities = result.probabilities[span]
            if self._linear and self._adds_up:
                self._linear.of_keys(reading.keys, reading.key_starts, domains, probabilities)
            else:
                probabilities[:] = self._probabilities(self._rows(reading), domains, packed.texts)
            foreign = self._foreign(packed.texts, tags, reading, reading.known)
            codes, scores = result.label_codes[span], result.score_array[span]
            relevant = result.relevant_array[span]
            decide(
                probabilities, reading.known, foreign, odds, reading.cues,
                codes, scores, relevant, reading.langs,
            )  # fmt: skip
            masks = reading.topics
            if len(self.topic_names) > MASK_BITS:
                masks = masks.astype(object) | reading.more_topics.astype(object) << MASK_BITS
            result.lang_codes[span] = reading.langs
            result.topic_masks[span], result.stories[span] = masks, reading.tokens.stories
            with self._lock:
                result.terms += reading.word_count
                result.unknown_terms += reading.unknown_words
        # After an error the reader is dropped, since its cache may be half written.
        self._idle.append(reader)

    def _borrow_reader(self) -> Reader:
        try:
            return self._idle.pop()
        except IndexError:
            return self._reader.twin()

    def explain(self, text: str, lang: str | None = None, home: str | None = None) -> Explanation:
        result = self.classify([text], [lang], [home])
        words, undecided = [], None
        reader = self._borrow_reader()
        reading = reader.read(pack([text]), [lang], [home], with_origins=True)
        odds, domains = self._judge(reading)
        if result.labels[0] != LABELS[UNDECIDED]:
            rows = self._rows(reading)
            keys = reader.vocabulary_keys[rows.columns].tolist()
            leanings = dict(zip(keys, self._leanings(rows, domains, text).tolist(), strict=True))
            words = deciding_words(reading, reader.spell(reading), leanings)
        elif self._foreign([text], [lang], reading, np.ones(1, np.bool_))[0]:
            undecided = "not in a language that the model knows"
        else:
            undecided = "no word that the model knows"
        self._idle.append(reader)
        return Explanation(
            result.labels[0], result.scores[0], tuple(words), result.relevant[0],
            gate.reason(int(reading.cues[0]), odds[0]), result.topics[0], undecided,
            result.langs[0],
        )  # fmt: skip

    def _rows(self, reading: Reading) -> Rows:
        rows = self._columns.count(reading.keys, reading.key_starts)
        weigh_rows(rows, self.model.recipe.weighting, self.model.idf)
        return rows

    def _judge(self, reading: Reading) -> tuple[Floats, Bytes]:
        odds, domains = np.empty(len(reading.cues)), np.empty(len(reading.cues), np.uint8)
        gate.judge(
            reading.gate_sums, reading.tokens.starts, reading.cues,
            self._cue_weights, self.model.gate.bias, odds, domains,
        )  # fmt: skip
        return odds, domains

    def _foreign(self, texts: list[str], langs: Tags, reading: Reading, wanted: Flags) -> Flags:
        return language.find_foreign(texts, langs, reading, wanted, self._language_set)

    def _probabilities(self, rows: Rows, domains: Bytes, texts: Sequence[str]) -> Floats:
        model, out = self.model, np.zeros((len(texts), len(CLASSES)))
        if self._linear:
            self._linear.of_rows(rows, domains, out)
            return out
        from scipy.sparse import csr_matrix

        matrix = csr_matrix(tuple(rows), shape=(len(texts), len(model.vocabulary)))
        with self._lock:
            given = self._head(matrix.sorted_indices(), texts)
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
