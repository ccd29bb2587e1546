"""What every study does first and last: read the posts, show progress, hand over the report."""

import math
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from eurosent.cli.commands.lab.options import CommonFlags, SplitFlags, sample_sizes
from eurosent.files.options import ReadOptions
from eurosent.runtime.terminal import note
from eurosent_core.errors import InputError

if TYPE_CHECKING:
    from eurosent.reports.lab_report import Section
    from eurosent_core.lab.bench import Bench
    from eurosent_core.lab.corpus import Corpus

_ENOUGH_TESTS = 20_000  # of single posts, over all repeats; more would change no conclusion


class FitCounter:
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


@dataclass
class Session:
    """`read` and `method` gather what the report says about its input."""

    study: str
    flags: CommonFlags
    read: list[str] = field(default_factory=list)
    method: str = ""

    def note_input(self, sentence: str) -> None:
        note(sentence)
        self.read.append(sentence)

    def report_path(self) -> Path:
        """Makes the folder, so call it before a long study too, to fail early."""
        out = self.flags.out
        path = out if out.suffix.lower() == ".html" else out / f"{self.study}.html"
        if self.flags.report:
            if path.parent.is_file():
                raise InputError(f"--out {out} is a file. Name a folder or an .html file.")
            path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def hand_over(self, title: str, verdict: str, sections: "list[Section]") -> None:
        from eurosent.reports.lab_report import LabReport

        report = LabReport(self.study, title, self.read, self.method, verdict, sections)
        print(report.as_json() if self.flags.as_json else report.as_text(), flush=True)
        if self.flags.report:
            path = self.report_path()
            report.write_page(path)
            if path != self.flags.out:
                path.with_suffix(".json").write_text(report.as_json(), encoding="utf-8")
            note(f"Wrote {path}.")


def open_bench(
    session: Session, files: list[Path], reading: ReadOptions, flags: SplitFlags, most_repeats: int
) -> "Bench":
    seed = session.flags.seed
    from joblib import cpu_count

    from eurosent_core.lab import splits
    from eurosent_core.lab.bench import Bench

    corpus = _read(session, files, reading, flags.sample)
    if flags.split == "time":
        holdouts = splits.by_time(corpus, flags.test_share)
    elif flags.split == "holdout":
        holdouts = splits.hold_out(corpus, flags.test_share, seed)
    else:
        enough = max(1, _ENOUGH_TESTS * most_repeats // 10 // len(corpus))
        repeats = flags.repeats or min(most_repeats, enough)
        holdouts = splits.cross_validation(corpus, flags.folds, repeats, seed)
    session.report_path()
    session.method = _method(corpus, holdouts.description, seed)
    jobs = flags.jobs or cpu_count()
    return Bench(corpus, holdouts, seed, jobs, flags.max_minutes, time.thread_time, FitCounter())


def _read(
    session: Session, files: list[Path], reading: ReadOptions, sample: str | None
) -> "Corpus":
    from eurosent.files.posts.labelled import read_labelled
    from eurosent_core.lab.corpus import Corpus
    from eurosent_core.lab.splits import draw
    from eurosent_core.training.examples import may_train_on

    sizes = sample_sizes(sample) if sample else None
    found = read_labelled(files, reading, on_note=session.note_input)
    session.note_input(
        f"Read {len(found.texts):,} labelled posts from {', '.join(map(str, files))}."
    )
    rows, left_out = [], Counter[str]()
    for row, label in enumerate(found.labels):
        if not may_train_on(found.sources[row]):
            left_out["posts from X, whose terms forbid training on them"] += 1
        elif found.relevant and found.relevant[row] is False:
            left_out["posts marked as not relevant"] += 1
        elif session.study == "thesis" and label == "neutral":
            left_out["neutral posts, as the thesis had two classes"] += 1
        else:
            rows.append(row)
    for reason, count in left_out.items():
        session.note_input(f"Left out {count:,} {reason}.")
    if sizes:
        drawn = draw([found.labels[row] for row in rows], sizes, session.flags.seed)
        session.note_input(f"Left out {len(rows) - len(drawn):,} posts that --sample did not draw.")
        rows = [rows[place] for place in drawn]
    times = [found.times[row] if found.times else None for row in rows]
    return Corpus(
        [found.texts[row] for row in rows],
        [found.labels[row] for row in rows],
        [each.timestamp() if each else math.nan for each in times],
    )


def _method(corpus: "Corpus", splits: str, seed: int) -> str:
    sizes = Counter(example.label for example in corpus.examples)
    classes = ", ".join(f"{sizes[name]:,} {name}" for name in corpus.classes)
    copies = len(corpus) - int(corpus.groups.max()) - 1
    return (
        f"{len(corpus):,} posts ({classes}) by {splits}. Near-duplicates, each "
        f"kept on the same side as its original: {copies:,}. Seed {seed}."
    )
