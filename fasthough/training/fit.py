"""From labelled images to a model."""

import logging
from collections.abc import Sequence
from time import perf_counter

import numpy as np

from fasthough.data.settings import Recipe
from fasthough.data.summary import Summary
from fasthough.features.codebook import Codebook, Features
from fasthough.model import ClassModel, Model
from fasthough.runtime.fitting import fitting
from fasthough.runtime.interrupts import interruptible
from fasthough.runtime.profiling import stage
from fasthough.search.scales import Target, plan_tiles
from fasthough.training.calibration import HeldOut, calibrate
from fasthough.training.footprints import Layout
from fasthough.training.inputs import Example
from fasthough.training.learner import ClassLearner, count_steps, recalibrated
from fasthough.training.outline import outline_classes
from fasthough.training.progress import Progress, Tick, map_in_steps
from fasthough.training.sampling import Scene, draw_sample
from fasthough.training.task import Task
from fasthough.training.vocabulary import learn_codebook

SceneFeatures = list[tuple[Features, list[int]]]  # each tile, with the classes that it serves

_log = logging.getLogger(__name__)


@interruptible
def fit_model(
    examples: Sequence[Example], recipe: Recipe, progress: Progress | None = None
) -> tuple[Model, Summary]:
    started, rng = perf_counter(), np.random.default_rng(recipe.seed)
    report, voting = progress or (lambda *_: None), recipe.voting
    with fitting():
        with stage("sample"):
            outlines = outline_classes(examples, recipe)
            sample = draw_sample(examples, outlines, voting.object_size, rng, report)
            crops = sample.crops
            tasks = [Task(o, crops[o.name], sample.scenes) for o in outlines if o.name in crops]
        with stage("codebook"):
            codebook = learn_codebook(tasks, recipe, rng) if recipe.method else None
        features = _scene_features(tasks, codebook, recipe, report) if codebook else []
        learned = _learn_classes(tasks, codebook, features, recipe, rng, report)
        with stage("calibrate"):
            models, held_out = zip(*learned, strict=True)
            classes = tuple(map(recalibrated, models, calibrate(held_out)))

    for line in sample.left_out:
        _log.warning("left out of training: %s", line)
    model = Model(classes, codebook, voting.levels_per_octave, voting.proposals)
    counts = {name: len(found) for name, found in crops.items()}
    return model, Summary(sample.images, counts, tuple(sample.left_out), perf_counter() - started)


def _scene_features(
    tasks: Sequence[Task], codebook: Codebook, recipe: Recipe, report: Progress
) -> list[SceneFeatures]:
    """Each scene's words, found once for all classes and rounds."""
    words = len(codebook.words)
    targets = [
        Target(task.mining_sizes, task.outline.bins, max(Layout(words, task.outline.poses).radius))
        for task in tasks
    ]

    def describe(scene: Scene, tick: Tick) -> SceneFeatures:
        plan = plan_tiles(scene.pyramid, codebook, targets, recipe.voting.levels_per_octave)
        features = [(codebook.features(scene.pyramid, tile), served) for tile, served in plan]
        tick()
        return features

    return map_in_steps(describe, tasks[0].scenes, 1, recipe.workers, "finding features", report)


def _learn_classes(
    tasks: Sequence[Task],
    codebook: Codebook | None,
    features: Sequence[SceneFeatures],
    recipe: Recipe,
    rng: np.random.Generator,
    report: Progress,
) -> list[tuple[ClassModel, HeldOut]]:
    seeds = rng.spawn(len(tasks))  # one each, so that the order of the threads does not matter

    def learn(number: int, tick: Tick) -> tuple[ClassModel, HeldOut]:
        own = [[tile for tile, served in scene if number in served] for scene in features]
        return ClassLearner(tasks[number], codebook, own, recipe, seeds[number], tick).learn()

    steps = count_steps(recipe, len(tasks[0].scenes))
    return map_in_steps(learn, range(len(tasks)), steps, recipe.workers, "learning classes", report)
