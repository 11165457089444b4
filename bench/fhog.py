"""dlib's FHOG detector for one class, trained on boxes that its single window can match."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from time import process_time
from typing import NamedTuple

import dlib
import numpy as np
from PIL import Image

from fasthough.data import boxes
from fasthough.data.arrays import Bytes, Floats

Scene = tuple[Bytes, Floats]  # an image and the boxes of one class

_LEAST_SIZE = 0.8  # of the window; dlib refuses a box that no window overlaps by half
_LEAST_INSIDE = 0.8  # of a box's area, for the same reason
_MAX_IOU = 0.4  # of two boxes; closer ones fall on one window


class Setting(NamedTuple):
    window: int
    c: float
    mirror: bool = False
    rescale: bool = True  # the test images, so that the window fits the smallest objects

    def __str__(self) -> str:
        extras = ", mirrored" * self.mirror + ", not rescaled" * (not self.rescale)
        return f"{self.window} px, C = {self.c:g}{extras}"


@dataclass(frozen=True)
class Fhog:
    """A trained filter, and the CPU time that dlib's trainer took on one thread."""

    detector: dlib.fhog_object_detector
    fit_seconds: float

    def __call__(self, image: Bytes, least: float = 0.0) -> tuple[Floats, Floats]:
        """The boxes whose margin is above `least`, and those margins, best first."""
        found, margins, _ = self.detector.run(flat(image), 0, least)
        xyxy = [(box.left(), box.top(), box.right() + 1, box.bottom() + 1) for box in found]
        return np.array(xyxy, float).reshape(-1, 4), np.array(margins)


def train_fhog(scenes: Sequence[Scene], setting: Setting) -> Fhog:
    options = dlib.simple_object_detector_training_options()
    options.detection_window_size, options.C = setting.window**2, setting.c
    options.add_left_right_image_flips = setting.mirror
    options.num_threads, options.upsample_limit = 1, 0
    aspect = median_aspect([xyxy for _, xyxy in scenes])
    # Only the trainer's file interface takes boxes to ignore.
    with tempfile.TemporaryDirectory() as name:
        folder, entries = Path(name), []
        for number, (image, xyxy) in enumerate(scenes):
            Image.fromarray(flat(image)).convert("RGB").save(folder / f"{number}.bmp")
            rows = _box_rows(reshaped(xyxy, aspect), image, setting.window)
            entries.append(f"<image file='{number}.bmp'>{rows}</image>")
        (folder / "boxes.xml").write_text(f"<dataset><images>{''.join(entries)}</images></dataset>")
        started = process_time()
        dlib.train_simple_object_detector(str(folder / "boxes.xml"), f"{name}/svm", options)
        return Fhog(dlib.fhog_object_detector(f"{name}/svm"), process_time() - started)


def median_aspect(per_image: Sequence[Floats]) -> float:
    return float(np.median(boxes.aspects(np.concatenate(per_image))))


def reshaped(xyxy: Floats, aspect: float) -> Floats:
    """Boxes of the same centre and area, with this width over height."""
    sides = boxes.sizes(xyxy)[:, None] * np.sqrt([aspect, 1 / aspect])
    return boxes.around(boxes.centres(xyxy), sides)


def flat(image: Bytes) -> Bytes:
    """Without the channel axis if it is grey, as the peers and Pillow want it."""
    return image[..., 0] if image.shape[2:] == (1,) else image


def _box_rows(xyxy: Floats, image: Bytes, window: int) -> str:
    shown = xyxy.clip(0, image.shape[1::-1] * 2)
    inside = boxes.areas(shown) >= _LEAST_INSIDE * boxes.areas(xyxy)
    repeated = np.tril(boxes.iou(xyxy, xyxy) > _MAX_IOU, -1).any(axis=1)
    usable = inside & ~repeated & (boxes.sizes(xyxy) >= _LEAST_SIZE * window)
    marks = np.where(usable, "", "ignore='1'")
    return "".join(
        f"<box left='{x1}' top='{y1}' width='{x2 - x1}' height='{y2 - y1}' {mark}/>"
        for (x1, y1, x2, y2), mark in zip(xyxy.round().astype(int), marks, strict=True)
    )
