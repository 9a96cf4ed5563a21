"""Trials with their images, their code images and where their distances come from."""

import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from biodist.report.pictures import picture
from biodist.report.tabular import write_csv
from biodist.report.text import one_line

_STYLE = {"font.size": 8, "axes.titlesize": 8, "text.parse_math": False}
_PANEL, _GAP, _TITLE, _HEAD, _FOOT = 2.2, 0.12, 0.38, 0.45, 0.6
"""In inches."""
_SHOWN = (440, 440)
_KEY = (
    "The map: each patch of the probe was replaced by other people's, and the trial computed again. The scale is the "
    "distance as it is, less the distance then. Red patches give more of the distance than the average patch, and blue "
    "ones more of the resemblance. A share is of the fused distance's departure from the mean of such trials."
)


class Component(NamedTuple):
    """A trial in a method that is no fusion, or in one part of a fusion."""

    name: str
    probe: str
    enrolled: str
    distance: float
    """Its matcher's, before any normalisation."""
    share: float
    images: Sequence[np.ndarray] = ()
    codes: Sequence[np.ndarray] = ()
    """Both of the probe and then of the enrolled sample, where there are any."""
    changes: np.ndarray | None = None


class Explanation(NamedTuple):
    """One trial."""

    dataset: str
    method: str
    kind: str
    probe: str
    user: str
    distance: float
    genuine_mean: float
    impostor_mean: float
    components: Sequence[Component]


def write_explanations(path: Path, trials: Sequence[Explanation]) -> None:
    """One row for each component of each trial."""
    heads = [*Explanation._fields[:-1], "component", "sample", "enrolled", "component_distance", "share"]
    rows = [(*trial[:-1], *part[:5]) for trial in trials for part in trial.components]
    write_csv(path, heads, rows, [*heads[:5], "component", "sample", "enrolled"])


def draw_explanations(path: Path, trials: Sequence[Explanation]) -> None:
    """A row of pictures for each component of each trial."""
    parts = [part for trial in trials for part in trial.components]
    width = max(3, *(len(part.images) + len(part.codes) + 1 for part in parts)) * (_PANEL + _GAP) + 0.9
    height = sum(_height(part) + _TITLE + _HEAD / 2 for part in parts) + _HEAD * len(trials) + _FOOT + _HEAD
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure, top = Figure((width, height), dpi=110), height - _HEAD

        def write(text: str, level: float, **style: object) -> None:
            figure.text(_GAP / width, level / height, text, style)

        first = trials[0]
        write(one_line(f"The worst {first.kind} trials of {first.method} on {first.dataset}"), top + 0.1, size=12)
        for trial in trials:
            top -= _HEAD
            means = f"means: genuine {trial.genuine_mean:.4g}, impostor {trial.impostor_mean:.4g}"
            write(one_line(f"{trial.probe} as {trial.user}: {trial.distance:.4g} ({means})"), top + 0.05, weight="bold")
            for part in trial.components:
                share = f", share {part.share:.0%}" * (len(trial.components) > 1 and not np.isnan(part.share))
                write(one_line(f"{part.name}: distance {part.distance:.4g}{share}"), top - 0.19)
                top -= _height(part) + _TITLE + _HEAD / 2
                _draw_row(figure, part, top)
        write(textwrap.fill(_KEY, int(width * 16)), 0.08, color="#555555")
        figure.savefig(path, metadata={"Software": None})


def _height(part: Component) -> float:
    return _PANEL * min(1, part.images[0].shape[0] / part.images[0].shape[1]) if part.images else -_TITLE


def _draw_row(figure: Figure, part: Component, bottom: float) -> None:
    width, height = figure.get_size_inches()

    def panel(title: str) -> Axes:
        left = _GAP + (len(figure.axes) - first) * (_PANEL + _GAP)
        axes = figure.add_axes((left / width, bottom / height, _PANEL / width, _height(part) / height))
        axes.set_axis_off()
        axes.set_title(title, pad=3)
        return axes

    first, roles = len(figure.axes), ("probe", "enrolled")
    for role, name, image in zip(roles, (part.probe, part.enrolled), part.images, strict=False):
        panel(f"{role}\n{one_line(name)[-34:]}").imshow(picture(image, _SHOWN))
    for role, codes in zip(roles, part.codes, strict=False):
        most = max(np.nan_to_num(own).max() for own in part.codes)
        panel(f"{role}'s codes").imshow(codes, "viridis", vmin=0, vmax=most, interpolation="nearest")
    if part.changes is not None:
        axes, extent = panel("where the distance comes from"), (0, part.changes.shape[1], part.changes.shape[0], 0)
        axes.imshow(picture(part.images[0], _SHOWN).convert("L"), "gray", extent=extent)
        scale = CenteredNorm(float(part.changes.mean()))
        shown = axes.imshow(part.changes, "RdBu_r", scale, alpha=0.55, extent=extent, interpolation="nearest")
        figure.colorbar(shown, axes.inset_axes((1.03, 0, 0.04, 1)), format="%.4g")
