"""The one table of speeds, and how its figures are taken.

A benchmark is a module with `def rows()`, which yields `Row`s. It sizes its inputs with `scaled`
and raises `MissingError` for want of a program or data set. Whole commands are timed by
`benchmarks.process.cost`.
"""

import importlib.util
import os
import re
import shutil
import statistics
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

from benchmarks.process import cost
from tests.support import EUROSENT

SCALE = float(os.environ.get("BENCH_SCALE", "1"))
RATE, SECONDS, MILLISECONDS = "posts/CPU-s", "CPU-s", "CPU-ms"
HEADER = (
    "| what | input | unit | eurosent | against | its figure | ratio | note |\n"
    "|---|---|---|--:|---|--:|--:|---|"
)


@dataclass(frozen=True)
class Row:
    """Our figure and another from the same run, in one unit.

    A peer does the same job; a baseline (`peer=False`) is a floor, or eurosent on plainer input.
    A unit with a slash is a rate, and any other a cost, so a ratio above 1 is always in our favour.
    """

    what: str
    input: str
    ours: float
    unit: str
    other: str
    theirs: float
    peer: bool = True
    note: str = ""

    @property
    def ratio(self):
        return self.ours / self.theirs if "/" in self.unit else self.theirs / self.ours

    def __str__(self):
        against = f"{'peer' if self.peer else 'baseline'}: {self.other}"
        ratio = f"{figure(self.ratio, 2)}×"
        return line(
            self.what, self.input, self.unit, figure(self.ours), against, figure(self.theirs),
            f"**{ratio}**" if self.peer else ratio, self.note,
        )  # fmt: skip


class MissingError(Exception):
    """Names the program, library or data set without which a benchmark cannot run."""


def line(*cells):
    return f"| {' | '.join(cells)} |"


def not_run(what, reason):
    """A line that `rows()` may yield in place of a `Row`."""
    return line(what, *[""] * 6, f"not run: {reason}")


def figure(value, digits=3):
    return f"{float(f'{value:.{digits}g}'):,.12g}"


def print_table(rows):
    print(HEADER, flush=True)
    for row in rows:
        print(row, flush=True)


def scaled(size):
    """`BENCH_SCALE=0.1` makes inputs a tenth of the size, for a quick look."""
    return max(round(size * SCALE), 1)


def need_data(path):
    if not path.exists():
        raise MissingError(f"the reference data has no {path.name}")
    return path


def need_program(name):
    if not (path := shutil.which(name)):
        raise MissingError(f"{name} is not installed")
    return path


def need_module(name):
    if not importlib.util.find_spec(name):
        raise MissingError(f"{name} is not installed")


def cpu_seconds(work, *arguments, clock=time.process_time):
    """With `clock=time.thread_time`, a mock in another thread is left out."""
    start = clock()
    work(*arguments)
    return clock() - start


def medians(*measures, rounds=3):
    """Each measure's median. They take turns, so that a busy spell falls on all alike."""
    results = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*results, strict=True)]


def race(*works, rounds=3):
    """The median CPU seconds of each call."""
    return medians(*(partial(cpu_seconds, work) for work in works), rounds=rounds)


def command_rows(arguments, input, others, *, peer=True, rounds=1):
    """A row for each of `others`, a dict of names and commands, against `eurosent *arguments`."""
    commands = [[*EUROSENT, *arguments], *others.values()]
    ours, *theirs = medians(*(lambda c=c: cost(c).cpu_s for c in commands), rounds=rounds)
    words = takewhile(lambda word: re.fullmatch("[a-z]+", str(word)), arguments)
    what = f"`{' '.join(words) or arguments[0]}`"
    for name, seconds in zip(others, theirs, strict=True):
        yield Row(what, input, ours, SECONDS, name, seconds, peer)


@contextmanager
def one_core():
    """For this thread, and the threads and processes that it starts."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def wall_row(arguments, input):
    """A command's time by the clock on all cores, beside that on one."""

    def seconds():
        return cost([*EUROSENT, *arguments]).wall_s

    spread, alone = medians(seconds, one_core()(seconds))
    return Row(f"`{arguments[0]}`, all cores", input, spread, "s", "one core", alone, peer=False)


def peer_script(name, *arguments):
    return [sys.executable, "-m", f"benchmarks.peers.{name}", *arguments]


def awkward_row(what, seconds, ordinary, awkward):
    """The slowest kind by the byte, beside ordinary posts. `seconds` times a list of texts."""

    def rate(texts):
        return sum(len(text.encode()) for text in texts) / 1e6 / seconds(texts)

    usual, rates = rate(ordinary), {kind: rate(texts) for kind, texts in awkward}
    worst, *others = sorted(rates, key=rates.get)
    note = ", ".join(f"{kind} {figure(rates[kind] / usual, 2)}×" for kind in others)
    return Row(what, worst, rates[worst], "MB/CPU-s", "ordinary posts", usual, False, note)
