"""How well a detector holds up when the image, or the labels that it had, change a little."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from statistics import fmean

import numpy as np
from PIL import Image

from bench.datasets import ETHZ, Benchmark, load, reversed_ethz
from bench.report import Options, main, percent, table
from fasthough import Dataset, Detections, Detector, Sample
from fasthough.data import boxes, candidates
from fasthough.data.arrays import Bytes, Floats

SHIFTS, TILT = 8, 12
Change = Callable[[Bytes, Sample], tuple[Bytes, Sample]]


def shifts(options: Options) -> Iterator[str]:
    """Shifting the image

    Each test image with an object is moved diagonally by 0 to 7 pixels. An object flickers if the
    default threshold finds it at some shifts only. Its sway is the range of its box's worst edge,
    as a share of its size.
    """
    rows = []
    for benchmark in map(load, options.among(["mugs", "pills", "pedestrians"])):
        sightings = [
            seen
            for image, sample in zip(benchmark.test_images, benchmark.test, strict=True)
            for seen in _sightings(fitted(benchmark.name), image, sample.xyxy)
        ]
        flicker = fmean(0 < len(seen) < SHIFTS for seen in sightings)
        sway = np.median([np.ptp(seen, axis=0).max() for seen in sightings if len(seen) > 1])
        rows.append([benchmark.name, len(sightings), percent(flicker), percent(sway)])
    yield table(["set", "objects", "% that flicker", "median sway, %"], rows)


def sizes(options: Options) -> Iterator[str]:
    """An irrelevant `min_size`

    One model's AP on the giraffes, all of which are larger.
    """
    for benchmark in map(load, options.among(["giraffes"])):
        detect, least = partial(fitted(benchmark.name).detect, threshold=0), range(64, 101, 6)
        found = (
            [detect(image, min_size=size) for image in benchmark.test_images] for size in least
        )
        yield table(
            ["min_size", *map(str, least)],
            [["AP", *(percent(benchmark.score(f).ap) for f in found)]],
        )


def changes(options: Options) -> Iterator[str]:
    """Ordinary changes

    The share of the F1 at the default thresholds that is kept. The tilt is 12 degrees, to either
    side; the truth is then the bounds of the turned box.
    """
    each: dict[str, Change] = {
        "tilted": _tilted,
        "half as bright": _mixed(np.eye(3) / 2),
        "red 0.9, blue 1.1": _mixed(np.diag([0.9, 1, 1.1])),
        "grey": _mixed(np.tile([[0.299], [0.587], [0.114]], 3)),
    }
    rows = []
    for benchmark in map(
        load, options.among(["bottles", "mugs", "pedestrians", "pills", "bccd", "chess"])
    ):
        usual = _f1(benchmark, lambda image, sample: (image, sample))
        kept = (percent(_f1(benchmark, change) / usual) for change in each.values())
        rows.append([benchmark.name, percent(usual), *kept])
    yield table(["set", "F1", *each], rows)


def border(options: Options) -> Iterator[str]:
    """Objects that the border cuts

    Found at the default threshold. A box is cut if it comes within 2 pixels of the border.
    """
    rows = []
    for benchmark in map(load, options.among(["bccd", "thermal_cars"])):
        tallies: dict[str, tuple[list[bool], list[bool]]] = {}
        for image, sample in zip(benchmark.test_images, benchmark.test, strict=True):
            found, room = (
                fitted(benchmark.name).detect(image),
                image.shape[1::-1] - sample.xyxy[:, 2:],
            )
            is_cut = np.minimum(sample.xyxy[:, :2], room).min(axis=1, initial=np.inf) <= 2
            for box, label, cut in zip(sample.xyxy, sample.labels, is_cut, strict=True):
                hit = _hit(found[found.labels == label], box) is not None
                tallies.setdefault(label, ([], []))[int(cut)].append(hit)
        rows += [
            [f"{benchmark.name}, {label}", *(f"{sum(hits)} of {len(hits)}" for hits in both)]
            for label, both in sorted(tallies.items())
        ]
    yield table(["class", "inside", "cut"], rows)


def labels(options: Options) -> Iterator[str]:
    """More labels

    AP by the share of the training images that is used, without rotation or mirror images.
    """
    parts, rows = (8, 4, 2, 1), []
    for benchmark in map(load, options.among(["raccoons", "pedestrians"])):
        row = [f"{benchmark.name}, {len(benchmark.train)} images"]
        for part in parts:
            aps = []
            for seed in range(options.seeds):
                fewer = replace(benchmark, train=benchmark.train[seed % part :: part])
                detector = fewer.fit(Detector(rotation=False, mirror=False, random_state=seed))
                aps.append(fewer.score(fewer.detect(detector)).ap)
            row.append(percent(*aps))
        rows.append(row)
    yield table(["set", *(f"1/{part}" for part in parts)], rows)


def split(options: Options) -> Iterator[str]:
    """ETHZ, trained on the last half of each class

    The usual protocol with the images in reverse order.
    """
    benchmarks = [*map(reversed_ethz, options.among(ETHZ))]
    per_seed = [
        [own.score(own.detect(own.fit(Detector(random_state=seed)))) for own in benchmarks]
        for seed in range(options.seeds)
    ]
    rates = (fmean(scores.detection_rate(0.3) for scores in row) for row in per_seed)
    aps = (fmean(scores.ap for scores in row) for row in per_seed)
    yield table(["rate at 0.3 FPPI", "AP"], [[percent(*rates), percent(*aps)]])


@cache
def fitted(name: str) -> Detector:
    return load(name).fit(Detector())


def _hit(found: Detections, box: Floats) -> Floats | None:
    """The box of the best detection that fits."""
    fitting = found.xyxy[boxes.iou(box[None], found.xyxy)[0] >= 0.5]
    return fitting[0] if len(fitting) else None


def _sightings(detector: Detector, image: Bytes, truth: Floats) -> Iterator[list[Floats]]:
    """For each object, its box in its own sizes at each shift at which it is found."""
    margins = [[(k, SHIFTS - 1 - k)] * 2 + [(0, 0)] for k in range(SHIFTS * bool(len(truth)))]
    found = [detector.detect(np.pad(image, margin, "edge")) for margin in margins]
    for box in truth:
        hits = ((k, _hit(own, box + k)) for k, own in enumerate(found))
        yield [(hit - k) / boxes.sizes(box) for k, hit in hits if hit is not None]


def _f1(benchmark: Benchmark, change: Change) -> float:
    images, samples = zip(*map(change, benchmark.test_images, benchmark.test), strict=True)
    scores = replace(benchmark, test=Dataset(samples)).score(
        map(fitted(benchmark.name).detect, images)
    )
    return fmean(curve.f1_at(0) for curve in scores.curves.values() if curve.objects)


def _mixed(matrix: Floats) -> Change:
    def change(image: Bytes, sample: Sample) -> tuple[Bytes, Sample]:
        colours = Image.fromarray(image.squeeze()).convert("RGB")
        return np.asarray(colours.convert("RGB", tuple(np.c_[matrix.T, np.zeros(3)].flat))), sample

    return change


def _tilted(image: Bytes, sample: Sample) -> tuple[Bytes, Sample]:
    angle, rows = TILT * (-1) ** len(sample.path.stem), candidates.from_boxes(sample.xyxy)
    middle = complex(*image.shape[1::-1]) / 2
    centres = (rows["x"] + 1j * rows["y"] - middle) * np.exp(1j * np.radians(angle)) + middle
    rows["x"], rows["y"], rows["angle"] = centres.real, centres.imag, angle
    fill = np.median(image[::8, ::8].reshape(-1, image.shape[2]), axis=0).astype(int).tolist()
    turned = Image.fromarray(image.squeeze()).rotate(
        -angle, Image.Resampling.BILINEAR, fillcolor=tuple(fill)
    )
    xyxy = candidates.upright_boxes(rows).clip(0, turned.size * 2)
    shown = boxes.areas(xyxy) > boxes.areas(sample.xyxy) / 2
    return np.asarray(turned), replace(sample, xyxy=xyxy[shown], labels=sample.labels[shown])


SECTIONS = (shifts, sizes, changes, border, labels, split)

if __name__ == "__main__":
    main(SECTIONS)
