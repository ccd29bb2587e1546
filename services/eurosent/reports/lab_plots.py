"""The lab's figures. Margins are set by hand: fitting them takes longer than a small study."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter
from threadpoolctl import threadpool_limits

from eurosent.reports.figures import (
    ACCENT,
    MUTED,
    NEGATIVE,
    POSITIVE,
    SECOND,
    inline_svg,
    new_figure,
)
from eurosent_core.kernels.arrays import Floats, Ints

if TYPE_CHECKING:
    from eurosent_core.lab.outcome import Outcome
    from eurosent_core.lab.studies import CurvePoint
    from eurosent_core.lab.themes import Theme

WIDTH = 11
_COLOURS = colormaps["tab10"]
_CURVE_POINTS = 300


def _panels(
    rows: int, columns: int, height: float, left: float = 0.7, legend: int = 0
) -> tuple[Figure, list[Axes]]:
    """Inches: each row's `height`, the `left` margin. `legend` is its number of entries."""
    below = 0.5 + 0.22 * math.ceil(legend / 2)
    total = rows * (height + 0.8) - 0.5 + below
    figure = new_figure(WIDTH, total, fit=False)
    margins = {"left": left / WIDTH, "right": 0.98, "top": 1 - 0.3 / total, "bottom": below / total}
    spacing = {"hspace": 0.8 / height, "wspace": 0.09 * columns}
    grid = figure.subplots(rows, columns, squeeze=False, gridspec_kw=margins | spacing)
    return figure, list(grid.flat)


def _legend(figure: Figure, axes: Axes) -> None:
    figure.legend(*axes.get_legend_handles_labels(), loc="lower center", ncols=2, borderaxespad=0)


def _short(name: str, most: int = 60) -> str:
    # matplotlib leaves a label that starts with an underscore out of the legend.
    return (name if len(name) <= most else f"…{name[1 - most :]}").lstrip("_")


def _colour(place: int) -> Any:
    return _COLOURS(place % _COLOURS.N)


def _accuracy_axis(axes: Axes, across: str) -> None:
    axes.set(xlabel=across, ylabel="accuracy")
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _log_ticks(axes: Axes, ticks: Sequence[int]) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])


def accuracies(outcomes: Sequence["Outcome"]) -> Markup:
    names = [_short(outcome.recipe.name) for outcome in outcomes]
    left = 0.4 + 0.075 * max(map(len, names))
    figure, (axes,) = _panels(1, 1, 0.3 * len(names) + 0.2, left)
    places = range(len(names))
    axes.hlines(places, *zip(*(outcome.interval for outcome in outcomes), strict=True))
    axes.plot([outcome.accuracy for outcome in outcomes], places, "o")
    axes.axvline(outcomes[0].scores.majority_accuracy, color=MUTED, linestyle="--")
    axes.set_yticks(places, names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_xlabel("accuracy and its 95% interval; dashed: always answering the largest class")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return inline_svg(figure, "Accuracy of each recipe")


def _thinned(*lines: Floats) -> list[Floats]:
    kept = np.unique(np.linspace(0, len(lines[0]) - 1, _CURVE_POINTS).astype(int))
    return [line[kept] for line in lines]


def roc_and_precision(outcomes: Sequence["Outcome"]) -> Markup:
    classes = list(outcomes[0].curves)
    figure, panels = _panels(2, len(classes), 2.4, legend=len(outcomes))
    for name, roc, precision in zip(classes, panels, panels[len(classes) :], strict=False):
        roc.plot([0, 1], [0, 1], color=MUTED, linestyle=":")
        for place, outcome in enumerate(outcomes):
            curves = outcome.curves[name]
            style = {"color": _colour(place), "label": _short(outcome.recipe.name)}
            roc.plot(*_thinned(curves.false_positive_rates, curves.true_positive_rates), **style)
            steps = _thinned(curves.recalls, curves.precisions)
            precision.plot(*steps, drawstyle="steps-post", **style)
        square = {"xlim": (0, 1), "ylim": (0, 1.02), "xticks": [0, 0.5, 1], "yticks": [0, 0.5, 1]}
        roc.set(xlabel="false-positive rate", ylabel="recall", **square)
        precision.set(xlabel="recall", ylabel="precision", **square)
        roc.set_title(f"ROC: {name}", y=1)
        precision.set_title(f"Precision and recall: {name}", y=1)
    _legend(figure, panels[0])
    return inline_svg(figure, "ROC and precision-recall curves")


def _cells(axes: Axes, values: Floats, low: float, high: float, style: str) -> None:
    colours = colormaps["Blues"]
    axes.grid(False)
    axes.pcolormesh(values, cmap=colours, vmin=low, vmax=high)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if max(values.shape) <= 14:
        for (row, column), value in np.ndenumerate(values):
            ink = "white" if value > low + 0.6 * (high - low) else "#17202e"
            text = style.format(100 * value)
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=ink)


