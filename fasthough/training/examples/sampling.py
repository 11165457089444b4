"""Read a capped sample of the training images: crops of the objects, and scenes to mine."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from fasthough.data import boxes
from fasthough.data.arrays import Bytes, Floats, Mask
from fasthough.data.settings import Recipe
from fasthough.features.pyramid import Pyramid
from fasthough.io.images import read_image
from fasthough.runtime.checks import require
from fasthough.training.examples.inputs import Example
from fasthough.training.examples.screening import Census
from fasthough.training.progress import Progress
from fasthough.training.tuning import Sampling


class Crop(NamedTuple):
    """A labelled object, and at least as much of its image as surrounds it.

    Attributes:
        xyxy, corners: its label: (4,) cut to the image, and (4, 2) or None.
        image, row: the example it came from, and its row among that example's boxes.
        mask: the opacity of its whole image, if it is a template that has one.
    """

    pyramid: Pyramid
    xyxy: Floats
    corners: Floats | None
    image: int
    row: int
    mask: Bytes | None


class Copy(NamedTuple):
    """A crop's object in a made scene: where its box's centre lies, and its turn and scale."""

    crop: int
    centre: complex
    turn: complex


class Scene(NamedTuple):
    """A whole image to search for negatives, with its boxes cut to the image.

    Attributes:
        sound: which of its boxes can be learned from. The others count neither way.
        copies: if it was made, the objects in it, which are all of one class.
    """

    image: int
    pyramid: Pyramid
    example: Example
    sound: Mask
    copies: tuple[Copy, ...] = ()


@dataclass
class TrainingSample:
    crops: dict[str, list[Crop]]
    scenes: list[Scene] = field(default_factory=list)
    images: int = 0
    left_out: list[str] = field(default_factory=list)


def draw_sample(
    examples: Sequence[Example],
    classes: Sequence[Census],
    recipe: Recipe,
    rng: np.random.Generator,
    report: Progress,
) -> TrainingSample:
    """Read images, one at a time, until each class has its crops and there are enough scenes."""
    sample, by_name = (
        TrainingSample({kind.name: [] for kind in classes}),
        {c.name: c for c in classes},
    )
    quota = int(np.clip(Sampling.most_boxes / len(classes), *Sampling.boxes_per_class))
    smallest = min(recipe.min_size or kind.sizes[0] for kind in classes)
    least_size = Sampling.resolution * recipe.voting.object_size
    held_bytes, held_area, skipped = 0.0, 0.0, 0
    for done, image in enumerate(_fair_order(examples, rng)):
        report("reading images", done, len(examples))
        example = examples[image]
        present = sorted(by_name.keys() & set(example.labels.tolist()))
        wanted = [name for name in present if len(sample.crops[name]) < quota]
        is_scene = len(sample.scenes) < Sampling.scenes[0] or (
            len(sample.scenes) < Sampling.scenes[1]
            and held_bytes <= Sampling.scene_bytes
            and held_area <= Sampling.scene_area
        )
        skipped += not (wanted or is_scene)
        if not (wanted or is_scene) or not (pyramid := _read(example, sample.left_out)):
            continue
        sample.images += 1
        sound = _screen(example, pyramid, [by_name[name] for name in present], sample.left_out)
        example = example._replace(xyxy=example.xyxy.clip(0, (pyramid.width, pyramid.height) * 2))
        kept = pyramid.coarsened(smallest * 1.25 / least_size) if is_scene else None
        for name in wanted:
            rows = rng.permutation(np.flatnonzero(sound & (example.labels == name)))
            for row in rows[: quota - len(sample.crops[name])].tolist():
                xyxy, corners = example.xyxy[row], example.corners
                near = pyramid.coarsened(np.sqrt(example.sides[row].prod()) / least_size)
                near = kept if kept and kept.shrink <= near.shrink else _cut_out(near, xyxy)
                own = None if corners is None else corners[row]
                sample.crops[name].append(Crop(near, xyxy, own, image, row, example.mask))
        if kept:
            sample.scenes.append(Scene(image, kept, example, sound))
            held_bytes += kept.octaves[0].nbytes * 4 / 3
            held_area += kept.width * kept.height / smallest**2
    report("reading images", len(examples), len(examples))
    sample.crops = {name: crops for name, crops in sample.crops.items() if crops}
    require(sample.crops, "; ".join(["no box can be learned from", *sample.left_out[:3]]))
    if skipped:
        sample.left_out.append(f"{skipped} images, as a sample of {sample.images} is enough")
    for name in sorted({name for example in examples for name in example.labels.tolist()}):
        if name not in sample.crops:
            sample.left_out.append(f"the class {name}: none of its boxes is usable")
    return sample


def scenes_for(name: str, scenes: Sequence[Scene]) -> list[Scene]:
    """Those that one class is mined in. Of other classes' scenes it gets a share that shows them
    all, or the work would grow with the square of the classes."""
    shown = [set(scene.example.labels.tolist()) for scene in scenes]
    room, met, chosen = max(Sampling.strangers, sum(name in own for own in shown)), {name}, []
    for scene, names in zip(scenes, shown, strict=True):
        is_strange = bool(names) and name not in names
        if not is_strange or room > 0 or names - met:
            chosen.append(scene)
            room, met = room - is_strange, met | names
    return chosen


def _screen(
    example: Example, pyramid: Pyramid, classes: Sequence[Census], left_out: list[str]
) -> Mask:
    """Which boxes can be learned from. Each of the others is named, with its reason."""
    sound = np.zeros(len(example.xyxy), bool)
    for kind in classes:
        own, faults = (
            example.labels == kind.name,
            kind.faults(example, (pyramid.width, pyramid.height)),
        )
        sound |= own & (faults == "")
        for row in np.flatnonzero(own & ~sound):
            box = ", ".join(f"{value:g}" for value in example.xyxy[row])
            left_out.append(f"{example.name}: the {kind.name} box {box} {faults[row]}")
    return sound


def _fair_order(examples: Sequence[Example], rng: np.random.Generator) -> list[int]:
    """Shuffled, with the classes and the background taking turns, so that caps starve none."""
    queues: dict[str | None, list[int]] = {}
    for image in rng.permutation(len(examples)).tolist():
        for name in sorted(set(examples[image].labels.tolist())) or [None]:
            queues.setdefault(name, []).append(image)
    turns = (image for turn in zip_longest(*queues.values()) for image in turn)
    return [image for image in dict.fromkeys(turns) if image is not None]


def _read(example: Example, left_out: list[str]) -> Pyramid | None:
    """One damaged file among many should not cost the whole training; a bad array is a bug."""
    try:
        return Pyramid(read_image(example.image))
    except ValueError as error:
        if not isinstance(example.image, str | os.PathLike):
            raise ValueError(f"{example.name}: {error}") from error
        left_out.append(str(error))
        return None


def _cut_out(pyramid: Pyramid, xyxy: Floats) -> Pyramid:
    """Enough to show the object at any angle."""
    side = Sampling.surroundings * np.hypot(*boxes.sides(xyxy))
    return pyramid.cropped(boxes.around(boxes.centres(xyxy), np.full(2, side)))
