"""What one plan is trained on: its objects, its background and its folds."""

from collections.abc import Sequence

import numpy as np

from fasthough.data import boxes, candidates
from fasthough.data.arrays import Candidates, Floats, Ints, Mask
from fasthough.kernels.overlap import IOU, OF_FIRST, greatest_overlaps, outlines
from fasthough.kernels.parts import Sizes
from fasthough.training.examples.sampling import Crop, Scene
from fasthough.training.examples.views import Views
from fasthough.training.plans.plan import Plan
from fasthough.training.tuning import Sampling

_CLOSE_UP = 4  # an image with less than this times its object's area shows little background


def choose_negatives(scores: Floats, most: int, rng: np.random.Generator) -> Ints:
    """Up to `most` positions: some of the highest scores, and the rest at random."""
    order = np.argsort(-scores, kind="stable")
    hardest = int(most * Sampling.hardest_share)
    return np.concatenate([order[:hardest], rng.permutation(order[hardest:])[: most - hardest]])


class Task:
    """One class under one plan.

    Attributes:
        objects: a view of each crop, as the plan places it; then those of its copies, if any.
        truth, ignored: for each scene, the class's labelled boxes, and the regions that count
            neither way.
        true_corners: those of `truth`, as labelled.
        outlines: for each scene, the corners of the objects whose pose is known.
        mining_sizes: the range searched for negatives.
    """

    def __init__(self, plan: Plan, crops: Sequence[Crop], scenes: Sequence[Scene]) -> None:
        self.plan, self.crops, self.scenes = plan, crops, scenes
        self._crops_in: dict[int, list[int]] = {}
        for number, crop in enumerate(crops):
            self._crops_in.setdefault(crop.image, []).append(number)
        # Whole images are held out where there are enough of them, else single objects.
        self._by_image = len(self._crops_in) >= Sampling.folds
        self._image_folds = {image: n % Sampling.folds for n, image in enumerate(self._crops_in)}
        numbers = np.arange(len(crops))
        by_image = np.array([self._image_folds[crop.image] for crop in crops])
        folds = by_image if self._by_image else numbers % Sampling.folds
        originals = Views([crop.pyramid for crop in crops], numbers, folds, plan.placements)
        self._copies = [_placed_copies(scene, crops, originals) for scene in scenes]
        self.objects, self._components = _with_copies(
            originals, plan.components, scenes, self._copies
        )

        self.truth, self.true_corners, self.ignored = [], [], []
        self.outlines, self._unsure = [], []
        for scene, copies in zip(scenes, self._copies, strict=True):
            example, name = scene.example, plan.census.name
            own, made = example.labels == name, outlines(copies.placements)
            regions = example.ignore[np.isin(example.ignore_labels, [name, ""])]
            labelled = example.xyxy if example.corners is None else example.corners
            self.truth.append(np.vstack([example.xyxy[own & scene.sound], boxes.bounds(made)]))
            self.true_corners.append(
                np.vstack([boxes.as_corners(labelled[own & scene.sound]), made])
            )
            self.ignored.append(np.vstack([regions, example.xyxy[own & ~scene.sound]]))
            known, unknown = self._outlines(scene, own & scene.sound)
            self.outlines.append(np.vstack([known, made]))
            self._unsure.append(boxes.as_corners(np.vstack([self.ignored[-1], unknown])))
        self.mining_sizes = self._mining_sizes()

    def objects_of(self, component: int) -> Views:
        return self.objects[np.flatnonzero(self._components == component)]

    def is_background(self, scene: int, rows: Candidates, max_iou: float) -> Mask:
        """Which of these candidates may serve as negatives."""
        pyramid, corners = self.scenes[scene].pyramid, outlines(rows)
        if not self.plan.turns_freely:  # as the labels are
            corners = corners.clip(0, (pyramid.width, pyramid.height))
        is_clear = greatest_overlaps(corners, self.outlines[scene])[:, IOU] < max_iou
        unsure = greatest_overlaps(corners, self._unsure[scene])[:, OF_FIRST]
        return is_clear & (unsure <= Sampling.ignored_share)

    def negatives(
        self,
        per_scene: Sequence[Candidates],
        score: str,
        max_iou: float,
        most: int,
        rng: np.random.Generator,
    ) -> Views:
        """Up to `most` of each scene's candidates that are background, chosen by a score."""
        wrong = [
            rows.compress(self.is_background(scene, rows, max_iou))
            for scene, rows in enumerate(per_scene)
        ]
        scenes = np.repeat(range(len(wrong)), [len(rows) for rows in wrong])
        folds = np.concatenate([self.folds(scene, rows) for scene, rows in enumerate(wrong)])
        views = Views(
            [scene.pyramid for scene in self.scenes], scenes, folds, candidates.join(wrong)
        )
        return views[np.sort(choose_negatives(views.placements[score], most, rng))]

    def folds(self, scene: int, rows: Candidates) -> Ints:
        """The fold that holds out each of these: that of its image or of its nearest object."""
        image = self.scenes[scene].image
        if self._by_image or image not in self._image_folds:
            return np.full(len(rows), self._image_folds.get(image, scene % Sampling.folds))
        own = self.objects[np.array(self._crops_in[image])]
        offsets = candidates.centres(rows)[:, None] - candidates.centres(own.placements)
        return own.folds[np.linalg.norm(offsets, axis=-1).argmin(axis=1)]

    def scenes_in(self, fold: int) -> list[int]:
        """The real scenes of which this fold holds out some part."""
        return [
            number
            for number, scene in enumerate(self.scenes)
            if not scene.copies
            and (
                self._image_folds.get(scene.image, number % Sampling.folds) == fold
                or (not self._by_image and scene.image in self._image_folds)
            )
        ]

    def crops_in(self, scene: int) -> list[int]:
        return self._crops_in.get(self.scenes[scene].image, [])

    def _outlines(self, scene: Scene, own: Mask) -> tuple[Floats, Floats]:
        """The corners of the objects whose pose is known, and the boxes of the others."""
        example, nothing = scene.example, np.empty((0, 4))
        if not self.plan.turns_freely:
            return boxes.as_corners(example.xyxy[own]), nothing
        if not self.plan.is_guessed and example.corners is not None:
            return boxes.as_corners(example.corners[own]), nothing
        placed, others = self._crops_in.get(scene.image, []), own.copy()
        others[[self.crops[number].row for number in placed]] = False
        return outlines(self.plan.placements.take(placed)), example.xyxy[others]

    def _mining_sizes(self) -> Sizes:
        """Close-ups have room for negatives only at sizes smaller than the objects'."""
        low, high = self.plan.sizes
        areas = [scene.pyramid.width * scene.pyramid.height for scene in self.scenes]
        typical = float(np.sqrt(np.median(areas)))
        return max(min(low, typical / _CLOSE_UP**0.5), low / 2), high


