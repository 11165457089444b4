"""One class's view of the training sample: its objects, its background and its folds."""

from collections.abc import Sequence

import numpy as np

from fasthough.data import boxes
from fasthough.data.arrays import Floats, Ints, Mask
from fasthough.search.candidates import budget
from fasthough.search.scales import Sizes
from fasthough.training.outline import Outline
from fasthough.training.sampling import Crop, Scene

FOLDS = 3
_IGNORED_SHARE = 0.3  # of a box, inside an ignored region
_CLOSE_UP = 4  # an image with less than this times its object's area shows little background


def choose_negatives(scores: Floats, most: int, rng: np.random.Generator) -> Ints:
    """Up to `most` positions: some of the highest scores, and the rest at random.

    The very hardest are often objects that nobody labelled, so they must not be all there is.
    """
    order = np.argsort(-scores, kind="stable")
    hardest = int(most * 0.3)
    return np.concatenate([order[:hardest], rng.permutation(order[hardest:])[: most - hardest]])


class Task:
    """What one class learns from.

    Attributes:
        truth, ignored: for each scene, the class's boxes and the regions that count neither way.
        crop_folds: (crops,) the fold that holds each object out.
        mining_sizes: the range searched for negatives.
    """

    def __init__(self, outline: Outline, crops: Sequence[Crop], scenes: Sequence[Scene]) -> None:
        self.outline, self.crops, self.scenes = outline, crops, scenes
        images = list(dict.fromkeys(crop.image for crop in crops))
        # Whole images are held out where there are enough of them, else single objects.
        self._by_image = len(images) >= FOLDS
        self._image_folds = {image: turn % FOLDS for turn, image in enumerate(images)}
        by_image = [self._image_folds[crop.image] for crop in crops]
        self.crop_folds = np.array(by_image) if self._by_image else np.arange(len(crops)) % FOLDS

        self.truth, self.ignored = [], []
        for _, _, example in scenes:
            own, learnable = example.labels == outline.name, outline.learnable(example.xyxy)
            regions = example.ignore[np.isin(example.ignore_labels, [outline.name, ""])]
            self.truth.append(example.xyxy[own & learnable])
            self.ignored.append(np.vstack([regions, example.xyxy[own & ~learnable]]))
        self.mining_sizes = self._mining_sizes()

    def budget(self, scene: int, proposals: int) -> int:
        pyramid = self.scenes[scene].pyramid
        return budget(proposals, pyramid.width, pyramid.height, self.outline.sizes[0])

    def is_background(self, scene: int, xyxy: Floats, max_iou: float) -> Mask:
        """Which of these boxes may serve as negatives."""
        pyramid, clear = self.scenes[scene].pyramid, np.ones(len(xyxy), bool)
        for start in range(0, len(xyxy), 1024):  # crowded scenes would make a huge matrix
            part = xyxy[start : start + 1024].clip(0, (pyramid.width, pyramid.height) * 2)
            ignored = boxes.intersections(part, self.ignored[scene]).max(axis=1, initial=0)
            near = boxes.iou(part, self.truth[scene]).max(axis=1, initial=0) >= max_iou
            clear[start : start + 1024] = ~near & (ignored <= _IGNORED_SHARE * boxes.areas(part))
        return clear

    def folds(self, scene: int, xyxy: Floats) -> Ints:
        """The fold that holds out each of these boxes: that of its image or its nearest object."""
        image, _, example = self.scenes[scene]
        if self._by_image or image not in self._image_folds:
            return np.full(len(xyxy), self._image_folds.get(image, scene % FOLDS))
        own = [number for number, crop in enumerate(self.crops) if crop.image == image]
        objects = boxes.centres(example.xyxy[[self.crops[number].row for number in own]])
        distances = np.linalg.norm(boxes.centres(xyxy)[:, None] - objects, axis=-1)
        return self.crop_folds[own][distances.argmin(axis=1)]

    def scenes_in(self, fold: int) -> list[int]:
        """The scenes of which this fold holds out some part."""
        return [
            number
            for number, (image, _, _) in enumerate(self.scenes)
            if self._image_folds.get(image, number % FOLDS) == fold
            or (not self._by_image and image in self._image_folds)
        ]

    def _mining_sizes(self) -> Sizes:
        """Close-ups have room for negatives only at sizes smaller than the objects'."""
        low, high = self.outline.sizes
        areas = [scene.pyramid.width * scene.pyramid.height for scene in self.scenes]
        typical = float(np.sqrt(np.median(areas)))
        return max(min(low, typical / _CLOSE_UP**0.5), low / 2), high
