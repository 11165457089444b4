"""The annotated copies of `detect --annotate`."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from fasthough.cli.inputs import Source, file_of, full_path
from fasthough.cli.terminal import counted, note
from fasthough.io.seals import is_sealed
from fasthough.io.video import is_video

_KEPT_SUFFIXES = {".jpg", ".jpeg", ".png", ".mp4"}


def without_copies(files: list[Path], spared: Iterable[Path]) -> list[Path]:
    """Leave out what fasthough drew, unless that is all. A copy's objects would count twice."""
    copies = set(filter(is_sealed, set(files).difference(spared)))
    if len(copies) in (0, len(files)):
        return files
    note(f"Passing over {counted(len(copies), 'file')} that fasthough drew.")
    return [path for path in files if path not in copies]


def copy_paths(images: Sequence[Source], folder: Path) -> dict[Source, Path]:
    """Where each copy goes: the inputs' folders are mirrored, so names stay apart."""
    files = {image: full_path(file_of(image)) for image in images}
    # A mistyped name must not move the root, and with it every copy.
    present = [file for file in files.values() if file.exists()]
    root = os.path.commonpath([file.parent for file in present or files.values()])
    paths: dict[Source, Path] = {}
    for image, file in files.items():
        if not isinstance(image, Path):
            paths[image] = folder / f"{file.relative_to(root)}.{image.index}.png"
        elif file.exists():
            suffix = ".mp4" if is_video(file) else ".png"
            added = "" if file.suffix.lower() in _KEPT_SUFFIXES else suffix
            paths[image] = folder / f"{file.relative_to(root)}{added}"
    return paths
