"""CreateML: a JSON list of images and their boxes, for a whole split or for each image."""

import re
from pathlib import Path
from typing import Any

from fasthough.io.annotations.documents import naming, read_each, read_json
from fasthough.io.annotations.records import Box, Part, Record
from fasthough.io.annotations.shapes import from_centre_and_sides
from fasthough.io.annotations.splits import is_split, parts_by_split, split_below, split_named_by
from fasthough.io.annotations.values import class_name, text


def recognises(data: bytes) -> bool:
    has_boxes = b'"coordinates"' in data or re.search(rb'"annotations?"\s*:\s*\[\s*\]', data)
    return bool(has_boxes and re.search(rb'"image(filename)?"\s*:\s*"', data))


def parts(root: Path, files: list[Path]) -> list[Part]:
    found = []
    for file in files:
        records = _records(file)
        is_whole = len(records) > 1 or is_split(file.stem)  # test_1.json may be one image's.
        split = split_below(root, file.parent) or (split_named_by(file.stem) if is_whole else None)
        for record in records:
            record.subset, record.namesake = split, not is_whole
            found.append((split, record))
    return parts_by_split(found, [])


def _records(path: Path) -> list[Record]:
    def record(entry: Any) -> Record:
        boxes = read_each(entry.get("annotations", entry.get("annotation")) or [], "box", _box)
        return Record(path, text(entry.get("imagefilename") or entry["image"]), boxes)

    with naming(path):
        entries = read_json(path)
        return read_each([entries] if isinstance(entries, dict) else entries, "image", record)


def _box(annotation: Any) -> Box:
    values = (annotation["coordinates"][name] for name in ("x", "y", "width", "height"))
    return Box(class_name(annotation.get("label")), from_centre_and_sides(values))
