"""Videos. Reading and writing them needs PyAV; naming them does not."""

from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".ogv"}
    | {".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".mxf", ".y4m", ".h264", ".h265", ".mjpeg"}
)
NEEDS_PYAV = "a video needs PyAV: install the extra fasthough[video]"


class Frame(NamedTuple):
    """Which frame of a video: its number, and the seconds at which it is shown, both from 0."""

    path: Path
    number: int
    time: float

    def __str__(self) -> str:
        return f"{self.path}[{self.number}]"


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def has_pyav() -> bool:
    return find_spec("av") is not None
