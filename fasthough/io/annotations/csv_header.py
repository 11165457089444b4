"""Find a CSV file's header row and separator, and what each column means."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from fasthough.io.annotations.finding import is_picture
from fasthough.io.annotations.shapes import (
    Shape,
    from_centre_and_sides,
    from_corner_and_sides,
    from_four_corners,
    from_two_corners,
)
from fasthough.io.annotations.values import IGNORE_FLAGS

MAX_TITLE_LINES = 50

_NUMBER = re.compile(r"\s*-?[\d.,]+([eE][-+]?\d+)?\s*")

# Names are compared in lower case, without punctuation or a leading "box" or "bbox".
_IMAGE = "filename file imagepath imagefile imagename imagefilename filepath path image imgpath"
_IMAGE += " imgname img fname imageid frame name"
_LABEL = "classname labelname categoryname class label category name"
_LABEL_WORDS = re.compile("class|label|categor|type|species|object|tag")
_CORNERS = ["xmin ymin xmax ymax", "minx miny maxx maxy", "x1 y1 x2 y2", "x0 y0 x1 y1"]
_CORNERS += ["left top right bottom", "xtl ytl xbr ybr"]
_FOUR_CORNERS = ["x1 y1 x2 y2 x3 y3 x4 y4", "x0 y0 x1 y1 x2 y2 x3 y3"]
_TOP_LEFTS = ["x y", "xmin ymin", "x1 y1", "left top"]
_CENTRES = ["cx cy", "xc yc", "xcenter ycenter", "centerx centery", "xcentre ycentre"]
_SIDES = ["w h", "width height"]
_SHAPES = [
    *((names, from_four_corners) for names in _FOUR_CORNERS),
    *((names, from_two_corners) for names in _CORNERS),
    *((f"{at} {sides}", from_centre_and_sides) for at in _CENTRES for sides in _SIDES),
    *((f"{at} {sides}", from_corner_and_sides) for at in _TOP_LEFTS for sides in _SIDES),
]


@dataclass(frozen=True)
class Header:
    """Where the header is, and the positions of the columns that matter.

    Attributes:
        line: the index of the last line above the rows.
        angle: a column that may turn the box.
        labels: the columns whose names suggest a class.
        others: the columns whose names say nothing.
        is_assumed: whether the file has no header, and these are the usual columns.
    """

    line: int
    separator: str
    names: list[str]
    image: int
    box: list[int]
    to_shape: Callable[[Iterable[object]], Shape]
    size: list[int]
    flags: list[int]
    split: list[int]
    angle: list[int]
    labels: list[int]
    others: list[int]
    is_assumed: bool = False


def find_header(lines: list[str]) -> Header | None:
    for number, separator, cells in _first_rows(lines):
        if header := _interpret(number, separator, cells):
            return header
    if (start := _first_row_without_header(lines)) is None:
        return None
    for _, separator, cells in _first_rows(lines[start:]):
        while len(cells) > 6 and not cells[-1]:  # A spreadsheet's empty columns
            cells.pop()
        if (
            _is_box_row(cells)
            and all(map(_NUMBER.fullmatch, cells[1:-1]))
            and len(cells) in (6, 10)
        ):
            # RetinaNet's order, the only one that is usual without a header
            box = _FOUR_CORNERS[0].split()[: len(cells) - 2]
            header = _interpret(start - 1, separator, ["image", *box, "label"])
            return header and replace(header, is_assumed=True)
    return None


def _first_row_without_header(lines: list[str]) -> int | None:
    """The first line that names an image, if those above have too few cells to name its columns."""
    for number, line in enumerate(lines[:MAX_TITLE_LINES]):
        cells = re.split(r'[,;\t|"]', line)
        if any(map(is_picture, cells[:2])):
            return number
        if sum(bool(cell.strip()) for cell in cells) >= 4:
            break
    return None


def has_box_rows(lines: list[str]) -> bool:
    return any(_is_box_row(cells) for _, _, cells in _first_rows(lines))


def _is_box_row(cells: list[str]) -> bool:
    numbers = list(filter(_NUMBER.fullmatch, cells))
    return len(numbers) >= 4 and is_picture(cells[0].strip())


def _first_rows(lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    """Each line that may be the header, divided by each separator."""
    for number, line in enumerate(lines[:MAX_TITLE_LINES]):
        for separator in ",;\t|":
            with suppress(csv.Error):
                reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
                yield number, separator, next(reader, [])


def _interpret(line: int, separator: str, names: list[str]) -> Header | None:
    plain = [re.sub(r"\(.{0,9}\)|[\W_]", "", name.lower()) for name in names]
    free: dict[str, list[int]] = {}
    # `bbox_width` is the box's, where a bare `width` beside it is the image's.
    prefixed = {name.partition("box")[2] for name in plain if name.startswith(("box", "bbox"))}
    for position, name in enumerate(plain):
        key = f"image{name}" if name in prefixed else re.sub("^b?box", "", name)
        free.setdefault(key, []).append(position)

    def take(*choices: str) -> list[int]:
        """Claim the first choice whose columns are all there."""
        for wanted in map(str.split, choices):
            if all(name in free for name in wanted):
                if twice := [name for name in wanted if len(free[name]) > 1]:
                    raise ValueError(f"two columns are named {names[free[twice[0]][0]]!r}")
                return [free.pop(name)[0] for name in wanted]
        return []

    shape = next((shape for shape in _SHAPES if free.keys() >= set(shape[0].split())), None)
    if not shape or not (image := take(*_IMAGE.split())):
        return None
    box = take(shape[0])
    size = take("imagewidth imageheight", "imgwidth imgheight", "width height")
    flags = [at for name in (*IGNORE_FLAGS, "isgroupof") for at in take(name)]
    split = take("split", "set", "subset")
    has_sides = shape[1] in (from_centre_and_sides, from_corner_and_sides)
    angle = take("angle", "rotation", "theta") if has_sides else []
    labels = take(*_LABEL.split())
    labels = labels or [found[0] for name, found in free.items() if _LABEL_WORDS.search(name)]
    others = [found[0] for name, found in free.items() if name and name not in _IMAGE.split()]
    return Header(
        line, separator, names, image[0], box, shape[1], size, flags, split, angle, labels, others
    )
