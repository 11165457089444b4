"""Train one plan: each component's votes, then its verifier, then all on held-out objects."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fasthough.data import candidates
from fasthough.data.arrays import Candidates
from fasthough.data.settings import Recipe
from fasthough.evaluation.matching import UNMATCHED, ImageBoxes, Rule, covered, match
from fasthough.features.codebook import Codebook, Features
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.overlap import outlines
from fasthough.model import Model
from fasthough.model.class_model import ClassModel
from fasthough.model.component import Component, Scoring
from fasthough.model.rules import SearchRules
from fasthough.runtime.profiling import stage
from fasthough.search.pipeline import Search
from fasthough.search.proposing import scouted
from fasthough.search.suppression import distinct, suppress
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

    def search(self, components: Iterable[Component], **options: Any) -> Search:
        model = Model((self.class_model(components),), self.shared.codebook, self.shared.rules)
        recipe = self.task.plan.recipe
        return Search(model, 0.0, stride=recipe.stride, refine=recipe.refine, **options)

    def peaks(self, component: Component) -> list[Candidates]:
        """Each scene's peaks, as many as a scout would see."""
        search = self._mining(component, 1.0)
        return self._each_scene(search.peaks, self.shared.described)

    def best(self, peaks: list[Candidates], depth: float, per_object: int) -> list[Candidates]:
        """So many budgets of each scene's, and so many more for each object, without repeats."""
        rules, found = self.shared.rules, []
        for rows, scene, truth in zip(peaks, self.task.scenes, self.task.truth, strict=True):
            area = scene.pyramid.width * scene.pyramid.height
            most = rules.budget(area, self.task.mining_sizes[0], 1, depth) + per_object * len(truth)
            found.append(
                distinct(candidates.best_first(rows, "scout", 4 * most), "scout", rules)[:most]
            )
        return found

    def scouted(self, component: Component, peaks: list[Candidates]) -> list[Candidates]:
        """Each scene's peaks that the component's scout passes."""
        model, sizes = self.search([component]).model, self.task.mining_sizes
        return self._each_scene(lambda image, own: scouted(model, 0, image, own, sizes), peaks)

    def verified(self, component: Component, proposals: list[Candidates]) -> list[Candidates]:
        """Each scene's candidates, without near repeats."""
        search = self._mining(component, Verifying.depth)

        def look(image: Pyramid, rows: Candidates) -> Candidates:
            rows = search.propose(image) if search.stride else rows
            if search.refine or not search.stride:
                rows = search.verification(image).settled(rows, [search.budget(image)])
            return suppress(rows, "verifier", Verifying.same_negative)

        return self._each_scene(look, proposals)

    def _each_scene(
        self, work: Callable[[Pyramid, Any], Candidates], inputs: Sequence[Any]
    ) -> list[Candidates]:
        found = []
        for scene, own in zip(self.task.scenes, inputs, strict=True):
            self.tick()
            found.append(work(scene.pyramid, own))
        return found

    def _mining(self, component: Component, effort: float) -> Search:
        return self.search(
            [component], min_size=self.task.mining_sizes[0], effort=effort, mining=True
        )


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
            if codebook and self.verifiers and (task.plan.either_way or task.plan.recipe.examines):
                shape = (self.verifiers.aspect, self.verifiers.hog.context)
                self.scouts = ScoutTrainer(task, self.objects, *shape, rng)

    def train(self) -> Component:
        with stage("mine votes"):
            voter = self.votes.train(self._false_peaks) if self.votes else None
        if not self.verifiers:
            return self._assemble(voter)
        with stage("mine verifier"):
            proposals, scout = self._shortlists(voter)

            def train(trainer: VerifierTrainer) -> Verifier:
                return trainer.train(
                    lambda verifier: self.searcher.verified(
                        self._assemble(voter, verifier), proposals
                    ),
                    proposals if scout else None,
                )

            verifier, old = train(self.verifiers), self.verifiers
            if old.met_look_alikes and voter:  # a finer window would halve a scan's speed
                self.verifiers = VerifierTrainer(
                    old.task, self.objects, old.settings, old.rng, fine=True
                )
                verifier = train(self.verifiers)
        return self._assemble(voter, verifier, scout)

    def refit(self, without_fold: int) -> Component:
        voter = self.votes.fit(without_fold) if self.votes else None
        return self._assemble(
            voter,
            self.verifiers.fit(without_fold) if self.verifiers else None,
            self.scouts.fit(voter, without_fold) if self.scouts and voter else None,
        )

    def _false_peaks(self, voter: Voter) -> list[Candidates]:
        return self.searcher.best(
            self.searcher.peaks(self._assemble(voter)), Votes.depth, Votes.depth
        )

    def _shortlists(self, voter: Voter | None) -> tuple[list[Candidates], Scout | None]:
        """What the verifier will meet in each scene; and the scout, which is trained on the way."""
        searcher, scouts = self.searcher, self.scouts
        if not voter:
            return [candidates.join([])] * len(searcher.task.scenes), None
        eager = self._assemble(voter.eager())
        passed = peaks = searcher.peaks(eager)
        scout = None
        if scouts:
            for _ in range(Scouting.rounds):
                scouts.add_negatives(passed)
                scout = scouts.linear(voter)
                lenient = replace(scout, looks=scout.looks - (Scouting.leniency, 0, 0))
                passed = searcher.scouted(replace(eager, scout=lenient), peaks)
            scout = scout and scouts.with_machine(scout, voter)
        return searcher.best(passed, Verifying.depth, Verifying.proposals_per_object), scout

    def _assemble(
        self, voter: Voter | None, verifier: Verifier | None = None, scout: Scout | None = None
    ) -> Component:
        plan, scoring = self.plan, Scoring(1.0, 0.0, 0.0)
        if voter and not verifier:  # -1 for clutter and 1 for an object, as an SVM would say
            scoring = Scoring(0.0, 2 / voter.gap, -1 - 2 * voter.clutter / voter.gap)
        elif plan.recipe.examines:
            per_vote = clutter = 0.0
            if voter and not plan.has_templates:  # beside an exact match, votes are only noise
                per_vote, clutter = Votes.share * plan.vote_trust / voter.gap, voter.clutter
            per_size = 0.0 if plan.recipe.templates else Verifying.per_size
            usual = max(float(np.quantile(candidates.sizes(plan.placements), Verifying.usual)), 1.0)
            scoring = Scoring(1.0, per_vote, -per_vote * clutter, 0.0, per_size, usual)
        votes, mixtures = voter[:2] if voter else (None, None)
        return Component(
            scoring.scaled(*PRIOR),
            votes,
            mixtures,
            verifier,
            scout,
            plan.roundness,
            plan.mirror_turn,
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
