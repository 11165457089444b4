"""Backgrounds for made scenes: photographs and drawn clutter, in any colour and contrast."""

from collections.abc import Sequence
from functools import cache
from typing import TypeVar

import numpy as np
from PIL import Image, ImageDraw
from sklearn.datasets import load_sample_images

from fasthough.data.arrays import Floats
from fasthough.features.pyramid import Pyramid

Item = TypeVar("Item")


def backdrop(
    side: int, object_size: float, photographs: Sequence[Pyramid], rng: np.random.Generator
) -> Floats:
    """(side, side, 3) texture about a mean of zero, with a deviation of one.

    Args:
        photographs: the user's, if any, which take most of the turns.
    """
    if rng.random() < (0.25 if photographs else 0.5):
        pixels = _clutter(side, object_size, rng)
    else:
        choices = photographs or _sample_photographs()
        pixels = _part_of(any_of(choices, rng), side, rng)
    pixels -= pixels.mean(axis=(0, 1))
    return pixels / (pixels.std() + 1)


def any_of(choices: Sequence[Item], rng: np.random.Generator) -> Item:
    return choices[int(rng.integers(len(choices)))]


def render(pyramid: Pyramid, frame: Floats, width: int, height: int) -> Floats:
    """(height, width, 3) the region that a (6,) frame places."""
    planes = pyramid.render(frame[None], width, height)[0, :, :, :height]
    return np.broadcast_to(planes.T, (height, width, 3)).astype(np.float32)


@cache
def _sample_photographs() -> list[Pyramid]:
    """The two that scikit-learn ships."""
    return [Pyramid(pixels) for pixels in load_sample_images().images]


def _part_of(photograph: Pyramid, side: int, rng: np.random.Generator) -> Floats:
    extent = np.array([photograph.width, photograph.height])
    shown = rng.uniform(0.3, 0.7) * extent.min()
    centre = rng.uniform(0.7 * shown, extent - 0.7 * shown + 1e-6) @ [1, 1j]
    across = shown / side * np.exp(2j * np.pi * rng.random())
    frame = np.array([centre - side / 2 * (across + 1j * across), across, 1j * across])
    return render(photograph, frame.view(float), side, side)


def _clutter(side: int, object_size: float, rng: np.random.Generator) -> Floats:
    """Strokes, discs and blocks, up to an object's size."""
    canvas = Image.new("RGB", (2 * side, 2 * side), (128, 128, 128))
    draw = ImageDraw.Draw(canvas)
    for _ in range(round(rng.uniform(2, 8) * (side / object_size) ** 2)):
        colour = tuple(
            np.clip(rng.uniform(0, 255) + rng.normal(0, 25, 3), 0, 255).astype(int).tolist()
        )
        (x, y), radius = rng.uniform(0, 2 * side, 2), object_size * rng.uniform(0.25, 1) ** 2 + 1
        fill, width = colour if rng.random() < 0.5 else None, int(rng.integers(2, 9))
        match rng.integers(3):
            case 0:
                end = np.array([x, y]) + rng.normal(0, 2 * object_size, 2)
                draw.line([x, y, *end], colour, width)
            case 1:
                draw.circle((x, y), radius, fill, colour, width)
            case _:
                corners = int(rng.integers(3, 6))
                draw.regular_polygon(
                    (x, y, radius), corners, rng.uniform(0, 360), fill, colour, width
                )
    return np.asarray(canvas.reduce(2), np.float32)
