"""Pair records with their image files."""

import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from fasthough.io.annotations.documents import listed
from fasthough.io.annotations.finding import Finder, folded, steps_of
from fasthough.io.annotations.records import Contents, Record, Units
from fasthough.io.annotations.values import LARGEST_FRACTION


def by_image(contents: Iterable[Contents], finder: Finder) -> dict[Path, list[Record]]:
    """What each image's annotation files say of it, a record for each file.

    Raises:
        FileNotFoundError: naming the images that are nowhere to be found.
    """

    def kind(record: Record) -> object:
        return record.units, record.size, record.namesake, _weight(record, finder)

    found: dict[Path, list[Record]] = {}
    for content in contents:
        for image, records in _paired(_with_units(content.records), finder).items():
            known = found.setdefault(image, records)
            first, other = known[0], records[0]
            if known is records:
                continue
            if kind(first) == kind(other):
                # A table that was split by rows has some of an image's boxes in each split.
                seen = set(first.boxes)
                first.boxes += [box for box in other.boxes if box not in seen]
            else:
                known += records
    return {image: _weightiest(records, finder) for image, records in found.items()}


def _weightiest(records: list[Record], finder: Finder) -> list[Record]:
    weights = [_weight(record, finder) for record in records]
    return [own for own, weight in zip(records, weights, strict=True) if weight == max(weights)]


def _weight(record: Record, finder: Finder) -> int:
    """A person's labels count for more than the model's, and those for more than having none."""
    if record.source == record.image:
        return 0
    return 1 if finder.is_untouched(record.source) else 2


def labelled_twice(image: Path, first: Record, second: Record) -> ValueError:
    def entry(record: Record) -> str:
        stored = f"as {record.image!r} " if record.image and isinstance(record.image, str) else ""
        return f"{stored}in {record.source}"

    return ValueError(f"{image} is labelled twice: {entry(first)}, and {entry(second)}; keep one")


def _with_units(records: list[Record]) -> list[Record]:
    """Converters write fractions into formats that are meant for pixels."""
    in_pixels = (record for record in records if record.units is not Units.FRACTIONS)
    shapes = (box.shape for record in in_pixels for box in record.boxes)
    extents = (max(shape.bounds) for shape in shapes if shape.is_finite)
    if next(extents, math.inf) > LARGEST_FRACTION or any(at > LARGEST_FRACTION for at in extents):
        return records
    return [replace(record, units=Units.FRACTIONS) for record in records]


def _paired(records: list[Record], finder: Finder) -> dict[Path, list[Record]]:
    found: dict[Path, dict[Path, Record]] = {}
    missing = []
    for record in records:
        image = finder.image_of(record) or (record.unpack() if record.unpack else None)
        if image is None:
            missing.append(record)
        elif (earlier := found.setdefault(image, {}).get(record.source)) is None:
            found[image][record.source] = replace(record, boxes=list(record.boxes))
        elif steps_of(folded(str(earlier.image))) == steps_of(folded(str(record.image))):
            earlier.boxes += record.boxes
        else:
            raise labelled_twice(image, earlier, record)
    if missing:
        names = [f"{record.image or record.source.stem!r:.200}" for record in missing]
        raise FileNotFoundError(
            f"{missing[0].source}: cannot find the image {listed(names)}; "
            "images belong beside the annotations, or in images/ or JPEGImages/"
        )
    return {image: list(by_source.values()) for image, by_source in found.items()}
