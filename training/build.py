"""Rebuild the default model: `python -m training.build [--without-reuters] [--out FILE]`."""

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from eurosent_core.errors import InputError
from eurosent_core.model.file import DEFAULT_MODEL, Model, TrainingSet, save_model
from eurosent_core.model.language import detect
from eurosent_core.model.recipe import Recipe
from eurosent_core.training.examples import LabelledText, texts_of
from eurosent_core.training.linear import train_linear
from eurosent_core.training.relevance import blank_gate, frequent_words
from training.sets import english_texts, load_sources

DATA = Path(os.environ.get("EUROSENT_TEST_DATA", Path(__file__).parents[2] / "shared")) / "data"
REUTERS_PERIOD = ("2007-01-01", "2012-12-31")
# A term that under three posts hold teaches little, and enough of them would spell a post out.
RECIPE = Recipe(min_frequency=3)


def fit(examples: Sequence[LabelledText], english: Sequence[str]) -> Model:
    # The sets hold a few foreign rows, whose words must not pass for English.
    texts = [text for text in (*texts_of(examples), *english) if detect(text) in (None, "en")]
    words = frequent_words(texts, min_posts=2)
    return train_linear(examples, RECIPE, gate=blank_gate(words))


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuild the default model.")
    parser.add_argument("--data", type=Path, default=DATA, help="holds labelled/ and streams/")
    parser.add_argument("--out", type=Path, default=DEFAULT_MODEL)
    parser.add_argument("--without-reuters", action="store_true", help="use open data only")
    options = parser.parse_args()
    try:
        sources = load_sources(options.data, not options.without_reuters)
    except InputError as error:
        parser.error(str(error))
    for source in sources:
        print(f"{source.name}: {len(source.examples):,} examples", file=sys.stderr)
    model = replace(
        fit([each for source in sources for each in source.examples], english_texts(options.data)),
        data=tuple(TrainingSet(source.name, len(source.examples)) for source in sources),
        trained_period=None if options.without_reuters else REUTERS_PERIOD,
    )
    save_model(model, options.out)
    print(f"Wrote {options.out}: model {model.id}, {len(model.vocabulary):,} terms.")


if __name__ == "__main__":
    main()
