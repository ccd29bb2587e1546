from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eurosent.cli.options import AsJson, ModelFile
from eurosent.cli.reading import with_reading
from eurosent.files.options import ReadOptions
from eurosent.runtime.terminal import note, printable
from eurosent_core.errors import InputError

if TYPE_CHECKING:
    from eurosent.files.posts.labelled import Labelled
    from eurosent_core.model.file import Model
    from eurosent_core.text.language_packs import LanguagePack
    from eurosent_core.training.examples import LabelledText

app = typer.Typer()

LabelledFiles = Annotated[list[Path], typer.Argument(help="Files with a text and a label column.")]


def _examples(labelled: "Labelled") -> list["LabelledText"]:
    from eurosent_core.training.examples import LabelledText

    relevant = labelled.relevant or [None] * len(labelled.texts)
    rows = zip(
        labelled.texts, labelled.labels, relevant, labelled.langs, labelled.homes, strict=True
    )
    return [
        LabelledText(text, label, is_relevant, lang=lang, home=home)
        for text, label, is_relevant, lang, home in rows
    ]


def _chosen_model(path: Path | None) -> "Model":
    from eurosent.settings import load_settings
    from eurosent_core.model.file import load_model

    return load_model(path or load_settings().model)


def _read_packs(folders: list[Path]) -> dict[str, "LanguagePack"]:
    from eurosent_core.text.language_packs import read_pack
    from eurosent_core.text.tags import language_of_tag

    packs = {}
    for folder in folders:
        if not (code := language_of_tag(folder.resolve().name)):
            raise InputError(
                f"--language {folder}: name the folder for its language's ISO code, such as pt."
            )
        packs[code] = read_pack(folder)
    return packs


def _trainer(
    recipe: str, base: "Model | None", lexicon_file: Path | None, pack_folders: list[Path]
) -> Callable[[list["LabelledText"]], "Model"]:
    from eurosent_core.text.lexicon import read_lexicon
    from eurosent_core.training.corrections import train_on_top
    from eurosent_core.training.examples import texts_of
    from eurosent_core.training.linear import on_topic, train_linear

    lexicon = read_lexicon(lexicon_file) if lexicon_file else None
    packs = _read_packs(pack_folders)
    if recipe == "default":
        if base:
            return lambda examples: train_on_top(base, examples, lexicon, packs)
        return lambda examples: train_linear(examples, lexicon=lexicon, more_packs=packs)
    if base or lexicon or packs:
        raise InputError(
            "--base, --lexicon and --language go with the default recipe only. Drop --recipe."
        )
    from eurosent_core.lab.fit import fit_model
    from eurosent_core.lab.recipes import load_recipe

    chosen = load_recipe(recipe)

    def fit(examples: list["LabelledText"]) -> "Model":
        taught = on_topic(examples)
        return fit_model(chosen, texts_of(taught), [each.label for each in taught])

    return fit


@app.command()
@with_reading
def train(
    files: LabelledFiles,
    reading: ReadOptions,
    out: Annotated[Path, typer.Option(help="The model file to write.")],
    recipe: Annotated[
        str, typer.Option(metavar="NAME|FILE", help="A built-in recipe or a TOML file.")
    ] = "default",
    base: Annotated[
        Path | None,
        typer.Option(metavar="default|FILE", help="Correct this model instead of starting afresh."),
    ] = None,
    lexicon: Annotated[Path | None, typer.Option(help="More lexicon phrases, in TOML.")] = None,
    language: Annotated[
        list[Path] | None,
        typer.Option(metavar="FOLDER", help="Add this language pack. May be repeated."),
    ] = None,
    check: Annotated[bool, typer.Option(help="Score the model on held-out examples.")] = True,
) -> None:
    """Build a model file from labelled posts."""
    from dataclasses import replace

    from eurosent.files.posts.labelled import read_labelled
    from eurosent_core.model.file import TrainingSet, load_model, save_model
    from eurosent_core.training.examples import may_train_on

    if out.is_dir() or out.resolve() in [file.resolve() for file in files]:
        raise InputError(f"--out {out} is a folder or a training file. Name a new model file.")
    old = load_model(base) if base else None
    fit = _trainer(recipe, old, lexicon, language or [])
    labelled = read_labelled(files, reading, on_note=note)
    rows = [row for row, source in enumerate(labelled.sources) if may_train_on(source)]
    if not rows:
        raise InputError("Every row comes from X, whose terms forbid training. Use other posts.")
    if left_out := len(labelled.texts) - len(rows):
        note(f"Left out {left_out:,} posts from X, whose terms forbid training on them.")
    everything = _examples(labelled)
    examples = [everything[row] for row in rows]
    times = [labelled.times[row] for row in rows] if labelled.times else []
    dates = [time.date().isoformat() for time in times if time]
    dates += old.trained_period or () if old else ()

    note(f"Training on {len(examples):,} examples.")
    model = replace(
        fit(examples),
        data=(*(old.data if old else ()), TrainingSet(", ".join(f.name for f in files), len(rows))),
        trained_period=(min(dates), max(dates)) if dates else None,
    )
    save_model(model, out)
    print(f"Wrote {out}: model {model.id}, {len(model.vocabulary):,} terms.")
    if old:
        _report_corrections(model, examples)
    if check:
        _check(fit, examples, old)
    note(f'Use it with --model {out}, or put model = "{out}" in eurosent.toml.')


