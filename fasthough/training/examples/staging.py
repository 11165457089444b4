"""Make scenes for a class that comes with too few objects, or with no background.

Its objects are cut out, and pasted on other backgrounds: turned, in other light, across each other,
and among pieces of themselves and the objects of other classes.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from fasthough.data import boxes
from fasthough.data.arrays import Bytes, Floats
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.parts import Sizes
from fasthough.training.examples.backdrops import any_of, backdrop, render
from fasthough.training.examples.inputs import Example
from fasthough.training.examples.sampling import Copy, Crop, Scene
from fasthough.training.tuning import Staging


class _Cutout(NamedTuple):
    """An object with a margin, at the resolution of the made scenes.

    Attributes:
        pixels: (h, w, 3).
        patch, figure: (h, w) its opacity as a patch that fades out, and as the object alone.
        ground: (3,) the colour around it; None if it came with a mask.
        sides: (2,) of its box.
        step: pixels of its image to one of these.
    """

    pixels: Floats
    patch: Floats
    figure: Floats
    ground: Floats | None
    sides: Floats
    step: float


def lacks_background(scenes: Sequence[Scene]) -> bool:
    """Whether every image is little more than one object."""
    filled = [
        boxes.areas(scene.example.xyxy).max(initial=0)
        / (scene.pyramid.width * scene.pyramid.height)
        for scene in scenes
    ]
    return min(filled) >= Staging.whole_crop


def stage_scenes(
    name: str,
    crops: Mapping[str, Sequence[Crop]],
    sizes: Sizes,
    photographs: Sequence[Pyramid],
    rng: np.random.Generator,
) -> list[Scene]:
    """Scenes for the class `name`, with its objects within `sizes`. The photographs hold none."""
    count = int(np.clip(Staging.copies_each * len(crops[name]), *Staging.copies))
    own = {int(n): _cut_out(crops[name][n]) for n in rng.permutation(len(crops[name]))[:count]}
    others = [crop for label, listed in crops.items() if label != name for crop in listed[:2]]
    strangers = [_cut_out(others[n]) for n in rng.permutation(len(others))[: Staging.strangers]]
    turns = np.resize(list(own), count).tolist()
    size = float(np.clip(np.median([boxes.sizes(crop.xyxy) for crop in crops[name]]), *sizes))
    scenes = []
    for start in range(0, count, Staging.per_scene):
        numbers = turns[start : start + Staging.per_scene]
        stage = _Stage([own[n] for n in numbers], photographs, rng)
        poses = stage.fill(strangers)
        shrink = size / Staging.size
        copies = tuple(
            Copy(n, centre * shrink, turn * shrink / own[n].step)
            for n, (centre, turn) in zip(numbers, poses, strict=True)
        )
        pixels = stage.photograph(all(c.pyramid.octaves[0].shape[2] == 1 for c in crops[name]))
        nothing, no_names = np.empty((0, 4)), np.empty(0, np.str_)
        example = Example("a made scene", pixels, nothing, no_names, nothing, no_names, None)
        scenes.append(
            Scene(-1, Pyramid(pixels).standing_for(shrink), example, np.empty(0, bool), copies)
        )
    return scenes


def _cut_out(crop: Crop) -> _Cutout:
    step, centre = float(boxes.sizes(crop.xyxy)) / Staging.size, boxes.centres(crop.xyxy)
    sides, margin = boxes.sides(crop.xyxy) / step, Staging.margin * Staging.size
    width, height = np.ceil(sides + 2 * margin).astype(int).tolist()
    frame = np.array([*(centre - np.array([width, height]) * step / 2), step, 0, 0, step])
    pixels = render(crop.pyramid, frame, width, height)
    offsets = abs(np.indices((height, width))[::-1].T + 0.5 - (width / 2, height / 2)).swapaxes(
        0, 1
    )
    beyond = (offsets - sides / 2).max(axis=2)
    if crop.mask is not None:
        alpha = render(Pyramid(crop.mask[..., None]), frame, width, height)[..., 0] / 255
        alpha *= np.clip(0.5 - beyond, 0, 1)
        return _Cutout(pixels, alpha, alpha, None, sides, step)
    ground = np.median(pixels[beyond > 0], axis=0)
    apart = np.linalg.norm(pixels - ground, axis=2)
    figure = np.clip(4 * apart / (np.quantile(apart, 0.98) + 1) - 0.6, 0, 1) * np.clip(
        1 - beyond, 0, 1
    )
    return _Cutout(pixels, np.clip(1 - beyond / margin, 0, 1), figure, ground, sides, step)


class _Stage:
    """One scene as it is put together. Places are complex; a turn is one too, and also scales."""

    def __init__(
        self, cast: Sequence[_Cutout], photographs: Sequence[Pyramid], rng: np.random.Generator
    ) -> None:
        self.cast, self.rng = cast, rng
        self.length = max(float(np.hypot(*cutout.sides)) for cutout in cast)
        self.side = round(self.length + Staging.room * np.sqrt(self.length * Staging.size))
        first = cast[0]
        solid = first.pixels[first.figure >= first.figure.max() / 2]
        ground = (
            _ground_apart_from(solid.mean(axis=0), rng) if first.ground is None else first.ground
        )
        contrast = np.sqrt(((solid - ground) ** 2).mean()) * rng.uniform(*Staging.clutter)
        texture = backdrop(self.side, Staging.size, photographs, rng)
        if rng.random() < 0.5:
            texture[:] = texture.mean(axis=2, keepdims=True)
        self.canvas = Image.fromarray(_bytes(ground + contrast * texture))

    def fill(self, strangers: Sequence[_Cutout]) -> list[tuple[complex, complex]]:
        """Paste everything. Returns the centre and the turn of each of the cast."""
        rng, poses = self.rng, self._scatter()
        for _ in range(Staging.pieces):
            self._paste_anywhere(_piece(any_of(self.cast, rng), rng), 1.5)
        for _ in range(Staging.impostors):
            self._paste_anywhere(_impostor(any_of(self.cast, rng), rng), 1.15)
        for number in rng.permutation(len(strangers))[:2]:
            self._paste_anywhere(strangers[number], 1.0)
        for number, (cutout, pose) in enumerate(zip(self.cast, poses, strict=True)):
            self._paste(
                cutout, cutout.patch if number == 0 or rng.random() < 0.3 else cutout.figure, *pose
            )
        if rng.random() < Staging.covered_share:
            self._paste_anywhere(_piece(self.cast[0], rng), 1.0)
        return poses

    def photograph(self, is_grey: bool) -> Bytes:
        """The scene through a lens, in uneven light, with noise."""
        rng = self.rng
        pixels = np.asarray(
            self.canvas.filter(ImageFilter.GaussianBlur(max(rng.uniform(-0.8, 1.0), 0))), np.float32
        )
        ramp = np.linspace(-1, 1, self.side, dtype=np.float32)
        light = rng.uniform(0.6, 1.2) * (
            1 + rng.normal(0, 0.15) * ramp + rng.normal(0, 0.15) * ramp[:, None]
        )
        pixels = pixels * light[..., None] * rng.normal(1, 0.04, 3)
        pixels += rng.normal(0, rng.uniform(0, 2), (self.side, self.side, 1))
        return _bytes(pixels.mean(axis=2, keepdims=True) if is_grey else pixels)

    def _scatter(self) -> list[tuple[complex, complex]]:
        """Each in the best of a few random places, so that some overlap but none is hidden."""
        rng, centres, low = self.rng, np.empty(0, complex), self.length / 2
        for _ in self.cast:
            tries = rng.uniform(low, self.side - low, (8, 2)) @ [1, 1j]
            room = abs(tries[:, None] - centres).min(axis=1, initial=0.75 * self.length)
            centres = np.append(centres, tries[room.argmax()])
        return [(complex(centre), self._turn(1.1)) for centre in centres]

    def _turn(self, most_scale: float) -> complex:
        return complex(
            most_scale ** self.rng.uniform(-1, 1) * np.exp(2j * np.pi * self.rng.random())
        )

    def _paste_anywhere(self, cutout: _Cutout, most_scale: float) -> None:
        self._paste(
            cutout,
            cutout.figure,
            complex(*self.rng.uniform(0, self.side, 2)),
            self._turn(most_scale),
        )

    def _paste(self, cutout: _Cutout, opacity: Floats, centre: complex, turn: complex) -> None:
        pixels = cutout.pixels
        if cutout.ground is not None:
            pixels = cutout.ground + (pixels - cutout.ground) * self.rng.uniform(*Staging.contrast)
        layer = Image.fromarray(_bytes(np.dstack([pixels, 255 * opacity])))
        back = 1 / turn
        corner = complex(*layer.size) / 2 - centre * back
        matrix = (back.real, -back.imag, corner.real, back.imag, back.real, corner.imag)
        layer = layer.transform(
            self.canvas.size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
        )
        self.canvas.paste(layer, mask=layer)


def _piece(cutout: _Cutout, rng: np.random.Generator) -> _Cutout:
    """What lies beyond a line that passes the object's middle at some distance."""
    y, x = (np.linspace(-1, 1, length) for length in cutout.figure.shape)
    direction = rng.uniform(0, 2 * np.pi)
    beyond = np.cos(direction) * x + np.sin(direction) * y[:, None] - rng.uniform(0.1, 0.4)
    return cutout._replace(figure=cutout.figure * np.clip(8 * beyond, 0, 1))


def _impostor(cutout: _Cutout, rng: np.random.Generator) -> _Cutout:
    """Something much longer, of the same stuff: its middle is repeated."""
    axis = int(cutout.sides[0] * rng.uniform(0.8, 1.25) > cutout.sides[1])
    length = cutout.figure.shape[axis]
    first, last = round(0.3 * length), round(0.7 * length)
    extra = round(length * (rng.uniform(*Staging.impostor_length) - 1))
    order = np.r_[:first, np.resize(np.arange(first, last), last - first + extra), last:length]
    index = (slice(None), order) if axis else (order,)
    return cutout._replace(pixels=cutout.pixels[index], figure=cutout.figure[index])


def _ground_apart_from(colour: Floats, rng: np.random.Generator) -> Floats:
    tries = rng.uniform(0, 255, (3, 1)) + rng.normal(0, 30, (3, 3))
    return tries[np.minimum(abs(tries - colour).mean(axis=1), 60).argmax()]


def _bytes(pixels: Floats) -> Bytes:
    return np.rint(pixels).clip(0, 255).astype(np.uint8)
