"""The field jobs: real data as users bring it, much of it at any angle."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

import numpy as np

from bench import trials
from bench.datasets import FIELD, ORIENTED, Benchmark, load, outlines
from bench.report import Options, main, milliseconds, percent, ratio, table
from bench.reproduction import dlib_outcome
from bench.subjects import time_per_image
from bench.trials import Design
from fasthough import Detections, Detector
from fasthough.data import boxes
from fasthough.data.arrays import Floats
from fasthough.data.summary import Summary
from fasthough.evaluation.matching import UNMATCHED, ImageBoxes, match

CLOSE_DEGREES = 5


def jobs(options: Options) -> Iterator[str]:
    """The field jobs at the defaults

    Mean AP at IoU 0.5, of turned rectangles where the labels are corners. What `fit` chose is
    counted over classes and seeds. Times are on one core.
    """
    names, rows = options.among(FIELD), []
    trials.run_together([Design()], names, options)
    for name in names:
        outcomes = [outcome for (outcome,) in trials.outcomes(Design(), [name], options)]
        fits = [outcome.summary for outcome in outcomes if outcome.summary]
        seconds = fmean(fit.seconds for fit in fits)
        times = [f"{seconds:.1f}", f"{fmean(map(trials.milliseconds, outcomes)):.1f}"]
        f1 = (fmean(o.default_f1 for o in outcomes), fmean(map(trials.best_f1, outcomes)))
        rows.append(
            [name, percent(*map(trials.ap, outcomes)), *map(percent, f1), _choices(fits), *times]
        )
    yield table(
        ["job", "AP", "F1 by default", "best F1", "chosen", "s to fit", "ms an image"], rows
    )


def counts(options: Options) -> Iterator[str]:
    """Counting pills

    Test images whose count is exact, at the default threshold.
    """
    for benchmark in map(load, options.among(["pills"])):
        exact = []
        for seed in range(options.seeds):
            detector = Design().fit(benchmark.name, seed)
            pairs = zip(benchmark.test_images, benchmark.test, strict=True)
            exact.append(sum(len(detector.detect(image)) == len(own.xyxy) for image, own in pairs))
        yield table(
            ["images", "exact, by seed"], [[len(benchmark.test), ", ".join(map(str, exact))]]
        )


def dlib(options: Options) -> Iterator[str]:
    """dlib on the jobs with upright labels

    The better of two settings, chosen on the test part. It has no notion of an angle.
    """
    names = options.among(name for name in FIELD if name not in ORIENTED)
    yield table(
        ["job", "dlib's AP"], ([name, percent(trials.ap(dlib_outcome(name)))] for name in names)
    )


def angles(options: Options) -> Iterator[str]:
    """The screws' angles

    Of the hits at the default thresholds, head told from tip.
    """
    for benchmark in map(load, options.among(["screws"])):
        detectors = (Design().fit(benchmark.name, seed) for seed in range(options.seeds))
        errors = [
            angle_errors(benchmark, [*map(detector.detect, benchmark.test_images)])
            for detector in detectors
        ]
        close = percent(*(float(np.mean(own <= CLOSE_DEGREES)) for own in errors))
        row = [f"{fmean(map(len, errors)):.0f}", close, f"{np.median(np.hstack(errors)):.1f}"]
        yield table(["hits", f"% within {CLOSE_DEGREES} degrees", "median error"], [row])


def circle(options: Options) -> Iterator[str]:
    """The full circle against `rotation=False`

    Both are trained on the same labels, without mirror images, and timed in interleaved passes.
    """
    rows = []
    for benchmark in map(load, options.among((*ORIENTED, "planes", "cards"))):
        runners = {
            str(rotation): benchmark.fit(Detector(rotation=rotation, mirror=False)).detect
            for rotation in (True, False)
        }
        times = time_per_image(runners, benchmark.test_images, options.repeats).values()
        rows.append([benchmark.name, *map(milliseconds, times), ratio(*times)])
    yield table(["job", "ms, any angle", "ms, upright", "cost"], rows)


def weights(options: Options) -> Iterator[str]:
    """Max-margin weights against uniform ones

    Mean AP, with the verifier.
    """
    names, designs = options.among(FIELD), (Design("m2ht"), Design("uniform"))
    trials.run_together(designs, names, options)
    rows = (
        [
            name,
            *(percent(*trials.per_seed(trials.ap, design, [name], options)) for design in designs),
        ]
        for name in names
    )
    yield table(["job", "m2ht", "uniform"], rows)


def angle_errors(benchmark: Benchmark, found: list[Detections]) -> Floats:
    """The degrees by which each detection that matches an object of its class is off."""
    claims = ImageBoxes.stack([f.xyxy for f in found], [f.corners for f in found])
    drawn = [boxes.as_corners(outlines(sample)) for sample in benchmark.test]
    truth = ImageBoxes.stack([sample.xyxy for sample in benchmark.test], drawn)
    labels, scores = np.hstack([f.labels for f in found]), np.hstack([f.scores for f in found])
    true_labels, errors = np.hstack([sample.labels for sample in benchmark.test]), []
    for name in benchmark.train.classes:
        own, objects = claims[labels == name], truth[true_labels == name]
        taken = match(own, scores[labels == name], objects, "oriented")
        hits = taken != UNMATCHED
        errors.append(boxes.angles(own.corners[hits]) - boxes.angles(objects.corners[taken[hits]]))
    return abs(boxes.wrapped(np.hstack(errors)))


def _choices(fits: list[Summary]) -> str:
    counts = Counter(
        rotation + ", mirrored" * mirror + f", {components} views" * (components > 1)
        for fit in fits
        for rotation, mirror, components in fit.choices.values()
    )
    return "; ".join(f"{choice} ({count})" for choice, count in counts.most_common())


SECTIONS = (jobs, counts, dlib, angles, circle, weights)

if __name__ == "__main__":
    main(SECTIONS)
