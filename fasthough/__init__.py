"""Learn an object detector from a few dozen boxes, and run it fast on one core."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fasthough.api.comparison import compare as compare
    from fasthough.api.detector import Detector as Detector
    from fasthough.api.loading import load as load
    from fasthough.api.sliding_window import SlidingWindowDetector as SlidingWindowDetector
    from fasthough.api.warming import warmup as warmup
    from fasthough.data.dataset import Dataset as Dataset
    from fasthough.data.dataset import Sample as Sample
    from fasthough.data.detections import Detections as Detections
    from fasthough.data.settings import VerifierSettings as VerifierSettings
    from fasthough.data.settings import VotingSettings as VotingSettings
    from fasthough.evaluation.report import Evaluation as Evaluation
    from fasthough.evaluation.report import evaluate as evaluate
    from fasthough.io.annotations import load_dataset as load_dataset
    from fasthough.runtime.profiling import profile as profile

__version__ = "0.2.0"

# Names load on first use, so that importing the package does not import NumPy or Numba.
_HOMES = {
    "Dataset": "data.dataset",
    "Sample": "data.dataset",
    "Detections": "data.detections",
    "Detector": "api.detector",
    "SlidingWindowDetector": "api.sliding_window",
    "VotingSettings": "data.settings",
    "VerifierSettings": "data.settings",
    "load": "api.loading",
    "warmup": "api.warming",
    "profile": "runtime.profiling",
    "compare": "api.comparison",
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
