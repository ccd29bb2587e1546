"""The tables of the studies that score recipes."""

import math
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

from eurosent.reports.lab_report import Column, Section
from eurosent_core.lab.outcome import Outcome, best_of
from eurosent_core.lab.studies import CurvePoint, Term

PERCENT = ".1%"
RECIPE = Column("recipe", "recipe")
ACCURACY = [Column("accuracy", "accuracy", PERCENT), Column("interval", "95% interval", PERCENT)]
UNDECIDED = [
    Column("undecided", "undecided", PERCENT),
    Column("forced_accuracy", "if forced", PERCENT),
]
UNDECIDED_NOTE = (
    "A post with no known term is undecided and counts as wrong; “if forced” makes the learner "
    "guess on those too."
)
PER_CLASS = [
    Column("precision", "precision", PERCENT),
    Column("recall", "recall", PERCENT),
    Column("f1", "F", PERCENT),
]
MISTAKES = 15


def accuracy_row(outcome: Outcome) -> dict[str, Any]:
    unknown = sum(int(each.unknown.sum()) for each in outcome.guesses)
    return {
        "recipe": outcome.recipe.name,
        "accuracy": outcome.accuracy,
        "interval": outcome.interval,
        "undecided": unknown / len(outcome.rows),
        "forced_accuracy": outcome.forced_accuracy,
    }


def corrected_p(one: Outcome, other: Outcome, recipes: int) -> float:
    """Bonferroni's correction for every pair, since readers pick their pair after the fact."""
    return min(1.0, math.comb(recipes, 2) * one.p_value_against(other))


def p_values(outcomes: Sequence[Outcome]) -> list[float | None]:
    """Each against the best."""
    best = best_of(outcomes)
    return [None if each is best else corrected_p(each, best, len(outcomes)) for each in outcomes]


def pairs(outcomes: Sequence[Outcome]) -> Section:
    ranked = sorted(outcomes, key=lambda outcome: -outcome.accuracy)
    rows = [
        {
            "recipe": ahead.recipe.name,
            "against": behind.recipe.name,
            "lead": 100 * (ahead.accuracy - behind.accuracy),
            "p_alone": ahead.p_value_against(behind),
            "p_corrected": corrected_p(ahead, behind, len(outcomes)),
        }
        for ahead, behind in combinations(ranked, 2)
    ]
    columns = [
        RECIPE, Column("against", "against"), Column("lead", "lead, points", ".1f"),
        Column("p_alone", "p alone", ".3f"), Column("p_corrected", "p corrected", ".3f"),
    ]  # fmt: skip
    note = (
        "A lead is more than luck if its corrected p is below 0.05. “p alone” holds only for a "
        "pair that you chose before you saw the results."
    )
    return Section("pairs", "Every pair", note, columns, rows, printed=False)


def ranking(outcomes: Sequence[Outcome]) -> Section:
    ranked = sorted(outcomes, key=lambda outcome: -outcome.accuracy)
    rows = []
    for outcome, p in zip(ranked, p_values(ranked), strict=True):
        answer_s = sum(each.answer_s for each in outcome.guesses)
        aucs = [each.auc for each in outcome.curves.values()]
        rows.append(
            accuracy_row(outcome)
            | {
                "macro_f1": outcome.scores.macro_f1,
                "auc": fmean(aucs) if aucs else None,
                "p_against_best": p,
                "fit_seconds": fmean(each.fit_s for each in outcome.guesses),
                "posts_per_second": len(outcome.rows) / answer_s if answer_s else None,
                "fold_accuracies": outcome.fold_accuracies.tolist(),
            }
        )
    columns = [
        RECIPE, *ACCURACY, Column("macro_f1", "macro-F", PERCENT), Column("auc", "AUC", ".3f"),
        Column("p_against_best", "p vs best", ".3f"), *UNDECIDED,
        Column("fit_seconds", "fit s", ".3f"), Column("posts_per_second", "posts/s", ",.0f"),
    ]  # fmt: skip
    note = (
        "p is from a paired test, corrected for the number of pairs of recipes. Speeds are in CPU "
        f"time and leave out reading the text. {UNDECIDED_NOTE}"
    )
    return Section("recipes", "Recipes", note, columns, rows, [("accuracies", ranked)])


def verdict(outcomes: Sequence[Outcome]) -> str:
    helped = [outcome.recipe.name for outcome in outcomes if outcome.recipe.text.direction]
    if not 0 < len(helped) < len(outcomes):
        return _winner(outcomes)
    return (
        f"{_winner(outcomes)} Note the head start of {'; '.join(helped)}: it comes with lists of "
        "good and bad economic words, while the rest learn from these posts alone."
    )


def _winner(outcomes: Sequence[Outcome]) -> str:
    best, majority = best_of(outcomes), outcomes[0].scores.majority_accuracy
    said = f"Best: {best.recipe.name}, {best.accuracy:.1%}"
    if best.interval[0] <= majority:
        return f"{said}, not clearly above always answering the largest class ({majority:.1%})."
    tested = zip(outcomes, p_values(outcomes), strict=True)
    if close := [outcome.recipe.name for outcome, p in tested if p is not None and p >= 0.05]:
        return f"{said}, but these posts cannot tell it from {'; '.join(close)}."
    return f"{said}, clearly ahead of the rest." if len(outcomes) > 1 else f"{said}."


