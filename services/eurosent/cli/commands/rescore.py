"""`eurosent rescore`: apply today's model and topics to the past."""

import os
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eurosent.cli.options import AlertsPerYear, DataDir, ModelFile
from eurosent.runtime.terminal import note
from eurosent_core.errors import InputError

if TYPE_CHECKING:
    from eurosent.history.rescore import RescoreResult

app = typer.Typer()


@app.command()
def rescore(
    model: ModelFile = None,
    first: Annotated[
        str | None, typer.Option("--from", metavar="DAY", help="Such as 2027-01-04, in UTC.")
    ] = None,
    last: Annotated[str | None, typer.Option("--to", metavar="DAY", help="Included.")] = None,
    force: Annotated[
        bool,
        typer.Option("--force", help="Also where the history lacks counted posts, which are lost."),
    ] = False,
    alerts_per_year: AlertsPerYear = None,
    data_dir: DataDir = None,
) -> None:
    """Score the history again with today's model and topics, and replace those counts.

    Past alerts stay. eurosent may be running.
    """
    # Arrow's own allocator holds on to what each thread has freed. It is chosen on import.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    from eurosent.history import rescore as rescoring
    from eurosent.history.history import open_history
    from eurosent.reports.spans import read_span
    from eurosent.runtime.logs import configure_logging
    from eurosent.settings import load_settings
    from eurosent.settings.selections import topic_selections
    from eurosent.store import open_store
    from eurosent_core.alerts.watcher import LEARNING_S
    from eurosent_core.counting.counts import DAY_S, bucket_start

    start, end = read_span(first, last)
    settings = load_settings(model=model, alerts_per_year=alerts_per_year, data_dir=data_dir)
    configure_logging("error")
    classifier = settings.load_classifier()
    with open_store(settings) as store:
        history = open_history(store, settings)
        if not history.snapshot().days:
            raise InputError(
                f"There is no history in {history.folder.title}. 0.2.0 kept none. "
                "If it is elsewhere, set --data-dir or history_url as the running "
                "eurosent has them."
            )
        with _progress() as show:
            outcome = rescoring.rescore(history, classifier, start, end, show, force=force)
        # The counts say which model made them, but not which words a topic had.
        watched_to = store.watched_to() or 0
        recent = store.counts(bucket_start(watched_to - LEARNING_S, DAY_S), watched_to, DAY_S)
        is_uniform = {*recent.times.tolist()} <= {*outcome.days}
        if outcome.days and (is_uniform or not settings.topics):
            note("Learning the baselines again.")
            selections = topic_selections(settings) if is_uniform else {}
            store.rebuild_baselines(settings.alerts_per_year, selections)
        elif outcome.days:
            note("The baselines stay, since not all of the last 14 days were scored again.")
    _report(outcome, classifier.model_id, model)
    for sentence in history.files.damaged.values():
        note(sentence)
    if not (outcome.days or outcome.lacking):
        raise InputError("The history has no post of those days. Check --from and --to.")
    raise typer.Exit(1 if history.files.damaged or not outcome.days else 0)


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, and a line for each tenth in a log."""
    from rich.console import Console
    from rich.progress import Progress

    tenths = 0

    def show(done: int, total: int) -> None:
        nonlocal tenths
        bar.update(task, completed=done, total=total)
        if bar.disable and done * 10 // total > tenths:
            tenths = done * 10 // total
            note(f"Rescoring: {tenths * 10}%")

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Rescoring", total=None)
        yield show


def _report(outcome: "RescoreResult", model_id: str, model: Path | None) -> None:
    if outcome.days:
        note(f"Rescored {outcome.rescored:,} posts of {_days(outcome.days)} with {model_id}.")
    if outcome.without_text:
        note(
            f"{outcome.without_text:,} posts have lost their text, and keep their old scores. "
            "Charts and exports mark where the model changes."
        )
    if outcome.lacking:
        note(
            f"The old counts stay for {_days(outcome.lacking)}, because the history lacks "
            f"{sum(outcome.lacking.values()):,} of their posts. They were counted before it "
            "was kept, by an aggregator with another history_url, or twice. --force counts "
            "only what it holds."
        )
    if model and outcome.days:
        note(f"Run eurosent with --model {model} too, so that new posts are scored alike.")


def _days(days: Collection[int]) -> str:
    from eurosent_core.records import iso_time

    first, last = (iso_time(day)[:10] for day in (min(days), max(days)))
    return first if first == last else f"{len(days):,} days from {first} to {last}"
