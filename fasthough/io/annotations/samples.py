"""Turn records into samples: find each image, and put its boxes in its upright pixels."""

import math
from collections.abc import Container, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from fasthough.data.arrays import Floats, Names
from fasthough.data.dataset import DEFAULT_LABEL, Sample
from fasthough.io.annotations.finding import Finder, folded, steps_of
from fasthough.io.annotations.records import Box, Corners, Record, Units
from fasthough.io.images import Header, read_header

_MISSING_SHOWN = 5


def by_image(records: Iterable[Record], finder: Finder) -> dict[Path, Record]:
    """One record for each image file.

    Raises:
        FileNotFoundError: naming the images that are nowhere to be found.
    """
    found: dict[Path, Record] = {}
    missing = []
    for record in records:
        if (image := finder.image_of(record)) is None:
            missing.append(record)
        elif (earlier := found.get(image)) is None:
            found[image] = replace(record, boxes=list(record.boxes))
        elif _entry(earlier) == _entry(record):
            earlier.boxes += record.boxes
        else:
            raise ValueError(
                f"{image} is labelled twice: as {str(earlier.image)!r} in {earlier.source}, "
                f"and as {str(record.image)!r} in {record.source}"
            )
    if missing:
        names = [f"{record.image or record.source.stem!r:.200}" for record in missing]
        more = f" and {len(names) - _MISSING_SHOWN} more" if names[_MISSING_SHOWN:] else ""
        raise FileNotFoundError(
            f"{missing[0].source}: cannot find the image {', '.join(names[:_MISSING_SHOWN])}{more}"
            "; images belong beside the annotations, or in images/ or JPEGImages/"
        )
    return found


def make_sample(
    image: Path, record: Record, classes: Container[str] | None, notes: list[str]
) -> Sample | None:
    """The sample, if its boxes can be placed. What is dropped or changed is added to `notes`."""

    def note(message: str) -> None:
        notes.append(f"{record.source}: {image.name}: {message}")

    try:
        header = read_header(image)
    except ValueError as error:  # Whoever decodes the image reports it, and can carry on.
        if record.units is Units.FRACTIONS:
            note(f"left out, since its boxes need its size ({error})")
            return None
        header = None
    size = header[:2] if header else record.size or (math.inf, math.inf)
    turned = header if header and _labelled_before_turning(record, header) else None
    if turned:
        note("turned the boxes to follow the image's EXIF orientation")
    elif record.size and record.size != size:
        note("labelled at {:g} x {:g}, but the image is {} x {}".format(*record.size, *size))

    objects: list[Box] = []
    regions: list[Box] = []
    lost: dict[str, bool] = {}  # for each class that lost a box, whether it could be anywhere
    for written, corners, ignored in record.boxes:
        label = written or ("" if ignored else DEFAULT_LABEL)
        if label and classes is not None and label not in classes:
            continue
        try:
            placed = _placed(corners, record.units, size, turned)
        except ValueError as fault:
            where = ", ".join(f"{value:g}" for value in corners)
            note(f"dropped the {label or 'ignored'} box ({where}), which {fault}")
            lost[label] = lost.get(label) or not math.isfinite(sum(corners))
        else:
            (regions if ignored else objects).append(Box(label, placed))
    if header:  # An object whose box was lost must not be learned as background.
        unsafe = [label for label, anywhere in lost.items() if label and (anywhere or not objects)]
        regions += [Box(label, (0, 0, header.width, header.height)) for label in unsafe]
    return Sample(image, *_arrays(objects), *_arrays(regions), record.image_id)


def _entry(record: Record) -> tuple[Path, tuple[str, ...]]:
    return record.source, steps_of(folded(str(record.image)))


def _labelled_before_turning(record: Record, header: Header) -> bool:
    width, height, orientation = header
    on_its_side = orientation >= 5 and width != height and record.size == (height, width)
    return on_its_side and record.units is not Units.FRACTIONS


def _placed(
    corners: Corners, units: Units, size: tuple[float, float], turned: Header | None
) -> Corners:
    """Ordered pixel edges inside the upright image. A ValueError says why there are none."""
    if not math.isfinite(sum(corners)):
        raise ValueError("has no finite corners")
    x1, y1, x2, y2 = corners
    if x1 == x2 or y1 == y2:
        raise ValueError("has no area")
    x1, y1, x2, y2 = min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)
    width, height = size
    if units is Units.PIXELS:
        x1, y1 = x1 - 1, y1 - 1
    elif units is Units.FRACTIONS:
        x1, y1, x2, y2 = x1 * width, y1 * height, x2 * width, y2 * height
    if turned:
        x1, y1, x2, y2 = y1, x1, y2, x2
        if turned.orientation in (6, 7):
            x1, x2 = width - x2, width - x1
        if turned.orientation in (7, 8):
            y1, y2 = height - y2, height - y1
    x1, y1, x2, y2 = max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)
    if x1 >= x2 or y1 >= y2:
        raise ValueError("lies outside the image")
    return x1, y1, x2, y2


def _arrays(boxes: list[Box]) -> tuple[Floats, Names]:
    xyxy = np.array([box.corners for box in boxes], np.float64).reshape(-1, 4)
    return xyxy, np.array([box.label for box in boxes], np.str_)
