"""The lab's figures."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter
from threadpoolctl import threadpool_limits

from eurosent.reports.figures import (
    ACCENT,
    MUTED,
    NEGATIVE,
    POSITIVE,
    SECOND,
    full_width,
    legend,
    new_axes,
    panels,
)
from eurosent_core.kernels.arrays import Floats, Ints

if TYPE_CHECKING:
    from eurosent_core.lab.outcome import Outcome
    from eurosent_core.lab.studies import CurvePoint
    from eurosent_core.lab.themes import Theme

_COLOURS = colormaps["tab10"]
_CURVE_POINTS = 300
# Translucent, so that the page's own ink can be read on every cell in both themes.
_SHADES = LinearSegmentedColormap.from_list("", [to_rgba(ACCENT, 0.04), to_rgba(ACCENT, 0.75)])


def _short(name: str, most: int = 50) -> str:
    return name if len(name) <= most else f"…{name[1 - most :]}"


def _legend(names: Iterable[str]) -> Markup:
    return legend({name: _colour(place) for place, name in enumerate(names)})


def _named_rows(names: Sequence[str], on_right: Sequence[bool]) -> Axes:
    """Each name stands above its row, where a phone has room for it."""
    axes = new_axes(0.4 * len(names), left=0.25, top=0.05)
    for place, name in enumerate(names):
        x, side = (1, "right") if on_right[place] else (0, "left")
        axes.text(x, place - 0.25, _short(name), ha=side, transform=axes.get_yaxis_transform())
    axes.set(yticks=[], ylim=(len(names) - 0.6, -0.65))
    axes.spines["left"].set_visible(False)
    return axes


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
    majority, places = outcomes[0].scores.majority_accuracy, range(len(outcomes))
    middle = (majority + max(outcome.interval[1] for outcome in outcomes)) / 2
    on_right = [outcome.accuracy > middle for outcome in outcomes]
    axes = _named_rows([outcome.recipe.name for outcome in outcomes], on_right)
    axes.hlines(places, *zip(*(outcome.interval for outcome in outcomes), strict=True))
    axes.plot([outcome.accuracy for outcome in outcomes], places, "o")
    axes.axvline(majority, color=MUTED, linestyle="--", linewidth=0.7)
    axes.set_xlabel("accuracy; dashed: always the largest class")
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    return full_width(axes, "Accuracy of each recipe")


def _thinned(*lines: Floats) -> list[Floats]:
    kept = np.unique(np.linspace(0, len(lines[0]) - 1, _CURVE_POINTS).astype(int))
    return [line[kept] for line in lines]


def roc_and_precision(outcomes: Sequence["Outcome"]) -> Markup:
    rocs, precisions = [], []
    for name in outcomes[0].curves:
        roc, precision = new_axes(2.2), new_axes(2.2)
        roc.plot([0, 1], [0, 1], color=MUTED, linestyle=":")
        for place, outcome in enumerate(outcomes):
            curves = outcome.curves[name]
            style = {"color": _colour(place)}
            roc.plot(*_thinned(curves.false_positive_rates, curves.true_positive_rates), **style)
            steps = _thinned(curves.recalls, curves.precisions)
            precision.plot(*steps, drawstyle="steps-post", **style)
        square = {"xlim": (0, 1), "ylim": (0, 1.02), "xticks": [0, 0.5, 1], "yticks": [0, 0.5, 1]}
        roc.set(xlabel="false-positive rate", ylabel="recall", **square)
        precision.set(xlabel="recall", ylabel="precision", **square)
        rocs.append(_titled(roc, f"ROC: {name}"))
        precisions.append(_titled(precision, f"Precision and recall: {name}"))
    return panels(rocs) + panels(precisions) + _legend(each.recipe.name for each in outcomes)


def _titled(axes: Axes, title: str) -> tuple[Axes, str]:
    axes.set_title(title, y=1)
    return axes, title


def _shade(axes: Axes, values: Floats, low: float, high: float, style: str) -> None:
    """A matrix of shares, each printed in per cent if there is room."""
    axes.grid(False)
    axes.pcolormesh(values, cmap=_SHADES, vmin=low, vmax=high)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if values.shape[0] <= 14 and values.shape[1] <= 9:
        for (row, column), value in np.ndenumerate(values):
            text = style.format(100 * value)
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center")


def confusions(outcomes: Sequence["Outcome"]) -> Markup:
    plots = []
    for outcome in outcomes:
        axes = new_axes(1.1, left=0.7, bottom=0.3)
        confusion, labels = outcome.scores.confusion, list(outcome.scores.classes)
        answers = [*outcome.corpus.classes, "undecided"]
        counts = np.array([[confusion[label][given] for given in answers] for label in labels])
        _shade(axes, counts / counts.sum(axis=1, keepdims=True), 0, 1, "{:.0f}%")
        axes.set_xticks(np.arange(len(answers)) + 0.5, answers, size=8)
        axes.set_yticks(np.arange(len(labels)) + 0.5, labels, size=8)
        axes.invert_yaxis()
        axes.set_title(_short(outcome.recipe.name, 36), y=1)
        plots.append((axes, f"Confusion matrix of {outcome.recipe.name}"))
    return panels(plots)


def _line(axes: Axes, across: Sequence[int], outcomes: Sequence["Outcome"], **style: Any) -> None:
    (line,) = axes.plot(across, [outcome.accuracy for outcome in outcomes], "o-", ms=4, **style)
    low, high = zip(*(outcome.interval for outcome in outcomes), strict=True)
    axes.fill_between(across, low, high, color=line.get_color(), alpha=0.12, linewidth=0)


def by_k(outcomes: Sequence["Outcome"]) -> Markup:
    axes = new_axes(2.2, top=0.1)
    _line(axes, [outcome.recipe.learner.parameters["k"] for outcome in outcomes], outcomes)
    _accuracy_axis(axes, "k, the number of neighbours")
    axes.xaxis.set_major_locator(MaxNLocator(15, integer=True))
    return full_width(axes, "Accuracy by k")


def heat_maps(kernels: Mapping[str, Sequence["Outcome"]]) -> Markup:
    """Each kernel's cells come by γ and then by C."""
    plots, every = [], [cell.accuracy for cells in kernels.values() for cell in cells]
    for kernel, cells in kernels.items():
        axes = new_axes(2, left=0.5)
        settings = [cell.recipe.learner.parameters for cell in cells]
        cs, gammas = (list(dict.fromkeys(each[key] for each in settings)) for key in ("C", "gamma"))
        values = np.array([cell.accuracy for cell in cells]).reshape(len(gammas), len(cs))
        _shade(axes, values, min(every), max(every) + 1e-9, "{:.1f}")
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
        plots.append(_titled(axes, f"{kernel} kernel"))
    return panels(plots)


