"""The commands that need no labels."""

from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from eurosent.cli.commands.lab.options import CommonFlags, with_groups
from eurosent.cli.commands.lab.session import Session
from eurosent.cli.options import ModelFile
from eurosent.cli.reading import with_reading
from eurosent.files.options import ReadOptions
from eurosent.runtime.terminal import note

if TYPE_CHECKING:
    from eurosent_core.lab.space import Space

app = typer.Typer()

Files = Annotated[list[Path], typer.Argument(help="Files or folders of posts.")]
Dimensions = Annotated[int, typer.Option(min=2, max=1000, help="Dimensions of the LSA space.")]
MinFrequency = Annotated[int, typer.Option(min=1, help="The fewest stories that hold a term.")]


def _read(
    session: Session, files: list[Path], reading: ReadOptions
) -> tuple[list[str], list[str | None]]:
    """The texts, and their homes."""
    from eurosent.files.posts.texts import read_texts

    texts, homes, rejects = [], [], []
    for file in files:
        for part in read_texts(file, reading, on_note=session.note_input):
            texts += part.texts
            homes += part.homes
            rejects += part.rejects
    if rejects:
        session.note_input(
            f"Left out {len(rejects):,} rows; at {rejects[0].where}: {rejects[0].reason}."
        )
    session.report_path()
    session.note_input(f"Read {len(texts):,} posts from {', '.join(map(str, files))}.")
    return texts, homes


def _method(space: "Space", seed: int) -> str:
    return (
        f"{space.copies.sum():,} posts, which are {len(space.texts):,} stories, with "
        f"{len(space.terms):,} terms in {len(space.singular_values)} dimensions. Seed {seed}."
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
    common: CommonFlags,
    reading: ReadOptions,
) -> None:
    """The terms and posts nearest to a word or a text by LSA, with a map."""
    session = Session("similar", common)
    texts, _ = _read(session, files, reading)
    from eurosent.reports import lab_space
    from eurosent_core.lab.space import BALANCED, Space
    from eurosent_core.model.recipe import Weighting

    weighting = BALANCED if weights == "tfidf" else Weighting(weights)
    space = Space(texts, dimensions, weighting, min_frequency, common.seed)
    if term or text:
        sections = lab_space.neighbours(space, term or [], text or [], show)
    else:
        sections = lab_space.commonest(space, show)
    values = ", ".join(f"{value:.2f}" for value in space.singular_values[:5])
    verdict = f"The largest singular values are {values}."
    session.method = _method(space, common.seed)
    session.hand_over("Similar terms and posts", verdict, sections)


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
    common: CommonFlags,
    reading: ReadOptions,
) -> None:
    """The themes of an archive by k-means, with their terms, typical posts and tone."""
    from eurosent.reports import lab_space
    from eurosent.settings import load_settings
    from eurosent_core import Classifier
    from eurosent_core.lab.space import BALANCED, Space
    from eurosent_core.lab.themes import find_themes

    classifier = Classifier.load(model or load_settings().model)
    session = Session("cluster", common)
    texts, homes = _read(session, files, reading)
    if relevant_only:
        texts = list(compress(texts, classifier.classify(texts, homes=homes).relevant))
        session.note_input(f"{len(texts):,} of them are relevant.")
    space = Space(texts, dimensions, BALANCED, min_frequency, common.seed)
    note(f"Clustering {len(space.texts):,} stories, {restarts} times over.")
    labels = classifier.classify(space.texts).label_codes
    found = find_themes(space, labels, themes, restarts, common.seed)
    placed = sum(len(theme.rows) for theme in found)
    verdict = f"{len(found)} themes hold {placed:,} stories."
    if placed < len(space.texts):
        verdict += f" The other {len(space.texts) - placed:,} have no term in common with them."
    sections = lab_space.themes(space, found, common.seed)
    session.method = _method(space, common.seed)
    session.hand_over("Themes", verdict, sections)
