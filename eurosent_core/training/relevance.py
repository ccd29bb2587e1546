"""Fit the relevance gate's weights."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_matrix, hstack

from eurosent_core.kernels.arrays import Bytes, Flags, Floats, Ints
from eurosent_core.model.gate import CUE_COUNT, Gate, domain_of, margin, passes_rule
from eurosent_core.model.terms import document_frequency
from eurosent_core.text.clues import clues_of
from eurosent_core.text.forms import stand_in
from eurosent_core.text.language_packs import LanguageSet
from eurosent_core.text.packing import packs
from eurosent_core.text.reader import Reader
from eurosent_core.text.rules import TextRules
from eurosent_core.training.examples import LabelledText, homes_of, langs_of, texts_of
from eurosent_core.training.softmax import fit_softmax

WORD_SD, CUE_SD, PAIR_SD = 1.5, 0.7, 0.2
_PLAIN_RULES = TextRules(stemmer="none", ngrams=1, negation=False, direction=False)


class GateRows:
    """What the gate sees of each example: its `cues`, and a row of `words` over the `clues`."""

    def __init__(self, examples: Sequence[LabelledText], languages: LanguageSet) -> None:
        reader = Reader(_PLAIN_RULES, languages, vocabulary=())
        tags, homes = langs_of(examples), homes_of(examples)
        numbers: dict[str, int] = {}
        forms, sizes, cues = [], [], []
        for packed in packs(texts_of(examples)):
            reading = reader.read(packed, tags[packed.span], homes[packed.span])
            present, places = np.unique(reading.tokens.forms, return_inverse=True)
            spelled = [stand_in(reader.tokeniser.forms[form]) for form in present.tolist()]
            lasting = [numbers.setdefault(form, len(numbers)) for form in spelled]
            forms.append(np.array(lasting, np.int64)[places])
            sizes.append(np.diff(reading.tokens.starts))
            cues.append(reading.cues)
        self.cues: Ints = np.concatenate(cues)
        size = np.concatenate(sizes)
        values = np.repeat(1 / np.sqrt(np.maximum(size, 1)), size)
        layout = (values, np.concatenate(forms), np.r_[0, np.cumsum(size)])
        self._by_form = csr_matrix(layout, shape=(len(examples), len(numbers)))
        self._by_form.sum_duplicates()
        self._clues = clues_of(list(numbers))

    @property
    def domains(self) -> Bytes:
        return np.fromiter(map(domain_of, self.cues.tolist()), np.uint8)

    @property
    def allowed(self) -> Flags:
        """The rows that the fixed rules leave to the weights. No training makes others relevant."""
        return np.fromiter(map(passes_rule, self.cues.tolist()), np.bool_)

    def words(self, clues: Sequence[str]) -> csr_matrix:
        column_of = {clue: column for column, clue in enumerate(clues)}
        pairs = [
            (form, column_of[clue])
            for listed in self._clues
            for form, clue in enumerate(listed)
            if clue in column_of
        ]
        places = tuple(np.array(pairs, np.int64).reshape(-1, 2).T)
        of_form = csr_matrix((np.ones(len(pairs)), places), (self._by_form.shape[1], len(clues)))
        return csr_matrix(self._by_form @ of_form)

    def frequent_clues(self, min_posts: int) -> list[str]:
        clues = sorted({clue for listed in self._clues for clue in listed} - {""})
        frequency = document_frequency(self.words(clues)[self.allowed])
        return [clues[column] for column in np.flatnonzero(frequency >= min_posts)]


def blank_gate(words: Sequence[str] = ()) -> Gate:
    return Gate(list(words), [0.0] * len(words), np.zeros((CUE_COUNT, CUE_COUNT)).tolist(), 0.0)


def judged_of(examples: Sequence[LabelledText]) -> list[LabelledText]:
    return [example for example in examples if example.relevant is not None]


def fit_gate(
    judged: Sequence[LabelledText],
    rows: GateRows,
    base: Gate,
    word_leeway: Floats | float = 1.0,
    cue_leeway: float = 1.0,
) -> Gate:
    """Move `base` towards examples whose relevance was judged. Leeways scale the priors."""
    open_rows = rows.allowed
    if not open_rows.any():
        return base
    cues = rows.cues[open_rows]
    masks, mask_of_row = np.unique(cues, return_inverse=True)
    present = (masks[:, None] >> np.arange(len(base.cue_weights)) & 1).astype(bool)
    cue, other = np.tril_indices(len(base.cue_weights))
    pairs = csr_matrix(present[:, cue] & present[:, other], dtype=float)[mask_of_row]
    words = rows.words(base.words)[open_rows]
    matrix = hstack([words, pairs, np.ones((len(cues), 1))], format="csr")
    prior_sds = np.r_[
        np.full(len(base.words), WORD_SD) * word_leeway,
        np.where(cue == other, CUE_SD, PAIR_SD) * cue_leeway,
        CUE_SD * cue_leeway,
    ]
    cue_weights = np.array(base.cue_weights)
    start = np.r_[base.word_weights, cue_weights[cue, other], base.bias]
    targets = np.array([int(bool(example.relevant)) for example in judged])[open_rows]
    weights = np.array([example.weight for example in judged], float)[open_rows]
    offsets = np.column_stack([np.zeros(len(targets)), matrix @ start])
    if any(base.word_weights):
        # A correction must clear its post's margin to take effect. The first fit of a gate ignores
        # the margins, or it would learn to cancel them.
        offsets[:, 1] -= np.array([margin(mask) for mask in masks.tolist()])[mask_of_row]
    change = fit_softmax(matrix, targets, weights, prior_sds, offsets)
    fitted = (start + change[:, 1] - change[:, 0]).round(3)
    cue_weights[cue, other] = fitted[len(base.words) : -1]
    return Gate(
        base.words, fitted[: len(base.words)].tolist(), cue_weights.tolist(), float(fitted[-1])
    )