def learning_curves(curves: Sequence[Sequence["CurvePoint"]]) -> Markup:
    axes = new_axes(2.8, top=0.1)
    sizes = [point.posts for point in curves[0]]
    for place, curve in enumerate(curves):
        colour = _colour(place)
        _line(axes, sizes, [point.outcome for point in curve], color=colour)
        axes.plot(sizes, [point.train_accuracy for point in curve], "--", color=colour, lw=1)
    _accuracy_axis(axes, "training posts")
    _log_ticks(axes, sizes)
    names = (curve[0].outcome.recipe.name for curve in curves)
    return full_width(axes, "Learning curves") + _legend(names)


def by_selection(rows: Sequence[Mapping[str, Any]]) -> Markup:
    """The first row is without selection."""
    methods = list(dict.fromkeys(row["method"] for row in rows[1:]))
    titles = {"accuracy": "As served: undecided is wrong", "forced_accuracy": "If forced to guess"}
    shown, plots = [row[key] for row in rows for key in titles], []
    for key, title in titles.items():
        axes = new_axes(2.4)
        axes.set_ylim(min(shown) - 0.02, max(shown) + 0.02)
        axes.axhline(rows[0][key], color=MUTED, linestyle="--")
        for place, method in enumerate(methods):
            own = [(row["top"], row[key]) for row in rows if row["method"] == method]
            axes.plot(*zip(*own, strict=True), "o-", ms=4, color=_colour(place))
        _accuracy_axis(axes, "terms kept")
        _log_ticks(axes, sorted({row["top"] for row in rows[1:]}))
        plots.append(_titled(axes, title))
    colours = {method: _colour(place) for place, method in enumerate(methods)}
    return panels(plots) + legend(colours | {rows[0]["method"]: MUTED}, {rows[0]["method"]: "╌"})


