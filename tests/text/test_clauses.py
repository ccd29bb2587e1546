"""Each step of the clause reader alone, on posts that are written as roles.

In a post, `_` is a word with no role and a number is a figure. No lexicon is involved.
"""

import numpy as np
import pytest

from eurosent_core.model.terms import count_terms
from eurosent_core.text import clauses
from eurosent_core.text.clauses import ABSORBED, FREE, LINK, ROLE, ROLE_NUMBERS, TAKEN, TURN
from eurosent_core.text.forms import NUMBER, WORD
from eurosent_core.text.language_packs import Grammar, LanguagePack, language_set
from eurosent_core.text.lexicon import Lexicon
from eurosent_core.text.rules import TextRules

NAMES = [None, *clauses.ROLES, "nothing", "start"]


def items_of(post, habits=0):
    words = post.split()
    phrases = [(ROLE_NUMBERS[w], at, at + 1) for at, w in enumerate(words) if w in ROLE_NUMBERS]
    kinds = np.array([NUMBER if w[0].isdigit() else WORD for w in words], np.uint8)
    values = np.array([w if w[0].isdigit() else 0 for w in words], np.float32)
    items = np.zeros((len(phrases) + 1, clauses.ITEM_COLUMNS), np.int64)
    phrases = np.array(phrases, np.int32).reshape(-1, 3)
    return items[: clauses.list_items(phrases, kinds, values, 0, len(words), habits, items)]


def clause_after(post, *steps, habits=0):
    clause = items_of(post, habits)[:-1]
    for step in steps:
        step(clause)
    return clause


def names(numbers):
    return [NAMES[number] for number in numbers]


@pytest.mark.parametrize(
    ("post", "roles"),
    [
        ("market _ plain up", ["market", "up"]),
        ("49.4 versus 51.0", ["low"]),
        ("52 _ 2013 versus _ 2012 51", ["high"]),  # years are no figures
        ("51 versus 51", []),
        ("_ versus 51", []),
        ("52 versus _ _ _ _ _ 51", []),
        ("52 _ _ _ _ _ _ _ _ versus 51", []),
    ],
)
def test_items_are_the_phrases_that_matter_and_a_comparison_is_a_level(post, roles):
    assert names(items_of(post)[:, ROLE]) == [*roles, "stop"]


@pytest.mark.parametrize(
    ("post", "speakers"),
    [
        ("good-quantity bad", ["bad"]),  # growth fears
        ("bad-quantity rate", ["bad-quantity"]),  # jobless rate
        ("bad market", ["bad"]),  # panic selling
        ("currency market", ["market"]),  # euro stocks
        ("haven yield", ["rate"]),  # Bund yields
        ("good-quantity bad-quantity", ["bad-quantity"]),  # trade deficit
        ("good-quantity _ bad", ["good-quantity", "bad"]),
    ],
)
def test_one_subject_speaks_for_a_compound(post, speakers):
    clause = clause_after(post, clauses.join_compounds)
    assert names(clause[clause[:, LINK] != ABSORBED, ROLE]) == speakers


@pytest.mark.parametrize(
    ("post", "links"),
    [
        ("market down yield", [TAKEN, 0, FREE]),  # a move looks left
        ("market cut yield", [FREE, 2, TAKEN]),  # unless it takes an object
        ("market _ _ _ down yield", [FREE, 2, TAKEN]),  # or the left is far
        ("market _ bad down", [FREE, TAKEN, 1]),
        ("bad down market", [TAKEN, 0, FREE]),
        ("bad _ down market", [FREE, 2, TAKEN]),  # a quantity before a noun that is as near
        ("market up down _ yield", [TAKEN, 0, 3, TAKEN]),  # a free subject before a taken one
        ("bad-quantity _ market up", [TAKEN, FREE, 0]),  # bad loans at banks rise
        ("bad-quantity _ _ _ _ market up", [FREE, TAKEN, 1]),
        ("bad-quantity hit 25", [FREE, ABSORBED]),  # unemployment hits 25%
        ("bad hit market", [FREE, 2, TAKEN]),  # fears hit shares
        ("hit market low", [ABSORBED, TAKEN, 1]),
        ("yield down _ _ high", [TAKEN, 0, ABSORBED]),  # yields fall from a high
        ("market down slow", [TAKEN, 0, ABSORBED]),
        ("market down _ slow", [TAKEN, 0, 0]),
        ("market" + " flat" * 8 + " up", [FREE] * 10),  # out of reach
    ],
)
def test_each_move_finds_its_subject(post, links):
    assert clause_after(post, clauses.pair_moves)[:, LINK].tolist() == links


