"""What every study does first and last: read the posts, show progress, hand over findings."""

import gc
import math
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from eurosent.cli.commands.lab.options import Design, Run, sample_sizes
from eurosent.files.options import ReadOptions
from eurosent_core.errors import InputError

if TYPE_CHECKING:
    from eurosent.reports.lab_findings import Findings
    from eurosent_core.lab.bench import Bench
    from eurosent_core.lab.corpus import Corpus

_ENOUGH_TESTS = 20_000  # more repeats than give this many change no conclusion


def note(message: str) -> None:
    print(message, file=sys.stderr)


class InputNotes(list[str]):
    """Sentences on what was read and left out, shown at once and kept for the report."""

    def add(self, sentence: str) -> None:
        note(sentence)
        self.append(sentence)


@contextmanager
def importing() -> Iterator[None]:
    """Imports make a million lasting objects, and collecting among them only loses time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


class Progress:
    """Rewrites one line on a terminal; in a log, adds a line every ten seconds."""

    def __init__(self) -> None:
        self._started = self._shown = 0.0

    def __call__(self, done: int, due: int) -> None:
        now, live = time.monotonic(), sys.stderr.isatty()
        if not done:
            self._started = now
        elif done < due and now - self._shown < (0.2 if live else 10):
            return
        self._shown, spent = now, now - self._started
        line = f"{done:,} of {due:,} fits"
        if done:
            left = spent * (due - done) / done
            line += f", about {left:,.0f} s left" if done < due else f" in {spent:.1f} s"
        ending = "\r" if live and done < due else "\n"
        print(line.ljust(50 * live), end=ending, file=sys.stderr, flush=True)


def report_path(run: Run, study: str) -> Path:
    path = run.out if run.out.suffix.lower() == ".html" else run.out / f"{study}.html"
    if run.report:
        if path.parent.is_file():
            raise InputError(f"--out {run.out} is a file. Name a folder or an .html file.")
        path.parent.mkdir(parents=True, exist_ok=True)
    return path


def open_bench(
    files: list[Path],
    reading: ReadOptions,
    design: Design,
    run: Run,
    *,
    most_repeats: int,
    polar: bool = False,
) -> tuple["Bench", InputNotes]:
    read = InputNotes()
    with importing():
        from joblib import cpu_count

        from eurosent_core.lab import splits
        from eurosent_core.lab.bench import Bench

        corpus = _read(files, reading, design, run.seed, polar, read)
        if design.split == "time":
            plan = splits.by_time(corpus, design.test_share)
        elif design.split == "holdout":
            plan = splits.hold_out(corpus, design.test_share, run.seed)
        else:
            enough = max(1, _ENOUGH_TESTS * most_repeats // 10 // len(corpus))
            repeats = design.repeats or min(most_repeats, enough)
            plan = splits.cross_validation(corpus, design.folds, repeats, run.seed)
    report_path(run, "")  # fail now, not after the study
    jobs = design.jobs or cpu_count()
    bench = Bench(corpus, plan, run.seed, jobs, design.max_minutes, time.thread_time, Progress())
    return bench, read


def _read(
    files: list[Path],
    reading: ReadOptions,
    design: Design,
    seed: int,
    polar: bool,
    read: InputNotes,
) -> "Corpus":
    from eurosent.files.posts.labelled import read_labelled
    from eurosent_core.lab.corpus import Corpus
    from eurosent_core.lab.splits import draw
    from eurosent_core.training.examples import may_train_on

    sizes = sample_sizes(design.sample) if design.sample else None
    found = read_labelled(files, reading, on_note=read.add)
    read.add(f"Read {len(found.texts):,} labelled posts from {', '.join(map(str, files))}.")
    rows, left_out = [], Counter[str]()
    for row, label in enumerate(found.labels):
        if not may_train_on(found.sources[row]):
            left_out["posts from X, whose terms forbid training on them"] += 1
        elif found.relevant and found.relevant[row] is False:
            left_out["posts marked as not relevant"] += 1
        elif polar and label == "neutral":
            left_out["neutral posts, as the thesis had two classes"] += 1
        else:
            rows.append(row)
    for reason, count in left_out.items():
        read.add(f"Left out {count:,} {reason}.")
    if sizes:
        drawn = draw([found.labels[row] for row in rows], sizes, seed)
        read.add(f"Left out {len(rows) - len(drawn):,} posts that --sample did not draw.")
        rows = [rows[place] for place in drawn]
    times = [found.times[row] if found.times else None for row in rows]
    return Corpus(
        [found.texts[row] for row in rows],
        [found.labels[row] for row in rows],
        [each.timestamp() if each else math.nan for each in times],
    )


def method_of(bench: "Bench") -> str:
    corpus = bench.corpus
    sizes = Counter(example.label for example in corpus.examples)
    classes = ", ".join(f"{sizes[name]:,} {name}" for name in corpus.classes)
    copies = len(corpus) - int(corpus.groups.max()) - 1
    return (
        f"{len(corpus):,} posts ({classes}) by {bench.plan.description}. Near-duplicates, kept "
        f"with their twins: {copies:,}. Seed {bench.seed}."
    )


def hand_over(findings: "Findings", run: Run) -> None:
    print(findings.as_json() if run.as_json else findings.as_text(), flush=True)
    if run.report:
        path = report_path(run, findings.study)
        with importing():
            findings.write_page(path)
        if path != run.out:
            path.with_suffix(".json").write_text(findings.as_json(), encoding="utf-8")
        note(f"Wrote {path}.")
