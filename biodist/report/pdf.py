"""Charts as PDF. Lengths are in points. Axes objects cost more than all the rest, so none is made."""

import os
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from matplotlib import get_data_path, rc_context
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.ft2font import FT2Font
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox

from biodist.caches import cache_folder
from biodist.report.charts import Chart, Line, Panel, Pen
from biodist.report.text import one_line
from biodist.sources import fingerprint

FONT = Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
COMMON = {*map(chr, range(32, 127)), *"–−…×±′"}
SIZE = 7.5
ROW = 11
# Publishers refuse the default, Type 3 fonts. The rest overrides a user's matplotlibrc.
STYLE: Any = {
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "pdf.fonttype": 42,
    "pdf.use14corefonts": False,
    "savefig.bbox": None,
    "text.usetex": False,
}
_styling = Lock()


@cache
def _small_font() -> Path:
    """The font cut down to common characters. Embedding part of the whole one would take most of a chart's time."""
    path = cache_folder("fonts") / f"dejavu-{fingerprint([sorted(COMMON), FONT.stat().st_size])}.ttf"
    if not path.exists():
        from fontTools import subset

        options = subset.Options(layout_features=[], hinting=False, glyph_names=True, name_IDs=["*"])
        options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
        cutter, draft = subset.Subsetter(options), path.with_suffix(f".{os.getpid()}")
        with subset.load_font(FONT, options, dontLoadGlyphNames=False) as font:
            cutter.populate(text="".join(COMMON))
            cutter.subset(font)
            font.save(draft)
        draft.replace(path)
    return path


@cache
def _widths() -> dict[str, float]:
    """Generous widths of the characters that the font has, which is enough to make room for them."""
    characters = map(chr, FT2Font(str(FONT)).get_charmap())
    return {c: SIZE * (1.0 if c in "mwMW%@" else 0.75 if c.isupper() or not c.isascii() else 0.6) for c in characters}


def _printable(text: str, limit: int = 110) -> str:
    text = "".join(c if c in _widths() else ascii(c)[1:-1] for c in one_line(text))
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[1 - limit // 2 :]}"


def _width(text: str) -> float:
    return sum(_widths()[c] for c in _printable(text))


class Sheet:
    def __init__(self, width: float, height: float) -> None:
        self.figure = Figure((width / 72, height / 72), dpi=72, facecolor="white")
        self.points = Affine2D().scale(1 / 72) + self.figure.dpi_scale_trans

    def text(self, x: float, y: float, text: str, align: str = "center", **style: Any) -> None:
        font = FontProperties(fname=_small_font() if COMMON.issuperset(text) else FONT, size=SIZE)
        style |= {"fontproperties": font, "color": "black", "parse_math": False, "transform": self.points}
        self.figure.text(x, y, _printable(text), ha=align, va="baseline", rotation_mode="anchor", **style)

    def strokes(self, paths: list[Any], pens: list[Pen], **style: Any) -> None:
        dashes: Any = [(0, pen.dashes) if pen.dashes else "solid" for pen in pens]
        style |= {"colors": [pen.colour for pen in pens], "linewidths": [0.7 * pen.width for pen in pens]}
        self.figure.add_artist(LineCollection(paths, linestyles=dashes, transform=self.points, **style))

    def panel(self, panel: Panel, left: float, bottom: float, width: float, height: float) -> None:
        right, top = left + width, bottom + height
        xs = [(left + at * width, text) for at, text in panel.x.ticks]
        ys = [(bottom + at * height, text) for at, text in panel.y.ticks]
        grid = [[(x, bottom), (x, top)] for x, _ in xs] + [[(left, y), (right, y)] for y, _ in ys]
        frame = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
        self.strokes([*grid, frame], [Pen("#e6e6e6", width=0.6)] * len(grid) + [Pen("#444444", width=0.8)])
        for x, text in xs:
            self.text(x, bottom - 10, text)
        for y, text in ys:
            self.text(left - 4, y - 2.7, text, "right")
        self.text(left + width / 2, bottom - 23, panel.x.label)
        self.text(left - 10 - max(_width(t) for _, t in ys), bottom + height / 2, panel.y.label, rotation=90)
        self.text(left + width / 2, top + 5, _printable(panel.title, int(width / 4.2)))

        def placed(line: Line) -> np.ndarray:
            return line.points * (width, height) + (left, bottom)

        inside: Any = {"clip_box": TransformedBbox(Bbox.from_extents(left, bottom, right, top), self.points)}
        self.strokes([placed(line) for line in panel.lines], [line.pen for line in panel.lines], **inside)
        inside["transform"] = self.points
        for line in panel.lines:
            if line.filled:
                area = PolyCollection([placed(line)], facecolors=line.pen.colour, linewidths=0, alpha=0.2, **inside)
                self.figure.add_artist(area)
        for colour in dict.fromkeys(line.pen.colour for line in panel.lines if line.dots):
            dots = np.concatenate([placed(line) for line in panel.lines if line.dots and line.pen.colour == colour])
            self.figure.add_artist(Line2D(*dots.T, ls="none", marker="o", ms=3, color=colour, **inside))


def save_chart(chart: Chart, about: str, path: Path) -> None:
    columns = min(len(chart.panels), 3)
    rows = -(-len(chart.panels) // columns)
    width = 200 if columns == 1 else 135
    height = width * chart.aspect
    margin = 22 + max(_width(text) for panel in chart.panels for _, text in panel.y.ticks)
    across, down = margin + width + 12, height + 46
    labels = [about, chart.title, *(label for label, _ in chart.legend)]
    size = max(columns * across, 44 + max(map(_width, labels))), rows * down + ROW * len(chart.legend) + 28
    with _styling, rc_context(STYLE):
        sheet = Sheet(*size)
        sheet.text(8, size[1] - 12, chart.title, "left")
        sheet.text(8, size[1] - 12 - ROW, about, "left")
        for place, panel in enumerate(chart.panels):
            row, column = divmod(place, columns)
            sheet.panel(panel, column * across + margin, size[1] - 38 - row * down - height, width, height)
        heights = [ROW * (len(chart.legend) - place) - 5 for place in range(len(chart.legend))]
        sheet.strokes([[(8, y + 2.5), (30, y + 2.5)] for y in heights], [pen for _, pen in chart.legend])
        for y, (label, _) in zip(heights, chart.legend, strict=True):
            sheet.text(35, y, label, "left")
        FigureCanvasPdf(sheet.figure).print_pdf(path, metadata={"CreationDate": None})
