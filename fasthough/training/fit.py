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
from fasthough.model import Model
from fasthough.model.class_model import ClassModel
from fasthough.model.rules import PLAIN_RULES, TEMPLATE_RULES, SearchRules
from fasthough.runtime.fitting import fitting
from fasthough.runtime.interrupts import interruptible
from fasthough.runtime.profiling import stage
from fasthough.search.scales import Target, plan_tiles
from fasthough.training.calibration import HeldOut, calibrate, recalibrated
from fasthough.training.choosing import choose
from fasthough.training.examples.inputs import Example
from fasthough.training.examples.sampling import Scene, TrainingSample, draw_sample, scenes_for
from fasthough.training.examples.screening import Census, take_census
from fasthough.training.examples.staging import lacks_background, stage_scenes
from fasthough.training.examples.task import Task
from fasthough.training.learner import Outcome, Shared, count_steps, learn
from fasthough.training.plans.plan import Plan
from fasthough.training.plans.planner import Planner
from fasthough.training.progress import Progress, Tick, map_in_steps
from fasthough.training.templates import with_templates
from fasthough.training.tuning import Grading, Staging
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
            classes = take_census(examples, recipe)
            sample = draw_sample(examples, classes, recipe, rng, report)
            classes = [kind for kind in classes if kind.name in sample.crops]
        planners = _plan_classes(classes, sample, recipe, report)
        with stage("make scenes"):
            scenes = [_class_scenes(planner, sample, rng) for planner in planners]
        shared = _share(planners, scenes, recipe, rng, report)
        outcomes = _learn_classes(planners, scenes, shared, rng, report)
        with stage("calibrate"):
            calibrations = calibrate([*map(_by_image, outcomes)], shared[0].rules.same_object)
    models = tuple(map(recalibrated, (outcome.model for outcome in outcomes), calibrations))
    models = tuple(
        with_templates(kind, outcome.task.crops, examples)
        if outcome.task.plan.has_templates
        else kind
        for kind, outcome in zip(models, outcomes, strict=True)
    )
    grades = {
        kind.name: calibrated.grade
        for kind, calibrated in zip(models, calibrations, strict=True)
        if calibrated.grade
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
    return Model(models, shared[0].codebook, shared[0].rules, _fingerprints(examples)), summary


def _plan_classes(
    classes: Sequence[Census], sample: TrainingSample, recipe: Recipe, report: Progress
) -> list[Planner]:
    def plan(kind: Census, tick: Tick) -> Planner:
        with stage("align"):
            planner = Planner(kind, sample.crops[kind.name], recipe, len(classes))
        tick()
        return planner

    return map_in_steps(plan, classes, 1, recipe.workers, "finding angles", report)


def _class_scenes(
    planner: Planner, sample: TrainingSample, rng: np.random.Generator
) -> list[Scene]:
    """The real scenes, and made ones if the class needs them."""
    plan, is_few = planner.first_plans[0], len(planner.crops) <= Staging.most_boxes
    real = scenes_for(name := plan.census.name, sample.scenes)
    if not (is_few or plan.recipe.templates or lacks_background(real)):
        return real
    free = [
        scene.pyramid for scene in real if not len(scene.example.xyxy) + len(scene.example.ignore)
    ]
    return real + stage_scenes(name, sample.crops, plan.sizes, free, rng)


def _rules(recipe: Recipe) -> SearchRules:
    changes = {
        **(TEMPLATE_RULES if recipe.templates else {}),
        **({} if recipe.examines else PLAIN_RULES),
    }
    return SearchRules(recipe.voting.levels_per_octave, recipe.voting.proposals, **changes)


def _share(
    planners: Sequence[Planner],
    scenes: Sequence[Sequence[Scene]],
    recipe: Recipe,
    rng: np.random.Generator,
    report: Progress,
) -> list[Shared]:
    """The codebook, and for each class its scenes' words, found once for all plans and rounds."""
    rules = _rules(recipe)
    if not recipe.method:
        return [Shared(None, [[] for _ in own], rules) for own in scenes]
    tasks = [
        [Task(plan, planner.crops, own) for plan in planner.first_plans]
        for planner, own in zip(planners, scenes, strict=True)
    ]
    with stage("codebook"):
        favourites = [min(own, key=lambda task: task.plan.handicap) for own in tasks]
        codebook = learn_codebook(favourites, recipe, rng)
    wanted: dict[int, tuple[Scene, set[Target]]] = {}
    for task in (task for own in tasks for task in own):
        targets = {
            Target(task.mining_sizes, poses.size, max(Layout(0, poses).radius))
            for poses in task.plan.poses
        }
        for scene in task.scenes:
            wanted.setdefault(id(scene), (scene, set()))[1].update(targets)

    turns = any(task.plan.either_way for own in tasks for task in own)
    lift = rules.lifted(bool(recipe.min_size), turns)

    def describe(job: tuple[Scene, set[Target]], tick: Tick) -> list[Features]:
        pyramid = job[0].pyramid
        tiles = plan_tiles(pyramid, codebook, [*job[1]], rules.levels_per_octave, lift)
        tick()
        return [codebook.features(pyramid, tile) for tile in tiles]

    found = map_in_steps(
        describe, [*wanted.values()], 1, recipe.workers, "finding features", report
    )
    described = dict(zip(wanted, found, strict=True))
    return [Shared(codebook, [described[id(scene)] for scene in own], rules) for own in scenes]


def _learn_classes(
    planners: Sequence[Planner],
    scenes: Sequence[Sequence[Scene]],
    shared: Sequence[Shared],
    rng: np.random.Generator,
    report: Progress,
) -> list[Outcome]:
    seeds = rng.spawn(len(planners))  # one each, so that the order of the threads does not matter
    recipe = planners[0].first_plans[0].recipe

    def learn_class(number: int, tick: Tick) -> Outcome:
        planner, own, parts = planners[number], scenes[number], shared[number]

        def learn_on(plan: Plan, chosen: Ints) -> Outcome:
            task = Task(plan, planner.crops, [own[n] for n in chosen])
            described = [parts.described[n] for n in chosen]
            return learn(task, parts._replace(described=described), seeds[number], tick)

        crops = Counter(crop.image for crop in planner.crops)
        with stage("choose"):
            objects = np.array([crops[scene.image] + len(scene.copies) for scene in own])
            return choose(planner, objects, learn_on, seeds[number])

    searches = sum(
        (len(plan.poses) + plan.is_guessed) * len(own)
        for planner, own in zip(planners, scenes, strict=True)
        for plan in planner.first_plans
    )
    steps = count_steps(recipe, searches // len(planners))
    return map_in_steps(
        learn_class, range(len(planners)), steps, recipe.workers, "learning classes", report
    )


def _by_image(outcome: Outcome) -> HeldOut:
    """With scenes numbered alike for all classes."""
    images = np.array([scene.image for scene in outcome.task.scenes])
    return outcome.held_out._replace(scenes=images[outcome.held_out.scenes])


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
    paths = [example.image for example in examples if isinstance(example.image, str | os.PathLike)]
    readable = (path for path in paths if os.path.isfile(path) and os.access(path, os.R_OK))  # noqa: PTH113
    return np.unique(np.fromiter(map(fingerprint, readable), np.uint32)) if paths else None