def best_setting(outcomes: Sequence[Outcome]) -> str:
    if len(outcomes) == 1:
        return verdict(outcomes)
    best = best_of(outcomes)
    return (
        f"Best: {best.recipe.name}, {best.accuracy:.1%}. The best of {len(outcomes)} settings is "
        "flattered by luck: confirm it on other posts."
    )


def diagnostics(outcomes: Sequence[Outcome]) -> list[Section]:
    best = best_of(outcomes)
    rows: list[dict[str, Any]] = []
    for outcome in outcomes:
        for name, scores in outcome.scores.classes.items():
            rate, curves = outcome.false_positive_rate(name), outcome.curves.get(name)
            rows.append(
                {
                    "recipe": outcome.recipe.name,
                    "class": name,
                    "precision": scores.precision,
                    "recall": scores.recall,
                    "f1": scores.f1,
                    "false_positive_rate": rate,
                    "specificity": None if rate is None else 1 - rate,
                    "auc": curves.auc if curves else None,
                    "given": outcome.scores.confusion[name],
                }
            )
    columns = [
        RECIPE, Column("class", "class"), *PER_CLASS,
        Column("false_positive_rate", "false-positive rate", PERCENT),
        Column("specificity", "specificity", PERCENT), Column("auc", "AUC", ".3f"),
    ]  # fmt: skip
    mistakes = [
        Column("text", "post"), Column("label", "labelled"), Column("given", "called"),
        Column("confidence", "confidence", ".0%"),
    ]  # fmt: skip
    return [
        Section(
            "classes", "Each class against the rest", "", columns, rows,
            [("roc_and_precision", outcomes)] if best.curves else [], printed=False,
        ),
        Section(
            "confusion", "Confusion", "Rows are the labels; each is shared out over the answers.",
            figures=[("confusions", outcomes)],
        ),
        Section(
            "mistakes", f"Worst mistakes of {best.recipe.name}",
            "The wrong answers that it was surest of. Some may be wrong labels.",
            mistakes, [each._asdict() for each in best.worst_mistakes(MISTAKES)], printed=False,
        ),
    ]  # fmt: skip


def grid(outcomes: Sequence[Outcome]) -> list[Section]:
    def row(outcome: Outcome) -> dict[str, Any]:
        settings = outcome.recipe.learner.parameters
        shown = {name: settings.get(name) for name in ("k", "kernel", "C", "gamma")}
        return accuracy_row(outcome) | {k: v for k, v in shown.items() if v not in (None, "scale")}

    knn = [outcome for outcome in outcomes if outcome.recipe.learner.kind == "knn"]
    kernels: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        if kernel := outcome.recipe.learner.parameters.get("kernel"):
            kernels.setdefault(kernel, []).append(outcome)
    sections = []
    if knn:
        columns, rows = [Column("k", "k", "d"), *ACCURACY], list(map(row, knn))
        sections.append(Section("k", "Accuracy by k", "", columns, rows, [("by_k", knn)]))
    if kernels:
        columns = [Column("kernel", "kernel"), Column("C", "C", "g"), Column("gamma", "γ", ".3g")]
        best = [row(best_of(cells)) for cells in kernels.values()]
        every = [row(cell) for cells in kernels.values() for cell in cells]
        note, figures = "Accuracy in per cent; a frame marks the best.", [("heat_maps", kernels)]
        title = "The best C and γ of each kernel"
        sections.append(Section("kernels", title, note, columns + ACCURACY, best, figures))
        sections.append(Section("cells", "", rows=every, printed=False))
    return sections


def curves(found: Sequence[Sequence[CurvePoint]], printed: bool = True) -> Section:
    rows = [
        accuracy_row(point.outcome) | {"posts": point.posts, "train_accuracy": point.train_accuracy}
        for curve in found
        for point in curve
    ]
    columns = [
        RECIPE, Column("posts", "training posts", ","),
        Column("train_accuracy", "on training", PERCENT), *ACCURACY, *UNDECIDED,
    ]  # fmt: skip
    note = "Solid: held-out posts. Dashed: the training posts. A rising line wants more labels."
    figures = [("learning_curves", found)]
    return Section("curve", "Learning curves", note, columns, rows, figures, printed)


def selection(outcomes: Sequence[Outcome], terms: dict[str, list[Term]]) -> list[Section]:
    rows = []
    for outcome in outcomes:
        step = outcome.recipe.selection
        method, top = (step.kind, step.parameters["top"]) if step else ("every term", None)
        rows.append(accuracy_row(outcome) | {"method": method, "top": top})
    columns = [Column("method", "method"), Column("top", "terms, at most", ","), *ACCURACY]
    note = f"Terms are chosen afresh inside each fold. {UNDECIDED_NOTE}"
    title, figures = "Accuracy by selection", [("by_selection", rows)]
    sections = [Section("selections", title, note, columns + UNDECIDED, rows, figures)]
    classes = [Column(name, name, ",") for name in outcomes[0].corpus.classes]
    for method, chosen in terms.items():
        score = Column("score", "score", ",.0f" if method == "frequency" else ".3f")
        listed = [{"term": term.name, "score": term.score, **term.posts} for term in chosen]
        note = "Chosen on all posts, with the number of posts of each class that hold the term."
        columns = [Column("term", "term"), score, *classes]
        sections.append(Section(method, f"Terms by {method}", note, columns, listed))
    return sections
