"""Train one class: its votes, then its verifier, then what their scores mean."""

from collections.abc import Sequence

import numpy as np

from fasthough.arrays import Floats, Mask
from fasthough.evaluation.matching import UNMATCHED, Placed, covered, match
from fasthough.features.codebook import Codebook, Features
from fasthough.model import ClassModel, Scoring
from fasthough.profiling import stage
from fasthough.search.candidates import LOG_ODDS, VERIFIER, judge, slide, suppress, survivors
from fasthough.search.scales import Sizes
from fasthough.settings import Recipe
from fasthough.training.calibration import PRIOR, fit_log_odds
from fasthough.training.task import FOLDS, Task
from fasthough.training.verifier import VerifierTrainer
from fasthough.training.votes import Voter, VoteTrainer
from fasthough.verify.verifier import Verifier

_VOTE_SHARE = 0.25  # of the verifier's margin, for a typical object's lead in votes
_MINING_DEPTH = 2  # budgets of proposals
_SAME_NEGATIVE = 0.6  # IoU


class ClassLearner:
    def __init__(
        self,
        task: Task,
        codebook: Codebook | None,
        features: Sequence[Sequence[Features]],
        recipe: Recipe,
        rng: np.random.Generator,
    ) -> None:
        self.task, self.recipe = task, recipe
        with stage("view objects"):
            self.votes = codebook and VoteTrainer(task, codebook, features, recipe, rng)
            self.verifiers = recipe.verifier and VerifierTrainer(task, recipe.verifier, rng)

    def learn(self) -> ClassModel:
        with stage("mine votes"):
            voter = self.votes.train() if self.votes else None
        with stage("mine verifier"):
            verifier = self._train_verifier(self.verifiers, voter) if self.verifiers else None
        with stage("calibrate"):
            slope, offset = fit_log_odds(*self._held_out_detections())
        return self._assemble(voter, verifier, slope, offset)

    def _train_verifier(self, trainer: VerifierTrainer, voter: Voter | None) -> Verifier:
        depth = _MINING_DEPTH * self.recipe.voting.proposals
        proposals = [
            self._proposals(voter, scene, self.task.budget(scene, depth) + 4 * len(truth))
            for scene, truth in enumerate(self.task.truth)
        ]

        def search(verifier: Verifier, scene: int) -> Floats:
            one = self._assemble(voter, verifier, *PRIOR)
            rows = self._candidates(one, scene, proposals[scene], self.task.mining_sizes, depth)
            return suppress(rows[:, [0, 1, 2, 3, VERIFIER]].copy(), _SAME_NEGATIVE)

        return trainer.train(search)

    def _held_out_detections(self) -> tuple[Floats, Mask]:
        """Raw scores, and which are right, from detectors that never saw those objects."""
        task, rows, scenes = self.task, [np.empty((0, VERIFIER + 2))], [np.empty(0, int)]
        for fold in range(FOLDS if len(task.crops) > 1 else 0):
            voter = self.votes.fit(fold) if self.votes else None
            one = self._assemble(
                voter, self.verifiers.fit(fold) if self.verifiers else None, *PRIOR
            )
            for scene in task.scenes_in(fold):
                proposals, depth = self._proposals(voter, scene), self.recipe.voting.proposals
                found = self._candidates(one, scene, proposals, task.outline.sizes, depth)
                found = survivors(one, task.scenes[scene].pyramid, found)
                rows.append(found[task.folds(scene, found[:, :4]) == fold])
                scenes.append(np.full(len(rows[-1]), scene))
        found = np.concatenate(rows)
        claims = Placed(found[:, :4], np.concatenate(scenes))
        right = match(claims, found[:, LOG_ODDS], Placed.stack(task.truth), "iou", 0.5) != UNMATCHED
        counted = right | ~covered(claims, Placed.stack(task.ignored))
        return (found[counted, LOG_ODDS] - PRIOR[1]) / PRIOR[0], right[counted]

    def _proposals(self, voter: Voter | None, scene: int, most: int | None = None) -> Floats | None:
        return self.votes.proposals(voter, scene, most) if self.votes and voter else None

    def _candidates(
        self, one: ClassModel, scene: int, proposals: Floats | None, sizes: Sizes, depth: int
    ) -> Floats:
        pyramid = self.task.scenes[scene].pyramid
        if proposals is not None:
            return judge(one, pyramid, proposals, sizes, self.task.budget(scene, depth))
        assert self.recipe.stride
        return slide(one, pyramid, sizes, self.recipe.stride)

    def _assemble(
        self, voter: Voter | None, verifier: Verifier | None, slope: float, offset: float
    ) -> ClassModel:
        """The class's model, with log odds of `slope` * raw score + `offset`."""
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
