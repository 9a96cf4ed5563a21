"""A chart drawn once by matplotlib, and saved as SVG for the page and as PDF. Lengths are in points.

The margins are worked out here, since a layout engine would draw everything twice more.
"""

import io
import re
import textwrap
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.text import Text

from biodist.report.looks import Look
from biodist.report.plotted import named_lines, plotted
from biodist.report.styling import drawable, styled
from biodist.report.text import one_line

SPACING = 1.15
_LEAST_PANEL = 45


class Chart(NamedTuple):
    """A figure to be drawn. It can be pickled, and needs nothing else."""

    name: str
    title: str
    about: str
    """Both are for the page and the PDF's properties. Neither is drawn."""
    panels: Sequence[tuple[str, Callable[[Axes], object]]]
    """Each one's title, and what draws it."""
    aspect: float = 1.0
    """A panel's height over its width, unless the look sets the height."""
    rows: Sequence[str] = ()
    """Names down the left of a panel, which decide its margin and its least height."""
    in_page: bool = True
    generated: bool = False
    look: Look = Look()


class Rendered(NamedTuple):
    """A chart as an `<svg>` element, as a PDF file and as CSV."""

    svg: str
    pdf: bytes
    points: str


def render(chart: Chart) -> Rendered:
    """Equal charts give equal bytes."""
    with styled(chart.look), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser has other fonts.
        matplotlib.rcParams["svg.hashsalt"] = chart.about + chart.name
        figure = _draw(chart)
        points = plotted(
            [(title, axes) for (title, _), axes in zip(chart.panels, figure.axes, strict=True)], chart.generated
        )
        return Rendered(_as_svg(figure) if chart.in_page else "", _as_pdf(figure, chart), points)


def _draw(chart: Chart) -> Figure:
    look, count, em = chart.look, len(chart.panels), matplotlib.rcParams["font.size"]
    ticks = matplotlib.rcParams["ytick.major.pad"] + matplotlib.rcParams["ytick.major.size"]
    left = ticks + (max(map(_width, chart.rows)) + 2 if chart.rows else _width("0.001") + 1.4 * em)
    line, right, below = 1.25 * em, 1.1 * em, ticks + 2.7 * em
    columns = min(count, 3, max(1, int(72 * look.width // (left + 8 * em + right))) if look.width else 3)
    if look.width:
        width = max(72 * look.width / columns - left - right, _LEAST_PANEL)
    else:
        width = max(252 - left - right, 150) if columns == 1 else 168 - left - right + 4 * max(em - 9, 0)
    across, rows = left + width + right, -(-count // columns)

    figure = Figure(dpi=72)
    for _, plot in chart.panels:
        plot(figure.add_axes((0, 0, 1, 1)))
    titles = [_wrapped(title, width + right) if count > 1 else "" for title, _ in chart.panels]
    top = 0.6 * em + line * max(len(title.splitlines()) for title in titles)
    legend = _add_legend(figure, columns * across - em) + line * chart.generated
    height = (72 * look.height - legend) / rows - top - below if look.height else width * chart.aspect
    height = max(height, 1.15 * em * len(chart.rows), _LEAST_PANEL)
    down = top + height + below
    whole = columns * across, rows * down + legend
    figure.set_size_inches(whole[0] / 72, whole[1] / 72)
    for place, axes in enumerate(figure.axes):
        row, column = divmod(place, columns)
        corner = column * across + left, (rows - 1 - row) * down + below + legend
        axes.set_position((corner[0] / whole[0], corner[1] / whole[1], width / whole[0], height / whole[1]))
        axes.set_title(titles[place], linespacing=SPACING)
        # Left alone, each label would measure all the ticks to find its place.
        axes.xaxis.set_label_coords(0.5, -(ticks + 1.25 * em) / height)
        axes.yaxis.set_label_coords((1.25 * em - left) / width, 0.5)
        _shrink(axes.xaxis.label, width + 2 * right - 2)
        _shrink(axes.yaxis.label, height + 2 * top - 2)
    for box in figure.legends:
        box.set_bbox_to_anchor((0.5 * em / whole[0], legend / whole[1]))
    if chart.generated:
        figure.text(1 - right / whole[0], 3 / whole[1], "generated images", ha="right", size="small", color="#555555")
    return figure


def _add_legend(figure: Figure, width: float) -> float:
    """In as many columns as fit. Returns its height."""
    lines, em = named_lines(figure.axes[0]), matplotlib.rcParams["font.size"]
    if not lines:
        return 0
    labels = [_wrapped(line.get_label(), width - 3.2 * em) for line in lines]

    def columns_of(count: int) -> list[list[str]]:
        """As matplotlib deals them out."""
        rows, longer = divmod(len(labels), count)
        starts = [n * rows + min(n, longer) for n in range(count + 1)]
        return ["\n".join(labels[a:b]).split("\n") for a, b in pairwise(starts)]

    count = next(
        count
        for count in range(min(len(labels), 4), 0, -1)
        if count == 1 or sum(4.2 * em + max(map(_width, column)) for column in columns_of(count)) <= width + em
    )
    spaces = {"borderaxespad": 0, "borderpad": 0.1, "columnspacing": 1, "handlelength": 2.7, "handletextpad": 0.5}
    legend = figure.legend(lines, labels, loc="upper left", ncols=count, labelspacing=0.2, **spaces)
    for text in legend.get_texts():
        text.set_linespacing(SPACING)
    return 1.35 * em * max(map(len, columns_of(count))) + 2


def _width(text: str) -> float:
    font = findfont(FontProperties(family=matplotlib.rcParams["font.family"][-1:]))
    return matplotlib.rcParams["font.size"] * sum(_advance(font, sign) for sign in drawable(text))


@cache
def _advance(path: str, sign: str) -> float:
    """A character's width, in ems."""
    font = get_font(path)
    return font.load_char(ord(sign), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM


def _shrink(label: Text, room: float) -> None:
    label.set_fontsize(matplotlib.rcParams["font.size"] * min(1, room / (_width(label.get_text()) or room)))


def _wrapped(text: str, width: float) -> str:
    text = one_line(text)
    return textwrap.fill(text, max(int(len(text) * width / (_width(text) or 1)), 4), max_lines=4, placeholder="…")


def _as_svg(figure: Figure) -> str:
    file = io.StringIO()
    figure.savefig(file, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = re.sub(r"(?s).*?<svg .*?(viewBox=\S+ \S+ \S+ \S+).*?>", r"<svg \1>", file.getvalue(), count=1)
    svg = re.sub(r'<g id="\w[\w.]*"', "<g", svg)  # Every figure would repeat them.
    return re.sub(r"(?m)^([ML] -?\d+\.\d\d)\d*( -?\d+\.\d\d)\d*", r"\1\2", svg)


def _as_pdf(figure: Figure, chart: Chart) -> bytes:
    for text in figure.findobj(Text):
        text.set_text(drawable(text.get_text()))
    file, title = io.BytesIO(), one_line(f"{chart.title}: {chart.about}")
    figure.savefig(file, format="pdf", metadata={"CreationDate": None, "Title": title})
    return file.getvalue()
