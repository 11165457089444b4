"""Turn records into samples, with their boxes in the pixels of the upright image."""

from collections.abc import Container, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fasthough.data.arrays import Floats, Names
from fasthough.data.dataset import DEFAULT_LABEL, Sample
from fasthough.io.annotations.frames import Frame, frames_of
from fasthough.io.annotations.pairing import labelled_twice
from fasthough.io.annotations.records import Record, Units
from fasthough.io.annotations.rectangles import CrossedCorners, rectangle_of
from fasthough.io.annotations.shapes import Kind, Shape, upright
from fasthough.io.images import UNREADABLE_SUFFIXES, Header, read_header

_AGREEMENT = 2  # pixels: what rounding, and counting from 0 or 1, leave between two formats


class _Placed(NamedTuple):
    label: str
    xyxy: tuple[float, float, float, float]
    corners: Sequence[complex] = ()


def make_samples(
    records: dict[Path, list[Record]], classes: Container[str] | None, notes: list[str]
) -> list[Sample]:
    """The images whose boxes can be placed. What is dropped or changed is added to `notes`."""
    labelled = [(image, record) for image, own in records.items() for record in own]
    shapes = (box.shape for _, record in labelled for box in record.boxes)
    turned = any(shape.kind is not Kind.UPRIGHT for shape in shapes)
    samples: dict[Path, Sample] = {}
    for (image, record), frame in zip(labelled, _frames(labelled), strict=True):
        remarks = [frame.remark] if frame.remark else []
        if frame.usable:
            sample = _sample(image, record, frame, classes, turned, remarks)
            if (earlier := samples.setdefault(image, sample)) is not sample:
                if not _agree(earlier, sample):
                    raise labelled_twice(image, records[image][0], record)
                remarks = [f"passed over, as {records[image][0].source.name} has the same boxes"]
        notes += (f"{record.source}: {image.name}: {remark}" for remark in remarks)
    return list(samples.values())


def _frames(labelled: list[tuple[Path, Record]]) -> list[Frame]:
    headers = [(record, _header(image, record)) for image, record in labelled]
    readable = [(record, head) for record, head in headers if isinstance(head, Header)]
    measured = iter(frames_of(readable))
    return [next(measured) if isinstance(head, Header) else head for _, head in headers]


def _header(image: Path, record: Record) -> Header | Frame:
    """The image's header or, where it has none, the frame to make do with."""
    try:
        return read_header(image)
    except ValueError as error:
        if image.suffix.lower() in UNREADABLE_SUFFIXES:
            return Frame(remark="left out, as its format is not read; convert it", usable=False)
        if record.units is Units.FRACTIONS:
            return Frame(remark=f"left out, since its boxes need its size ({error})", usable=False)
        # Whoever decodes the image reports it, and can carry on.
        return Frame(record.size) if record.size else Frame()


def _sample(
    image: Path,
    record: Record,
    frame: Frame,
    classes: Container[str] | None,
    turned: bool,
    remarks: list[str],
) -> Sample:
    objects: dict[object, _Placed] = {}
    regions: list[_Placed] = []
    lost: dict[str, bool] = {}  # for each class that lost a box, whether it could be anywhere
    repeats = 0
    for box in record.boxes:
        label = box.label or ("" if box.ignored else DEFAULT_LABEL)
        if label and classes is not None and label not in classes:
            continue
        try:
            placed = _placed(label, box.shape, record.units, frame)
        except ValueError as fault:
            where = ", ".join(f"{at.real:g}, {at.imag:g}" for at in box.shape.points[:4])
            remarks.append(f"dropped the {label or 'ignored'} box ({where}), which {fault}")
            if isinstance(fault, CrossedCorners):
                regions.append(_placed(label, upright(box.shape), Units.EDGES, frame))
            else:
                lost[label] = lost.get(label) or not box.shape.is_finite
            continue
        if box.ignored:
            regions.append(placed)
        elif objects.setdefault(_identity(placed), placed) is not placed:
            repeats += 1
    if repeats:
        remarks.append(f"dropped {repeats} duplicate box(es)")
    if frame.size != Frame().size:  # An object whose box was lost must not become background.
        unsafe = [label for label, anywhere in lost.items() if label and (anywhere or not objects)]
        regions += [_Placed(label, (0, 0, *frame.size)) for label in unsafe]
    kept = list(objects.values())
    corners = _corners(kept) if turned else None
    return Sample(image, *_arrays(kept), *_arrays(regions), record.image_id, corners)


def _placed(label: str, shape: Shape, units: Units, frame: Frame) -> _Placed:
    """A ValueError says why the shape has no place in the image."""
    if not shape.is_finite:
        raise ValueError("has no finite corners")
    if units is Units.PIXELS and shape.kind is Kind.UPRIGHT:
        first, _, last, _ = rectangle_of(shape)
        shape = Shape(Kind.UPRIGHT, (first - (1 + 1j), last))
    shape = frame.place(shape)
    x1, y1, x2, y2 = shape.bounds
    width, height = frame.size
    if x1 >= width or y1 >= height or x2 < 0 or y2 < 0 or x1 < x2 == 0 or y1 < y2 == 0:
        raise ValueError("lies outside the image")
    xyxy = max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)
    return _Placed(label, xyxy, rectangle_of(shape))


def _identity(box: _Placed) -> object:
    """The same for a box that was written twice, from whichever corner, to a tenth of a pixel."""
    return box.label, frozenset([(round(10 * at.real), round(10 * at.imag)) for at in box.corners])


def _agree(first: Sample, second: Sample) -> bool:
    if sorted(first.labels) != sorted(second.labels):
        return False
    gaps = (
        np.abs(second.xyxy[second.labels == label] - box).max(axis=1).min()
        for label, box in zip(first.labels, first.xyxy, strict=True)
    )
    return all(gap <= _AGREEMENT for gap in gaps)


def _arrays(boxes: list[_Placed]) -> tuple[Floats, Names]:
    xyxy = np.array([box.xyxy for box in boxes], np.float64).reshape(-1, 4)
    return xyxy, np.array([box.label for box in boxes], np.str_)


def _corners(boxes: list[_Placed]) -> Floats:
    points = np.array([box.corners for box in boxes], np.complex128)
    return points.view(np.float64).reshape(-1, 4, 2)
