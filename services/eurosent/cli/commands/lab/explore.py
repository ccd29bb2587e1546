"""The commands that need no labels."""

from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from eurosent.cli.commands.lab.options import Run, with_groups
from eurosent.cli.commands.lab.session import InputNotes, hand_over, importing, note, report_path
from eurosent.cli.options import ModelFile
from eurosent.cli.reading import with_reading
from eurosent.files.options import ReadOptions

if TYPE_CHECKING:
    from eurosent_core.lab.space import Space

app = typer.Typer()

Files = Annotated[list[Path], typer.Argument(help="Files or folders of posts.")]
Dimensions = Annotated[int, typer.Option(min=2, max=1000, help="Dimensions of the LSA space.")]
MinFrequency = Annotated[int, typer.Option(min=1, help="The fewest stories that hold a term.")]


def _read(files: list[Path], reading: ReadOptions, run: Run) -> tuple[list[str], InputNotes]:
    from eurosent.files.posts.texts import read_texts

    texts, rejects, read = [], [], InputNotes()
    for file in files:
        for part in read_texts(file, reading, on_note=read.add):
            texts += part.texts
            rejects += part.rejects
    if rejects:
        read.add(f"Left out {len(rejects):,} rows; at {rejects[0].where}: {rejects[0].reason}.")
    report_path(run, "")  # fail now, not after the study
    read.add(f"Read {len(texts):,} posts from {', '.join(map(str, files))}.")
    return texts, read


def _method(space: "Space", run: Run) -> str:
    return (
        f"{space.copies.sum():,} posts, which are {len(space.texts):,} stories, with "
        f"{len(space.terms):,} terms in {len(space.singular_values)} dimensions. Seed {run.seed}."
    )


@app.command()
@with_reading
@with_groups
def similar(
    files: Files,
    *,
    term: Annotated[list[str] | None, typer.Option(help="A word. May be repeated.")] = None,
    text: Annotated[list[str] | None, typer.Option(help="A post. May be repeated.")] = None,
    show: Annotated[int, typer.Option(min=1, help="Neighbours to list.")] = 10,
    weights: Literal["binary", "count", "tf", "tfidf"] = "tfidf",
    dimensions: Dimensions = 100,
    min_frequency: MinFrequency = 2,
    run: Run,
    reading: ReadOptions,
) -> None:
    """The terms and posts nearest to a word or a text by LSA, with a map."""
    texts, read = _read(files, reading, run)
    with importing():
        from eurosent.reports import lab_space
        from eurosent.reports.lab_findings import Findings
        from eurosent_core.lab.space import BALANCED, Space
        from eurosent_core.model.recipe import Weighting

    weighting = BALANCED if weights == "tfidf" else Weighting(weights)
    space = Space(texts, dimensions, weighting, min_frequency, run.seed)
    if term or text:
        sections = lab_space.neighbours(space, term or [], text or [], show)
    else:
        sections = lab_space.commonest(space, show)
    values = ", ".join(f"{value:.2f}" for value in space.singular_values[:5])
    verdict = f"The largest singular values are {values}."
    title = "Similar terms and posts"
    hand_over(Findings("similar", title, read, _method(space, run), verdict, sections), run)


@app.command()
@with_reading
@with_groups
def cluster(
    files: Files,
    *,
    themes: Annotated[int, typer.Option(min=2, max=200, help="The k of k-means.")] = 8,
    restarts: Annotated[int, typer.Option(min=1, max=1000, help="Runs; the best is kept.")] = 10,
    dimensions: Dimensions = 100,
    min_frequency: MinFrequency = 2,
    relevant_only: Annotated[
        bool, typer.Option("--relevant-only", help="Leave out the posts that replay would.")
    ] = False,
    model: ModelFile = None,
    run: Run,
    reading: ReadOptions,
) -> None:
    """The themes of an archive by k-means, with their terms, typical posts and tone."""
    with importing():
        from eurosent.reports import lab_space
        from eurosent.reports.lab_findings import Findings
        from eurosent.settings import load_settings
        from eurosent_core import Classifier
        from eurosent_core.lab.space import BALANCED, Space
        from eurosent_core.lab.themes import find_themes

    classifier = Classifier.load(model or load_settings().model)
    texts, read = _read(files, reading, run)
    if relevant_only:
        texts = list(compress(texts, classifier.classify(texts).relevant))
        read.add(f"{len(texts):,} of them are relevant.")
    space = Space(texts, dimensions, BALANCED, min_frequency, run.seed)
    note(f"Clustering {len(space.texts):,} stories, {restarts} times over.")
    labels = classifier.classify(space.texts).label_codes
    found = find_themes(space, labels, themes, restarts, run.seed)
    placed = sum(len(theme.rows) for theme in found)
    verdict = f"{len(found)} themes hold {placed:,} stories."
    if placed < len(space.texts):
        verdict += f" The other {len(space.texts) - placed:,} have no term in common with them."
    sections = lab_space.themes(space, found, run.seed)
    hand_over(Findings("cluster", "Themes", read, _method(space, run), verdict, sections), run)
