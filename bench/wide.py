"""Everything else that a user waits for, on small and large generated inputs. Needs no data."""

import io
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

import fasthough
from bench import generated
from bench.report import Options, main, milliseconds, table
from bench.subjects import python, scratch
from fasthough import Detections, Detector, Sample, SlidingWindowDetector
from fasthough.api.estimator import Estimator
from fasthough.cli.scenes import make_scenes, make_turned_scenes
from fasthough.data.arrays import Bytes, Floats, Names
from fasthough.data.settings import VOTING_METHODS
from fasthough.evaluation.timing import time_interleaved

ANNOTATED = {"5 boxes": (1, 5), "100,000 boxes": (2000, 50)}  # images, and boxes in each
MIN_SIZE = 64

Task = Callable[[], object]


class Labelled(NamedTuple):
    images: list[Bytes]
    boxes: list[Floats]
    labels: list[Names]


def methods(options: Options) -> Iterator[str]:
    """Every voting method

    Milliseconds to fit, and to detect objects from 64 px. The 24 megapixels are a repeated scene.
    """
    detectors: dict[str, Estimator] = {m: Detector().set_params(voting=m) for m in VOTING_METHODS}
    detectors["sliding window"] = SlidingWindowDetector()
    rows = []
    for name, detector in detectors.items():
        detector.set_params(min_size=MIN_SIZE).fit(*teapots(5))  # compiles
        fits = [_once(partial(detector.fit, *teapots(count))) for count in (5, 40)]
        small, usual, large = (partial(detector.detect, image) for image in photographs())
        rows.append([name, *fits, _often(small, options), _often(usual, options), _once(large)])
    yield table(["", "fit, 5 boxes", "fit, 40 boxes", "160x120", "640x480", "6000x4000"], rows)


def turning(options: Options) -> Iterator[str]:
    """Turning objects, a template, and video

    Milliseconds to fit, and to detect objects from 64 px. The video is 100 frames of that size,
    by the command.
    """
    images, corners = make_turned_scenes(8, seed=0)
    x1, y1, x2, y2 = teapots(5).boxes[0][0].astype(int)
    turned, traced = Detector(min_size=MIN_SIZE), Detector(min_size=MIN_SIZE)
    fits: dict[str, tuple[Detector, Task]] = {
        "turned boxes": (turned, partial(turned.fit, images, corners)),
        "a template": (traced, partial(traced.fit_templates, teapots(5).images[0][y1:y2, x1:x2])),
    }
    rows = []
    with scratch() as folder:
        generated.write_video(video := folder / "clip.mp4", photographs()[1], 100)
        for name, (detector, fit) in fits.items():
            fit()  # compiles
            small, usual, large = (partial(detector.detect, image) for image in photographs())
            times = [_once(fit), _often(small, options), _often(usual, options), _once(large)]
            detector.save(model := folder / "model.npz")
            command = partial(python, "-m", "fasthough", "detect", model, video)
            rows.append([name, *times, _once(command)])
    yield table(["", "fit", "160x120", "640x480", "6000x4000", "640x480 video"], rows)


def models(options: Options) -> Iterator[str]:
    """One class and twelve

    Milliseconds. The twelve are the same objects under twelve names, five boxes to each.
    """
    rows = []
    with scratch() as folder:
        path = folder / "model.npz"
        for classes in (1, generated.CLASSES):
            detector = Detector(min_size=MIN_SIZE).fit(*teapots(5 * classes, classes))
            small, _, large = (partial(detector.detect, image) for image in photographs())
            files = (partial(detector.save, path), partial(fasthough.load, path))
            times = [*(_often(task, options) for task in (*files, small)), _once(large)]
            rows.append([classes, *times, f"{path.stat().st_size / 1e3:,.0f}"])
    yield table(["classes", "save", "load", "160x120", "6000x4000", "kB"], rows)


