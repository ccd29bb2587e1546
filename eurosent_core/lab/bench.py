"""Run recipes on every split of the posts, over several cores if that is quicker."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass

from joblib import Parallel, delayed

from eurosent_core.errors import InputError
from eurosent_core.lab import steps
from eurosent_core.lab.corpus import Corpus
from eurosent_core.lab.cost import seconds_for
from eurosent_core.lab.outcome import Outcome
from eurosent_core.lab.splits import Holdouts, Split
from eurosent_core.lab.trials import Guesses, Timer, holds_kernel, shared_work, try_recipes
from eurosent_core.model.recipe import Recipe

_KERNELS_BYTES = 4e9  # the most that all workers' kernel matrices may take together
_WORTH_WORKERS_S = 10  # each takes some seconds to start, since it imports scikit-learn again


@dataclass(frozen=True)
class Bench:
    """`timer` gives a thread's CPU seconds; `progress` is told the fits done and due.

    Scores depend on `seed`, and never on `jobs`.
    """

    corpus: Corpus
    holdouts: Holdouts
    seed: int = 0
    jobs: int = 1
    max_minutes: float = 60
    timer: Timer = float
    progress: Callable[[int, int], None] = lambda done, due: None

    def run(
        self, recipes: Sequence[Recipe], splits: Sequence[Split] = (), *, timed: bool = False
    ) -> list[Outcome]:
        splits = splits or self.holdouts.splits
        workers = self._workers(recipes, splits, timed)
        batches = _batches(recipes, timed)
        for batch in batches:
            self.corpus.read_for(recipes[batch[0]])
        tasks = [(batch, split) for split in splits for batch in batches]
        calls = (
            delayed(try_recipes)(
                self.corpus, [recipes[at] for at in batch], split, self.seed, self.timer, timed
            )
            for batch, split in tasks
        )
        guesses: list[list[Guesses]] = [[] for _ in recipes]
        done, due = 0, len(recipes) * len(splits)
        self.progress(done, due)
        results = Parallel(workers, return_as="generator", max_nbytes=None)(calls)
        try:
            for (batch, _), found in zip(tasks, results, strict=True):
                for place, each in zip(batch, found, strict=True):
                    guesses[place].append(each)
                self.progress(done := done + len(batch), due)
        except BrokenProcessPool:
            raise InputError(
                "A worker was stopped, most likely for want of memory. Use fewer --jobs, or "
                "--sample."
            ) from None
        return [
            Outcome(recipe, self.corpus, splits, found)
            for recipe, found in zip(recipes, guesses, strict=True)
        ]

    def _workers(self, recipes: Sequence[Recipe], splits: Sequence[Split], timed: bool) -> int:
        """How many processes to use. Refuses a study that would take them too long."""
        batches = [[recipes[place] for place in batch] for batch in _batches(recipes, timed)]
        rows = sum(len(split.train) for split in splits) // len(splits)
        seconds = len(splits) * sum(seconds_for(batch, rows, timed) for batch in batches)
        workers = min(self.jobs, len(batches) * len(splits)) if seconds > _WORTH_WORKERS_S else 1
        most = max(len(split.train) for split in splits)
        if not timed and any(holds_kernel(steps.learner_of(each), most) for each in recipes):
            workers = max(1, min(workers, int(_KERNELS_BYTES / (8 * most * len(self.corpus)))))
        if (minutes := seconds / 60 / workers) > self.max_minutes:
            span = f"{minutes / 60:,.0f} hours" if minutes > 120 else f"{minutes:.3g} minutes"
            raise InputError(
                f"This study is {len(recipes) * len(splits):,} fits on {rows:,} posts each, and "
                f"would take about {span}. Use --sample 3000, --split holdout, or fewer settings "
                f"and --repeats; or allow it with --max-minutes {minutes * 1.1 + 1:.0f}."
            )
        return workers


def _batches(recipes: Sequence[Recipe], timed: bool) -> list[list[int]]:
    batches: dict[object, list[int]] = defaultdict(list)
    for place, recipe in enumerate(recipes):
        batches[place if timed else shared_work(recipe)].append(place)
    return list(batches.values())
