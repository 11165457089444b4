"""The two-stage detector against sliding windows and others, on the same data and one thread."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from fasthough.api.detector import Detector
from fasthough.api.estimator import Estimator
from fasthough.api.labelled import labelled
from fasthough.api.sliding_window import SlidingWindowDetector
from fasthough.api.standings import Comparison, Contender, name_of
from fasthough.api.warming import warmup
from fasthough.data.arrays import Bytes
from fasthough.data.dataset import DEFAULT_LABEL, Sample
from fasthough.data.detections import Detections
from fasthough.evaluation.report import evaluate
from fasthough.evaluation.timing import Progress, describe_machine, time_interleaved
from fasthough.io.images import read_image
from fasthough.runtime.checks import require
from fasthough.runtime.profiling import profile

STRIDES = (0.4, 0.3, 0.25, 0.2, 0.125, 0.0625)
_SHARED = ("min_size", "max_size", "random_state", "verifier_settings")  # with the sliding windows


class _Entrant(NamedTuple):
    """A fitted detector, and all of its results but the time."""

    detector: Any
    label: str | None
    fit_seconds: float | None
    windows: float | None
    ap: float


def compare(
    train: Sequence[Any],
    test: Sequence[Any],
    *,
    strides: Sequence[float] = STRIDES,
    repeats: int = 5,
    min_size: float | None = None,
    max_size: float | None = None,
    progress: Progress | None = None,
    detector: Detector | None = None,
    others: Mapping[str, Any] | None = None,
) -> Comparison:
    """Fit the contenders on `train`, then score and time them on `test`, held in memory.

    The sliding window is fitted afresh at each stride, both plain and refined, so that it mines the
    negatives it will meet. Detectors that are passed in stay unchanged; those that are fitted
    already race as they are.

    Args:
        train, test: each a dataset, or `(images, boxes)`, or `(images, boxes, labels)`.
        min_size, max_size: in place of the detectors' own.
        detector: the two-stage detector to race. The sliding windows take its sizes, seed and
            verifier settings.
        others: further detectors by name: ours, or any object whose `detect` takes an (h, w, 1 or
            3) uint8 array and returns `Detections`.

    Example:
        >>> from fasthough.cli.scenes import make_scenes
        >>> train, test = (make_scenes(6, seed=seed, size=(320, 240)) for seed in (0, 1))
        >>> race = compare(train, test, strides=[0.25], repeats=1)
        >>> [contender.name for contender in race.contenders]
        ['two-stage', 'sliding window 0.25', 'refined sliding window 0.25']
    """
    in_range = len(strides) and all(0.01 <= stride <= 1 for stride in strides)
    require(in_range, f"strides must be from 0.01 to 1, not {list(strides)}")
    require(repeats >= 1, f"repeats must be at least 1, not {repeats}")
    require(isinstance(detector, Detector | None), "detector must be a Detector; see others")
    require(isinstance(others, Mapping | None), "others must be a dictionary of detectors by name")
    race, sizes = _Race(train, test, progress), {"min_size": min_size, "max_size": max_size}
    ours = _prepared(detector or Detector(), "detector", sizes, race.taught)
    guests = {
        str(name): _prepared(guest, name, sizes, race.taught)
        for name, guest in (others or {}).items()
    }

    warmup()
    named = [race.enter(guest, name) for name, guest in guests.items()]  # so faults show early
    two_stage, shared = race.enter(ours), {name: getattr(ours, name) for name in _SHARED}
    coarse_to_fine = sorted(set(strides), reverse=True)
    windows = [
        race.enter(SlidingWindowDetector(stride, refine=refine, **shared))
        for refine in (False, True)
        for stride in coarse_to_fine
    ]
    first, *rest = race.run([two_stage, *named, *windows], repeats)
    return Comparison(
        first, tuple(rest[len(named) :]), describe_machine(), tuple(rest[: len(named)])
    )


class _Race:
    """The data that all contenders learn from, and are scored and timed on."""

    def __init__(self, train: Any, test: Any, progress: Progress | None) -> None:
        self.train, self.test = _as_arguments(train), labelled(*_as_arguments(test))
        self.taught, asked = labelled(*self.train).classes, self.test.classes
        self.scored = self.taught if asked and set(self.taught) - {DEFAULT_LABEL} else None
        if self.scored and not set(self.taught) & set(asked):
            raise ValueError(f"no class is both in training, {self.taught}, and test, {asked}")
        self.progress = progress

    @cached_property
    def images(self) -> list[Bytes]:
        """Read-only, so that no contender can draw on what the next one sees."""
        views = [read_image(image).view() for image in self.test.images]
        for view in views:
            view.setflags(write=False)
        return views

    def enter(self, detector: Any, label: str | None = None) -> _Entrant:
        """Fit it if need be, and score it. That pass is also the timer's warm-up."""
        is_ours, images, fit_seconds = isinstance(detector, Estimator), self.images, None
        if is_ours and not hasattr(detector, "model_"):
            name = label or name_of(*_scanning(detector))
            progress = self.progress and partial(_prefixed, self.progress, name)
            fit_seconds = detector.fit(*self.train, progress=progress).summary_.seconds
        with profile() as stages:
            found = self._detect_all(detector)
        if not all(isinstance(detections, Detections) for detections in found):
            raise ValueError(f"the detect method of {label} must return fasthough.Detections")
        # A detector without labels finds objects of any name.
        names = {name for detections in found for name in detections.labels.tolist()}
        classes = None if names == {DEFAULT_LABEL} else self.scored
        ap = evaluate(found, self.test.truth, classes=classes).ap
        windows = stages.counts["windows"] / len(images) if is_ours else None
        return _Entrant(detector, label, fit_seconds, windows, ap)

    def run(self, entrants: list[_Entrant], repeats: int) -> Iterator[Contender]:
        passes = dict(enumerate(partial(self._detect_all, each.detector) for each in entrants))
        times = time_interleaved(passes, repeats=repeats, warm_up=False, progress=self.progress)
        for number, (detector, label, fit_seconds, windows, ap) in enumerate(entrants):
            (stride, refine), time = _scanning(detector), times[number].per(len(self.images))
            yield Contender(stride, time, windows, ap, fit_seconds, refine, label)

    def _detect_all(self, detector: Any) -> list[Detections]:
        options = {"threshold": 0} if isinstance(detector, Estimator) else {}
        return [detector.detect(image, **options) for image in self.images]