def _report_corrections(model: "Model", examples: list["LabelledText"]) -> None:
    from eurosent_core.training.corrections import not_learnt

    missed = not_learnt(model, examples)
    print(f"It has learnt {len(examples) - len(missed):,} of the {len(examples):,} examples.")
    for example, why in missed:
        note(printable(f"Not learnt: {example.text[:80]!r} is {why}."))


def _check(
    fit: Callable[[list["LabelledText"]], "Model"],
    examples: list["LabelledText"],
    old: "Model | None",
) -> None:
    from eurosent.reports.scores import score_tables
    from eurosent_core import Classifier
    from eurosent_core.training import checks

    found = checks.held_out_scores(lambda some: Classifier(fit(some)), examples)
    if found is None:
        note("Warning: too few examples of each class to tell whether the model is any good.")
        return
    held, scores = found
    print(f"\nOn {len(held):,} of these examples, each held out of training:")
    before = {"old": checks.evaluate(Classifier(old), held)} if old else {}
    print(score_tables(before | {"new": scores}))
    # A lead within the sampling error is luck as often as not.
    if scores.accuracy_interval[0] <= scores.majority_accuracy < 1:
        note(
            f"Warning: this model does no better than always answering the majority class, within "
            f"sampling error ({scores.accuracy:.0%} against {scores.majority_accuracy:.0%}). "
            f"Check the labels, or add examples{'' if old else ', or try --base default'}."
        )


@app.command()
@with_reading
def evaluate(
    files: LabelledFiles,
    reading: ReadOptions,
    model: ModelFile = None,
    against: Annotated[
        Path | None, typer.Option(metavar="default|FILE", help="Show this model's scores beside.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score a model on labelled posts."""
    import msgspec

    from eurosent.files.posts.labelled import read_labelled
    from eurosent.reports.scores import score_tables
    from eurosent_core import Classifier
    from eurosent_core.training import checks

    models = [_chosen_model(model), *([_chosen_model(against)] if against else [])]
    examples = _examples(read_labelled(files, reading, on_note=note))
    scores = [checks.evaluate(Classifier(each), examples) for each in models]
    if as_json:
        first, *others = (
            {"model": each.id, **msgspec.to_builtins(scored)}
            for each, scored in zip(models, scores, strict=True)
        )
        report = first | {"against": others[0]} if others else first
        print(msgspec.json.format(msgspec.json.encode(report)).decode())
    else:
        print(f"{len(examples):,} examples")
        names = [model.name if model else models[0].id, f"against {against}"]
        print(score_tables(dict(zip(names, scores, strict=False))))


@app.command()
def inspect(
    file: Annotated[
        Path | None, typer.Argument(help="A model file. Default: the built-in model.")
    ] = None,
    model: ModelFile = None,
    as_json: AsJson = False,
) -> None:
    """Show a model's recipe, data and strongest terms. --json adds its vocabulary and idf."""
    import json

    from eurosent_core.model.inspection import describe

    facts = describe(_chosen_model(file or model))
    if as_json:
        print(json.dumps(facts))
        return
    recipe = facts["recipe"]
    lines = {
        "model": facts["id"],
        "terms": f"{len(facts['vocabulary']):,}",
        **{name: ", ".join(facts[name]) for name in ("classes", "languages", "topics")},
        "recipe": recipe.pop("name"),
        **{f"  {name}": json.dumps(value) for name, value in recipe.items() if value},
        "data": "; ".join(f"{each['name']} ({each['rows']:,})" for each in facts["data"]),
        "dated": ", ".join(map(" to ".join, facts["trained_periods"])) or "no",
    }
    for name, terms in facts["strongest_terms"].items():
        lines[name] = ", ".join(f"{each['term']} {each['weight']:.2f}" for each in terms)
    for name, value in lines.items():
        print(printable(f"{name:<17}{value}"))
