"""ETHZ shapes and INRIA horses: `<image>_<class>.groundtruth`, with a box on each line."""

import re
from pathlib import Path

from fasthough.io.annotations.documents import naming, read_rows
from fasthough.io.annotations.finding import folded
from fasthough.io.annotations.records import Box, Contents, Part, Record, Units
from fasthough.io.annotations.shapes import from_two_corners
from fasthough.io.annotations.splits import parts_by_folder
from fasthough.io.folders import list_files
from fasthough.io.images import IMAGE_SUFFIXES, list_images

_CLASS_NAMES = {"entires": "horses"}  # INRIA's word for whole animals
_DERIVED_IMAGE = re.compile(r"(_edges|_outlines|\.mask\.\d+)$")  # shipped beside the photographs


def parts(root: Path, files: list[Path]) -> list[Part]:
    images = list_images(root) if root.is_dir() else list_files(root.parent, IMAGE_SUFFIXES, 0)
    by_stem = {(image.parent, folded(image.stem)): image for image in images}
    truths: dict[Path, list[tuple[Path, str]]] = {}
    for file in files:
        stem, _, label = file.stem.rpartition("_")
        if image := by_stem.get((file.parent, folded(file.stem))):
            label = ""
        elif not (image := by_stem.get((file.parent, folded(stem)))):
            raise FileNotFoundError(f"{file}: cannot find the image {stem or label!r} beside it")
        truths.setdefault(image, []).append((file, _CLASS_NAMES.get(label, label)))

    def record(image: Path) -> Record:
        own = truths.get(image, [])
        boxes = [box for file, label in own for box in _boxes(file, label)]
        return Record(own[0][0] if own else image, image, boxes, Units.PIXELS)

    photographs = [
        image
        for image in images
        if image in truths or (root.is_dir() and not _DERIVED_IMAGE.search(image.stem))
    ]
    return parts_by_folder(root, photographs, lambda group: Contents(list(map(record, group))))


def _boxes(path: Path, label: str) -> list[Box]:
    with naming(path):
        return read_rows(path, lambda fields: Box(label, from_two_corners(fields)))
