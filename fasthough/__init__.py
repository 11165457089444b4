"""Learn an object detector from a few dozen boxes, and run it fast on one core."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Names load on first use, so that importing the package does not import NumPy or Numba.
_HOMES = {
    "Dataset": "dataset",
    "Sample": "dataset",
    "Detections": "detections",
    "Detector": "detector",
    "Evaluation": "evaluation.report",
    "evaluate": "evaluation.report",
    "load_dataset": "io.annotations",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value