def confusions(outcomes: Sequence["Outcome"]) -> Markup:
    figure, panels = _panels(math.ceil(len(outcomes) / 3), 3, 1.1, left=0.8)
    for axes in panels[len(outcomes) :]:
        axes.remove()
    for axes, outcome in zip(panels, outcomes, strict=False):
        confusion, labels = outcome.scores.confusion, list(outcome.scores.classes)
        answers = [*outcome.corpus.classes, "undecided"]
        counts = np.array([[confusion[label][given] for given in answers] for label in labels])
        _cells(axes, counts / counts.sum(axis=1, keepdims=True), 0, 1, "{:.0f}%")
        axes.set_xticks(np.arange(len(answers)) + 0.5, answers, size=8)
        axes.set_yticks(np.arange(len(labels)) + 0.5, labels, size=8)
        axes.invert_yaxis()
        axes.set_title(_short(outcome.recipe.name, 32), y=1)
    return inline_svg(figure, "Confusion matrices")


def _line(axes: Axes, across: Sequence[int], outcomes: Sequence["Outcome"], **style: Any) -> None:
    (line,) = axes.plot(across, [outcome.accuracy for outcome in outcomes], "o-", ms=4, **style)
    low, high = zip(*(outcome.interval for outcome in outcomes), strict=True)
    axes.fill_between(across, low, high, color=line.get_color(), alpha=0.12, linewidth=0)


def by_k(outcomes: Sequence["Outcome"]) -> Markup:
    figure, (axes,) = _panels(1, 1, 2.2)
    _line(axes, [outcome.recipe.learner.parameters["k"] for outcome in outcomes], outcomes)
    _accuracy_axis(axes, "k, the number of neighbours")
    axes.xaxis.set_major_locator(MaxNLocator(15, integer=True))
    return inline_svg(figure, "Accuracy by k")


def heat_maps(kernels: Mapping[str, Sequence["Outcome"]]) -> Markup:
    """Each kernel's cells come by γ and then by C."""
    figure, panels = _panels(math.ceil(len(kernels) / 2), 2, 2.2)
    every = [cell.accuracy for cells in kernels.values() for cell in cells]
    for axes in panels[len(kernels) :]:
        axes.remove()
    for axes, (kernel, cells) in zip(panels, kernels.items(), strict=False):
        settings = [cell.recipe.learner.parameters for cell in cells]
        cs, gammas = (list(dict.fromkeys(each[key] for each in settings)) for key in ("C", "gamma"))
        values = np.array([cell.accuracy for cell in cells]).reshape(len(gammas), len(cs))
        _cells(axes, values, min(every), max(every) + 1e-9, "{:.1f}")
        row, column = divmod(int(values.argmax()), len(cs))
        axes.add_patch(
            Rectangle((column, row), 1, 1, fill=False, ec=NEGATIVE, lw=2.5, clip_on=False)
        )
        axes.set_xticks(np.arange(len(cs)) + 0.5, [f"{math.log2(c):g}" for c in cs])
        if kernel == "linear":
            axes.set(yticks=[], ylabel="no γ")
        else:
            powers = [f"{math.log2(gamma):g}" for gamma in gammas]
            axes.set(yticks=np.arange(len(gammas)) + 0.5, yticklabels=powers, ylabel="log₂ γ")
        axes.set_xlabel("log₂ C")
        axes.set_title(kernel, y=1)
    return inline_svg(figure, "Accuracy by C and γ")


def learning_curves(curves: Sequence[Sequence["CurvePoint"]]) -> Markup:
    figure, (axes,) = _panels(1, 1, 3, legend=len(curves))
    sizes = [point.posts for point in curves[0]]
    for place, curve in enumerate(curves):
        name, colour = _short(curve[0].outcome.recipe.name), _colour(place)
        _line(axes, sizes, [point.outcome for point in curve], color=colour, label=name)
        axes.plot(sizes, [point.train_accuracy for point in curve], "--", color=colour, lw=1)
    _accuracy_axis(axes, "training posts")
    _log_ticks(axes, sizes)
    _legend(figure, axes)
    return inline_svg(figure, "Learning curves")


