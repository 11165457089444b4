"""Speed against dlib, OpenCV and our own sliding window."""

import platform
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean
from time import process_time

import fasthough
from bench.datasets import ETHZ, SHAPES, Benchmark, load
from bench.report import Options, milliseconds, percent, ratio, table
from bench.subjects import fitted, python, scratch, time_per_image
from fasthough.api.estimator import Estimator
from fasthough.evaluation.timing import describe_machine

TIMED_IMAGES = 30  # about; spread evenly over a test set
SLIDING_REPEATS = 2  # at most: a pass at the finest stride takes ten seconds
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2,+f16c,+lzcnt,+movbe,+popcnt,-avx512f",
}


def peers(options: Options) -> Iterator[str]:
    """Detection against dlib and OpenCV

    Objects from 64 px; one thread; about 30 decoded test images, interleaved. Each peer has one
    filter of 64x64 pixels' area and no upsampling. All are timed at their ordinary thresholds, so
    no flood of boxes slows a peer. AP is of whole curves on the whole test set. For grey, all
    three are trained on grey.
    """
    colour = [load(name) for name in options.among(SHAPES)]
    both = [*colour, *(replace(benchmark, grey=True) for benchmark in colour)]
    if both:
        yield _race(
            {benchmark: fitted(benchmark) for benchmark in both},
            ["dlib", "OpenCV"],
            options.repeats,
        )


def avx2(options: Options) -> Iterator[str]:
    """Built for AVX2 only

    The same models in colour, in a process whose kernels are compiled for Haswell.
    """
    if platform.machine() not in ("x86_64", "AMD64"):
        yield "This processor has no AVX2."
    elif names := options.among(SHAPES):
        with scratch() as folder:
            paths = [folder / f"{name}.npz" for name in names]
            for path in paths:
                fitted(load(path.stem)).save(path)
            yield python("-m", __name__, options.repeats, *paths, **AVX2).stdout.rstrip()


def sliding(options: Options) -> Iterator[str]:
    """Detection against our sliding window

    `fasthough.compare`, on the whole test set, against the fastest sliding window, plain or
    refined, that is at most two points of AP behind. Where a row says that none is, it is against
    the fastest within two points of the best of them.
    """
    rows = []
    for benchmark in map(load, options.among(SHAPES)):
        test, repeats = benchmark.test, min(options.repeats, SLIDING_REPEATS)
        found = fasthough.compare(
            benchmark.train, test, repeats=repeats, min_size=benchmark.min_size
        )
        ours, other = found.two_stage, found.opponent
        cells = [
            percent(ours.ap),
            milliseconds(ours.time),
            percent(other.ap),
            milliseconds(other.time),
        ]
        opponent = f"{other.stride:g}{', refined' * other.refine}"
        opponent += "" if found.is_matched else " (none is as accurate)"
        gains = [f"{found.window_ratio(other):.0f}x", ratio(other.time, ours.time)]
        rows.append([benchmark.name, *cells, opponent, *gains])
    header = ["", "AP", "ms", "sliding AP", "sliding ms", "stride", "fewer windows", "faster"]
    yield table(header, rows)


def fit(options: Options) -> Iterator[str]:
    """Training against dlib

    CPU seconds on one thread, compiled already. dlib has an 80x80 window and C = 10; its time is
    that of its cached filter, unless `--retrain` is given.
    """
    from bench.fhog import train_fhog
    from bench.peers import FIT_SETTING, dlib_filter, training_scenes

    seconds = {}
    for benchmark in map(load, options.among(ETHZ)):
        fitted(benchmark)  # compiles
        started = process_time()
        benchmark.fit(fasthough.Detector())
        ours = process_time() - started
        if options.retrain:
            scenes = training_scenes(benchmark, benchmark.name, FIT_SETTING.window)
            peer = train_fhog(scenes, FIT_SETTING)
        else:
            peer = dlib_filter(benchmark, benchmark.name, FIT_SETTING)
        seconds[benchmark.name] = ours, peer.fit_seconds
    if seconds:
        seconds["sum"] = sum(s[0] for s in seconds.values()), sum(s[1] for s in seconds.values())
    rows = ([name, f"{a:.2f}", f"{b:.2f}", f"{b / a:.2f}x"] for name, (a, b) in seconds.items())
    yield table(["", "seconds", "dlib's seconds", "faster"], rows)


def _race(detectors: Mapping[Benchmark, Estimator], rivals: Sequence[str], repeats: int) -> str:
    from bench.peers import racers

    rows, gains = [], []
    for benchmark, detector in detectors.items():
        trained, images = racers(benchmark), benchmark.test_images
        runners = {"ours": detector.detect, **{name: trained[name][0] for name in rivals}}
        times = time_per_image(runners, images[:: len(images) // TIMED_IMAGES], repeats)
        row = [benchmark.name + ", grey" * benchmark.grey]
        row += percent(benchmark.score(benchmark.detect(detector)).ap), milliseconds(times["ours"])
        for name in rivals:
            row += percent(trained[name][1]), milliseconds(times[name])
            row.append(ratio(times[name], times["ours"]))
        rows.append(row)
        gains.append([times[name].median / times["ours"].median for name in rivals])
    means = (f"{geometric_mean(column):.2f}x" for column in zip(*gains, strict=True))
    rows.append(["geometric mean", "", "", *(cell for mean in means for cell in ("", "", mean))])
    columns = (title for name in rivals for title in (f"{name} AP", f"{name} ms", "faster"))
    return table(["", "AP", "ms", *columns], rows)


if __name__ == "__main__":  # the process that `avx2` starts: repeats, then model files
    models = {load(Path(path).stem): fasthough.load(path) for path in sys.argv[2:]}
    print(f"{describe_machine()}.\n\n{_race(models, ['dlib'], int(sys.argv[1]))}")