def _placed_copies(scene: Scene, crops: Sequence[Crop], originals: Views) -> Views:
    """The objects that were pasted into a scene. Their `sources` are the crops they came from."""
    views = originals[np.array([copy.crop for copy in scene.copies], int)]
    for row, (crop, centre, turn) in zip(views.placements, scene.copies, strict=True):
        offset = complex(row["x"], row["y"]) - complex(*boxes.centres(crops[crop].xyxy))
        row["x"], row["y"] = (centre + turn * offset).real, (centre + turn * offset).imag
        row["width"], row["height"] = row["width"] * abs(turn), row["height"] * abs(turn)
        row["angle"] += np.angle(turn, deg=True)
    return views


def _with_copies(
    originals: Views, components: Ints, scenes: Sequence[Scene], copies: Sequence[Views]
) -> tuple[Views, Ints]:
    """The originals, then the copies as their scenes show them; and the component of each."""
    every = [originals, *copies]
    crops = np.concatenate([views.sources for views in every])
    shown_by = np.repeat(np.arange(len(scenes)) + len(originals), [len(views) for views in copies])
    pyramids = [*originals.pyramids, *(scene.pyramid for scene in scenes)]
    placements = candidates.join(views.placements for views in every)
    sources = np.r_[originals.sources, shown_by]
    return Views(pyramids, sources, originals.folds[crops], placements), components[crops]
