"""Rebuild the default model: `python -m training.build [--without-reuters] [--out FILE]`."""

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from eurosent_core.errors import InputError
from eurosent_core.model.file import DEFAULT_MODEL, Model, TrainingSet, save_model
from eurosent_core.model.gate import Gate
from eurosent_core.model.language import detect
from eurosent_core.model.recipe import Recipe
from eurosent_core.records import NEUTRAL
from eurosent_core.text.language_packs import (
    ENGLISH,
    LanguageSet,
    built_in_foreign_words,
    built_in_packs,
    language_set,
)
from eurosent_core.training.examples import LabelledText
from eurosent_core.training.languages import word_counts
from eurosent_core.training.linear import fit_tone, on_topic
from eurosent_core.training.relevance import GateRows, blank_gate, fit_gate, judged_of
from training.sets import chatter, english_texts, load_sources
from training.variants import from_chatter, without_homes

DATA = Path(os.environ.get("EUROSENT_TEST_DATA", Path(__file__).parents[2] / "shared")) / "data"
REUTERS_PERIOD = ("2007-01-01", "2012-12-31")
# A term that under three posts hold teaches little, and enough of them would spell a post out.
RECIPE = Recipe(min_frequency=3)
FEWEST_POSTS_OF_A_WORD = 2
# In log-odds, for the two English domains, where company news too often passes for neutral.
NEUTRAL_HANDICAP = 0.125


def learn_languages(examples: Sequence[LabelledText], english: Sequence[str]) -> LanguageSet:
    texts: dict[str, list[str]] = {code: [] for code in built_in_packs()}
    tagged = [
        *((each.text, each.lang) for each in examples),
        *((text, ENGLISH) for text in english),
    ]
    for text, lang in tagged:
        # The sets hold a few foreign rows, whose words must not pass for the set's language.
        found = detect(text) or lang
        if found in texts and lang in (None, found):
            texts[found].append(text)
    packs = {
        code: structs.replace(pack, words=word_counts(texts[code], FEWEST_POSTS_OF_A_WORD))
        for code, pack in built_in_packs().items()
    }
    return language_set(packs, foreign=built_in_foreign_words())


def fit_relevance(
    examples: Sequence[LabelledText], chatter: Sequence[str], languages: LanguageSet
) -> Gate:
    judged = judged_of(examples)
    judged += without_homes(judged, languages) + from_chatter(judged, chatter, languages)
    rows = GateRows(judged, languages)
    return fit_gate(judged, rows, blank_gate(rows.frequent_clues(RECIPE.min_frequency)))


def fit(
    examples: Sequence[LabelledText], english: Sequence[str] = (), chatter: Sequence[str] = ()
) -> Model:
    languages = learn_languages(examples, english)
    gate = fit_relevance(examples, chatter, languages)
    model = fit_tone(on_topic(examples), RECIPE, languages, gate)
    assert model.bias is not None
    model.bias[:2, NEUTRAL] -= NEUTRAL_HANDICAP
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuild the default model.")
    parser.add_argument("--data", type=Path, default=DATA, help="holds labelled/, streams/, today/")
    parser.add_argument("--out", type=Path, default=DEFAULT_MODEL)
    parser.add_argument("--without-reuters", action="store_true", help="leave out its headlines")
    options = parser.parse_args()
    try:
        sources = load_sources(options.data, not options.without_reuters)
    except InputError as error:
        parser.error(str(error))
    for source in sources:
        print(f"{source.name}: {len(source.examples):,} examples", file=sys.stderr)
    examples = [each for source in sources for each in source.examples]
    model = replace(
        fit(examples, english_texts(options.data), chatter(options.data)),
        data=tuple(TrainingSet(source.name, len(source.examples)) for source in sources),
        trained_period=None if options.without_reuters else REUTERS_PERIOD,
    )
    save_model(model, options.out)
    print(f"Wrote {options.out}: model {model.id}, {len(model.vocabulary):,} terms.")


if __name__ == "__main__":
    main()
