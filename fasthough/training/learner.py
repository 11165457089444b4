"""Train one class: its votes, then its verifier, then try both on held-out objects."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from fasthough.data.arrays import Floats
from fasthough.data.settings import Recipe
from fasthough.evaluation.matching import UNMATCHED, Placed, covered, match
from fasthough.features.codebook import Codebook, Features
from fasthough.model import ClassModel, Scoring
from fasthough.runtime.profiling import stage
from fasthough.search.candidates import LOG_ODDS, VERIFIER, judge, slide, suppress, survivors
from fasthough.search.scales import Sizes
from fasthough.training.calibration import PRIOR, Calibration, HeldOut
from fasthough.training.progress import Tick
from fasthough.training.task import FOLDS, Task
from fasthough.training.verifier import VERIFIER_ROUNDS, VerifierTrainer
from fasthough.training.votes import VOTE_ROUNDS, Voter, VoteTrainer
from fasthough.verify.verifier import Verifier

_VOTE_SHARE = 0.25  # of the verifier's margin, for a typical object's lead in votes
_MINING_DEPTH = 2  # budgets of proposals
_PROPOSALS_PER_OBJECT = 4
_SAME_NEGATIVE = 0.6  # IoU


def recalibrated(one: ClassModel, calibration: Calibration) -> ClassModel:
    """A model from `ClassLearner`, whose log odds follow `PRIOR`, made to follow its own line."""
    line, threshold = calibration
    gain, old = line.slope / PRIOR.slope, one.scoring
    offset = (old.offset - PRIOR.offset) * gain + line.offset
    scoring = Scoring(old.per_verifier * gain, old.per_vote * gain, offset)
    return dataclasses.replace(one, scoring=scoring, threshold=threshold)


def count_steps(recipe: Recipe, scenes: int) -> int:
    """How often a `ClassLearner` ticks: once for each search of a scene."""
    return scenes * (
        VOTE_ROUNDS * bool(recipe.method) + VERIFIER_ROUNDS * bool(recipe.verifier) + 1
    )


class ClassLearner:
    """Searches the training scenes with the very functions that detection runs."""

    def __init__(
        self,
        task: Task,
        codebook: Codebook | None,
        features: Sequence[Sequence[Features]],
        recipe: Recipe,
        rng: np.random.Generator,
        tick: Tick,
    ) -> None:
        self.task, self.recipe, self.tick = task, recipe, tick
        with stage("view objects"):
            self.votes = VoteTrainer(task, codebook, features, recipe, rng) if codebook else None
            self.verifiers = (
                VerifierTrainer(task, recipe.verifier, rng) if recipe.verifier else None
            )

    def learn(self) -> tuple[ClassModel, HeldOut]:
        with stage("mine votes"):
            voter = self.votes.train(self.tick) if self.votes else None
        with stage("mine verifier"):
            verifier = self._train_verifier(self.verifiers, voter) if self.verifiers else None
        with stage("hold out"):
            return self._assemble(voter, verifier), self._held_out_detections()

    def _train_verifier(self, trainer: VerifierTrainer, voter: Voter | None) -> Verifier:
        depth = _MINING_DEPTH * self.recipe.voting.proposals
        eager = voter.eager() if voter else None
        proposals = [
            self._proposals(
                eager, scene, self.task.budget(scene, depth) + _PROPOSALS_PER_OBJECT * len(truth)
            )
            for scene, truth in enumerate(self.task.truth)
        ]

        def search(verifier: Verifier, scene: int) -> Floats:
            one = self._assemble(voter, verifier)
            rows = self._candidates(one, scene, proposals[scene], self.task.mining_sizes, depth)
            return suppress(np.column_stack([rows[:, :4], rows[:, VERIFIER]]), _SAME_NEGATIVE)

        return trainer.train(search)

    def _held_out_detections(self) -> HeldOut:
        task, depth = self.task, self.recipe.voting.proposals
        rows: list[Floats] = [np.empty((0, LOG_ODDS + 1))]
        scenes = [np.empty(0, int)]
        for fold in range(FOLDS if len(task.crops) > 1 else 0):
            voter = self.votes.fit(fold) if self.votes else None
            one = self._assemble(voter, self.verifiers.fit(fold) if self.verifiers else None)
            for scene in task.scenes_in(fold):
                proposals = self._proposals(voter, scene)
                found = self._candidates(one, scene, proposals, task.outline.sizes, depth)
                found = survivors(one, task.scenes[scene].pyramid, found)
                rows.append(found[task.folds(scene, found[:, :4]) == fold, : LOG_ODDS + 1])
                scenes.append(np.full(len(rows[-1]), scene))
        found = np.concatenate(rows)
        claims = Placed(found[:, :4], np.concatenate(scenes))
        right = match(claims, found[:, LOG_ODDS], Placed.stack(task.truth), "iou", 0.5) != UNMATCHED
        counted = right | ~covered(claims, Placed.stack(task.ignored))
        scores = (found[counted, LOG_ODDS] - PRIOR.offset) / PRIOR.slope
        return HeldOut(claims.xyxy[counted], claims.images[counted], scores, right[counted])

    def _proposals(self, voter: Voter | None, scene: int, most: int | None = None) -> Floats | None:
        return self.votes.proposals(voter, scene, most) if self.votes and voter else None

    def _candidates(
        self, one: ClassModel, scene: int, proposals: Floats | None, sizes: Sizes, depth: int
    ) -> Floats:
        self.tick()
        pyramid = self.task.scenes[scene].pyramid
        if proposals is not None:
            return judge(one, pyramid, proposals, sizes, self.task.budget(scene, depth))
        assert self.recipe.stride
        return slide(one, pyramid, sizes, self.recipe.stride)

    def _assemble(self, voter: Voter | None, verifier: Verifier | None) -> ClassModel:
        slope, offset = PRIOR
        scoring = Scoring(slope, 0.0, offset)
        if voter and not verifier:  # -1 for clutter and 1 for an object, as an SVM would say
            per_vote = slope * 2 / voter.gap
            scoring = Scoring(0.0, per_vote, offset - slope - per_vote * voter.clutter)
        elif voter and self.recipe.verifier and not self.recipe.verifier.plain:
            per_vote = slope * _VOTE_SHARE / voter.gap
            scoring = Scoring(slope, per_vote, offset - per_vote * voter.clutter)
        outline = self.task.outline
        return ClassModel(
            outline.name,
            *outline.sizes,
            outline.max_iou,
            outline.max_inside,
            scoring,
            votes=voter.table if voter else None,
            mixtures=voter.mixtures if voter else None,
            verifier=verifier,
        )
