"""Each switch of a language's grammar, on a lexicon of a few words and with no model."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eurosent_core.model.terms import count_terms
from eurosent_core.text.clues import ClueWeights, clues_of
from eurosent_core.text.language_packs import Grammar, LanguagePack, language_set
from eurosent_core.text.lexicon import Lexicon
from eurosent_core.text.rules import TextRules

LEXICON = Lexicon(
    [
        ("good-quantity", ["export+", "gewinn", "pouvoir d'achat"]),
        ("up", ["zuleg*"]),
        ("down", ["einbruch", "zurückgeh*"]),
        ("unpleasant", [":(", "📉"]),
        ("negator", ["nicht"]),
        ("versus", ["nach"]),
        ("plain", ["wohnungseinbruch"]),
    ]
)
SPLIT = {"particles": ["zu", "zurück"], "stop_words": ["und"]}


def sign_of(text, **switches):
    grammar = Grammar(endings={"*": ["t", "en"], "+": ["", "e"]}, **switches)
    names = count_terms([text], TextRules(), language_set({"de": LanguagePack(grammar, LEXICON)}))[
        1
    ]
    (last,) = [name for name in names if name.startswith("[last]")]
    return last[-2]


@pytest.mark.parametrize(
    ("text", "switches", "with_them", "without"),
    [
        ("Gewinneinbruch", {"compounds": True}, "-", "0"),
        ("Chipeinbruch", {"compounds": True}, "-", "0"),
        ("Wohnungseinbruch", {"compounds": True}, "0", "0"),
        ("Exporte legen im Mai zu", SPLIT, "+", "0"),
        ("Exporte gehen um 2,5 % zurück und", SPLIT, "-", "0"),
        ("Exporte legen zu Ostern", SPLIT, "0", "0"),
        ("Exporte legen, er macht zu", SPLIT, "0", "0"),
        ("Exporte legen nicht zu", SPLIT | {"late_negators": True}, "-", "0"),
        ("Exporte 12.000 nach 900", {"decimal_comma": True}, "+", "-"),
        ("Exporte 1,250 nach 2,5", {"decimal_comma": True}, "-", "+"),
        ("nicht heute :(", {"negators_turn_emoji": True}, "+", "-"),
        ("nicht heute 📉", {"negators_turn_emoji": True}, "+", "-"),
    ],
)
def test_a_switch_changes_how_a_post_is_read(text, switches, with_them, without):
    assert (sign_of(text, **switches), sign_of(text)) == (with_them, without)


def test_an_elided_word_is_a_word_of_its_own():
    assert sign_of("nicht pouvoir d’achat") == sign_of("nicht l'export") == "-"


@given(st.lists(st.text("abé€α𐐨", min_size=1, max_size=9), min_size=1, max_size=6))
def test_serving_finds_the_clues_that_training_names(forms):
    named = clues_of(forms)
    clues = sorted({clue for listed in named for clue in listed} - {""})
    weights = {clue: 2.0**place for place, clue in enumerate(clues)}
    expected = [sum(weights.get(clue, 0) for clue in row) for row in zip(*named, strict=True)]

    np.testing.assert_array_equal(ClueWeights(clues, [*weights.values()]).of_forms(forms), expected)
