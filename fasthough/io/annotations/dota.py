"""DOTA: a text file for each image, with four corners, a class and a difficulty on each line."""

import re
from pathlib import Path

from fasthough.io.annotations.documents import naming, read_lines, read_rows
from fasthough.io.annotations.finding import Finder
from fasthough.io.annotations.records import Box, Contents, Part, Record
from fasthough.io.annotations.shapes import from_four_corners
from fasthough.io.annotations.splits import parts_by_folder
from fasthough.io.annotations.values import class_name
from fasthough.io.folders import list_files

_CORNERS = r"(?m)^[ \t]*+(?:-?\d[-+\d.,e]*+[ \t]++){8}"
_HEADINGS = ("imagesource:", "gsd:")


def recognises(path: Path, start: str, finder: Finder) -> bool:
    """A class that is a number makes a row look like YOLO's, so then the folder must tell."""
    is_at_home = path.parent.name.lower().startswith("labeltxt")
    row = _CORNERS + (r"\S" if is_at_home else r"(?!(?:nan|inf)\b)[-+\d.e]*+[^-+\d.,\s#]")
    if not (start.startswith(_HEADINGS) or re.search(row, start)):
        return False
    return is_at_home or finder.namesake_of(path) is not None


def parts(root: Path, files: list[Path]) -> list[Part]:
    finder = Finder()
    folders = {file.parent for file in files} if root.is_dir() else ()
    others = {file for folder in folders for file in list_files(folder, {".txt"}, 0)} - set(files)
    backgrounds = [file for file in others if finder.namesake_of(file) and not read_lines(file)]
    return parts_by_folder(root, sorted([*files, *backgrounds]), _read)


def _read(files: list[Path]) -> Contents:
    records = []
    for file in files:
        with naming(file):
            records.append(Record(file, "", read_rows(file, _box), namesake=True))
    return Contents(records)


def _box(fields: list[str]) -> Box | None:
    if fields[0].startswith(_HEADINGS):
        return None
    words = fields[8:]
    difficulty = words.pop() if len(words) > 1 and words[-1].isdecimal() else "0"
    return Box(class_name(" ".join(words)), from_four_corners(fields[:8]), int(difficulty) > 0)
