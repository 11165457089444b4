"""Train one component's verifier, on its objects and on the boxes that its search gets wrong."""

from collections.abc import Callable

import numpy as np

from fasthough.data import candidates
from fasthough.data.arrays import Candidates, Floats, Ints
from fasthough.data.settings import VerifierSettings
from fasthough.runtime.checks import require
from fasthough.runtime.profiling import stage
from fasthough.training.examples.disturbances import disturb
from fasthough.training.examples.task import Task
from fasthough.training.examples.views import Views
from fasthough.training.tuning import Examining, LookAlikes, Tracing, Verifying
from fasthough.training.verifier.examiner import ExaminerTrainer
from fasthough.training.verifier.kernel_svm import choose_knots, intersection_gram, train_svm
from fasthough.training.verifier.look_alikes import differ, suspects
from fasthough.training.verifier.window import channel_weights, shape_window
from fasthough.verify.channels import LIGHTNESS
from fasthough.verify.verifier import Verifier

# Shifts of x1, y1, x2, y2 that change x, y, scale and aspect.
_DIRECTIONS = np.array([[1, 0, 1, 0], [0, 1, 0, 1], [-0.7, -0.7, 0.7, 0.7], [-0.7, 0.7, 0.7, -0.7]])


class VerifierTrainer:
    """Keeps the examples that it mines, so that a fold's verifier is cheap to refit.

    Args:
        fine: use a finer window and more views, to tell look-alikes apart.
    """

    def __init__(
        self,
        task: Task,
        objects: Views,
        settings: VerifierSettings,
        rng: np.random.Generator,
        fine: bool = False,
    ) -> None:
        self.task, self.settings, self.rng, plan = task, settings, rng, task.plan
        aspects = objects.placements["width"] / objects.placements["height"]
        self.aspect = float(np.quantile(aspects, 0.5, method="nearest"))
        cells = LookAlikes.cells if fine else Verifying.cells
        self.hog, self.met_look_alikes = shape_window(objects, self.aspect, plan, cells), False
        each = min(max(Verifying.views // len(objects), 1), Verifying.views_per_object)
        needs_more = (fine or len(plan.symmetries) > 1) and len(objects) < Verifying.plenty
        count = len(objects) * each * (1 + needs_more)
        views = objects.repeated(count, plan.symmetries, rng)
        if plan.recipe.only_scans:  # it meets all objects in windows of one shape
            views = views.reshaped(self.aspect)
        self._jitter = jitter = Verifying.jitter._replace(turn=Verifying.jitter.turn * plan.leans)
        is_copy = np.diff(views.sources, prepend=-1) == 0
        self.features = self._describe(views.jittered(jitter, rng, is_copy * 1.0))
        self.folds, self.positives = views.folds, count
        scales = self.hog.level_weights[:, None] * channel_weights(settings.plain)
        # With objects of unit mass, C means the same on all data.
        self.scales = scales / ((self.features * scales).sum() / self.positives + 1e-9)
        self._gram: Floats | None = None
        self._finest = slice(self.hog.across * self.hog.down)
        self._examiners = None
        if plan.recipe.examines:
            usual = Tracing.examiner_share if plan.has_templates else Examining.share
            share = LookAlikes.examiner_share if fine else usual
            self._examiners = ExaminerTrainer(
                plan, objects, lambda v: self._describe(v)[:, self._finest], share, rng
            )

    def train(
        self, search: Callable[[Verifier], list[Candidates]], shortlists: list[Candidates] | None
    ) -> Verifier:
        """`search` gives each scene's verified candidates. `shortlists` are a scout's."""
        scenes = range(len(self.task.scenes))
        most = int(
            np.clip(Verifying.negatives_per_scene * len(scenes), *Verifying.negatives_per_round)
        )
        self._add_negatives(
            [self._random_boxes(scene) for scene in scenes], "verifier", Verifying.first_negatives
        )
        require(
            len(self.features) > self.positives,
            f"no part of any image is known not to be {self.task.plan.census.name}; add background",
        )
        if shortlists:
            self._add_negatives(shortlists, "scout", most)
        for _ in range(Verifying.rounds):
            verifier, scores = self._fit()
            kept = scores > min(
                Verifying.easy, np.sort(scores[self.positives :])[-50:].min() - 1e-6
            )
            kept[: self.positives] = True
            self.features, self.folds = self.features[kept], self.folds[kept]
            found = [rows.compress(rows["verifier"] > -1) for rows in search(verifier)]
            self._add_negatives(found, "verifier", most)
            if self._examiners:
                self._add_look_alikes(found)
        return self.fit()

    def fit(self, without_fold: int = -1) -> Verifier:
        return self._fit(without_fold)[0]

    def _fit(self, without_fold: int = -1) -> tuple[Verifier, Floats]:
        held_out = self.folds == without_fold
        if held_out[self.positives :].all():
            held_out[self.positives :] = False
        with stage("learn verifier"):
            if self._gram is None:
                self._gram = intersection_gram(self.features, self.scales)
            used, positive = np.flatnonzero(~held_out), np.arange(len(held_out)) < self.positives
            svm, scores = train_svm(
                self.features, positive, self.scales, self._gram, self.settings.c, used
            )
            table = svm.tabulate(choose_knots(self.features[used[:: len(used) // 64 or 1]]))
        rounds = Verifying.search_rounds
        moves = np.array([[*(way * step), least] for step, least in rounds for way in _DIRECTIONS])
        exact = svm if self.settings.exact else None
        examiner = self._examiners.fit(without_fold) if self._examiners else None
        verifier = Verifier(
            self.hog, table, self.aspect, moves, Verifying.scan_floor, exact, examiner
        )
        return verifier, scores

    def _describe(self, views: Views) -> Floats:
        hog = self.hog
        places = (hog.cells / hog.cells[-1, [2, 3, 2, 3]] - 0.5) * (1 + 2 * hog.context)
        return disturb(
            views.features(hog, self.rng), places, LIGHTNESS, self.task.plan.turns_freely, self.rng
        )

    def _add_look_alikes(self, per_scene: list[Candidates]) -> None:
        found = suspects(self.task, per_scene, self._jitter, self.rng)
        views = self.task.negatives(
            found, "verifier", Verifying.negative_iou, LookAlikes.views, self.rng
        )
        features, count = self._describe(views), self.positives
        both, folds = (
            np.vstack([self.features[:count], features]),
            np.append(self.folds[:count], views.folds),
        )
        if len(views) and differ(both, folds, count, self.scales, self.settings.c):
            self._add(features, views.folds)
            self.met_look_alikes = True

    def _random_boxes(self, scene: int) -> Candidates:
        """Anywhere in the scene, with random scores."""
        pyramid, plan = self.task.scenes[scene].pyramid, self.task.plan
        count = 4 + 2 * Verifying.first_negatives // len(self.task.scenes)
        extent = np.array([pyramid.width, pyramid.height])
        shape = np.sqrt(self.aspect) ** [1, -1]
        high = min(self.task.mining_sizes[1], (extent / shape).min())
        low = min(self.task.mining_sizes[0], high / 2)
        sides = np.exp(self.rng.uniform(np.log(low), np.log(high), (count, 1))) * shape
        centres = self.rng.random((count, 2)) * (extent - sides) + sides / 2
        angles = self.rng.uniform(-plan.either_way, plan.either_way, count)
        rows = candidates.place(
            centres, sides, np.rint(angles / 90) * 90 if plan.by_quarters else angles
        )
        rows["verifier"] = self.rng.random(count)
        return rows

    def _add_negatives(self, per_scene: list[Candidates], score: str, most: int) -> None:
        """Add the best scoring of each scene's candidates that are not objects."""
        views = self.task.negatives(per_scene, score, Verifying.negative_iou, most, self.rng)
        self._add(self._describe(views), views.folds)

    def _add(self, features: Floats, folds: Ints) -> None:
        self.features = np.concatenate([self.features, features])
        self.folds = np.concatenate([self.folds, folds])
        self._gram = None
        if self._examiners:
            self._examiners.add_negatives(features[:, self._finest], folds)
