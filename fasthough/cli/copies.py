"""The annotated copies of `detect --annotate`."""

import os
from collections.abc import Sequence
from pathlib import Path

from fasthough.cli.inputs import Source, file_of, full_path
from fasthough.cli.seals import is_sealed
from fasthough.cli.terminal import counted, note

_KEPT_SUFFIXES = {".jpg", ".jpeg", ".png"}


def without_copies(files: list[Path], folder: Path) -> list[Path]:
    """Leave out what an earlier run put in a folder that lies among the inputs."""
    home = folder.resolve()
    copies = {path for path in files if path.resolve().is_relative_to(home) and is_sealed(path)}
    if len(copies) in (0, len(files)):
        return files
    note(f"Passing over {counted(len(copies), 'annotated copy', 'annotated copies')} in {folder}.")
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
            added = "" if file.suffix.lower() in _KEPT_SUFFIXES else ".png"
            paths[image] = folder / f"{file.relative_to(root)}{added}"
    return paths
