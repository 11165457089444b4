"""List the files in a folder and below it, in the same order on every system."""

import logging
import os
from collections.abc import Container, Iterator
from pathlib import Path

_log = logging.getLogger(__name__)


def list_files(
    folder: str | os.PathLike[str], suffixes: Container[str] | None = None, max_depth: int = 64
) -> list[Path]:
    """The visible files with these lower-case suffixes, or any, down to `max_depth` subfolders."""

    def walk(parent: Path, above: tuple[Path, ...]) -> Iterator[Path]:
        real = parent.resolve()
        if real in above or len(above) > max_depth:
            return
        if not os.access(parent, os.R_OK | os.X_OK):
            _log.warning("%s: passed over, as this folder may not be read", parent)
            return
        for entry in sorted(os.scandir(parent), key=lambda entry: entry.name):
            if entry.name.startswith("."):
                continue
            path = parent / entry.name
            # The entry knows without asking the disk, but raises where links form a loop.
            if path.is_dir() if entry.is_symlink() else entry.is_dir():
                yield from walk(path, (*above, real))
            elif suffixes is None or path.suffix.lower() in suffixes:
                yield path

    if not Path(folder).is_dir():
        raise FileNotFoundError(f"{folder}: no such folder")
    return list(walk(Path(folder), ()))
