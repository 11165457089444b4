"""dlib and OpenCV on the benchmarks. `python -m bench.peers` trains them all ahead.

That is slow, so the peers and what they find are kept in build/bench/. Delete it to start afresh.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image
from scipy.special import expit

from bench.datasets import CARS, FIELD, NAMES, SHAPES, Benchmark, load
from bench.fhog import Fhog, Scene, Setting, flat, median_aspect, reshaped, train_fhog
from bench.opencv_hog import Hog, train_hog
from bench.report import Options, main, percent, table
from fasthough import Detections, evaluate
from fasthough.data import boxes
from fasthough.data.arrays import Bytes, Floats

Kept = TypeVar("Kept")
Peer = Fhog | Hog

CACHE = Path(__file__).parents[1] / "build" / "bench"
WHOLE_CURVE = -1.0  # the least margin for a curve; 0 is each peer's ordinary threshold
FIT_SETTING = Setting(80, 10)
RACE_WINDOW = 64
_WIDER = [Setting(80, c, rescale=rescale) for c in (3, 10, 40) for rescale in (True, False)]
SMALL_WINDOWS = {"planes": 40, "floor_plans": 48}  # 64 px would enlarge these images fivefold
SEARCHED = {
    **dict.fromkeys(SHAPES, (Setting(64, 10), *_WIDER)),
    **dict.fromkeys((*CARS, "bccd", "chess", *FIELD), (Setting(64, 10), Setting(80, 10))),
    **{name: (Setting(side, 10), Setting(side, 100)) for name, side in SMALL_WINDOWS.items()},
    "faces": tuple(Setting(window, c, True) for window in (64, 80) for c in (1, 5, 25)),
}
MAX_TRAINING_PIXELS = 20e6  # per class, after rescaling


def cached(key: str, make: Callable[[], Kept]) -> Kept:
    path = CACHE / f"{key}.pickle"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        unfinished.write_bytes(pickle.dumps(make()))
        unfinished.replace(path)
    return pickle.loads(path.read_bytes())


def run_peer(peer: Peer, images: Iterable[Bytes], label: str, zoom: float = 1) -> list[Detections]:
    """Whole curves, from the images enlarged by `zoom`."""
    found = (peer(_zoomed(image, zoom), WHOLE_CURVE) for image in images)
    return [Detections(xyxy / zoom, expit(m), np.full(len(m), label)) for xyxy, m in found]


def dlib_filter(benchmark: Benchmark, label: str, setting: Setting) -> Fhog:
    # The two car protocols share their training crops.
    trained_on = load("cars") if benchmark.name in CARS else benchmark
    return cached(
        _key("dlib", trained_on, label, setting[:3]),
        lambda: train_fhog(training_scenes(trained_on, label, setting.window), setting),
    )


def dlib_found(benchmark: Benchmark, label: str, setting: Setting) -> list[Detections]:
    """One class in each test image."""

    def detect() -> list[Detections]:
        zoom = setting.window / _smallest(benchmark, label) if setting.rescale else 1
        return run_peer(dlib_filter(benchmark, label, setting), benchmark.test_images, label, zoom)

    # dlib rounds its window to whole cells, which bends the aspect ratio.
    aspect = median_aspect(_class_boxes(benchmark, label))
    found = cached(_key("found", benchmark, label, setting), detect)
    return [replace(detections, xyxy=reshaped(detections.xyxy, aspect)) for detections in found]


def best_setting(benchmark: Benchmark, label: str, window: int | None = None) -> Setting:
    """The searched setting with the best AP on the test part, a choice that flatters dlib."""

    def ap(setting: Setting) -> float:
        found = dlib_found(benchmark, label, setting)
        return evaluate(found, benchmark.test, rule=benchmark.rule, classes=[label]).ap

    return max(
        (setting for setting in SEARCHED[benchmark.name] if window in (None, setting.window)),
        key=ap,
    )


def dlib_detections(benchmark: Benchmark) -> list[Detections]:
    """What one tuned detector for each class finds in each test image."""
    classes = benchmark.train.classes
    per_class = [dlib_found(benchmark, label, best_setting(benchmark, label)) for label in classes]
    return [_merged(parts) for parts in zip(*per_class, strict=True)]


def racers(benchmark: Benchmark) -> dict[str, tuple[Peer, float]]:
    """Each peer of the speed tables, with its AP: one filter of 64 px, and no upsampling."""
    (label,) = benchmark.train.classes
    setting = best_setting(load(benchmark.name), label, RACE_WINDOW)
    dlib_ap = benchmark.score(dlib_found(benchmark, label, setting)).ap

    def score_opencv() -> tuple[Hog, float]:
        trained = train_hog(training_scenes(benchmark, label, RACE_WINDOW), RACE_WINDOW)
        return trained, benchmark.score(run_peer(trained, benchmark.test_images, label)).ap

    return {
        "dlib": (dlib_filter(benchmark, label, setting), dlib_ap),
        "OpenCV": cached(_key("opencv", benchmark, label), score_opencv),
    }


def training_scenes(benchmark: Benchmark, label: str, window: int) -> list[Scene]:
    """One class's training images, at a scale where a window can reach its boxes."""
    scenes = list(zip(benchmark.train_images, _class_boxes(benchmark, label), strict=True))
    if benchmark.name in SHAPES:
        return scenes
    if benchmark.name in CARS:
        scenes = mosaics(scenes)
    zoom = window / _smallest(benchmark, label)
    most = np.inf if benchmark.name in SMALL_WINDOWS else MAX_TRAINING_PIXELS
    scenes.sort(key=lambda scene: not len(scene[1]))
    pixels = np.cumsum([image.shape[0] * image.shape[1] * zoom**2 for image, _ in scenes])
    kept = scenes[: np.count_nonzero(pixels <= most)]
    return [(_zoomed(image, zoom), xyxy * zoom) for image, xyxy in kept]


