"""Models' scores on labelled posts, as text tables."""

from collections.abc import Mapping

from eurosent_core.training.evaluation import Scores

_BY_LANGUAGE = (
    "language", "examples", "accuracy", "polar accuracy", "macro-F1", "relevant kept",
    "off-topic dropped", "undecided",
)  # fmt: skip


def score_tables(models: Mapping[str, Scores]) -> str:
    """A column for each model, and then its scores by language if the examples are in several."""
    tables = [_side_by_side(models)]
    for name, scores in models.items():
        if scores.languages:
            title = f"{name}:\n" if len(models) > 1 else ""
            tables.append(title + _by_language(scores.languages))
    return "\n\n".join(tables)


def _percent(share: float | None, interval: tuple[float, float] | None = None) -> str:
    bounds = f" ({100 * interval[0]:.1f}-{100 * interval[1]:.1f})" if interval else ""
    return "" if share is None else f"{100 * share:.1f}{bounds}"


def _side_by_side(models: Mapping[str, Scores]) -> str:
    table: dict[str, list[str]] = {"": list(models)}
    for each in models.values():
        error = each.calibration_error
        cells = {
            "accuracy (95% interval)": _percent(each.accuracy, each.accuracy_interval),
            "polar accuracy": _percent(each.polar_accuracy, each.polar_accuracy_interval),
            "macro-F1": _percent(each.macro_f1),
            "majority class": _percent(each.majority_accuracy),
            "relevant kept": _percent(each.relevant_kept),
            "off-topic dropped": _percent(each.off_topic_dropped),
            "calibration error": "" if error is None else f"{error:.3f}",
            "undecided posts": f"{each.undecided:,}",
        }
        for name, one in each.classes.items():
            figures = " / ".join(map(_percent, (one.precision, one.recall, one.f1)))
            cells[f"{name} ({one.support:,}) P / R / F1"] = figures
        for name, cell in cells.items():
            table.setdefault(name, []).append(cell)
    return "\n".join(
        f"{name:<32}{''.join(f'{cell:<24}' for cell in row)}".rstrip()
        for name, row in table.items()
        if any(row)
    )


def _by_language(languages: Mapping[str, Scores]) -> str:
    rows: list[tuple[str, ...]] = [_BY_LANGUAGE]
    for lang, each in languages.items():
        shares = each.accuracy, each.polar_accuracy, each.macro_f1
        relevance = each.relevant_kept, each.off_topic_dropped
        name = "".join(filter(str.isprintable, lang))[: len("language")]  # as the file tags it
        rows.append(
            (name, f"{each.rows:,}", *map(_percent, shares + relevance), f"{each.undecided:,}")
        )
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    cells = [[cell.ljust(len(column[0])) for cell in column] for column in columns]
    return "\n".join("  ".join(row).rstrip() for row in zip(*cells, strict=True))
