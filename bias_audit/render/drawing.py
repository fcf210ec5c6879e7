"""Whole figures: their size, their type, and their files."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

from bias_audit.core.errors import option, warn
from bias_audit.core.files import PathLike, replacing
from bias_audit.render import panels
from bias_audit.render.charts import Chart
from bias_audit.render.fonts import find_fonts_for

# Without the date, which would make two runs' files differ.
_METADATA = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_PANEL_INCHES = (4.6, 3.3)
_COLUMN_INCHES = (3.0, 2.4)  # a column of a paper in the ACL's style is 3.03 inches wide
_TALLEST_INCHES, _MOST_PANELS = 30, 24
_STYLE: Any = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "font.size": 9.5,
    "legend.fontsize": 8.5,
    "pdf.fonttype": 42,
    "svg.hashsalt": "bias-audit",
    "text.parse_math": False,
    "text.usetex": False,
}
_COLUMN_STYLE: Any = {"font.size": 8, "legend.fontsize": 8}
_SVG_STYLE: Any = {
    "svg.fonttype": "none",
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}


class _NotebookFigure(Figure):
    """A notebook shows a plain `Figure` only once pyplot has been imported."""

    def _repr_png_(self) -> bytes:
        content = io.BytesIO()
        with _styled():
            self.savefig(content, format="png")
        return content.getvalue()


def draw(charts: Sequence[Chart]) -> Figure:
    """Side by side, for a screen."""
    if len(charts) > _MOST_PANELS:
        warn(
            f"Only the first {_MOST_PANELS} of {len(charts):,} figures were drawn. Choose any "
            f"other with {option('figure')}."
        )
    figure = _grid(charts[:_MOST_PANELS])
    find_fonts_for(figure.findobj(Text))
    return figure


def draw_in_column(chart: Chart) -> Figure:
    """At the size at which a two-column paper prints it."""
    with _styled(), matplotlib.rc_context(_COLUMN_STYLE):
        width, least_height = _COLUMN_INCHES
        size = width, _height(chart, least_height)
        figure = _NotebookFigure(figsize=size, layout="constrained")
        axes = figure.add_subplot()
        panels.draw_panel(axes, chart)
        axes.tick_params(labelsize=_COLUMN_STYLE["font.size"])  # for ticks that saving adds
        # Beside long labels the axes are narrow, so the headings are centred on the figure.
        figure.suptitle(panels.title_of(chart), size="medium", weight="bold")
        if legend := panels.legend_of(axes, chart):
            figure.legend(loc="outside lower center", **legend)
    find_fonts_for(figure.findobj(Text))
    return figure


def draw_into(axes: Axes, chart: Chart) -> Figure:
    """In the caller's style, except that no text is read as mathematics."""
    panels.draw_panel(axes, chart)
    panels.add_headings(axes, chart)
    texts = [axes.title, axes.xaxis.label, axes.yaxis.label, *axes.texts]
    for axis in (axes.xaxis, axes.yaxis):
        texts += axis.get_ticklabels()
    if legend := axes.get_legend():
        texts += legend.get_texts()
    for text in texts:
        text.set(parse_math=False, usetex=False)
    find_fonts_for(texts)
    return axes.figure.figure  # the whole figure, also where the axes are in a subfigure


def save(figure: Figure, path: PathLike, format: str) -> None:
    dpi = 200 if len(figure.axes) > 1 else 400  # for a screen, or for print
    with _styled(), replacing(path) as draft:
        figure.savefig(draft, format=format, dpi=dpi, metadata=_METADATA[format])


def as_svg(chart: Chart) -> bytes:
    """With text left as text, which is small and which a browser has the fonts for."""
    content = io.BytesIO()
    with _styled(), matplotlib.rc_context(_SVG_STYLE):
        figure = _grid([chart])
        # Left to `savefig`, the layout would cost a second drawing of the whole figure.
        figure.set(canvas=FigureCanvasSVG(figure), dpi=72, layout_engine=None)
        ConstrainedLayoutEngine().execute(figure)
        figure.savefig(content, format="svg", dpi=200, metadata=_METADATA["svg"])
    return content.getvalue()


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # `fonts` warns once and says what to do, where matplotlib would warn for each character.
        warnings.filterwarnings("ignore", "(Glyph .* missing|Matplotlib currently does not)")
        yield


def _grid(charts: Sequence[Chart]) -> Figure:
    across = 3 if len(charts) % 3 == 0 or len(charts) > 8 else min(len(charts), 2)
    rows = [charts[start : start + across] for start in range(0, len(charts), across)]
    width, least_height = _PANEL_INCHES
    with _styled():
        heights = [max(_height(chart, least_height) for chart in row) for row in rows]
        figure = _NotebookFigure(figsize=(width * across, sum(heights)), layout="constrained")
        cells = figure.add_gridspec(len(rows), across, height_ratios=heights)
        for number, chart in enumerate(charts):
            axes = figure.add_subplot(cells[number])
            panels.draw_panel(axes, chart)
            panels.add_headings(axes, chart)
            own_height = _height(chart, least_height)
            if heights[number // across] > 1.5 * own_height:  # not stretched by a tall neighbour
                axes.set(box_aspect=1.2 * own_height / width, anchor="N")
    return figure


def _height(chart: Chart, least: float) -> float:
    """In inches, for the type that is in force."""
    line = 1.2 * matplotlib.rcParams["font.size"] / 72
    for_headings = 7 * line  # the title, the ticks and the axis's label
    for_data = max(least, panels.lines_needed(chart) * line + for_headings)
    return min(for_data + 1.3 * line * max(panels.legend_rows(chart) - 1, 0), _TALLEST_INCHES)