def _as_arguments(data: Any) -> Sequence[Any]:
    """What `fit` would be given."""
    is_columns = isinstance(data, tuple | list) and len(data) in (2, 3)
    return data if is_columns and not isinstance(data[0], Sample) else [data]


def _prepared(detector: Any, name: str, sizes: dict[str, Any], classes: list[str]) -> Any:
    """One of ours as a copy, on one thread; any other as it is."""
    if not isinstance(detector, Estimator):
        is_usable = callable(getattr(detector, "detect", None)) and not isinstance(detector, type)
        require(is_usable, f"{name} must be an object with a detect method, not {detector!r}")
        return detector
    known = detector.classes_.tolist() if hasattr(detector, "model_") else classes
    if known != [DEFAULT_LABEL] and (unknown := sorted({*classes} - {*known, DEFAULT_LABEL})):
        raise ValueError(f"{name} does not know {unknown}: race on its classes alone, {known}")
    given = {key: size for key, size in sizes.items() if size is not None}
    detector = copy.copy(detector).set_params(n_jobs=None, **given)
    detector.check_params()
    return detector


def _scanning(detector: object) -> tuple[float | None, bool]:
    """Its stride, and whether it refines."""
    if isinstance(detector, SlidingWindowDetector):
        return detector.stride, bool(detector.refine)
    return None, False


def _prefixed(progress: Progress, name: str, stage: str, done: int, total: int) -> None:
    progress(f"{name}: {stage}", done, total)