def mosaics(crops: Sequence[Scene], across: int = 5, down: int = 10) -> list[Scene]:
    """Shuffle equal crops into sheets. Background then has the same seams, so they are no cue."""
    order = np.random.default_rng(0).permutation(len(crops)).reshape(-1, down, across)
    height, width = crops[0][0].shape[:2]
    sheets = []
    for grid in order:
        image = np.vstack([np.hstack([crops[i][0] for i in row]) for row in grid])
        placed = [
            crops[int(i)][1] + [x * width, y * height] * 2 for (y, x), i in np.ndenumerate(grid)
        ]
        sheets.append((image, np.concatenate(placed)))
    return sheets


def _smallest(benchmark: Benchmark, label: str) -> float:
    """The size of object that the window should fit on the pyramid's first level."""
    if benchmark.min_size and benchmark.name != "cars":
        return benchmark.min_size
    xyxy = np.concatenate(_class_boxes(benchmark, label))
    return float(np.percentile(boxes.sizes(xyxy), 5))


def _class_boxes(benchmark: Benchmark, label: str) -> list[Floats]:
    return [sample.xyxy[sample.labels == label] for sample in benchmark.train]


def _zoomed(image: Bytes, zoom: float) -> Bytes:
    if zoom == 1:
        return image
    size = round(image.shape[1] * zoom), round(image.shape[0] * zoom)
    return np.array(Image.fromarray(flat(image)).resize(size, Image.Resampling.BILINEAR))


def _merged(parts: Sequence[Detections]) -> Detections:
    columns = zip(*((part.xyxy, part.scores, part.labels) for part in parts), strict=True)
    merged = Detections(*map(np.concatenate, columns))
    return merged[np.argsort(-merged.scores, kind="stable")]


def _key(kind: str, benchmark: Benchmark, label: str, setting: Iterable[object] = ()) -> str:
    return "-".join(map(str, [kind, benchmark.name + "_grey" * benchmark.grey, label, *setting]))


def tuning(options: Options) -> Iterator[str]:
    """dlib's settings

    For each class, the one of those tried that has the best AP on the test part. Test images
    are, unless stated, rescaled so that the window fits the smallest objects. The car crops are
    joined into mosaics. On bccd and chess, a class trains on at most 20 megapixels after
    rescaling, taking the images that hold it first.
    """
    rows = []
    for benchmark in map(load, options.among(NAMES)):
        chosen = sorted({best_setting(benchmark, label) for label in benchmark.train.classes})
        tried, ap = SEARCHED[benchmark.name], benchmark.score(dlib_detections(benchmark)).ap
        rows.append(
            [benchmark.name, *("; ".join(map(str, some)) for some in (tried, chosen)), percent(ap)]
        )
    yield table(["", "tried", "chosen", "AP"], rows)


def racing(options: Options) -> Iterator[str]:
    """AP of the peers that the speed tables time"""
    rows = []
    for name in options.among(SHAPES):
        for grey in (False, True):
            peers = racers(replace(load(name), grey=grey))
            rows.append([name + ", grey" * grey, *(percent(ap) for _, ap in peers.values())])
    yield table(["", "dlib", "OpenCV"], rows)


if __name__ == "__main__":
    main([tuning, racing])
