"""Fit the relevance gate's weights."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_matrix, hstack

from eurosent_core.kernels.arrays import Bytes, Flags, Floats, Ints
from eurosent_core.model.gate import CUE_COUNT, Gate, domain_of, margin, passes_rule
from eurosent_core.text.forms import SYMBOL
from eurosent_core.text.lexicon import Lexicon
from eurosent_core.text.packing import packs
from eurosent_core.text.reader import Reader
from eurosent_core.text.rules import TextRules
from eurosent_core.text.tokens import Tokeniser
from eurosent_core.training.examples import LabelledText, texts_of
from eurosent_core.training.softmax import fit_softmax

WORD_SD, CUE_SD, PAIR_SD = 3.5, 1.0, 0.3
_PLAIN_RULES = TextRules(stemmer="none", ngrams=1, negation=False, direction=False)


def blank_gate(words: Sequence[str] = ()) -> Gate:
    return Gate(list(words), [0.0] * len(words), np.zeros((CUE_COUNT, CUE_COUNT)).tolist(), 0.0)


def frequent_words(texts: Sequence[str], min_posts: int) -> list[str]:
    tokeniser = Tokeniser()
    posts: Counter[str] = Counter()
    for packed in packs(texts):
        tokens = tokeniser.read(packed)
        words = {
            tokeniser.forms[form] for form in set(tokens.forms[tokens.kinds <= SYMBOL].tolist())
        }
        for spelled in tokeniser.spell(tokens):
            posts.update(words.intersection(spelled))
    return sorted(word for word, count in posts.items() if count >= min_posts and word != "<long>")


def _cues_of(texts: Sequence[str], lexicon: Lexicon) -> list[int]:
    reader = Reader(_PLAIN_RULES, lexicon, vocabulary=())
    return [cues for packed in packs(texts) for cues in reader.read(packed).cues.tolist()]


def domains_of(texts: Sequence[str], lexicon: Lexicon) -> Bytes:
    return np.fromiter(map(domain_of, _cues_of(texts, lexicon)), np.uint8)


def allowed_by_rule(texts: Sequence[str], lexicon: Lexicon) -> Flags:
    """Which texts the fixed rules leave to the weights. No training makes the others relevant."""
    return np.fromiter(map(passes_rule, _cues_of(texts, lexicon)), np.bool_)


def _word_rows(texts: Sequence[str], words: list[str], lexicon: Lexicon) -> tuple[csr_matrix, Ints]:
    reader = Reader(_PLAIN_RULES, lexicon, vocabulary=(), pinned=words)
    column_of = np.full(reader.tokeniser.pinned + 1, len(words))
    column_of[reader.pinned_forms] = np.arange(len(words))
    columns, sizes, cues = [], [], []
    for packed in packs(texts):
        reading = reader.read(packed)
        columns.append(column_of[np.minimum(reading.tokens.forms, len(column_of) - 1)])
        sizes.append(np.diff(reading.tokens.starts))
        cues.append(reading.cues)
    size = np.concatenate(sizes)
    values = np.repeat(1 / np.sqrt(np.maximum(size, 1)), size)
    layout = (values, np.concatenate(columns), np.r_[0, np.cumsum(size)])
    return csr_matrix(layout, shape=(len(texts), len(words) + 1))[:, :-1], np.concatenate(cues)


def fit_gate(
    examples: Sequence[LabelledText],
    lexicon: Lexicon,
    base: Gate,
    word_leeway: Floats | float = 1.0,
    cue_leeway: float = 1.0,
) -> Gate:
    """Move `base` towards the examples whose relevance was judged. Leeways scale the priors."""
    judged = [example for example in examples if example.relevant is not None]
    if not judged:
        return base
    words, cues = _word_rows(texts_of(judged), base.words, lexicon)
    open_rows = np.array([passes_rule(mask) for mask in cues.tolist()])
    if not open_rows.any():
        return base
    present = cues[:, None] >> np.arange(CUE_COUNT) & 1
    cue, other = np.tril_indices(CUE_COUNT)
    pairs = csr_matrix(present[:, cue] * present[:, other])
    matrix = hstack([words, pairs, np.ones((len(judged), 1))], format="csr")[open_rows]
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
        offsets[:, 1] -= [margin(mask) for mask in cues[open_rows].tolist()]
    change = fit_softmax(matrix, targets, weights, prior_sds, offsets)
    fitted = (start + change[:, 1] - change[:, 0]).round(3)
    cue_weights[cue, other] = fitted[len(base.words) : -1]
    return Gate(
        base.words, fitted[: len(base.words)].tolist(), cue_weights.tolist(), float(fitted[-1])
    )
