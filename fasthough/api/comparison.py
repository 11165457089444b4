"""The two-stage detector against sliding windows and others, on the same data and one thread."""

import copy
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from fasthough.api.detector import Detector
from fasthough.api.estimator import Estimator
from fasthough.api.labelled import Labelled, labelled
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
    """A detector that is ready to run."""

    detector: Any
    label: str | None = None
    fit_seconds: float | None = None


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

    The sliding window is fitted afresh at each stride, so it mines the negatives it will meet, and
    runs both with and without local search. Detectors that are passed in stay unchanged; those
    that are fitted already race as they are.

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
    require(
        isinstance(detector, Detector | None), "detector must be a Detector; put others in others"
    )
    require(isinstance(others, Mapping | None), "others must be a dictionary of detectors by name")
    lessons, exam = _as_arguments(train), labelled(*_as_arguments(test))
    taught, asked = labelled(*lessons).classes, exam.classes
    classes = taught if asked and set(taught) - {DEFAULT_LABEL} else None
    if classes and not set(classes) & set(asked):
        raise ValueError(f"no class is both in training, {classes}, and test, {asked}")
    sizes = {"min_size": min_size, "max_size": max_size}
    ours = _prepared(detector or Detector(), "detector", sizes, taught)
    guests = {str(name): _prepared(it, name, sizes, taught) for name, it in (others or {}).items()}
    images = [_read_only(read_image(image)) for image in exam.images]

    warmup()
    enter = partial(_enter, lessons, progress)
    entrants = [enter(ours), *(enter(guest, name) for name, guest in guests.items())]
    scores = [_score(entrant, images, exam, classes) for entrant in entrants]  # faults show early
    shared = {name: getattr(ours, name) for name in _SHARED}
    plain = [enter(SlidingWindowDetector(step, **shared)) for step in sorted({*strides})[::-1]]
    refined = [it._replace(detector=copy.copy(it.detector).set_params(refine=True)) for it in plain]
    scores += [_score(entrant, images, exam, classes) for entrant in plain + refined]
    entrants += plain + refined

    tasks = {
        n: partial(_detect_all, entrant.detector, images) for n, entrant in enumerate(entrants)
    }
    times = time_interleaved(tasks, repeats=repeats, warm_up=False, progress=progress).values()
    results = []
    for (racer, label, fit_seconds), time, (windows, ap) in zip(
        entrants, times, scores, strict=True
    ):
        stride, refine = _scanning(racer)
        results.append(
            Contender(stride, time.per(len(images)), windows, ap, fit_seconds, refine, label)
        )
    first_window = 1 + len(guests)
    return Comparison(
        results[0],
        tuple(results[first_window:]),
        describe_machine(),
        tuple(results[1:first_window]),
    )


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


def _read_only(pixels: Bytes) -> Bytes:
    """So that no contender can draw on what the next one sees."""
    view = pixels.view()
    view.setflags(write=False)
    return view


def _enter(
    lessons: Sequence[Any], progress: Progress | None, detector: Any, label: str | None = None
) -> _Entrant:
    if not isinstance(detector, Estimator) or hasattr(detector, "model_"):
        return _Entrant(detector, label)
    name = label or name_of(*_scanning(detector))
    detector.fit(*lessons, progress=progress and partial(_prefixed, progress, name))
    return _Entrant(detector, label, detector.summary_.seconds)


def _score(
    entrant: _Entrant, images: list[Bytes], exam: Labelled, classes: list[str] | None
) -> tuple[float | None, float]:
    """Its windows per image and its AP. This pass is also the timer's warm-up."""
    with profile() as stages:
        found = _detect_all(entrant.detector, images)
    if not all(isinstance(detections, Detections) for detections in found):
        raise ValueError(f"the detect method of {entrant.label} must return fasthough.Detections")
    names = {name for detections in found for name in detections.labels.tolist()}
    ap = evaluate(found, exam.truth, classes=None if names == {DEFAULT_LABEL} else classes).ap
    is_ours = isinstance(entrant.detector, Estimator)
    return stages.counts["windows"] / len(images) if is_ours else None, ap


def _detect_all(detector: Any, images: list[Bytes]) -> list[Detections]:
    options = {"threshold": 0} if isinstance(detector, Estimator) else {}
    return [detector.detect(image, **options) for image in images]


def _scanning(detector: object) -> tuple[float | None, bool]:
    """Its stride, and whether it refines."""
    if isinstance(detector, SlidingWindowDetector):
        return detector.stride, bool(detector.refine)
    return None, False


def _prefixed(progress: Progress, name: str, stage: str, done: int, total: int) -> None:
    progress(f"{name}: {stage}", done, total)
