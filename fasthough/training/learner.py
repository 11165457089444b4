"""Train one plan: each component's votes, then its verifier, then all on held-out objects."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fasthough.data import candidates
from fasthough.data.arrays import Candidates
from fasthough.data.settings import Recipe
from fasthough.evaluation.matching import UNMATCHED, ImageBoxes, Rule, covered, match
from fasthough.features.codebook import Codebook, Features
from fasthough.kernels.overlap import outlines
from fasthough.model import ClassModel, Model
from fasthough.model.component import Component, Scoring
from fasthough.model.rules import SearchRules
from fasthough.runtime.profiling import stage
from fasthough.search.pipeline import Search
from fasthough.search.suppression import suppress
from fasthough.search.verification import Verification
from fasthough.training.calibration import PRIOR, HeldOut
from fasthough.training.crowding import suppression_limits
from fasthough.training.examples.task import Task
from fasthough.training.progress import Tick
from fasthough.training.tuning import Sampling, Scouting, Verifying, Votes
from fasthough.training.verifier.scout import ScoutTrainer
from fasthough.training.verifier.trainer import VerifierTrainer
from fasthough.training.votes.trainer import Voter, VoteTrainer
from fasthough.verify.scout import Scout
from fasthough.verify.verifier import Verifier


class Shared(NamedTuple):
    """What the classes have in common. `described` holds the features of each scene's tiles."""

    codebook: Codebook | None
    described: Sequence[Sequence[Features]]
    rules: SearchRules


class Outcome(NamedTuple):
    """A trained plan. The model's log odds follow `PRIOR` until it is calibrated."""

    task: Task
    model: ClassModel
    held_out: HeldOut


def count_steps(recipe: Recipe, scenes: int) -> int:
    """How often learning one component ticks: once for each search of a scene."""
    mining = (Votes.rounds + 1) * bool(recipe.method) + Verifying.rounds * bool(recipe.verifier)
    return scenes * (mining + 1)


def learn(task: Task, shared: Shared, rng: np.random.Generator, tick: Tick) -> Outcome:
    searcher = _Searcher(task, shared, tick)
    learners = [_ComponentLearner(searcher, n, rng) for n in range(len(task.plan.poses))]
    model = searcher.class_model(learner.train() for learner in learners)
    with stage("hold out"):
        return Outcome(task, model, _held_out(searcher, learners))


class _Searcher:
    """Runs the pipeline of detection on the training scenes."""

    def __init__(self, task: Task, shared: Shared, tick: Tick) -> None:
        self.task, self.shared, self.tick = task, shared, tick
        self._limits = suppression_limits(
            [own for own, scene in zip(task.outlines, task.scenes, strict=True) if not scene.copies]
        )

    def class_model(self, components: Iterable[Component]) -> ClassModel:
        plan = self.task.plan
        return ClassModel(plan.census.name, tuple(components), *plan.sizes, *self._limits)

    def search(self, components: Iterable[Component], **options: object) -> Search:
        model = Model((self.class_model(components),), self.shared.codebook, self.shared.rules)
        return Search(model, 0.0, stride=self.task.plan.recipe.stride, **options)  # type: ignore[arg-type]

    def proposals(self, component: Component, depth: float, per_object: int) -> list[Candidates]:
        """Each scene's best peaks: so many budgets of them, and so many more for each object."""
        search, found = self._mining(component, depth), []
        for number, scene in enumerate(self.task.scenes):
            self.tick()
            budget = search.budget(scene.pyramid, scouted=component.orientations.turns)
            most = budget + per_object * len(self.task.truth[number])
            found.append(search.vote(scene.pyramid, self.shared.described[number], most)[0])
        return found

    def scouted(self, component: Component, proposals: list[Candidates]) -> list[Candidates]:
        """Each scene's proposals that the component's scout passes."""
        sizes, rules, found = self.task.mining_sizes, self.shared.rules, []
        for scene, own in zip(self.task.scenes, proposals, strict=True):
            self.tick()
            found.append(
                Verification(component, scene.pyramid, sizes, rules, 1).shortlist(own, own[:0])
            )
        return found

    def verified(self, component: Component, proposals: list[Candidates]) -> list[Candidates]:
        """Each scene's candidates, without near repeats."""
        search, found = self._mining(component, Verifying.depth), []
        for scene, own in zip(self.task.scenes, proposals, strict=True):
            self.tick()
            rows = search.verify(scene.pyramid, [own])[0]
            found.append(suppress(rows, "verifier", Verifying.same_negative))
        return found

    def _mining(self, component: Component, depth: float) -> Search:
        return self.search([component], min_size=self.task.mining_sizes[0], effort=depth)