@pytest.mark.parametrize(
    ("post", "reversed_roles"),
    [
        ("market down slow", ["down"]),  # the decline slows
        ("market negator up", ["up"]),
        ("negator _ _ _ _ _ _ _ good", ["good"]),
        ("negator _ _ _ _ _ _ _ _ good", []),
        ("end _ _ _ _ _ bad", ["bad"]),  # avoids a recession
        ("end _ _ _ _ _ _ bad", []),
        ("bad end", ["bad"]),  # the recession ends
        ("bad negator", []),
        ("bad _ ended _ good", ["bad"]),  # the crisis is over
        ("bad _ negator ended", []),  # the crisis is not over
        ("negator good-quantity", ["good-quantity"]),  # no growth
        ("negator _ _ _ good-quantity", []),
        ("negator bad _ _ bad", ["bad", "bad"]),  # no risk of a default
        ("negator bad _ _ _ _ _ bad", ["bad"]),
        ("negator bad _ good", ["bad"]),
    ],
)
def test_negators_and_endings_reverse_what_they_govern(post, reversed_roles):
    clause = clause_after(post, clauses.pair_moves, clauses.reverse_events)
    assert names(clause[clause[:, TURN] < 0, ROLE]) == reversed_roles


@pytest.mark.parametrize(
    ("post", "habits", "reversed_roles"),
    [
        ("market up negator", 0, []),
        ("market up negator", clauses.LATE_NEGATORS, ["up"]),  # wächst nicht
        ("market up _ _ _ _ _ _ negator", clauses.LATE_NEGATORS, []),
        ("up negator unpleasant", clauses.LATE_NEGATORS, ["unpleasant"]),
        ("negator down negator", clauses.LATE_NEGATORS, []),
        ("negator down negator", clauses.LATE_NEGATORS | clauses.PAIRED_NEGATORS, ["down"]),
        ("negator _ negator down", clauses.PAIRED_NEGATORS, ["down"]),  # ne va pas baisser
        ("negator bad _ _ _ _ negator good", clauses.PAIRED_NEGATORS, ["bad", "good"]),
    ],
)
def test_a_languages_habits_decide_what_a_negator_governs(post, habits, reversed_roles):
    clause = clause_after(post, clauses.pair_moves, clauses.reverse_events, habits=habits)
    assert names(clause[clause[:, TURN] < 0, ROLE]) == reversed_roles


@pytest.mark.parametrize(
    ("post", "opener", "event"),
    [
        ("market up", "start", ("market", 1, "up")),
        ("bad-quantity up", "start", ("bad-quantity", -1, "up")),
        ("bad-quantity negator up", "start", ("bad-quantity", 1, "down")),
        ("price up", "start", ("price", 0, "up")),
        ("bad-quantity improve", "start", ("bad-quantity", 1, None)),
        ("bad", "start", ("nothing", -1, None)),
        ("negator good-quantity", "start", ("nothing", -1, None)),
        ("up", "stop", ("nothing", 1, "up")),
        ("up", "pause", ("yield", -1, "up")),
        ("up", "but", ("yield", -1, "up")),
    ],
)
def test_an_event_gets_its_subject_sign_and_way(post, opener, event):
    clause = clause_after(post, clauses.pair_moves, clauses.reverse_events)
    clauses.sign_events(clause, NAMES.index(opener), clauses.YIELD)
    events = clause[clause[:, clauses.ABOUT] > 0]
    ((about, sign, way),) = events[:, [clauses.ABOUT, clauses.SIGN, clauses.WAY]]
    assert (NAMES[about], sign, NAMES[way]) == event


@pytest.mark.parametrize(
    ("post", "boundary", "mood"),
    [
        ("market up", "stop", None),
        ("market hedge up", "stop", "hedge"),
        ("wish hedge", "stop", "wish"),
        ("wish", "question", "question"),
    ],
)
def test_a_clause_has_its_strongest_mood(post, boundary, mood):
    assert NAMES[clauses.mood_of(clause_after(post), ROLE_NUMBERS[boundary])] == mood


def test_only_the_last_quantity_and_the_opener_pass_between_clauses():
    items = items_of("negator stop yield down but pause up")
    clauses.read_clauses(items)

    assert items[:, clauses.SIGN].tolist() == [0, 0, 0, 1, 0, 0, -1, 0]
    boundaries = items[items[:, ROLE] >= clauses.PAUSE]
    assert names(boundaries[:, clauses.OPENER]) == ["start", "stop", "but", "but"]


@pytest.mark.parametrize(
    ("post", "feature"),
    [
        ("good", "[sum+1] [event]"),
        ("good stop good", "[sum+2] [event]"),
        ("good but bad", "[sum-1] [event]"),
        ("good despite bad", "[sum+1] [event]"),
        ("despite bad", "[sum-1] [event]"),  # the first event always counts
        ("hedge good stop wish bad", "[sum0] [event] [hedge]"),
        ("good stop bad question", "[sum0] [event] [question]"),
        ("good stop bad stop good", "[first] [=+] [=-]"),
        ("good stop good stop bad", "[last] [=-]"),
        ("yield down stop market up", "[yield] [down] [sum+2]"),
    ],
)
def test_a_post_is_summed_up(post, feature):
    lexicon = Lexicon([(role, [role]) for role in clauses.ROLES])
    languages = language_set({"en": LanguagePack(Grammar(), lexicon)})
    assert feature in count_terms([post], TextRules(), languages)[1]
