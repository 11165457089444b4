"""How detection's cost grows with threads, pixels and classes, and what the profiler adds."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from timeit import repeat

from bench.datasets import load
from bench.report import Options, milliseconds, ratio, table
from bench.subjects import TYPICAL, VGA, collage, fitted, frames, run_all, time_per_image, typical
from bench.wide import MIN_SIZE, teapots
from fasthough import Detector, profile
from fasthough.data.arrays import Bytes
from fasthough.evaluation.timing import time_interleaved
from fasthough.io.images import ImageLike
from fasthough.model.class_model import ClassModel
from fasthough.runtime.profiling import stage

SHORT_TASK_REPEATS = 5  # times as many repeats, where a pass takes milliseconds


def threads(options: Options) -> Iterator[str]:
    """Two threads against one"""
    detectors = {f"{jobs}": copy.copy(typical()).set_params(n_jobs=jobs) for jobs in (1, 2)}
    paths = [sample.path for sample in load(TYPICAL).test]

    def stream(detector: Detector, images: Sequence[ImageLike]) -> None:
        list(detector.detect_many(images))

    runners = {jobs: detector.detect for jobs, detector in detectors.items()}
    repeats = options.repeats * SHORT_TASK_REPEATS
    cases = {"one 1920x1080 image": time_per_image(runners, [collage(1920, 1080)] * 5, repeats)}
    runners = {jobs: partial(detect, min_size=24) for jobs, detect in runners.items()}
    cases["the same, from 24 px"] = time_per_image(runners, [collage(1920, 1080)], repeats)
    sources: dict[str, Sequence[ImageLike]] = {"files": paths, "arrays": frames(len(paths))}
    for kind, images in sources.items():
        tasks = {jobs: partial(stream, detector, images) for jobs, detector in detectors.items()}
        cases[f"`detect_many` over {len(images)} {kind}"] = time_interleaved(
            tasks, repeats=options.repeats
        )
    rows = ([name, *map(milliseconds, t.values()), ratio(*t.values())] for name, t in cases.items())
    yield table(["", "ms, `n_jobs=1`", "ms, `n_jobs=2`", "faster"], rows)


def pixels(options: Options) -> Iterator[str]:
    """Time per pixel at 11 megapixels

    36 frames of 640x480 one by one, and the same frames joined into one image.
    """
    detect, side = typical().detect, 6
    tasks: dict[str, Callable[[], object]] = {
        "apart": partial(run_all, detect, frames(side**2)),
        "joined": partial(detect, collage(side * VGA[0], side * VGA[1])),
    }
    apart, joined = time_interleaved(tasks, repeats=options.repeats * SHORT_TASK_REPEATS).values()
    row = [milliseconds(apart), milliseconds(joined), ratio(joined, apart)]
    yield table(["ms, 36 frames", "ms, 3840x2880", "time per pixel"], [row])


def classes(options: Options) -> Iterator[str]:
    """Many classes against one

    Twelve chess classes against their black pawns alone, for sizes 90 to 300; and fifty copies of
    the mugs against one.
    """

    def runners(
        detector: Detector, **cases: Sequence[ClassModel]
    ) -> dict[str, Callable[[Bytes], object]]:
        parts = {name: copy.copy(detector) for name in cases}
        for name, part in parts.items():
            part.model_ = replace(detector.model_, classes=tuple(cases[name]))
        return {name: part.detect for name, part in parts.items()}

    chess, mugs = copy.copy(fitted(load("chess"))).set_params(min_size=90, max_size=300), typical()
    pawns = [kind for kind in chess.model_.classes if kind.name == "black-pawn"]
    copies = [replace(mugs.model_.classes[0], name=str(number)) for number in range(50)]
    races = {
        "chess": (
            runners(chess, many=chess.model_.classes, one=pawns),
            load("chess").test_images[::4],
        ),
        "mugs": (runners(mugs, many=copies, one=copies[:1]), frames(20)),
    }
    times = {name: time_per_image(*race, options.repeats).values() for name, race in races.items()}
    rows = ([name, *map(milliseconds, both), ratio(*both)] for name, both in times.items())
    yield table(["", "ms, all", "ms, one", "cost"], rows)


def fitting(options: Options) -> Iterator[str]:
    """Fit time by the number of classes

    Generated scenes, eight boxes to a class, so that the images grow with the classes. Once.
    """
    Detector(min_size=MIN_SIZE).fit(*teapots(8))  # compiles
    few, many = (
        Detector(min_size=MIN_SIZE).fit(*teapots(8 * count, count)).summary_.seconds
        for count in (25, 100)
    )
    row = [f"{few:.0f}", f"{many:.0f}", f"{many / few:.2f}x"]
    yield table(["s, 25 classes", "s, 100 classes", "cost"], [row])


def profiler(options: Options) -> Iterator[str]:
    """The profiler's cost

    When off, it is too small to see as a difference: it is the stages that a 640x480 frame passes
    through, times the time of one idle stage.
    """
    detect, images, calls = typical().detect, frames(30), 100_000

    def profiled(image: Bytes) -> int:
        with profile() as stages:
            detect(image)
        return len(stages.spans)

    repeats = options.repeats * SHORT_TASK_REPEATS
    off, on = time_per_image({"off": detect, "on": profiled}, images, repeats).values()
    spans = fmean(map(profiled, images))
    idle = (
        min(repeat("with stage('idle', 0): pass", globals={"stage": stage}, number=calls)) / calls
    )
    costs = [f"{spans * idle / off.median:.2%}", f"{on.median / off.median - 1:.1%}"]
    row = [milliseconds(off), f"{spans:.0f}", f"{idle * 1e9:.0f}", *costs]
    yield table(["ms a frame", "stages", "ns an idle stage", "cost when off", "when on"], [row])