def annotations(options: Options) -> Iterator[str]:
    """Each annotation reader, and `evaluate`

    Milliseconds. The 100,000 boxes lie in 2,000 images; `evaluate` gets a detection near each.
    """
    rows, jpeg = [], io.BytesIO()
    Image.new("L", (generated.WIDTH, generated.HEIGHT)).save(jpeg, "JPEG")
    timers: list[Callable[[Task], str]] = [partial(_often, options=options), _once]
    for write in generated.FORMATS:
        row = [write.__name__]
        for shape, timer in zip(ANNOTATED.values(), timers, strict=True):
            with scratch() as folder:
                samples = generated.random_samples(folder, *shape)
                (folder / "images").mkdir()
                for sample in samples:
                    sample.path.write_bytes(jpeg.getvalue())
                generated.write_annotations(folder, write(samples))
                row.append(timer(partial(fasthough.load_dataset, folder)))
        rows.append(row)
    rng, row = np.random.default_rng(0), ["`evaluate`"]
    for shape, timer in zip(ANNOTATED.values(), timers, strict=True):
        truth = generated.random_samples(Path(), *shape)
        found = [
            Detections(sample.xyxy + 5, rng.random(len(sample.xyxy)), sample.labels)
            for sample in truth
        ]
        row.append(timer(partial(fasthough.evaluate, found, truth)))
    yield table(["", *ANNOTATED], [*rows, row])


def commands(options: Options) -> Iterator[str]:
    """Each command

    Milliseconds for the whole process, once, with a warm cache. Small is 5 boxes and a 160x120
    image; large is 60 boxes of 12 classes and 24 megapixels.
    """
    small, _, large = photographs()
    cases = ((teapots(5), small), (teapots(5 * generated.CLASSES, generated.CLASSES), large))
    for detector in (Detector(), SlidingWindowDetector()):
        detector.fit(*teapots(5))  # fills the cache
    times: dict[str, list[str]] = {}
    for labelled, photograph in cases:
        with scratch() as folder:
            data, model, image = folder / "data", folder / "model.npz", folder / "photograph.jpg"
            _write_dataset(data, labelled)
            Image.fromarray(photograph).save(image)
            size = ("--min-size", MIN_SIZE)
            lines: list[tuple[object, ...]] = [
                ("train", data, "-o", model, *size),
                ("detect", model, image),
                ("evaluate", model, data),
                ("profile", model, image),
                ("explain", model, image, "-o", folder / "votes.png", "--threshold", 0),
            ]
            if photograph is small:
                lines.append(("bench", data, data, "--repeats", 1, *size))
                lines += ("demo", "-o", folder / "demo.png"), ("--help",)
            for line in lines:
                run = partial(python, "-m", "fasthough", *line)
                times.setdefault(f"`{line[0]}`", []).append(_once(run))
    yield table(["", "small", "large"], ([name, *taken, ""][:3] for name, taken in times.items()))


@cache
def teapots(count: int, classes: int = 1) -> Labelled:
    """Generated scenes with `count` boxes in all, named for each class in turn."""
    labelled, names = Labelled([], [], []), (np.arange(count) % classes).astype(str)
    for image, xyxy in zip(*make_scenes(count // 2 + 10, seed=0), strict=True):
        if 0 < len(xyxy) <= len(names):
            labelled.images.append(image)
            labelled.boxes.append(xyxy)
            labelled.labels.append(names[: len(xyxy)])
            names = names[len(xyxy) :]
    return labelled


@cache
def photographs() -> tuple[Bytes, Bytes, Bytes]:
    """An unseen scene at 160x120 and 640x480, and repeated to 6000x4000."""
    (scene,), _ = make_scenes(1, seed=1)
    return scene[::4, ::4].copy(), scene, np.tile(scene, (9, 10, 1))[:4000, :6000].copy()


def _write_dataset(folder: Path, labelled: Labelled) -> None:
    (folder / "images").mkdir(parents=True)
    samples = []
    for number, (image, xyxy, labels) in enumerate(zip(*labelled, strict=True)):
        samples.append(Sample(folder / "images" / f"{number}.jpg", xyxy, labels))
        Image.fromarray(image).save(samples[-1].path)
    generated.write_annotations(folder, generated.coco(samples))


def _once(task: Task) -> str:
    return f"{time_interleaved({0: task}, repeats=1, warm_up=False)[0].median * 1e3:,.0f}"


def _often(task: Task, options: Options) -> str:
    return milliseconds(time_interleaved({0: task}, repeats=options.repeats)[0])


SECTIONS = (methods, turning, models, annotations, commands)

if __name__ == "__main__":
    main(SECTIONS)
