"""Learn an object detector from a few dozen boxes, and run it fast on one core."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fasthough.dataset import Dataset as Dataset
    from fasthough.dataset import Sample as Sample
    from fasthough.detections import Detections as Detections
    from fasthough.detector import Detector as Detector
    from fasthough.evaluation.comparison import compare as compare
    from fasthough.evaluation.report import Evaluation as Evaluation
    from fasthough.evaluation.report import evaluate as evaluate
    from fasthough.io.annotations import load_dataset as load_dataset
    from fasthough.loading import load as load
    from fasthough.profiling import profile as profile
    from fasthough.settings import VerifierSettings as VerifierSettings
    from fasthough.settings import VotingSettings as VotingSettings
    from fasthough.sliding_window import SlidingWindowDetector as SlidingWindowDetector
    from fasthough.warming import warmup as warmup

__version__ = "0.1.0"

# Names load on first use, so that importing the package does not import NumPy or Numba.
_HOMES = {
    "Dataset": "dataset",
    "Sample": "dataset",
    "Detections": "detections",
    "Detector": "detector",
    "SlidingWindowDetector": "sliding_window",
    "VotingSettings": "settings",
    "VerifierSettings": "settings",
    "load": "loading",
    "warmup": "warming",
    "profile": "profiling",
    "compare": "evaluation.comparison",
    "Evaluation": "evaluation.report",
    "evaluate": "evaluation.report",
    "load_dataset": "io.annotations",
}
__all__ = list(_HOMES)

logging.getLogger(__name__).addHandler(logging.NullHandler())


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value
