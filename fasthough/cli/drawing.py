"""Draw detections on their image."""

import io
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from fasthough.cli.terminal import plain
from fasthough.data.arrays import Floats
from fasthough.data.boxes import corners_of, sizes
from fasthough.data.detections import Detections
from fasthough.io.images import ImageLike, read_image

Box: TypeAlias = tuple[int, int, int, int]

_GOLDEN_ANGLE = 137.5  # degrees of hue between classes, which keeps any number of them apart
_LARGE = 80  # line widths: a caption covers too little of a larger object to hide it


def draw_detections(
    image: ImageLike, found: Detections, classes: Sequence[str], turned: bool = False
) -> Image.Image:
    """An upright RGB copy with an outline for each detection, the best on top.

    Captions go where they hide no detection and no other caption, the best choosing first. In a
    crowd some shrink to the score, or are left out. A `turned` outline has a tick on its front.
    """
    pixels = read_image(image)
    picture = Image.fromarray(pixels if pixels.shape[2] == 3 else pixels.repeat(3, axis=2))
    line = max(2, max(picture.size) // 500)
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(7 * line)
    outlines = found.corners if turned else corners_of(found.xyxy)
    colours = [_colour(list(classes).index(label)) for label in found.labels]
    for corners, colour in zip(outlines[::-1], colours[::-1], strict=True):
        draw.line(np.vstack([corners, corners[:2]]).ravel().tolist(), colour, line, "curve")
        if turned:
            front = corners[1:3].mean(axis=0)
            inward = front + (corners.mean(axis=0) - front) / 3
            draw.line([*front.tolist(), *inward.tolist()], colour, line)

    room = _Room(picture.size, outlines[sizes(found.xyxy) < _LARGE * line])
    for corners, colour, entry in zip(outlines, colours, found.to_dicts(), strict=True):
        name = plain(entry["label"]) + (", mirrored" if entry["mirrored"] else "")
        for caption in (f" {name} {entry['score']:.2f} ", f" {entry['score']:.2f} "):
            if place := room.take(corners, round(font.getlength(caption)), 9 * line):
                draw.rectangle(place, fill=colour)
                draw.text(place[:2], caption, fill="black", font=font)
                break
    return picture


def encoded(picture: Image.Image, suffix: str) -> bytes:
    picture.save(data := io.BytesIO(), "PNG" if suffix.lower() == ".png" else "JPEG", quality=90)
    return data.getvalue()


def _colour(number: int) -> tuple[int, ...]:
    return ImageColor.getrgb(f"hsv({(60 + _GOLDEN_ANGLE * number) % 360:.0f}, 80%, 100%)")


class _Room:
    """The parts of a picture that no small detection and no caption covers."""

    def __init__(self, size: tuple[int, int], outlines: Floats) -> None:
        self._taken = Image.new("1", size)
        for corners in outlines:
            ImageDraw.Draw(self._taken).polygon(corners.ravel().tolist(), 1)

    def take(self, corners: Floats, width: int, height: int) -> Box | None:
        """A free place of this size that touches the outline."""
        for place in self._places(corners, width, height):
            if not self._taken.crop(place).getbbox():
                self._taken.paste(1, place)
                return place
        return None

    def _places(self, corners: Floats, width: int, height: int) -> Iterator[Box]:
        """Above the highest corner, below the lowest, then to the right and to the left."""
        points = corners.astype(int).tolist()
        by_row, by_column = sorted(points, key=lambda xy: xy[::-1]), sorted(points)
        (top_x, top), (bottom_x, bottom) = by_row[0], by_row[-1]
        (left, left_y), (right, right_y) = by_column[0], by_column[-1]
        for x, y in (
            (top_x, top - height),
            (bottom_x - width, bottom + 1),
            (right + 1, right_y - height),
            (left - width, left_y),
        ):
            x = max(min(x, self._taken.width - width), 0)
            y = max(min(y, self._taken.height - height), 0)
            yield x, y, x + width, y + height
