"""Train one class's verifier, on its objects and on the boxes that its own search gets wrong."""

from collections.abc import Callable

import numpy as np

from fasthough.data import boxes
from fasthough.data.arrays import Floats, Ints
from fasthough.data.settings import VerifierSettings
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.histograms import CHANNELS
from fasthough.runtime.checks import require
from fasthough.runtime.profiling import stage
from fasthough.training.kernel_svm import choose_knots, intersection_gram, train_svm
from fasthough.training.sampling import Crop
from fasthough.training.task import Task, choose_negatives
from fasthough.verify.hog import HUES, LIGHTNESS, SIGNED, UNSIGNED, PyramidHog
from fasthough.verify.verifier import Verifier

_CELLS, _CELL_PIXELS, _LEEWAY, _CONTEXT = 10, 5.0, 9.0, 0.13
_VIEWS, _VIEWS_PER_OBJECT = 150, 8
_JITTER = 0.025  # of a side, for each edge of a box
_LIGHTNESS_WEIGHT, _HUE_WEIGHT = 0.5, 1.5  # in the kernel, where an orientation weighs 1
_RELIT_SHARE = 0.3
VERIFIER_ROUNDS = 2
_FIRST_NEGATIVES, _NEGATIVES_PER_ROUND = 300, 500
_NEGATIVE_IOU = 0.4
_EASY = -1.15  # negatives scoring less are forgotten between rounds

# A verifier and a scene's number give (n, 5) boxes and the verifier's scores.
SceneSearch = Callable[[Verifier, int], Floats]


