"""The commands that score recipes on labelled posts."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eurosent.cli.commands.lab.options import CommonFlags, SplitFlags, choices, numbers, with_groups
from eurosent.cli.commands.lab.session import Session, open_bench
from eurosent.cli.reading import with_reading
from eurosent.files.options import ReadOptions
from eurosent.runtime.terminal import note

if TYPE_CHECKING:
    from eurosent_core.model.recipe import Recipe

app = typer.Typer()

Files = Annotated[list[Path], typer.Argument(help="Files with a text and a label column.")]
_RECIPE = "NAME|FILE[:KEY=VALUE,...]"
Recipes = Annotated[
    list[str] | None,
    typer.Option("--recipe", "-r", metavar=_RECIPE, help="May be repeated. Default: all built in."),
]


def _range(holding: str, default: str) -> object:
    return typer.Option(metavar="RANGE", help=f"{holding}. Default: {default}.")


def _recipes(given: list[str] | None) -> list["Recipe"]:
    from msgspec.structs import replace

    from eurosent_core.lab.recipes import BUILT_IN, load_recipe

    loaded = {each: load_recipe(each) for each in given or BUILT_IN}
    names = [recipe.name for recipe in loaded.values()]
    # A file goes by its path where its name would be ambiguous.
    return [r if names.count(r.name) == 1 else replace(r, name=each) for each, r in loaded.items()]


def _base(given: str) -> "Recipe":
    """Keep the name as typed, so that the printed name of a variant works as --recipe."""
    from msgspec.structs import replace

    return replace(_recipes([given])[0], name=given)


@app.command()
@with_reading
@with_groups
def compare(
    files: Files,
    *,
    recipes: Recipes = None,
    splitting: SplitFlags,
    common: CommonFlags,
    reading: ReadOptions,
) -> None:
    """Score recipes side by side, with intervals, a paired test and speed."""
    chosen = _recipes(recipes)
    session = Session("compare", common)
    bench = open_bench(session, files, reading, splitting, most_repeats=10)
    from eurosent.reports import lab_sections

    outcomes = bench.run(chosen, timed=True)
    sections = [lab_sections.ranking(outcomes), lab_sections.pairs(outcomes)]
    sections += lab_sections.diagnostics(outcomes)
    verdict = lab_sections.verdict(outcomes)
    session.hand_over("Recipes compared", verdict, sections)


@app.command()
@with_reading
@with_groups
def grid(
    files: Files,
    *,
    recipe: Annotated[
        str | None,
        typer.Option("--recipe", "-r", metavar=_RECIPE, help="Default: thesis-knn and thesis-svm."),
    ] = None,
    k: Annotated[str | None, _range("Numbers of neighbours", "1..15")] = None,
    kernel: Annotated[
        list[str] | None, typer.Option(help="Of linear, rbf, poly, sigmoid. Default: all.")
    ] = None,
    log2_c: Annotated[str | None, _range("Powers of two for C", "-3..9:2")] = None,
    log2_gamma: Annotated[str | None, _range("Powers of two for gamma", "-9..1:2")] = None,
    splitting: SplitFlags,
    common: CommonFlags,
    reading: ReadOptions,
) -> None:
    """Accuracy by k for kNN, and by C and gamma for each SVM kernel.

    Both are tried, unless the flags or the recipe concern only one of them.
    """
    knn, svm = _base(recipe or "thesis-knn"), _base(recipe or "thesis-svm")
    from eurosent.reports import lab_sections
    from eurosent_core.lab import studies
    from eurosent_core.lab.outcome import best_of

    by_k, by_c = bool(k), bool(kernel or log2_c or log2_gamma)
    if not (by_k or by_c):
        by_k, by_c = knn.learner.kind != "svm", svm.learner.kind != "knn"
    cells = studies.k_grid(knn, numbers("--k", k, 1, 1000) if k else studies.KS) if by_k else []
    if by_c:
        cells += studies.svm_grid(
            svm,
            choices("--kernel", kernel, studies.KERNELS) if kernel else studies.KERNELS,
            numbers("--log2-c", log2_c, -30, 30) if log2_c else studies.LOG2_CS,
            numbers("--log2-gamma", log2_gamma, -30, 30) if log2_gamma else studies.LOG2_GAMMAS,
        )
    session = Session("grid", common)
    bench = open_bench(session, files, reading, splitting, most_repeats=3)
    outcomes = bench.run(cells)
    sections = [*lab_sections.grid(outcomes), *lab_sections.diagnostics([best_of(outcomes)])]
    verdict = lab_sections.best_setting(outcomes)
    session.hand_over("A grid of settings", verdict, sections)


@app.command()
@with_reading
@with_groups
def curve(
    files: Files,
    *,
    recipes: Recipes = None,
    points: Annotated[int, typer.Option(min=2, max=30, help="Training sizes to try.")] = 6,
    splitting: SplitFlags,
    common: CommonFlags,
    reading: ReadOptions,
) -> None:
    """Learning curves: would more labelled posts help?"""
    chosen = _recipes(recipes)
    session = Session("curve", common)
    bench = open_bench(session, files, reading, splitting, most_repeats=3)
    from eurosent.reports import lab_sections
    from eurosent_core.lab.studies import learning_curves

    curves = learning_curves(bench, chosen, points)
    outcomes = [each[-1].outcome for each in curves]
    sections = [lab_sections.curves(curves), *lab_sections.diagnostics(outcomes)]
    verdict = lab_sections.verdict(outcomes)
    session.hand_over("Learning curves", verdict, sections)


@app.command()
@with_reading
@with_groups
def select(
    files: Files,
    *,
    recipe: Annotated[str, typer.Option("--recipe", "-r", metavar=_RECIPE)] = "thesis-nb",
    method: Annotated[
        list[str] | None,
        typer.Option(
            help="Of frequency, information-gain, chi-squared, hill-climbing, beam. "
            "Default: the first three."
        ),
    ] = None,
    top: Annotated[
        str, typer.Option(metavar="RANGE", help="Terms to keep; a search takes the least.")
    ] = "20,50,100,200,500,1000",
    show: Annotated[int, typer.Option(min=1, help="Terms to list for each method.")] = 15,
    splitting: SplitFlags,
    common: CommonFlags,
    reading: ReadOptions,
) -> None:
    """The most telling terms, and the accuracy that is left with those alone."""
    base, tops = _base(recipe), numbers("--top", top, 1, 1_000_000)
    from eurosent.reports import lab_sections
    from eurosent_core.lab import studies
    from eurosent_core.lab.outcome import best_of

    known = studies.FILTERS + studies.WRAPPERS
    methods = choices("--method", method, known) if method else studies.FILTERS
    variants = studies.selections(base, methods, tops)
    session = Session("select", common)
    bench = open_bench(session, files, reading, splitting, most_repeats=1)
    outcomes = bench.run(variants)
    note("Choosing terms on all posts.")
    widest = {each.selection.kind: each for each in variants if each.selection}
    terms = {name: studies.chosen_terms(bench, each)[:show] for name, each in widest.items()}
    sections = lab_sections.selection(outcomes, terms)
    sections += lab_sections.diagnostics([best_of(outcomes)])
    verdict = lab_sections.best_setting(outcomes)
    session.hand_over("Term selection", verdict, sections)


@app.command()
@with_reading
@with_groups
def thesis(
    files: Files, *, splitting: SplitFlags, common: CommonFlags, reading: ReadOptions
) -> None:
    """Redo the 2012 thesis's study on positive and negative posts."""
    session = Session("thesis", common)
    bench = open_bench(session, files, reading, splitting, most_repeats=10)
    from eurosent.reports import lab_thesis
    from eurosent_core.lab.thesis import redo_thesis

    study = redo_thesis(bench)
    sections, verdict = lab_thesis.sections(study), lab_thesis.verdict(study)
    session.hand_over("The thesis's study", verdict, sections)


@app.command("recipe")
def show_recipe(recipe: Annotated[str, typer.Argument(metavar=_RECIPE)] = "thesis-knn") -> None:
    """Print a recipe in full, as TOML to save and edit."""
    from eurosent_core.lab.recipes import as_toml, load_recipe

    print(as_toml(load_recipe(recipe)))