def _map(height: float) -> Axes:
    axes = new_axes(height, left=0.05, top=0.05, bottom=0.05)
    axes.set(xticks=[], yticks=[])
    axes.margins(0.18, 0.08)
    axes.spines[:].set_visible(True)
    return axes


def term_map(names: Sequence[str], places: Floats, marked: Sequence[bool]) -> Markup:
    axes = _map(5)
    axes.scatter(
        places[:, 0], places[:, 1], s=18, c=[SECOND if each else ACCENT for each in marked]
    )
    spans = np.maximum(np.ptp(places, axis=0), 1e-6)
    taken: list[tuple[Floats, float]] = []
    for row in np.argsort(-places[:, 1], kind="stable"):
        # Terms that always occur together share a point, so a label steps down until it is free.
        label, width = places[row] + spans * [0.008, 0], spans[0] * 0.024 * (len(names[row]) + 1)
        while any(
            abs(label[1] - other[1]) < 0.035 * spans[1] and -width < label[0] - other[0] < length
            for other, length in taken
        ):
            label[1] -= 0.012 * spans[1]
        taken.append((label, width))
        axes.plot(*np.column_stack([places[row], label]), color=MUTED, lw=0.4)
        weight = "bold" if marked[row] else "normal"
        axes.text(label[0], label[1], names[row], va="center", weight=weight)
    axes.set_xlim(
        places[:, 0].min() - 0.05 * spans[0], max(label[0] + 1.4 * width for label, width in taken)
    )
    return full_width(axes, "A map of the terms")


def theme_tones(themes: Sequence["Theme"]) -> Markup:
    tones = [theme.tone or 0 for theme in themes]
    names = [f"{number}: {', '.join(t.terms[:3])[:32]}" for number, t in enumerate(themes, 1)]
    axes = _named_rows(names, [tone > 0 for tone in tones])
    axes.barh(
        range(len(names)), tones, 0.35, color=[POSITIVE if tone > 0 else NEGATIVE for tone in tones]
    )
    axes.set(xlim=(-1, 1), xticks=[-1, -0.5, 0, 0.5, 1], xlabel="tone")
    return full_width(axes, "The tone of each theme")


def theme_map(points: Floats, themes: Ints, seed: int) -> Markup:
    from sklearn.manifold import TSNE

    # On the two main axes of the space, most themes would lie on top of one another.
    settings = {"perplexity": min(30, len(points) / 3), "max_iter": 400, "random_state": seed}
    with threadpool_limits(1):  # on so few points, threads only wait for each other
        places = TSNE(metric="cosine", init="random", **settings).fit_transform(points)
    axes = _map(4.5)
    for theme in np.unique(themes).tolist():
        own, colour = places[themes == theme], _colour(theme)
        axes.plot(*own.T, ".", color=colour, alpha=0.7, ms=9, mew=0)
        badge = {"boxstyle": "circle,pad=0.4", "facecolor": colour, "edgecolor": "white"}
        x, y = np.median(own, axis=0)
        axes.text(x, y, str(theme + 1), color="white", ha="center", va="center", bbox=badge)
    return full_width(axes, "A map of the stories")
