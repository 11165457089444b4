"""OpenCV's HOGDescriptor with a linear SVM and hard negatives, after Dalal and Triggs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import cv2
import numpy as np
from sklearn.svm import LinearSVC

from bench.fhog import Scene, flat, median_aspect, reshaped
from fasthough.data import boxes
from fasthough.data.arrays import Bytes, Floats

CELL = 8  # pixels; also the stride, and the context on each side of a box
LEVEL_STEP = 1.2  # as in dlib
_C = 0.1
_MINING_ROUNDS = 3
_NEGATIVES_PER_IMAGE = 20
_MAX_IOU = 0.3  # of two detections, and of a negative with an object
_JITTERS = (0.93, 1.0, 1.07)  # scales at which each object is seen

cv2.setNumThreads(1)


@dataclass(frozen=True, eq=False)
class Hog:
    """A box's width and height in pixels, and the SVM's weights followed by its bias."""

    box: tuple[int, int]
    weights: Floats

    @property
    def window(self) -> tuple[int, int]:
        return self.box[0] + 2 * CELL, self.box[1] + 2 * CELL

    def descriptor(self) -> cv2.HOGDescriptor:
        return cv2.HOGDescriptor(self.window, (2 * CELL,) * 2, (CELL,) * 2, (CELL,) * 2, 9)

    def __call__(self, image: Bytes, least: float = 0.0) -> tuple[Floats, Floats]:
        """The boxes whose margin is above `least`, and those margins, best first."""
        descriptor, found = self.descriptor(), [np.empty((0, 5))]
        descriptor.setSVMDetector(self.weights.astype(np.float32))
        # detectMultiScale would cut windows at the border, and so move the boxes inside them.
        for shrink, level in self._levels(flat(image)):
            corners, margins = descriptor.detect(level, least, (CELL, CELL), (2 * CELL, 2 * CELL))
            origins = np.reshape(corners, (-1, 2)) + CELL
            xyxy = np.hstack([origins, origins + self.box]) * shrink
            found.append(np.column_stack([xyxy, np.ravel(margins)]))
        xyxy, scores = np.concatenate(found)[:, :4], np.concatenate(found)[:, 4]
        xywh = np.hstack([xyxy[:, :2], boxes.sides(xyxy)]).tolist()
        kept = np.array(cv2.dnn.NMSBoxes(xywh, (scores - least).tolist(), 0, _MAX_IOU), int)
        return xyxy[kept], scores[kept]

    def describe(self, image: Bytes, xyxy: Floats) -> Iterator[Floats]:
        descriptor, levels = self.descriptor(), list(self._levels(flat(image)))
        for box in xyxy:
            step = float(boxes.sides(box)[0]) / self.box[0]
            shrink, level = min(levels, key=lambda rendered: abs(np.log(rendered[0] / step)))
            x, y = (box[:2] + (0.5 - CELL) * step) / shrink - 0.5
            warp = np.array([[step / shrink, 0, x], [0, step / shrink, y]])
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            crop = cv2.warpAffine(level, warp, self.window, None, flags, cv2.BORDER_REFLECT_101)
            yield np.ravel(descriptor.compute(crop)).astype(np.float32)

    def _levels(self, image: cv2.typing.MatLike) -> Iterator[tuple[float, cv2.typing.MatLike]]:
        height, width = image.shape[:2]
        for shrink in (LEVEL_STEP**number for number in count(1)):
            yield shrink / LEVEL_STEP, image
            size = round(width / shrink), round(height / shrink)
            if size[0] < self.box[0] or size[1] < self.box[1]:
                return
            image = cv2.resize(image, size)


def train_hog(scenes: Sequence[Scene], size: int) -> Hog:
    """Learn a box of about `size` pixels. The first round mines with weights of pure noise."""
    sides = size * median_aspect([xyxy for _, xyxy in scenes]) ** np.array([0.5, -0.5])
    width, height = (CELL * round(side / CELL) for side in sides.tolist())
    hog = Hog((width, height), np.empty(0))
    hog = Hog(
        hog.box, np.random.default_rng(0).normal(0, 0.1, hog.descriptor().getDescriptorSize() + 1)
    )
    positives: list[Floats] = []
    negatives: list[Floats] = []
    for image, xyxy in scenes:
        fitted = reshaped(xyxy, width / height)
        for scale in _JITTERS:
            positives += hog.describe(
                image, boxes.around(boxes.centres(fitted), boxes.sides(fitted) * scale)
            )
    for _ in range(_MINING_ROUNDS):
        for image, xyxy in scenes:
            found, _margins = hog(image, -1.0)
            wrong = found[boxes.iou(found, xyxy).max(axis=1, initial=0) < _MAX_IOU]
            negatives += hog.describe(image, wrong[:_NEGATIVES_PER_IMAGE])
        is_object = np.arange(len(positives) + len(negatives)) < len(positives)
        svm = LinearSVC(C=_C, random_state=0).fit(positives + negatives, is_object)
        hog = Hog(hog.box, np.append(svm.coef_, svm.intercept_))
    return hog
