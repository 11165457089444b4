"""The JSON Lines of `detect`: on each line an image, and what was found in it."""

import filecmp
import json
import math
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from fasthough.io.annotations.documents import naming, read_each, read_text
from fasthough.io.annotations.finding import Finder, steps_of
from fasthough.io.annotations.records import Box, Contents, Record
from fasthough.io.annotations.shapes import Shape, from_four_corners, from_two_corners
from fasthough.io.annotations.values import Size, class_name, flat, number, text
from fasthough.io.images import image_size
from fasthough.io.seals import is_sealed

SUFFIXES = (".jsonl", ".ndjson")

_AGREEMENT = 1  # pixel


class _Detection(NamedTuple):
    label: str
    upright: Shape
    turned: Shape | None
    agrees: bool  # Its upright box is that around the turned one.


def recognises(path: Path, start: str) -> bool:
    """Under another suffix, only lines that begin as `detect` writes them."""
    may_be = path.suffix.lower() in SUFFIXES or start.startswith('{"image": ')
    return may_be and '"detections"' in start


def is_table(start: str) -> bool:
    """Whether a CSV file holds the same."""
    return start.startswith("image,label,score,x1,y1,x2,y2")


def read(path: Path) -> Contents:
    finder = Finder()
    left_out: Counter[str] = Counter()

    def image_and_objects(line: str) -> tuple[str | Path, list[_Detection]] | None:
        if not line.strip():
            return None
        result = json.loads(line)
        if not (stored := text(result["image"])):
            raise ValueError("no image is named")
        if "frame" in result or number(result.get("page") or 0):
            left_out[stored] += 1
            return None
        image, size = _locate(stored, path, finder), (math.inf, math.inf)
        with suppress(ValueError):  # Whoever decodes the image reports it.
            size = image_size(image) if image else size
        found = read_each(result["detections"], "detection", lambda entry: _detection(entry, size))
        return image or stored, found

    with naming(path):
        results = read_each(re.split(r"\r\n?|\n", read_text(path)), "line", image_and_objects)
    notes = [
        f"{path}: left out {count} frame(s) or page(s) of {name}, which are no image files"
        for name, count in left_out.items()
    ]
    turned = _turned_classes([detection for _, found in results for detection in found])

    def box(found: _Detection) -> Box:
        is_turned = found.label in turned and found.agrees
        return Box(found.label, found.turned if found.turned and is_turned else found.upright)

    return Contents([Record(path, image, list(map(box, found))) for image, found in results], notes)


def _detection(entry: Any, image: Size) -> _Detection:
    label, upright = class_name(entry.get("label")), from_two_corners(entry["xyxy"])
    if entry.get("corners"):
        turned = from_four_corners(flat(entry["corners"]))
        first_side = turned.points[1] - turned.points[0]
        if first_side.imag or first_side.real < 0:
            sides = zip(turned.bounds, upright.bounds, image * 2, strict=True)
            gap = max(abs(min(max(side, 0), limit) - drawn) for side, drawn, limit in sides)
            return _Detection(label, upright, turned, gap <= _AGREEMENT)
    return _Detection(label, upright, None, False)


def _turned_classes(detections: list[_Detection]) -> set[str]:
    """A class that was learned from upright boxes has corners too, but they are not its labels."""
    votes: Counter[str] = Counter()
    for found in detections:
        votes[found.label] += 1 if found.agrees else -bool(found.turned)
    return set(+votes)


def _locate(stored: str, results: Path, finder: Finder) -> Path | None:
    """Paths start where `detect` ran: here, or in a folder that holds its results."""

    def nearest(*folders: Path) -> Path | None:
        paths = (finder.follow(folder, steps_of(stored)) for folder in folders)
        return next((at for at in paths if at and at.is_file() and not is_sealed(at)), None)

    there, here = nearest(*results.parents), nearest(Path.cwd())
    if there and here and there != here and not filecmp.cmp(there, here, shallow=False):
        raise ValueError(
            f"{stored!r} could be {there} or {here}; "
            "run this where `detect` ran, with the results in that folder"
        )
    return there or here
