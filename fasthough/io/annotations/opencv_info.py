"""OpenCV's cascade training: on each line an image, a count, and so many `x y width height`."""

import re
from pathlib import Path

from fasthough.io.annotations.documents import naming, read_each, read_lines, read_text
from fasthough.io.annotations.finding import is_picture
from fasthough.io.annotations.records import Box, Contents, Record
from fasthough.io.annotations.shapes import from_corner_and_sides
from fasthough.io.annotations.splits import split_named_by
from fasthough.io.annotations.values import text
from fasthough.io.folders import list_files

SUFFIXES = (".txt", ".dat", ".info", ".lst")

_BACKGROUND_LIST = re.compile(r"(?i)(bg|neg|negatives?|backgrounds?)")


def recognises(start: str) -> bool:
    rows = (_divided(line)[1] for line in start.splitlines())
    return any(
        len(row) > 4 and row[0] == str((len(row) - 1) / 4).removesuffix(".0") for row in rows
    )


def read(path: Path) -> Contents:
    split = split_named_by(path.stem)

    def record(line: str) -> Record | None:
        if not line.strip() or line.startswith("#"):
            return None
        image, values = _divided(line)
        if not values or not values[0].isdecimal() or len(values) != 1 + 4 * int(values[0]):
            raise ValueError("expected an image, a count of boxes, and 4 numbers for each box")
        shapes = (from_corner_and_sides(values[at : at + 4]) for at in range(1, len(values), 4))
        return Record(path, text(image), [Box("", shape) for shape in shapes], subset=split)

    with naming(path):
        records = read_each(read_text(path).splitlines(), "line", record)
    for file in list_files(path.parent, SUFFIXES, max_depth=0) if split in (None, "train") else ():
        if _BACKGROUND_LIST.fullmatch(file.stem):
            records += (Record(file, line) for line in read_lines(file) if is_picture(line))
    return Contents(records)


def _divided(line: str) -> tuple[str, list[str]]:
    """The image's path, which may hold spaces, and the fields after it."""
    ends = (word.end() for word in re.finditer(r"\S+", line) if is_picture(word[0].strip('"')))
    end = next(ends, len(line))
    return line[:end].strip().strip('"'), line[end:].split()
