"""Choose the languages of a new model, and learn the words that tell them apart."""

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec import structs

from eurosent_core.model.file import load_model
from eurosent_core.model.language import detect
from eurosent_core.text.forms import WORD
from eurosent_core.text.language_packs import (
    ENGLISH,
    LanguagePack,
    LanguageSet,
    built_in_foreign_words,
    built_in_packs,
    language_set,
)
from eurosent_core.text.lexicon import Lexicon
from eurosent_core.text.packing import packs
from eurosent_core.text.tags import language_of_tag
from eurosent_core.text.tokens import Tokeniser
from eurosent_core.training.examples import LabelledText

Packs = Mapping[str, LanguagePack]

_SAMPLE, _LEAST_SHARE = 2000, 0.1


def word_counts(texts: Sequence[str], min_posts: int = 1) -> dict[str, int]:
    """How many of the texts hold each word."""
    tokeniser = Tokeniser()
    posts: Counter[str] = Counter()
    for packed in packs(texts):
        tokens = tokeniser.read(packed)
        words = {tokeniser.forms[form] for form in set(tokens.forms[tokens.kinds == WORD].tolist())}
        for spelled in tokeniser.spell(tokens):
            posts.update(words.intersection(spelled))
    del posts["<long>"]
    return {word: count for word, count in sorted(posts.items()) if count >= min_posts}


def _language_of(example: LabelledText) -> str | None:
    return detect(example.text) or language_of_tag(example.lang)


def _languages_in(examples: Sequence[LabelledText]) -> list[str]:
    """Those of a tenth of the examples or more; of a hundredth, for one with a built-in pack."""
    sample = examples[:: max(1, len(examples) // _SAMPLE)]
    found = Counter(filter(None, map(_language_of, sample)))
    shares = {code: _LEAST_SHARE / (10 if code in built_in_packs() else 1) for code in found}
    codes = [code for code, count in found.items() if count >= max(2, shares[code] * found.total())]
    return sorted(codes, key=lambda code: (code != ENGLISH, code))


def _taught(pack: LanguagePack, code: str, examples: Sequence[LabelledText]) -> LanguagePack:
    texts = [example.text for example in examples if _language_of(example) == code]
    if pack is not built_in_packs()[ENGLISH]:  # else it only stands in for a missing pack
        texts += pack.spellings(pack.lexicon.phrases())
    return structs.replace(pack, words=word_counts(texts))


def languages_for(
    examples: Sequence[LabelledText],
    lexicon: Lexicon | None = None,
    more_packs: Packs | None = None,
) -> LanguageSet:
    """The examples' languages, or English if the detector names none, and those of `more_packs`.

    A language with no pack is read with the English one.
    """
    known, available = load_model().packs, {**built_in_packs(), **(more_packs or {})}
    chosen = {}
    for code in dict.fromkeys([*_languages_in(examples), *(more_packs or ())]) or [ENGLISH]:
        pack = available.get(code, available[ENGLISH])
        if code in known:
            chosen[code] = structs.replace(pack, words=known[code].words)
        else:
            chosen[code] = _taught(pack, code, examples)
    return language_set(chosen, lexicon, built_in_foreign_words())


def extended(
    base: LanguageSet, examples: Sequence[LabelledText], lexicon: Lexicon | None, more_packs: Packs
) -> LanguageSet:
    """`base` with more phrases, and with more languages, whose words the examples teach."""
    lexicon = base.lexicon.extended(lexicon or Lexicon())
    if not more_packs:
        return structs.replace(base, lexicon=lexicon)
    added = {
        code: structs.replace(pack, words=base.packs[code].words)
        if code in base.packs
        else _taught(pack, code, examples)
        for code, pack in more_packs.items()
    }
    return language_set(base.packs | added, lexicon, base.foreign_words)
