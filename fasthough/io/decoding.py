"""From a Pillow image to upright values, with the bits that Pillow itself would drop."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, ImageMode

from fasthough.io.tones import robust_range

_EXPORT_BYTES = 1 << 16  # what Pillow hands over in one piece
_FEWEST_LEVELS = 32  # that the high bytes must span, where the low ones cannot be read
_END_OF_JPEG = b"\xff\xd9"
_FILLERS = (b"", bytes(range(64)), bytes(range(254, 190, -1)))  # any two may decode alike
_JPEG2000_SIZES = b"\xff\x4f\xff\x51"  # the first channel's depth comes 38 bytes after it
_UPRIGHTING = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def decode(image: Image.Image) -> NDArray[Any]:
    """The upright values as (h, w, c), where a second or a fourth channel is alpha."""
    if image.format in ("JPEG", "MPO"):
        return _decode_jpeg(image)
    if image.format in ("PNG", "TIFF", "PPM", "JPEG2000") and image.mode in ("RGB", "RGBA", "LA"):
        with _file_of(image) as file:
            if file and (deep := _decode_deep_colour(image, file)) is not None:
                return _with_colour_key(deep, image)
    pixels = _export(image)
    return _with_colour_key(pixels, image) if _is_deep_grey(image) else pixels


def is_negative(image: Image.Image) -> bool:
    """Whether zero stands for white in what `decode` gives. Pillow sees to this only in 8 bits."""
    return _is_deep_grey(image) and _tiff_tag(image, ExifTags.Base.PhotometricInterpretation) == 0


def orientation(image: Image.Image) -> int:
    """The EXIF orientation, 1 to 8."""
    # The base method reads the header alone, where PNG's own decodes the whole image.
    try:
        stored = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
    except Exception:  # Viewers show a photograph with broken metadata as it is stored.
        return 1
    return int(stored) if stored in _UPRIGHTING else 1


def turn_to_apply(image: Image.Image) -> int:
    """The orientation that is left for us to undo: Pillow turns a TIFF by itself."""
    return 1 if image.format == "TIFF" else orientation(image)


def _is_deep_grey(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _tiff_tag(image: Image.Image, tag: int) -> Any:
    return getattr(image, "tag_v2", {}).get(tag)


def _upright(image: Image.Image) -> Image.Image:
    turn = turn_to_apply(image)
    return image if turn == 1 else image.transpose(_UPRIGHTING[turn])


def _export(image: Image.Image) -> NDArray[Any]:
    """Upright, and as grey or RGB with any transparency as alpha."""
    image = _upright(image)
    if not _is_deep_grey(image):
        mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
        mode += "A" if image.has_transparency_data else ""
        image = image if image.mode == mode else image.convert(mode)
    return _raw(image)


def _raw(image: Image.Image) -> NDArray[Any]:
    # Pillow exports a whole image through two full copies, which take longer than decoding it.
    width, height = image.size
    pixels = np.empty((height, width, len(image.getbands())), ImageMode.getmode(image.mode).typestr)
    rows = max(1, _EXPORT_BYTES // pixels[0].nbytes)
    for top in range(0, height, rows):
        strip = image.crop((0, top, width, min(top + rows, height)))
        pixels[top : top + rows].ravel()[:] = np.frombuffer(strip.tobytes(), pixels.dtype)
    return pixels


def _with_colour_key(pixels: NDArray[Any], image: Image.Image) -> NDArray[Any]:
    """Add the alpha of a 16-bit PNG that names one colour as transparent."""
    if (key := image.info.get("transparency")) is None:
        return pixels
    return np.dstack([pixels, (pixels != key).any(axis=2) * np.uint16(65535)])


@contextmanager
def _file_of(image: Any) -> Iterator[IO[bytes] | None]:
    """The file that the image was opened from, if it can still be had."""
    if (file := getattr(image, "fp", None)) and not getattr(file, "closed", False):
        yield file
    elif isinstance(kept := getattr(image, "_fp", None), io.BytesIO) and not kept.closed:
        yield io.BytesIO(kept.getvalue())
    elif (path := Path(os.fsdecode(getattr(image, "filename", "")))).is_file():
        with path.open("rb") as file:
            yield file
    else:
        yield None


def _decode_jpeg(image: Any) -> NDArray[Any]:
    """Some cameras leave out the end marker. If no more is missing, what follows has no effect."""
    try:
        return _export(image)
    except OSError:
        if not image.fp or image.tell():
            raise
        image.fp.seek(0)
        content = image.fp.read().removesuffix(_END_OF_JPEG[:1])
        first, *others = (
            _export(Image.open(io.BytesIO(content + filler + _END_OF_JPEG))) for filler in _FILLERS
        )
        if not all(np.array_equal(first, other) for other in others):
            raise
        return first


def _decode_deep_colour(image: Any, file: IO[bytes]) -> NDArray[Any] | None:
    """Pillow cuts deep colour to 8 bits, which leaves 12-bit data in 16 almost black.

    Returns:
        uint16, or None if the file is not deep or the image has been changed since it was opened.
    """

    def reopened() -> ImageFile.ImageFile:
        fresh = Image.open(file)
        fresh.seek(image.tell())
        return fresh

    def is_deep_and_as_stored() -> bool:
        if image.tile:  # not loaded yet
            return _is_deep(image, file)
        try:
            stored = reopened()
            return _is_deep(stored, file) and np.array_equal(_raw(stored), _raw(image))
        except Exception:  # The name may stand for anything by now, and the pixels are at hand.
            return False

    if not is_deep_and_as_stored():
        return None
    high, low = reopened(), reopened()
    if image.format == "PNG" and high.tile[0].args == "LA;16B":
        high.tile = [high.tile[0]._replace(args="RGBA")]
        return _raw(_upright(high)).view(">u2")
    if tiles := _tiles_by_byte(high):
        high.tile, low.tile = tiles
        return _raw(_upright(high)).astype(np.uint16) << 8 | _raw(_upright(low))
    pixels = _export(high)
    darkest, lightest = robust_range(pixels[..., : 3 if pixels.shape[2] > 2 else 1])
    if lightest - darkest < _FEWEST_LEVELS:
        raise ValueError(
            f"only the high 8 bits of this deep colour {image.format} can be decoded, and its "
            "detail lies in the others; save it as a 16-bit PNG"
        )
    return pixels * np.uint16(257)


def _is_deep(image: Any, file: IO[bytes]) -> bool:
    match image.format, image.tile[0].args:
        case "TIFF", _:
            return 16 in _tiff_tag(image, ExifTags.Base.BitsPerSample)
        case "PPM", (_, int(largest)):
            return largest > 255
        case "JPEG2000", _:
            file.seek(0)
            return file.read().partition(_JPEG2000_SIZES)[2][38] & 0x7F >= 8
        case _, layout:
            return ";16" in str(layout)


def _tiles_by_byte(image: Any) -> tuple[list[Any], list[Any]] | None:
    """Pillow's plans for the high bytes and, told of the other byte order, for the low ones."""
    in_planes = _tiff_tag(image, ExifTags.Base.PlanarConfiguration) == 2
    high, low = [], []
    for tile in image.tile:
        layout, *options = tile.args if isinstance(tile.args, tuple) else (tile.args,)
        if tile.codec_name == "ppm":
            tile, layout, options = tile._replace(codec_name="raw"), "RGB;16B", []
        elif in_planes and tile.codec_name == "raw":
            layout = layout[0] + (";16B" if image.tag_v2.prefix == b"MM" else ";16L")
        elif in_planes:  # libtiff then pays no heed to the layout
            return None
        if not (deep := re.fullmatch("([RGBAX]+;16)([BLN])", str(layout))):
            return None
        is_big = deep[2] == "B" or (deep[2] == "N" and not np.little_endian)
        high.append(tile._replace(args=(layout, *options)))
        low.append(tile._replace(args=(deep[1] + ("L" if is_big else "B"), *options)))
    return high, low
