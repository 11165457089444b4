"""From labelled images to a model."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from fasthough.arrays import Floats
from fasthough.checks import require
from fasthough.features.codebook import Codebook, Features
from fasthough.model import MAX_CLASSES, ClassModel, Model
from fasthough.profiling import stage
from fasthough.search.scales import Target, plan_tiles
from fasthough.settings import Recipe
from fasthough.threads import map_threads
from fasthough.training.calibration import HeldOut, calibrate
from fasthough.training.footprints import Layout
from fasthough.training.inputs import Example
from fasthough.training.learner import ClassLearner, recalibrated
from fasthough.training.outline import Outline, outline_class, plausible
from fasthough.training.sampling import draw_sample
from fasthough.training.task import Task
from fasthough.training.vocabulary import learn_codebook

Progress = Callable[[str, int, int], None]
Result = TypeVar("Result")

_log = logging.getLogger(__name__)
# BLAS is held to one thread, so that the model does not depend on the machine's cores. That
# limit is the process's: fits take turns, or one would restore what another had set.
_one_fit = threading.RLock()


@dataclass(frozen=True)
class Summary:
    """What a fit learned from.

    Attributes:
        images: how many were read.
        boxes: how many of each class were learned from.
        left_out: a line for each thing that was not.
    """

    images: int
    boxes: dict[str, int]
    left_out: tuple[str, ...]
    seconds: float


def fit_model(
    examples: Sequence[Example], recipe: Recipe, progress: Progress | None = None
) -> tuple[Model, Summary]:
    started, rng = perf_counter(), np.random.default_rng(recipe.seed)
    report = progress or (lambda *_: None)
    with _one_fit, threadpool_limits(1, "blas"):
        with stage("sample"):
            outlines = _outline_classes(examples, recipe)
            size, reading = recipe.voting.object_size, partial(report, "reading images")
            sample = draw_sample(examples, outlines, size, rng, reading)
            crops = {name: found for name, found in sample.crops.items() if found}
            require(crops, "; ".join(["no box can be learned from", *sample.left_out[:3]]))
            tasks = [Task(o, crops[o.name], sample.scenes) for o in outlines if o.name in crops]
        with stage("codebook"):
            codebook = learn_codebook(tasks, recipe, rng) if recipe.method else None
        features = _scene_features(tasks, codebook, recipe, report) if codebook else []
        seeds = rng.spawn(len(tasks))

        def learn_class(number: int) -> tuple[ClassModel, HeldOut]:
            own = [[tile for tile, served in scene if number in served] for scene in features]
            return ClassLearner(tasks[number], codebook, own, recipe, seeds[number]).learn()

        learned = _map_reporting(
            learn_class, len(tasks), recipe, partial(report, "learning classes")
        )
        with stage("calibrate"):
            fitted = calibrate([held_out for _, held_out in learned])
            classes = [
                recalibrated(one, *fit) for (one, _), fit in zip(learned, fitted, strict=True)
            ]

    labelled = {name for example in examples for name in example.labels.tolist()}
    unlearned = [
        f"the class {name}: none of its boxes is usable" for name in sorted(labelled - set(crops))
    ]
    for line in (left_out := (*sample.left_out, *unlearned)):
        _log.warning("left out of training: %s", line)
    model = Model(
        tuple(classes), codebook, recipe.voting.levels_per_octave, recipe.voting.proposals
    )
    counts = {name: len(found) for name, found in crops.items()}
    return model, Summary(sample.images, counts, left_out, perf_counter() - started)


def _outline_classes(examples: Sequence[Example], recipe: Recipe) -> list[Outline]:
    by_class: dict[str, list[Floats]] = {}
    for example in examples:
        usable = plausible(example.xyxy)
        for name in set(example.labels[usable].tolist()):
            by_class.setdefault(name, []).append(example.xyxy[usable & (example.labels == name)])
    require(
        by_class, "every box is under 6 pixels; boxes are x1, y1, x2, y2 in pixels, not fractions"
    )
    require(
        len(by_class) <= MAX_CLASSES, f"{len(by_class)} classes is over the limit of {MAX_CLASSES}"
    )
    return [outline_class(name, by_class[name], recipe, len(by_class)) for name in sorted(by_class)]


def _scene_features(
    tasks: Sequence[Task], codebook: Codebook, recipe: Recipe, report: Progress
) -> list[list[tuple[Features, list[int]]]]:
    """Each scene's tiles as words, found once for all rounds, with the classes that each serves."""
    scenes, words = tasks[0].scenes, len(codebook.words)
    targets = [
        Target(task.mining_sizes, task.outline.bins, max(Layout(words, task.outline.poses).radius))
        for task in tasks
    ]

    def describe(number: int) -> list[tuple[Features, list[int]]]:
        pyramid = scenes[number].pyramid
        plan = plan_tiles(pyramid, codebook, targets, recipe.voting.levels_per_octave)
        return [(codebook.features(pyramid, tile), served) for tile, served in plan]

    return _map_reporting(describe, len(scenes), recipe, partial(report, "finding features"))


def _map_reporting(
    work: Callable[[int], Result], count: int, recipe: Recipe, report: Callable[[int, int], None]
) -> list[Result]:
    """`work` for each number, with progress reported from the calling thread only."""
    caller = threading.get_ident()
    finished: list[int] = []

    def step(number: int) -> Result:
        if threading.get_ident() == caller:
            report(len(finished), count)
        result = work(number)
        finished.append(number)
        return result

    results = map_threads(step, range(count), recipe.workers)
    report(count, count)
    return results
