"""Divide posts into training and test rows, with near-duplicates on one side only."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import Ints
from eurosent_core.lab.corpus import Corpus
from eurosent_core.records import CLASSES, iso_time


class Split(NamedTuple):
    train: Ints
    test: Ints


class Holdouts(NamedTuple):
    """The splits that a study tests on, and words that say how they were made."""

    description: str
    splits: list[Split]


def cross_validation(corpus: Corpus, folds: int, repeats: int, seed: int) -> Holdouts:
    """Stratified. scikit-learn's `StratifiedGroupKFold` takes longer than most whole studies."""
    _require_stories(corpus, folds, f"{folds}-fold cross-validation", "use fewer --folds")
    random, splits = np.random.default_rng(seed), []
    for _ in range(repeats):
        fold_of = _deal(corpus, [1 / folds] * folds, random)
        splits += [_checked(corpus, fold_of != fold, fold_of == fold) for fold in range(folds)]
    times = f", repeated {repeats} times" if repeats > 1 else ""
    return Holdouts(f"{folds}-fold cross-validation{times}", splits)


def hold_out(corpus: Corpus, share: float, seed: int) -> Holdouts:
    _require_stories(corpus, 2, "a hold-out", "leave that class out")
    held = _deal(corpus, [1 - share, share], np.random.default_rng(seed)) == 1
    return Holdouts(f"a hold-out of {held.sum():,} posts", [_checked(corpus, ~held, held)])


def by_time(corpus: Corpus, share: float) -> Holdouts:
    """Train on the earlier posts; test on the later ones that repeat none of them."""
    times = corpus.times
    if undated := int(np.isnan(times).sum()):
        raise InputError(
            f"A split by time needs a time for every post, and {undated:,} of {len(corpus):,} "
            "have none. Name the column with --time-column, or use --split cv."
        )
    moments, sizes = np.unique(times, return_counts=True)
    if len(moments) < 2:
        raise InputError("Every post has the same time, so none is later. Use --split cv.")
    cut = moments[1 + abs(sizes.cumsum()[:-1] - (1 - share) * len(corpus)).argmin()]
    early = times < cut
    repeats = ~early & np.isin(corpus.groups, corpus.groups[early])
    split = _checked(corpus, early, ~early & ~repeats)
    less = f", less {repeats.sum():,} that repeat an earlier one" if repeats.any() else ""
    when = f"the {(~early).sum():,} posts from {iso_time(cut)[:10]} on{less}"
    return Holdouts(f"a split by time, testing on {when}", [split])


def stratified_order(codes: Ints, random: np.random.Generator) -> Ints:
    """A random order whose first n rows hold each class in about its overall share, for any n."""
    places = np.empty(len(codes))
    for code in np.unique(codes):
        size = int((codes == code).sum())
        places[codes == code] = random.permutation(size) / size
    return np.argsort(places, kind="stable")


def draw(labels: Sequence[str], sizes: Mapping[str, int] | int, seed: int) -> list[int]:
    """Rows at random, in file order: so many in all, or so many of each class."""
    random, named = np.random.default_rng(seed), np.array(labels)
    if isinstance(sizes, int):
        return sorted(
            stratified_order(np.unique(named, return_inverse=True)[1], random)[:sizes].tolist()
        )
    rows = []
    for label, size in sorted(sizes.items()):
        if size > len(found := np.flatnonzero(named == label)):
            raise InputError(f"--sample asks for {size:,} {label} posts out of {len(found):,}.")
        rows += random.choice(found, size, replace=False).tolist()
    return sorted(rows)


def _deal(corpus: Corpus, shares: list[float], random: np.random.Generator) -> Ints:
    """Each group, largest first, goes to the part with the fewest posts of its main class."""
    groups = corpus.groups
    members = np.zeros((groups.max() + 1, len(CLASSES)), np.int64)
    np.add.at(members, (groups, corpus.codes), 1)
    order = random.permutation(len(members))
    order = order[np.argsort(-members.sum(axis=1)[order], kind="stable")]
    part_of, filled = np.empty(len(members), np.int64), [[0.0] * len(shares) for _ in CLASSES]
    for group, sizes in zip(order.tolist(), members[order].tolist(), strict=True):
        main = filled[sizes.index(max(sizes))]
        part_of[group] = part = main.index(min(main))
        for code, size in enumerate(sizes):
            filled[code][part] += size / shares[part]
    return part_of[groups]


def _require_stories(corpus: Corpus, least: int, purpose: str, remedy: str) -> None:
    for name in corpus.classes:
        groups = corpus.groups[corpus.codes == CLASSES.index(name)]
        if (stories := len(np.unique(groups))) < least:
            copies = " once near-duplicates count as one" if stories < len(groups) else ""
            raise InputError(
                f"Too few examples: {purpose} needs {least} posts of each class, and {name} has "
                f"{stories}{copies}. Add examples, or {remedy}."
            )


def _checked(corpus: Corpus, train: np.ndarray, test: np.ndarray) -> Split:
    if not test.any() or len(np.unique(corpus.codes[train])) < 2:
        lacking = "only one class to train on" if test.any() else "no post to test on"
        raise InputError(
            f"With near-duplicates kept together, this split leaves {lacking}. Add examples, or "
            "choose another --split."
        )
    return Split(np.flatnonzero(train), np.flatnonzero(test))
