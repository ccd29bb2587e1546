"""Still figures in the house style, as SVG to put inline in a page.

    with house_style():
        axes = new_axes(height=2)
        axes.plot(x, y)
        html = full_width(axes, "Tone by day")

Each figure holds one plot and is as wide as a phone, so that the page can lay plots out to fit.
Text stays text and takes the page's font and colour, so figures follow a dark theme.
"""

import io
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast

from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# Mid-tones, which show on both themes. INK, POSITIVE and NEGATIVE become the page's own.
ACCENT, SECOND, MUTED = "#7b68c8", "#1f9e89", "#8a919c"
INK, POSITIVE, NEGATIVE = "#17202e", "#1565b0", "#b84a00"
_THEMED = {INK: "--ink", POSITIVE: "--positive", NEGATIVE: "--negative"}

PALETTE = ACCENT, SECOND, "#c99a06", POSITIVE, NEGATIVE, MUTED
# In inches.
NARROW, _WIDE = 4.0, 10.0
_RIGHT_MARGIN = 0.2

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": MUTED,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "font.size": 9,
    "grid.color": MUTED,
    "grid.alpha": 0.2,
    "lines.linewidth": 1.4,
    "svg.fonttype": "none",
    "text.parse_math": False,  # names come from users' files, and "$" is not a formula
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


@contextmanager
def house_style() -> Iterator[None]:
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        yield


def new_axes(height: float, left: float = 0.65, top: float = 0.3, bottom: float = 0.45) -> Axes:
    """The plot's height and its margins, in inches. Fitted margins take twice as long to draw."""
    whole = height + top + bottom
    figure = Figure((NARROW, whole))
    figure.subplots_adjust(
        left / NARROW, bottom / whole, 1 - _RIGHT_MARGIN / NARROW, 1 - top / whole
    )
    return figure.add_subplot()


def panels(plots: Iterable[tuple[Axes, str]]) -> Markup:
    """Small plots with their descriptions, as many side by side as the page has room for."""
    drawn = Markup().join(_inline_svg(_figure_of(axes), text, "") for axes, text in plots)
    return Markup('<div class="panels">{}</div>').format(drawn)


def full_width(axes: Axes, description: str) -> Markup:
    """The plot drawn twice, since a wide one shrunk to a phone has text too small to read."""
    figure = _figure_of(axes)
    narrow = _inline_svg(figure, description, "on-phones")
    figure.set_figwidth(_WIDE)
    left = figure.subplotpars.left * NARROW
    figure.subplots_adjust(left=left / _WIDE, right=1 - _RIGHT_MARGIN / _WIDE)
    return _inline_svg(figure, description, "not-on-phones") + narrow


def legend(colours: Mapping[str, Any], signs: Mapping[str, str] | None = None) -> Markup:
    """As HTML, which wraps. Each name has a dot of its colour, unless `signs` has another."""
    entries = (
        Markup('<li><span style="color{}">{}</span>{}</li>').format(
            _themed(f": {to_hex(colour)}"), (signs or {}).get(name, "●"), name
        )
        for name, colour in colours.items()
    )
    return Markup('<ul class="legend">{}</ul>').format(Markup().join(entries))


def _figure_of(axes: Axes) -> Figure:
    return cast(Figure, axes.figure)


def _themed(styles: str) -> str:
    for colour, variable in _THEMED.items():
        styles = styles.replace(f": {colour}", f": var({variable}, {colour})")
    return styles


def _inline_svg(figure: Figure, description: str, css_class: str) -> Markup:
    """`description` is read out in place of the figure, and differs for each on a page."""
    with rc_context({"svg.hashsalt": description + css_class}):
        figure.savefig(text := io.StringIO(), format="svg", transparent=True, metadata=_NO_METADATA)
    opening, drawing = text.getvalue().split("<svg", 1)[1].split(">", 1)
    # Inline, matplotlib's style sheet would apply to the whole page and its ids would clash.
    drawing = re.sub(r"<style.*?</style>|(?<=<g) id=\"[^\"]*\"", "", drawing, flags=re.DOTALL)
    drawing = re.sub(r"font-family: [^;\"]*;? ?", "", drawing)
    box = re.findall(r'viewBox="([^"]*)"', opening)[0]
    return Markup(
        '<svg class="figure {}" role="img" aria-label="{}" viewBox="{}" width="100%" '
        'stroke-linejoin="round">{}'
    ).format(css_class, description, box, Markup(_themed(drawing)))
