"""Learning from one picture: accuracy, the precision of the pose, and speed."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image, ImageDraw

from bench.datasets import decoded, folder, load, outlines
from bench.matchers import best_corrmatch, yardstick
from bench.report import Options, main, milliseconds, percent, ratio, table
from fasthough import Detections, Detector, Sample
from fasthough.data import boxes
from fasthough.data.arrays import Bytes, Floats, Mask
from fasthough.evaluation.curves import Curve
from fasthough.evaluation.timing import time_interleaved

OBJECTS = {"clip": 4, "led": 36, "part": 15, "chip": 1}  # in each scene
RACED = ("clip", "led", "part")
SCENE_LEEWAY, SCREW_LEEWAY = 0.05, 0.08  # of the template's size
HIT_DISTANCE, HIT_DEGREES = 0.15, 10  # the distance is a share of the screw's length
CHIP, TRIALS, MOST_SHIFT, NOISE = np.array([160, 150, 400, 310]), 20, 20, 2
# A tennis court in feet, from its centre: to the baseline, service line and both sidelines.
BASELINE, SERVICE_LINE, DOUBLES, SINGLES = 39, 21, 18, 13.5
DRAWING, PIXELS_A_FOOT = (260, 130), 3.25


def screws(options: Options) -> Iterator[str]:
    """Screws from one crop a type

    AP on the other 19 images, within 8% of the crop's size. A hit has its centre within 15% of
    the screw's length, and its angle within 10 degrees.
    """
    crops = sorted(folder("templates").glob("type_*-from-*.png"))
    aps = np.array([[_screw_ap(crop, seed) for seed in range(options.seeds)] for crop in crops])
    rows = [[crop.stem, percent(*own)] for crop, own in zip(crops, aps, strict=True)]
    yield table(["crop", "AP"], [*rows, ["mean", percent(*aps.mean(axis=0))]])


def scenes(options: Options) -> Iterator[str]:
    """The four scenes

    Detections at the default threshold, for each seed, within 5% of the template's size. Fits
    are on one core, compiled already.
    """
    _fitted(_pair("clip")[0], SCENE_LEEWAY)  # compiles
    rows = []
    for name, objects in OBJECTS.items():
        template, scene = _pair(name)
        detectors = [_fitted(template, SCENE_LEEWAY, seed) for seed in range(options.seeds)]
        found = ", ".join(str(len(detector.detect(scene))) for detector in detectors)
        rows.append([name, objects, found, f"{fmean(d.summary_.seconds for d in detectors):.1f}"])
    yield table(["scene", "objects", "found", "s to fit"], rows)


def precision(options: Options) -> Iterator[str]:
    """The precision of the pose

    A crop of the chip, in its scene turned and shifted 20 times, with noise. Mean errors of the
    best detection, where there is one at the default threshold.
    """
    scene, (left, top, right, bottom), rows = _pair("chip")[1], CHIP, []
    for seed in range(options.seeds):
        detector = _fitted(scene[top:bottom, left:right], SCENE_LEEWAY, seed)
        errors = [
            (np.hypot(*(found.centres[0] - centre)), abs(boxes.wrapped(found.angles - angle))[0])
            for image, centre, angle in _moved(scene, np.random.default_rng(seed))
            if len(found := detector.detect(image))
        ]
        means = [f"{mean:.3f}" for mean in np.mean(errors, axis=0)] if errors else ["-", "-"]
        rows.append([seed, f"{len(errors)} of {TRIALS}", *means])
    yield table(["seed", "found", "px", "degrees"], rows)


def race(options: Options) -> Iterator[str]:
    """Against OpenCV and corrmatch

    One thread, interleaved, pose included. The yardstick is OpenCV's `matchTemplate` at 72 angles,
    always on the clip scene. corrmatch has the best of eight settings for each scene, and is
    credited with each of our detections that any of its candidates lies on, whatever its score.
    """
    rows = []
    for name in RACED:
        template, scene = _pair(name)
        ours = partial(_fitted(template, SCENE_LEEWAY).detect, scene)
        found = ours()
        peer = best_corrmatch(template, scene, found.centres)
        tasks: dict[str, Callable[[], object]] = {
            "ours": ours,
            "yardstick": partial(yardstick, *_pair("clip")),
            "peer": peer.match,
        }
        own, stick, other = time_interleaved(tasks, repeats=options.repeats).values()
        row = [name, OBJECTS[name], len(found), milliseconds(own)]
        row += milliseconds(stick), ratio(stick, own)
        rows.append([*row, peer.found, milliseconds(other), ratio(other, own), peer.setting])
    header = ["scene", "objects", "found", "ms", "yardstick ms", "faster"]
    yield table([*header, "corrmatch found", "corrmatch ms", "faster", "its setting"], rows)


def drawing(options: Options) -> Iterator[str]:
    """A line drawing against photographs

    A tennis court in white lines on grey, against the courts' test split, from 50 to 400 px. AP
    of turned rectangles at IoU 0.5.
    """
    courts, aps = replace(load("courts"), max_size=400), []
    for seed in range(options.seeds):
        detector = Detector(min_size=courts.min_size, max_size=courts.max_size, random_state=seed)
        detector.fit_templates([court()], courts.train.classes[0])
        aps.append(courts.score(courts.detect(detector)).ap)
    yield table(["template", "AP"], [["drawn court", percent(*aps)]])


def court() -> Bytes:
    """The lines of a tennis court, in their real proportions."""
    picture = Image.new("L", DRAWING, 110)
    outer, service = (BASELINE, DOUBLES), (SERVICE_LINE, SINGLES)
    rectangles = [outer, (BASELINE, SINGLES), service, (SERVICE_LINE, 0), (0, DOUBLES)]
    for half in np.multiply(rectangles, PIXELS_A_FOOT).astype(int):
        first, last = np.floor_divide(DRAWING, 2) - half - 1, np.floor_divide(DRAWING, 2) + half
        ImageDraw.Draw(picture).rectangle([*first.tolist(), *last.tolist()], outline=255, width=2)
    return np.array(picture)


def screw_hits(found: Detections, corners: Floats) -> Mask:
    """By falling score, each detection takes the nearest free screw that it is close to."""
    lengths = np.linalg.norm(corners[:, 1] - corners[:, 0], axis=1)
    is_free, hits = np.ones(len(corners), bool), np.zeros(len(found), bool)
    for n in np.argsort(-found.scores, kind="stable"):
        distances = np.linalg.norm(corners.mean(axis=1) - found.centres[n], axis=1) / lengths
        turns = abs(boxes.wrapped(boxes.angles(corners) - found.angles[n]))
        if (close := is_free & (distances <= HIT_DISTANCE) & (turns <= HIT_DEGREES)).any():
            hits[n], is_free[np.where(close, distances, np.inf).argmin()] = True, False
    return hits


def _screw_ap(crop: Path, seed: int) -> float:
    def own_screws(sample: Sample) -> Floats:
        return boxes.as_corners(outlines(sample))[sample.labels == name]

    (name, source), job = crop.stem.split("-from-"), load("screws")
    others = [sample for sample in (*job.train, *job.test) if sample.path.stem != source]
    detector = _fitted(decoded(crop, False), SCREW_LEEWAY, seed)
    found = [detector.detect(decoded(sample.path, False), threshold=0) for sample in others]
    truth = [*map(own_screws, others)]
    scores, hits = np.hstack([f.scores for f in found]), np.hstack([*map(screw_hits, found, truth)])
    return Curve.from_scores(scores, hits, sum(map(len, truth)), len(others)).ap


def _moved(scene: Bytes, rng: np.random.Generator) -> Iterator[tuple[Bytes, Floats, float]]:
    """Copies of the chip's scene, each with the crop's new centre and its clockwise angle."""
    import cv2

    centre = boxes.centres(CHIP[None].astype(float))[0]
    for _ in range(TRIALS):
        angle, shift = rng.uniform(-180, 180), rng.uniform(-MOST_SHIFT, MOST_SHIFT, 2)
        turn = cv2.getRotationMatrix2D((centre - 0.5).tolist(), -angle, 1)  # by pixel centres
        turn[:, 2] = turn[:, 2] + shift
        moved = cv2.warpAffine(scene, turn, scene.shape[1::-1], flags=cv2.INTER_CUBIC)
        noisy = (moved + rng.normal(0, NOISE, moved.shape)).round().clip(0, 255)
        yield noisy.astype(np.uint8), centre + shift, angle


def _pair(name: str) -> tuple[Bytes, Bytes]:
    """A template, and its scene."""
    root = folder("templates")
    return decoded(root / f"{name}.png", True), decoded(next(root.glob(f"{name}_scene.*")), True)


def _fitted(template: Bytes, leeway: float, seed: int = 0) -> Detector:
    size = float(np.sqrt(template.shape[0] * template.shape[1]))
    detector = Detector(min_size=size * (1 - leeway), max_size=size * (1 + leeway))
    return detector.set_params(random_state=seed).fit_templates([template])


SECTIONS = (screws, scenes, precision, race, drawing)

if __name__ == "__main__":
    main(SECTIONS)
