"""From labelled images to a model."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from time import perf_counter

import numpy as np

from fasthough.data.arrays import Ints
from fasthough.data.dataset import fingerprint
from fasthough.data.settings import Recipe
from fasthough.data.summary import Choice, Grade, Summary
from fasthough.features.codebook import Features
from fasthough.model import ClassModel, Model
from fasthough.model.rules import SearchRules
from fasthough.runtime.fitting import fitting
from fasthough.runtime.interrupts import interruptible
from fasthough.runtime.profiling import stage
from fasthough.search.scales import Target, plan_tiles
from fasthough.training.calibration import calibrate, recalibrated
from fasthough.training.choosing import choose
from fasthough.training.examples.inputs import Example
from fasthough.training.examples.sampling import Scene, TrainingSample, draw_sample
from fasthough.training.examples.screening import Census, take_census
from fasthough.training.examples.task import Task
from fasthough.training.learner import Outcome, Shared, count_steps, learn
from fasthough.training.plans.plan import Plan
from fasthough.training.plans.planner import Planner
from fasthough.training.progress import Progress, Tick, map_in_steps
from fasthough.training.tuning import Grading
from fasthough.training.votes.footprints import Layout
from fasthough.training.votes.vocabulary import learn_codebook

_log = logging.getLogger(__name__)


@interruptible
def fit_model(
    examples: Sequence[Example], recipe: Recipe, progress: Progress | None = None
) -> tuple[Model, Summary]:
    started, rng = perf_counter(), np.random.default_rng(recipe.seed)
    report = progress or (lambda *_: None)
    with fitting():
        with stage("sample"):
            classes = take_census(examples, recipe.min_size)
            sample = draw_sample(examples, classes, recipe, rng, report)
            classes = [kind for kind in classes if kind.name in sample.crops]
        planners = _plan_classes(classes, sample, recipe, report)
        shared = _share(planners, sample, recipe, rng, report)
        outcomes = _learn_classes(planners, sample, shared, rng, report)
        with stage("calibrate"):
            calibrations = calibrate([one.held_out for one in outcomes], shared.rules.same_object)
    models = tuple(map(recalibrated, (outcome.model for outcome in outcomes), calibrations))
    grades = {
        kind.name: one.grade for kind, one in zip(models, calibrations, strict=True) if one.grade
    }
    summary = Summary(
        images=sample.images,
        boxes={name: len(crops) for name, crops in sample.crops.items()},
        left_out=tuple(sample.left_out),
        seconds=perf_counter() - started,
        held_out=grades,
        choices={kind.name: _choice(kind) for kind in models},
        warnings=tuple(_failure(*item) for item in grades.items() if item[1].ap < Grading.least_ap),
    )
    for line in (
        *(f"left out of training: {line}" for line in summary.left_out),
        *summary.warnings,
    ):
        _log.warning("%s", line)
    return Model(models, shared.codebook, shared.rules, _fingerprints(examples)), summary


def _plan_classes(
    classes: Sequence[Census], sample: TrainingSample, recipe: Recipe, report: Progress
) -> list[Planner]:
    def plan(kind: Census, tick: Tick) -> Planner:
        with stage("align"):
            planner = Planner(kind, sample.crops[kind.name], recipe, len(classes))
        tick()
        return planner

    return map_in_steps(plan, classes, 1, recipe.workers, "finding angles", report)


def _share(
    planners: Sequence[Planner],
    sample: TrainingSample,
    recipe: Recipe,
    rng: np.random.Generator,
    report: Progress,
) -> Shared:
    """The codebook, and each scene's words, found once for all classes, plans and rounds."""
    rules = SearchRules(recipe.voting.levels_per_octave, recipe.voting.proposals)
    if not recipe.method:
        return Shared(None, [[] for _ in sample.scenes], rules)
    tasks = [[Task(plan, one.crops, sample.scenes) for plan in one.first_plans] for one in planners]
    with stage("codebook"):
        codebook = learn_codebook([own[-1] for own in tasks], recipe, rng)
    targets = [
        Target(task.mining_sizes, poses.size, max(Layout(0, poses).radius))
        for own in tasks
        for task in own
        for poses in task.plan.poses
    ]

    def describe(scene: Scene, tick: Tick) -> list[Features]:
        tiles = plan_tiles(scene.pyramid, codebook, targets, rules.levels_per_octave)
        tick()
        return [codebook.features(scene.pyramid, tile) for tile in tiles]

    described = map_in_steps(describe, sample.scenes, 1, recipe.workers, "finding features", report)
    return Shared(codebook, described, rules)


def _learn_classes(
    planners: Sequence[Planner],
    sample: TrainingSample,
    shared: Shared,
    rng: np.random.Generator,
    report: Progress,
) -> list[Outcome]:
    seeds = rng.spawn(len(planners))  # one each, so that the order of the threads does not matter
    recipe = planners[0].first_plans[0].recipe

    def learn_class(number: int, tick: Tick) -> Outcome:
        planner = planners[number]

        def learn_on(plan: Plan, scenes: Ints) -> Outcome:
            task = Task(plan, planner.crops, [sample.scenes[n] for n in scenes])
            described = [shared.described[n] for n in scenes]
            return learn(task, shared._replace(described=described), seeds[number], tick)

        crops = Counter(crop.image for crop in planner.crops)
        with stage("choose"):
            objects = np.array([crops[scene.image] for scene in sample.scenes])
            return choose(planner, objects, learn_on, seeds[number])

    trainings = sum(
        len(plan.poses) + plan.is_guessed for one in planners for plan in one.first_plans
    )
    steps = count_steps(recipe, len(sample.scenes)) * trainings // len(planners)
    return map_in_steps(
        learn_class, range(len(planners)), steps, recipe.workers, "learning classes", report
    )


def _choice(kind: ClassModel) -> Choice:
    orientations = kind.components[0].orientations
    return Choice(str(orientations), orientations.mirror, len(kind.components))


def _failure(name: str, grade: Grade) -> str:
    return (
        f"the class {name} learned next to nothing: its AP on held-out objects is "
        f"{100 * grade.ap:.0f}. Likely causes: boxes that are not on the objects (drawn at another "
        "scale, with x and y swapped, or as x, y, width, height), many objects without a box, or "
        "too few boxes of objects that differ widely"
    )


def _fingerprints(examples: Sequence[Example]) -> Ints | None:
    paths = [one.image for one in examples if isinstance(one.image, str | os.PathLike)]
    readable = (path for path in paths if os.path.isfile(path) and os.access(path, os.R_OK))  # noqa: PTH113
    return np.unique(np.fromiter(map(fingerprint, readable), np.uint32)) if paths else None
