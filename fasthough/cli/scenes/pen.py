"""What the kinds of scene are drawn with."""

import colorsys
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from fasthough.data.arrays import Bytes

MIN_SCENE_SIDE = 160

# Draws a thing about the origin, within 2.5 units of it, with y pointing down.
Shape: TypeAlias = Callable[["Pen", Generator], None]

_UNIT = 64  # pixels: things are drawn large and then reduced, which smooths their outlines
_CANVAS = 5 * _UNIT


class Pen:
    """Draws one thing in two colours, its glaze and its trim."""

    def __init__(self, rng: Generator, saturation: float) -> None:
        self.image = Image.new("RGBA", (_CANVAS, _CANVAS))
        self._draw = ImageDraw.Draw(self.image)
        self._colours = [
            tuple(round(255 * level) for level in colorsys.hsv_to_rgb(*hsv))
            for hsv in rng.uniform((0, 0.05, 0.7), (1, saturation, 1), (2, 3))
        ]

    def blob(
        self, x: float, y: float, rx: float, ry: float, squareness: float = 2, trim: bool = False
    ) -> None:
        """A superellipse: an ellipse at squareness 2, and nearly a rectangle at 10."""
        angles = np.linspace(0, 2 * np.pi, 72)
        circle = np.c_[np.cos(angles), np.sin(angles)]
        self.polygon(np.sign(circle) * abs(circle) ** (2 / squareness) * (rx, ry) + (x, y), trim)

    def stroke(self, controls: list[tuple[float, float]], start: float, end: float) -> None:
        """A cubic Bezier curve whose half-width goes from `start` to `end`."""
        t = np.linspace(0, 1, 24)[:, None]
        spine = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) @ controls
        across = np.gradient(spine, axis=0)[:, ::-1] * (1, -1)
        across *= (start + (end - start) * t) / np.linalg.norm(across, axis=1, keepdims=True)
        self.polygon(np.vstack([spine + across, (spine - across)[::-1]]))

    def polygon(self, points: ArrayLike, trim: bool = False) -> None:
        self._draw.polygon(_on_canvas(points), self._colours[trim])

    def hole(self, x: float, y: float, radius: float) -> None:
        self._draw.ellipse(_on_canvas(np.add((x, y), [[-radius], [radius]])), (0, 0, 0, 0))

    def shaded(self) -> Image.Image:
        """The thing so far, lit from the top left and with a dark outline."""
        light = Image.radial_gradient("L").resize(self.image.size, box=(36, 36, 256, 256))
        shade = light.point(lambda distance: 255 - distance * 0.8).convert("RGBA")
        outline = self.image.getchannel("A").filter(ImageFilter.BoxBlur(2)).point(lambda a: 255 * a)
        thing = Image.new("RGBA", self.image.size, (30, 25, 25))
        thing.putalpha(outline)
        thing.alpha_composite(ImageChops.multiply(self.image, shade))
        return thing


def check_size(size: tuple[int, int]) -> None:
    if min(size) < MIN_SCENE_SIDE:
        raise ValueError(f"a scene's sides must be at least {MIN_SCENE_SIDE} pixels, not {size}")


def with_grain(scene: Image.Image, rng: Generator) -> Bytes:
    grain = 3 * rng.standard_normal((scene.height, scene.width, 1), np.float32)
    return (np.asarray(scene) + grain).clip(0, 255).astype(np.uint8)


def _on_canvas(points: ArrayLike) -> list[float]:
    return (np.asarray(points) * _UNIT + _CANVAS / 2).ravel().tolist()
