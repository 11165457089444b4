"""What the pictures have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from fasthough.data.arrays import Bytes, Floats

SIGNED = "RdBu_r"  # red for, blue against
GOOD, BAD, ACCENT = "#00c853", "#ff1744", "#ffd600"
_LONGEST_NAME = 32
_SHOWN_PIXELS = 1600  # a side; more would cost memory and never show


def new_figure(width: float, height: float) -> Figure:
    return Figure((width, height), dpi=110, layout="constrained")


def literal(name: object) -> str:
    """A user's name as Matplotlib will show it: one short line, and no mathtext."""
    text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(name))
    if len(text) > _LONGEST_NAME:
        text = f"{text[: _LONGEST_NAME // 2]}…{text[1 - _LONGEST_NAME // 2 :]}"
    return text.replace("$", r"\$")


def component_name(name: str, number: int, count: int) -> str:
    """A class's name, and which of its components is meant if it has several."""
    return literal(name) + (f" (view {number + 1} of {count})" if count > 1 else "")


def class_colour(number: int) -> tuple[float, ...]:
    """Ten strong colours, then their pale partners."""
    return colormaps["tab20"](2 * number % 20 + number // 10 % 2)


def about_zero(values: Floats) -> Normalize:
    """A symmetric scale that a few outliers do not wash out."""
    magnitudes = np.abs(values[values != 0])
    limit = float(np.quantile(magnitudes, 0.99)) if magnitudes.size else 1.0
    return Normalize(-limit, limit)


def add_scale(axes: Axes, colours: ScalarMappable, signed: bool = True) -> None:
    """A colour bar as tall as the picture. Unless `signed`, it starts at zero."""
    bar = axes.inset_axes((1.02, 0, 0.04, 1))
    axes.figure.colorbar(colours, cax=bar)
    bar.tick_params(labelsize=7)
    if not signed:
        bar.set_ylim(bottom=0)


def show_image(axes: Axes, pixels: Bytes, faded: bool = False) -> None:
    """Draw the image with its pixel edges as coordinates; faded, it is a pale grey ground."""
    height, width = pixels.shape[:2]
    step = -(-max(height, width) // _SHOWN_PIXELS)
    shown = pixels[::step, ::step]
    if faded:
        grey = shown.mean(axis=2, keepdims=True)
        shown = np.interp(grey, np.quantile(grey, [0.01, 0.99]), (135, 250)).astype(np.uint8)
    axes.imshow(np.broadcast_to(shown, (*shown.shape[:2], 3)), extent=(0, width, height, 0))
    show_region(axes, (0, 0, width, height))


def show_region(axes: Axes, xyxy: Sequence[float] | Floats) -> None:
    axes.set(xlim=(xyxy[0], xyxy[2]), ylim=(xyxy[3], xyxy[1]), xticks=[], yticks=[], aspect=1)


def draw_boxes(axes: Axes, corners: Floats, colour: Any, **style: Any) -> None:
    """Outline (n, 4, 2) rectangles."""
    outlines = PolyCollection(list(corners), facecolors="none", edgecolors=colour, **style)
    axes.add_collection(outlines, autolim=False)


def draw_headings(axes: Axes, corners: Floats, colour: Any, **style: Any) -> None:
    """A stroke from the centre of each of (n, 4, 2) rectangles, the way that it points."""
    strokes = np.stack([corners.mean(axis=1), corners[:, 1:3].mean(axis=1)], axis=1)
    axes.add_collection(LineCollection(list(strokes), colors=colour, **style), autolim=False)
