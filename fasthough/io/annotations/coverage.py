"""Which images some files label already, whether or not they add up to one data set."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from fasthough.io.annotations import yolo_rows
from fasthough.io.annotations.documents import read_start
from fasthough.io.annotations.finding import Finder
from fasthough.io.annotations.formats import SUFFIXES, Format, format_of
from fasthough.io.annotations.recognition import parts_of
from fasthough.io.annotations.shapes import Kind, Shape
from fasthough.io.annotations.splits import LABEL_FOLDERS, is_layout_folder
from fasthough.io.annotations.yolo_config import is_config
from fasthough.io.folders import list_files


class Labelled(NamedTuple):
    """The shapes that a file gives an image. The format is None if the file is damaged."""

    file: Path
    image: Path
    format: Format | None
    shapes: list[Shape]

    @property
    def is_turned(self) -> bool:
        return any(shape.kind is not Kind.UPRIGHT for shape in self.shapes)


def labelled_by(file: Path, finder: Finder) -> list[Labelled]:
    try:
        return list(_labelled_by(file, finder))
    except (OSError, ValueError):
        return [Labelled(file, image, None, [])] if (image := finder.namesake_of(file)) else []


def _labelled_by(file: Path, finder: Finder) -> Iterator[Labelled]:
    kind = format_of(file, finder)
    is_blank = file.suffix.lower() == ".txt" and not read_start(file).strip()  # a background
    if kind is Format.YOLO or is_blank:
        if not is_config(file) and (image := finder.namesake_of(file)):
            rows = [row[1:] for row in yolo_rows.read(file)]
            layout = yolo_rows.layout_of(rows, task="")
            yield Labelled(
                file, image, Format.YOLO, [yolo_rows.shape_of(layout(row)) for row in rows]
            )
    elif kind:
        for part in parts_of(file, kind, [file]):
            for record in part.read().records:
                if record.source != record.image and (image := finder.image_of(record)):
                    yield Labelled(file, image, kind, [box.shape for box in record.boxes])


def files_around(paths: Iterable[Path]) -> Iterator[Path]:
    """Where labels would be: beside the paths, up through a layout, and in its label folders."""
    homes = {path.parent for path in paths}
    for home in [*homes]:
        while is_layout_folder(home.name):
            homes.add(home := home.parent)
    for home in sorted(filter(Path.is_dir, homes)):
        yield from list_files(home, SUFFIXES, max_depth=0)
        for folder in sorted(home.glob("*/")):
            if folder.name.lower() in LABEL_FOLDERS and folder.is_dir():
                yield from list_files(folder, SUFFIXES)