class VerifierTrainer:
    """Keeps the examples that it mines, so that a fold's verifier is cheap to refit."""

    def __init__(self, task: Task, settings: VerifierSettings, rng: np.random.Generator) -> None:
        self.task, self.settings, self.rng = task, settings, rng
        self.hog = _shape_window(task)
        views = min(max(_VIEWS // len(task.crops), 1), _VIEWS_PER_OBJECT)
        self.features = self._relit(np.concatenate([self._views(c, views) for c in task.crops]))
        self.folds, self.positives = task.crop_folds.repeat(views), len(self.features)
        scales = self.hog.level_weights[:, None] * _channel_weights(settings.plain)
        # With objects of unit mass, C means the same on all data.
        self.scales = scales / ((self.features * scales).sum() / self.positives + 1e-9)

    def train(self, search: SceneSearch) -> Verifier:
        scenes = range(len(self.task.scenes))
        self._add_negatives([self._random_boxes(scene) for scene in scenes], _FIRST_NEGATIVES)
        require(
            len(self.features) > self.positives,
            f"no part of any image is known not to be {self.task.outline.name}; add background",
        )
        for _ in range(VERIFIER_ROUNDS):
            verifier, scores = self._fit(np.arange(len(self.features)))
            kept = scores > min(_EASY, np.sort(scores[self.positives :])[-50:].min() - 1e-6)
            kept[: self.positives] = True
            self.features, self.folds = self.features[kept], self.folds[kept]
            found = [search(verifier, scene) for scene in scenes]
            self._add_negatives([rows[rows[:, 4] > -1] for rows in found], _NEGATIVES_PER_ROUND)
        return self.fit()

    def fit(self, without_fold: int = -1) -> Verifier:
        held_out = self.folds == without_fold
        if held_out[self.positives :].all():
            held_out[self.positives :] = False
        return self._fit(np.flatnonzero(~held_out))[0]

    def _fit(self, rows: Ints) -> tuple[Verifier, Floats]:
        with stage("learn verifier"):
            features, gram = self.features[rows], self._gram[np.ix_(rows, rows)]
            positive = rows < self.positives
            svm, scores = train_svm(features, positive, self.scales, gram, self.settings.c)
            table = svm.tabulate(choose_knots(features))
        exact = svm if self.settings.exact else None
        return Verifier(self.hog, table, self.task.outline.aspect, exact), scores

    def _views(self, crop: Crop, count: int) -> Floats:
        """The object's features as search would meet it: a little off, and off the block grid."""
        sides = np.tile(boxes.sides(crop.xyxy), 2)
        jitter = self.rng.normal(0, _JITTER, (count, 4))
        jitter[0] = 0
        xyxy = crop.xyxy + jitter * sides
        phases = self.rng.uniform(-2, 2, (count, 2)) / self.hog.box_pixels
        return self.hog.features(crop.pyramid, xyxy, xyxy + np.tile(phases, 2) * sides)

    def _relit(self, features: Floats) -> Floats:
        """Some examples as in other light or in grey, so that colour helps but is not required."""
        changed = self.rng.random((len(features), 1, 1)) < _RELIT_SHARE
        gain = self.rng.uniform(0.5, 1.3, (len(features), 1))
        saturation = self.rng.uniform(-0.5, 1, changed.shape).clip(0)
        relit = features.copy()
        relit[..., LIGHTNESS] *= gain
        relit[..., HUES] = 0.5 + (relit[..., HUES] - 0.5) * saturation
        return np.where(changed, relit, features)

    def _random_boxes(self, scene: int) -> Floats:
        """(n, 5) boxes anywhere in the scene, with random scores."""
        pyramid = self.task.scenes[scene].pyramid
        count = 4 + 2 * _FIRST_NEGATIVES // len(self.task.scenes)
        extent = np.array([pyramid.width, pyramid.height])
        shape = np.sqrt(self.task.outline.aspect) ** [1, -1]
        high = min(self.task.mining_sizes[1], (extent / shape).min())
        low = min(self.task.mining_sizes[0], high / 2)
        sides = np.exp(self.rng.uniform(np.log(low), np.log(high), (count, 1))) * shape
        corners = self.rng.random((count, 2)) * (extent - sides)
        return np.column_stack([corners, corners + sides, self.rng.random(count)])

    def _add_negatives(self, per_scene: list[Floats], most: int) -> None:
        """Add the best scoring of each scene's (n, 5) boxes that are not objects."""
        wrong = [
            rows[self.task.is_background(scene, rows[:, :4], _NEGATIVE_IOU)]
            for scene, rows in enumerate(per_scene)
        ]
        owners = np.repeat(range(len(wrong)), [len(rows) for rows in wrong])
        rows = np.concatenate(wrong)
        hardest = choose_negatives(rows[:, 4], most, self.rng)
        features, folds = [self.features], [self.folds]
        for scene in np.unique(owners[hardest]):
            xyxy = rows[hardest[owners[hardest] == scene], :4]
            features.append(self._relit(self.hog.features(self.task.scenes[scene].pyramid, xyxy)))
            folds.append(self.task.folds(scene, xyxy))
        self.features, self.folds = np.concatenate(features), np.concatenate(folds)
        with stage("learn verifier"):
            self._gram = intersection_gram(self.features, self.scales)


def _shape_window(task: Task) -> PyramidHog:
    """A grid halfway to the objects' shape, with no more context than the images can show.

    Context that lay outside most training images would teach the verifier to look for a border.
    """
    room = [_room(crop.pyramid, crop.xyxy) for crop in task.crops]
    context = float(np.clip(np.median(room), 0, _CONTEXT))
    stretch = task.outline.aspect**0.25
    across, down = (max(round(_CELLS * factor), 3) for factor in (stretch, 1 / stretch))
    return PyramidHog(across, down, context, _CELL_PIXELS, _LEEWAY)


def _room(pyramid: Pyramid, xyxy: Floats) -> Floats:
    """How far the image extends beyond each edge of the box, as a share of the box's side."""
    beyond = np.append(xyxy[:2], np.array([pyramid.width, pyramid.height]) - xyxy[2:])
    return beyond / np.tile(boxes.sides(xyxy), 2)


def _channel_weights(plain: bool) -> Floats:
    weights = np.zeros(CHANNELS)
    weights[UNSIGNED] = 1
    if not plain:
        weights[SIGNED], weights[LIGHTNESS], weights[HUES] = 1, _LIGHTNESS_WEIGHT, _HUE_WEIGHT
    return weights