def by_selection(rows: Sequence[Mapping[str, Any]]) -> Markup:
    """The first row is without selection."""
    methods = list(dict.fromkeys(row["method"] for row in rows[1:]))
    figure, panels = _panels(1, 2, 2.6, legend=len(methods) + 1)
    titles = {"accuracy": "As served: undecided is wrong", "forced_accuracy": "If forced to guess"}
    panels[1].sharey(panels[0])
    for axes, (key, title) in zip(panels, titles.items(), strict=True):
        axes.axhline(rows[0][key], color=MUTED, linestyle="--", label=rows[0]["method"])
        for method in methods:
            own = [(row["top"], row[key]) for row in rows if row["method"] == method]
            axes.plot(*zip(*own, strict=True), "o-", ms=4, label=method)
        _accuracy_axis(axes, "terms kept")
        _log_ticks(axes, sorted({row["top"] for row in rows[1:]}))
        axes.set_title(title, y=1)
    _legend(figure, panels[0])
    return inline_svg(figure, "Accuracy by the number of terms")


def _map(height: float) -> tuple[Figure, Axes]:
    figure, (axes,) = _panels(1, 1, height, left=0.2)
    axes.set(xticks=[], yticks=[])
    axes.margins(0.18, 0.08)
    axes.spines[:].set_visible(True)
    return figure, axes


def term_map(names: Sequence[str], places: Floats, marked: Sequence[bool]) -> Markup:
    figure, axes = _map(5)
    axes.scatter(
        places[:, 0], places[:, 1], s=18, c=[SECOND if each else ACCENT for each in marked]
    )
    spans = np.maximum(np.ptp(places, axis=0), 1e-6)
    taken: list[tuple[Floats, float]] = []
    for row in np.argsort(-places[:, 1], kind="stable"):
        # Terms that always occur together share a point, so a label steps down until it is free.
        label, width = places[row] + spans * [0.008, 0], spans[0] * 0.009 * (len(names[row]) + 1)
        while any(
            abs(label[1] - other[1]) < 0.035 * spans[1] and -width < label[0] - other[0] < length
            for other, length in taken
        ):
            label[1] -= 0.012 * spans[1]
        taken.append((label, width))
        axes.plot(*np.column_stack([places[row], label]), color=MUTED, lw=0.4)
        weight = "bold" if marked[row] else "normal"
        axes.text(label[0], label[1], names[row], va="center", weight=weight)
    return inline_svg(figure, "A map of the terms")


def theme_tones(themes: Sequence["Theme"]) -> Markup:
    figure, (axes,) = _panels(1, 1, 0.25 * len(themes) + 0.2, left=2.8)
    tones = [theme.tone or 0 for theme in themes]
    names = [f"{number}: {', '.join(t.terms[:3])[:32]}" for number, t in enumerate(themes, 1)]
    axes.barh(names, tones, color=[POSITIVE if tone > 0 else NEGATIVE for tone in tones])
    axes.set(xlim=(-1, 1), ylim=(len(themes) - 0.5, -0.5), xlabel="tone")
    return inline_svg(figure, "The tone of each theme")


def theme_map(points: Floats, themes: Ints, seed: int) -> Markup:
    from sklearn.manifold import TSNE

    # On the two main axes of the space, most themes would lie on top of one another.
    settings = {"perplexity": min(30, len(points) / 3), "max_iter": 400, "random_state": seed}
    with threadpool_limits(1):  # on so few points, threads only wait for each other
        places = TSNE(metric="cosine", init="random", **settings).fit_transform(points)
    figure, axes = _map(4.5)
    for theme in np.unique(themes).tolist():
        own, colour = places[themes == theme], _colour(theme)
        axes.plot(*own.T, ".", color=colour, alpha=0.7, ms=9, mew=0)
        badge = {"boxstyle": "circle,pad=0.4", "facecolor": colour, "edgecolor": "white"}
        x, y = np.median(own, axis=0)
        axes.text(x, y, str(theme + 1), color="white", ha="center", va="center", bbox=badge)
    return inline_svg(figure, "A map of the stories")
