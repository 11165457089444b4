"""The two-stage detector against the sliding window, on the same data and one thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from fasthough.api.detector import Detector
from fasthough.api.estimator import Estimator
from fasthough.api.sliding_window import SlidingWindowDetector
from fasthough.api.warming import warmup
from fasthough.data.arrays import Bytes
from fasthough.data.dataset import Dataset
from fasthough.data.detections import Detections
from fasthough.evaluation.report import evaluate
from fasthough.evaluation.timing import Progress, Timing, describe_machine, time_interleaved
from fasthough.io.images import read_image
from fasthough.runtime.profiling import profile

STRIDES = (0.25, 0.125, 0.0625)
AP_TOLERANCE = 0.01


@dataclass(frozen=True)
class Contender:
    """One detector's results.

    Attributes:
        stride: the sliding window's step as a fraction of its size; None for the two-stage one.
        time: seconds per test image, already decoded.
        windows: how many the verifier scored per test image.
        ap: mean average precision, from 0 to 1.
        fit_seconds: one training run.
    """

    stride: float | None
    time: Timing
    windows: float
    ap: float
    fit_seconds: float

    @property
    def name(self) -> str:
        return _name(self.stride)


@dataclass(frozen=True)
class Comparison:
    """The two-stage detector, the sliding window at each stride, and where they were timed."""

    two_stage: Contender
    sliding: tuple[Contender, ...]
    machine: str

    @property
    def opponent(self) -> Contender:
        """The sliding window at the coarsest stride within one point of its best AP."""
        floor = max(rival.ap for rival in self.sliding) - AP_TOLERANCE
        accurate = (rival for rival in self.sliding if rival.ap >= floor)
        return max(accurate, key=lambda rival: rival.stride or 0)

    @property
    def speedup(self) -> float:
        """How many times as fast as `opponent` the two-stage detector is."""
        return self.time_ratio(self.opponent)

    def time_ratio(self, other: Contender) -> float:
        return other.time.median / self.two_stage.time.median

    def window_ratio(self, other: Contender) -> float:
        return other.windows / self.two_stage.windows if self.two_stage.windows else float("nan")


def compare(
    train: Dataset,
    test: Dataset,
    *,
    strides: Sequence[float] = STRIDES,
    repeats: int = 5,
    min_size: float | None = None,
    max_size: float | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Fit every contender on `train`, then score and time them on `test`, held in memory.

    The sliding window is fitted afresh at each stride, so it mines the negatives it will meet.

    Example:
        >>> import numpy as np
        >>> from PIL import Image
        >>> from fasthough import Sample
        >>> from fasthough.cli.scenes import make_scenes
        >>> samples = []
        >>> for n, (pixels, xyxy) in enumerate(zip(*make_scenes(12, seed=0, size=(320, 240)))):
        ...     Image.fromarray(pixels).save(f"{n}.png")
        ...     samples.append(Sample(f"{n}.png", xyxy, np.full(len(xyxy), "teapot")))
        >>> race = compare(Dataset(samples[:8]), Dataset(samples[8:]), strides=[0.25], repeats=1)
        >>> race.opponent.name
        'sliding window 0.25'
    """
    if not strides or not all(0.01 <= stride <= 1 for stride in strides):
        raise ValueError(f"strides must be from 0.01 to 1, not {list(strides)}")
    if repeats < 1:
        raise ValueError(f"repeats must be at least 1, not {repeats}")
    if not set(train.classes) & set(test.classes):
        raise ValueError(f"no class is both in training, {train.classes}, and test, {test.classes}")
    images = [read_image(sample.path) for sample in test]
    detectors: dict[float | None, Estimator] = {
        None: Detector(min_size=min_size, max_size=max_size)
    }
    for stride in sorted(strides, reverse=True):
        detectors[stride] = SlidingWindowDetector(
            stride=stride, min_size=min_size, max_size=max_size
        )

    warmup()
    windows, ap = {}, {}
    for key, detector in detectors.items():
        detector.fit(train, progress=progress and partial(_prefixed, progress, _name(key)))
        with profile() as stages:  # this pass is also the timer's warm-up
            found = _detect_all(detector, images)
        windows[key] = stages.counts["windows"] / len(images)
        ap[key] = evaluate(found, test, classes=detector.classes_.tolist()).ap

    tasks = {key: partial(_detect_all, detector, images) for key, detector in detectors.items()}
    times = time_interleaved(tasks, repeats=repeats, warm_up=False, progress=progress)
    two_stage, *sliding = (
        Contender(
            key, times[key].per(len(images)), windows[key], ap[key], detector.summary_.seconds
        )
        for key, detector in detectors.items()
    )
    return Comparison(two_stage, tuple(sliding), describe_machine())


def _detect_all(detector: Estimator, images: list[Bytes]) -> list[Detections]:
    return [detector.detect(image, threshold=0) for image in images]


def _name(stride: float | None) -> str:
    return "two-stage" if stride is None else f"sliding window {stride:g}"


def _prefixed(progress: Progress, name: str, stage: str, done: int, total: int) -> None:
    progress(f"{name}: {stage}", done, total)