class _ComponentLearner:
    def __init__(self, searcher: _Searcher, number: int, rng: np.random.Generator) -> None:
        task, (codebook, described, _) = searcher.task, searcher.shared
        self.searcher, self.plan, settings = searcher, task.plan, task.plan.recipe.verifier
        self.objects = task.objects_of(number)
        with stage("view objects"):
            poses = task.plan.poses[number]
            self.votes = (
                VoteTrainer(task, self.objects, poses, codebook, described, rng)
                if codebook
                else None
            )
            self.verifiers = (
                VerifierTrainer(task, self.objects, settings, rng) if settings else None
            )
            self.scouts = None
            if self.verifiers and task.plan.either_way:
                shape = (self.verifiers.aspect, self.verifiers.hog.context)
                self.scouts = ScoutTrainer(task, self.objects, *shape, rng)

    def train(self) -> Component:
        with stage("mine votes"):
            voter = self.votes.train(self._false_peaks) if self.votes else None
        if not self.verifiers:
            return self._assemble(voter)
        with stage("mine verifier"):
            proposals, scout = self._shortlists(voter)
            verifier = self.verifiers.train(
                lambda verifier: self.searcher.verified(self._assemble(voter, verifier), proposals)
            )
        return self._assemble(voter, verifier, scout)

    def refit(self, without_fold: int) -> Component:
        return self._assemble(
            self.votes.fit(without_fold) if self.votes else None,
            self.verifiers.fit(without_fold) if self.verifiers else None,
            self.scouts.fit(without_fold) if self.scouts else None,
        )

    def _false_peaks(self, voter: Voter) -> list[Candidates]:
        return self.searcher.proposals(self._assemble(voter), Votes.depth, Votes.depth)

    def _shortlists(self, voter: Voter | None) -> tuple[list[Candidates], Scout | None]:
        """What the verifier will meet in each scene; and the scout, which is trained on the way."""
        searcher = self.searcher
        if not voter:
            return [candidates.join([])] * len(searcher.task.scenes), None
        eager, per_object = self._assemble(voter.eager()), Verifying.proposals_per_object
        if not self.scouts:
            return searcher.proposals(eager, Verifying.depth, per_object), None
        peaks = searcher.proposals(eager, Scouting.depth, per_object)
        self.scouts.add_negatives(peaks, "votes")
        found = searcher.scouted(replace(eager, scout=self.scouts.fit()), peaks)
        self.scouts.add_negatives(
            [peaks[n].take(rows["proposal"]) for n, rows in enumerate(found)], "votes"
        )
        scout = self.scouts.fit()
        return searcher.scouted(replace(eager, scout=scout), peaks), scout

    def _assemble(
        self, voter: Voter | None, verifier: Verifier | None = None, scout: Scout | None = None
    ) -> Component:
        (slope, offset), plan = PRIOR, self.plan
        scoring = Scoring(slope, 0.0, offset)
        if voter and not verifier:  # -1 for clutter and 1 for an object, as an SVM would say
            per_vote = slope * 2 / voter.gap
            scoring = Scoring(0.0, per_vote, offset - slope - per_vote * voter.clutter)
        elif voter and plan.recipe.verifier and not plan.recipe.verifier.plain:
            per_vote = slope * Votes.share / voter.gap
            scoring = Scoring(slope, per_vote, offset - per_vote * voter.clutter)
        votes, mixtures = voter[:2] if voter else (None, None)
        return Component(
            scoring, votes, mixtures, verifier, scout, plan.roundness, plan.mirror_turn
        )


def _held_out(searcher: _Searcher, learners: Sequence[_ComponentLearner]) -> HeldOut:
    """What detection finds in each fold, with components that never saw it."""
    task, described = searcher.task, searcher.shared.described
    per_scene: list[list[Candidates]] = [[] for _ in task.scenes]
    can_hold_out = len(task.crops) > 1 and not task.plan.recipe.templates
    for fold in range(Sampling.folds * can_hold_out):
        taught = np.flatnonzero([(learner.objects.folds != fold).any() for learner in learners])
        search = searcher.search(
            (learners[n].refit(fold) for n in taught.tolist()), classes=task.plan.classes
        )
        for scene in task.scenes_in(fold):
            searcher.tick()
            rows = search.run(task.scenes[scene].pyramid, described[scene]).reported
            rows["component"] = taught[rows["component"]]
            per_scene[scene].append(rows.compress(task.folds(scene, rows) == fold))
    return _scored(task, [candidates.join(parts) for parts in per_scene], can_hold_out)


def _scored(task: Task, per_scene: list[Candidates], counts_objects: bool) -> HeldOut:
    rows, plan, upright = candidates.join(per_scene), task.plan, []
    for own, scene in zip(per_scene, task.scenes, strict=True):
        image = (scene.pyramid.width, scene.pyramid.height)
        upright.append(candidates.upright_boxes(own, plan.roundness).clip(0, image * 2))
    claims = ImageBoxes.stack(upright, [outlines(rows)])
    truth = ImageBoxes.stack(task.truth, task.true_corners)
    rule: Rule = "oriented" if plan.turns_freely and not plan.is_guessed else "iou"
    right = match(claims, rows["log_odds"], truth, rule) != UNMATCHED
    counted = right | ~covered(claims, ImageBoxes.stack(task.ignored))
    scores = (rows["log_odds"][counted] - PRIOR.offset) / PRIOR.slope
    objects = counts_objects * (len(truth) - sum(len(scene.copies) for scene in task.scenes))
    return HeldOut(rows.compress(counted), claims.images[counted], scores, right[counted], objects)
