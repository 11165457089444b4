"""Go on with a JSON Lines file, if its results are of the same model and options."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from fasthough.cli.inputs import ImageKey, full_path
from fasthough.cli.text_files import TextFile, file_digest, holds_data

Settings: TypeAlias = Mapping[str, Any]

_RECORD_START = b'{"image": '


class OtherSettingsError(ValueError):
    """The results so far would not be this run's."""


def settings_of(model: Path, **options: object) -> Settings:
    """All that decides an image's results. Each line records it."""
    given = {name: value for name, value in options.items() if value is not None}
    return {"model": file_digest(model)[:16], **given}


def resume(file: TextFile, settings: Settings, force: bool) -> tuple[Path, set[ImageKey]]:
    """Where to go on, and the images that are done there.

    That is the file itself, unless a run with these settings was cut short while replacing it.
    """
    try:
        return file.target, finished_images(file.target, settings, force)
    except OtherSettingsError:
        if not holds_data(file.draft):
            raise
        return file.draft, finished_images(file.draft, settings, force)


def finished_images(output: Path, settings: Settings, force: bool = False) -> set[ImageKey]:
    """The images and frames that an earlier run finished. A torn last line is cut off."""
    finished: set[ImageKey] = set()
    path_of = cache(full_path)  # one for all of a video's frames
    if not output.exists():
        return finished
    with output.open("r+b") as file:
        for number, line in enumerate(file, 1):
            if _is_torn(line):
                file.truncate(file.tell() - len(line))
                break
            try:
                record = json.loads(line)
                path = path_of(record["image"])
                finished.add((path, record.get("frame", record.get("page", 0))))
                _, theirs = record["detections"], dict(record.get("settings", {}))
            except (ValueError, LookupError, TypeError):
                raise ValueError(f"cannot resume: line {number} of {output} is no result") from None
            if theirs != settings and (theirs or not force):
                cause = _difference(theirs, settings)
                raise OtherSettingsError(f"cannot resume: line {number} of {output} {cause}")
            if not line.endswith(b"\n"):
                file.write(b"\n")
    return finished


def _is_torn(line: bytes) -> bool:
    if line.endswith(b"\n") or not _RECORD_START.startswith(line[: len(_RECORD_START)]):
        return False
    try:
        json.loads(line)
    except ValueError:
        return True
    return False


def _difference(theirs: Mapping[str, Any], ours: Settings) -> str:
    if not theirs:
        return "does not say which model and options made it; --force takes them to be these"
    name = next(name for name in {**ours, **theirs} if theirs.get(name) != ours.get(name))
    if name == "model":
        return "was made with another model"
    option = "--class" if name == "classes" else f"--{name.replace('_', '-')}"
    return (
        f"was made with {option} {theirs[name]}" if name in theirs else f"was made without {option}"
    )
