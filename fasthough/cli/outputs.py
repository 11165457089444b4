"""Where a command may write."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from fasthough.cli.inputs import full_path

_KEPT_SUFFIXES = {".jpg", ".jpeg", ".png"}


def protect(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    """Refuse outputs that are inputs, under any name or link, or that are each other."""
    planned: set[Path] = set()
    for path in filter(None, outputs):
        if full_path(path) in planned:
            raise ValueError(f"{path} would be written twice")
        planned.add(full_path(path))
    if existing := {_identity(path): path for path in planned if path.exists()}:
        for path in filter(None, inputs):
            if path.exists() and _identity(path) in existing:
                raise ValueError(f"{path} is an input, and will not be overwritten")


def prepare(output: Path) -> Path:
    """Make the file's folder, and fail now rather than after the work if it cannot be written."""
    if output.is_dir():
        raise ValueError(f"{output} is a folder; name a file to write")
    output.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(output if output.exists() else output.parent, os.W_OK):
        raise ValueError(f"{output} cannot be written: permission denied")
    return output


def prepare_text(output: Path) -> Path:
    """`prepare`, for text. A model's or an image's name is a slip, as in `-o *.jpg`."""
    from fasthough.io.images import IMAGE_SUFFIXES

    if output.suffix.lower() in {".npz", *IMAGE_SUFFIXES}:
        raise ValueError(f"{output} is named like a model or an image, and will not be overwritten")
    return prepare(output)


def picture_paths(images: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """Where each annotated image goes: the inputs' folders are mirrored, so names stay apart."""
    root = os.path.commonpath([full_path(image).parent for image in images])
    pictures = {}
    for image in images:
        added = "" if image.suffix.lower() in _KEPT_SUFFIXES else ".png"
        pictures[image] = folder / f"{full_path(image).relative_to(root)}{added}"
    return pictures


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
