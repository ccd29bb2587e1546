"""The thesis's table beside ours."""

from typing import Any

from eurosent.reports import lab_sections
from eurosent.reports.lab_report import Column, Section
from eurosent.reports.lab_sections import ACCURACY, PER_CLASS, PERCENT, RECIPE, accuracy_row
from eurosent_core.lab.thesis import KNN, LINEAR_SVM, REPORTED, TUNED_SVM, ThesisStudy


def verdict(study: ThesisStudy) -> str:
    """The thesis's own question first: does an SVM beat kNN?"""
    by_name = {outcome.recipe.name: outcome for outcome in study.models}
    knn, sentences = by_name[KNN], []
    for name, svm in ("linear SVM", by_name[LINEAR_SVM]), ("grid's best SVM", by_name[TUNED_SVM]):
        p = lab_sections.corrected_p(svm, knn, len(study.models))
        side = "beats" if svm.accuracy > knn.accuracy else "loses to"
        sentences.append(
            f"The {name} ({svm.accuracy:.1%}) {side if p < 0.05 else 'cannot be told from'} "
            f"kNN with k=6 ({knn.accuracy:.1%})."
        )
    return " ".join([*sentences, lab_sections.verdict(study.models)])


def sections(study: ThesisStudy) -> list[Section]:
    rows: list[dict[str, Any]] = []
    for outcome, p in zip(study.models, lab_sections.p_values(study.models), strict=True):
        row = accuracy_row(outcome) | {"p_against_best": p}
        if positive := outcome.scores.classes.get("positive"):
            row |= {column.key: getattr(positive, column.key) for column in PER_CLASS}
        if reported := REPORTED.get(outcome.recipe.name):
            row |= {f"thesis_{name}": value for name, value in reported._asdict().items()}
        rows.append(row)
    theirs = [
        Column("thesis_accuracy", "thesis: accuracy", ".0%"),
        *(
            Column(f"thesis_{column.key}", f"thesis: {column.heading}", ".0%")
            for column in PER_CLASS
        ),
    ]
    columns = [RECIPE, *ACCURACY, *PER_CLASS, Column("p_against_best", "p vs best", ".3f"), *theirs]
    note = (
        "Precision, recall and F are of the positive class. The thesis's figures are on its own "
        "316 tweets. The best of a grid is flattered by luck, there and here."
    )
    figures = [("accuracies", study.models)]
    found = [Section("recipes", "This study and the thesis's", note, columns, rows, figures)]
    found.append(lab_sections.pairs(study.models))
    if study.later_holdouts:
        title = f"On later posts: {study.later_holdouts.description}"
        note = "The thesis's tf-idf SVM won its cross-validation and then failed on new tweets."
        columns = [RECIPE, *ACCURACY, Column("undecided", "undecided", PERCENT)]
        found.append(Section("later", title, note, columns, list(map(accuracy_row, study.later))))
    return [
        *found,
        *lab_sections.grid(study.grid),
        lab_sections.curves(study.curves, printed=False),
        *lab_sections.diagnostics(study.models),
    ]
