"""The one conversion from a file, a Pillow image or an array to upright 8-bit pixels."""

import logging
import os
import re
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, ImageMode, ImageSequence, UnidentifiedImageError

from fasthough.data.arrays import Bytes


@dataclass(frozen=True)
class Page:
    """One page of a multi-page TIFF, counted from 0. It goes wherever an image's path does."""

    path: str | os.PathLike[str]
    index: int

    def __str__(self) -> str:
        return f"{os.fspath(self.path)}[{self.index}]"


ImageLike: TypeAlias = str | os.PathLike[str] | Page | Image.Image | NDArray[Any]

MAX_PIXELS = 170_000_000
IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp"}
    | {".avif", ".jp2", ".mpo", ".pbm", ".pgm", ".ppm", ".pnm"}
)
# Pictures that cannot be decoded, which a search of a folder should name and not pass over.
UNREADABLE_SUFFIXES = frozenset(
    {".heic", ".heif", ".hif", ".jxl", ".jxr", ".exr", ".hdr", ".svg", ".svgz", ".xcf"}
    | {".dcm", ".dicom", ".nii", ".fits", ".czi", ".nd2", ".lif", ".svs", ".ndpi"}
    | {".raw", ".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".sr2", ".srf", ".raf"}
    | {".orf", ".rw2", ".rwl", ".pef", ".srw", ".x3f", ".3fr", ".iiq"}
)

_log = logging.getLogger(__name__)
_THUMBNAIL_OR_MASK = 0b101  # bits of a TIFF's NewSubfileType
_OLD_STYLE_THUMBNAIL = 2  # a value of its SubfileType
_UINT8 = np.dtype(np.uint8)
_SENSOR_BITS = (8, 10, 12, 14, 16)
_OVERSHOOT = 1 / 3  # of the range: what resampling or sharpening leaves in a float image
_STRIP_VALUES = 1 << 18  # converted at a time, so that the temporaries stay in cache
_EXPORT_BYTES = 1 << 16  # what Pillow hands over in one piece
_UPRIGHTING = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class Header(NamedTuple):
    """The size of the upright image, and the EXIF orientation (1 to 8) of its stored pixels."""

    width: int
    height: int
    orientation: int


def read_image(image: ImageLike) -> Bytes:
    """The upright image as C-contiguous uint8 of shape (h, w, 1) or (h, w, 3).

    An array already in that form is not copied, so it stays read-only if it was.

    Raises:
        FileNotFoundError: the file does not exist.
        ValueError: the file is damaged, or the shape, type or values are not an image's.
    """
    if isinstance(image, np.ndarray):
        return _from_array(np.asarray(image))
    if isinstance(image, Image.Image):
        with _naming(getattr(image, "filename", "") or "Pillow image"):
            return _to_bytes(_decode(image))
    if isinstance(image, str | os.PathLike | Page):
        return _from_file(image)
    raise ValueError(
        f"an image must be a path, a Pillow image or a NumPy array, not {type(image).__name__}"
    )


def read_header(path: str | os.PathLike[str]) -> Header:
    """An image file's size and orientation, without decoding it."""
    with _opened(path) as image:
        width, height = image.size
        if _turn_to_apply(image) >= 5:
            width, height = height, width
        return Header(width, height, _orientation(image))


def image_size(path: str | os.PathLike[str]) -> tuple[int, int]:
    """The width and height of the upright image, without decoding it."""
    return read_header(path)[:2]


def list_pages(path: str | os.PathLike[str]) -> list[Page]:
    """The pages of a TIFF, without its thumbnails. Any other image has one page."""
    with _named_file(path, path) as image:
        return [Page(path, index) for index, _ in enumerate(_page_frames(image))]


def list_images(folder: str | os.PathLike[str]) -> list[Path]:
    """The images in a folder and its subfolders, sorted by code point, hidden ones left out."""
    return list_files(folder, IMAGE_SUFFIXES)


def list_files(
    folder: str | os.PathLike[str], suffixes: Container[str], max_depth: int = 64
) -> list[Path]:
    """The visible files with these lower-case suffixes, down to `max_depth` subfolders."""

    def walk(parent: Path, above: tuple[Path, ...]) -> Iterator[Path]:
        real = parent.resolve()
        if real in above or len(above) > max_depth or not os.access(parent, os.R_OK | os.X_OK):
            return
        for entry in sorted(os.scandir(parent), key=lambda entry: entry.name):
            path = parent / entry.name
            if entry.name.startswith("."):
                continue
            if path.is_dir() if entry.is_symlink() else entry.is_dir():
                yield from walk(path, (*above, real))
            elif path.suffix.lower() in suffixes:
                yield path

    if not Path(folder).is_dir():
        raise FileNotFoundError(f"{folder}: no such folder")
    return list(walk(Path(folder), ()))


@contextmanager
def _naming(source: object) -> Iterator[None]:
    """Turn whatever a decoder raises, and they raise many things, into an error with a name."""
    try:
        yield
    except FileNotFoundError:
        raise FileNotFoundError(f"{source}: no such image") from None
    except UnidentifiedImageError:
        raise ValueError(f"{source}: not an image, or a damaged one") from None
    except Image.DecompressionBombError as error:
        raise ValueError(f"{source}: too many pixels: {error}") from None
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(f"{source}: cannot read the image: {error}") from error


@contextmanager
def _named_file(path: str | os.PathLike[str], name: object) -> Iterator[ImageFile.ImageFile]:
    # Given a name, Pillow would map the file, and a file cut short meanwhile kills the process.
    with _naming(name), Path(path).open("rb") as file, Image.open(file) as image:
        yield image


@contextmanager
def _opened(source: str | os.PathLike[str] | Page) -> Iterator[ImageFile.ImageFile]:
    page = source if isinstance(source, Page) else Page(source, 0)
    with _named_file(page.path, page if page is source else os.fspath(page.path)) as image:
        if not any(index == page.index for index, _ in enumerate(_page_frames(image))):
            raise ValueError("there is no such page")
        yield image


def _page_frames(image: Image.Image) -> Iterator[int]:
    """Move to each page in turn, and give the number of its frame."""
    pages = 0
    for frame in ImageSequence.Iterator(image) if image.format == "TIFF" else ():
        tags = frame.getexif()
        is_extra = tags.get(ExifTags.Base.NewSubfileType, 0) & _THUMBNAIL_OR_MASK
        if not is_extra and tags.get(ExifTags.Base.SubfileType) != _OLD_STYLE_THUMBNAIL:
            pages += 1
            yield frame.tell()
    if not pages:
        image.seek(0)
        yield 0


def _orientation(image: Image.Image) -> int:
    # The base method reads the header alone, where PNG's own decodes the whole image.
    try:
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
    except Exception:  # Viewers show a photograph with broken metadata as it is stored.
        return 1
    return int(orientation) if orientation in _UPRIGHTING else 1


def _turn_to_apply(image: Image.Image) -> int:
    """The orientation that is left for us to undo: Pillow turns a TIFF by itself."""
    return 1 if image.format == "TIFF" else _orientation(image)


def _from_file(path: str | os.PathLike[str] | Page) -> Bytes:
    if not isinstance(path, Page) and len(pages := list_pages(path)) > 1:
        _log.warning("%s: only the first of %d pages is read; see list_pages", path, len(pages))
    with _opened(path) as image:
        low_tiles = _low_byte_tiles(image)
        pixels = _decode(image)
        if not low_tiles:
            return _to_bytes(pixels)
    with _opened(path) as image:
        image.tile = low_tiles
        return _to_bytes(pixels.astype(np.uint16) << 8 | _decode(image))


def _low_byte_tiles(image: ImageFile.ImageFile) -> list[Any]:
    """Pillow keeps the high bytes of 16-bit colour, which leaves 12-bit data almost black.

    Told that the bytes come in the other order, it gives the low ones.
    """
    tiles = []
    for tile in image.tile if image.format in ("PNG", "TIFF") else ():
        layout, *options = tile.args if isinstance(tile.args, tuple) else (tile.args,)
        if deep := re.fullmatch("(RGBA?;16)([BLN])", str(layout)):
            is_big = deep[2] == "B" or (deep[2] == "N" and not np.little_endian)
            tiles.append(tile._replace(args=(deep[1] + ("L" if is_big else "B"), *options)))
    return [] if "transparency" in image.info else tiles


def _decode(image: Image.Image) -> NDArray[Any]:
    _check_size(*image.size)
    if (orientation := _turn_to_apply(image)) != 1:
        image = image.transpose(_UPRIGHTING[orientation])
    if not image.mode.startswith(("I", "F")):
        mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
        mode += "A" if image.has_transparency_data else ""
        image = image if image.mode == mode else image.convert(mode)
    # Pillow exports a whole image through two full copies, which take longer than decoding it.
    width, height = image.size
    pixels = np.empty((height, width, len(image.getbands())), ImageMode.getmode(image.mode).typestr)
    rows = max(1, _EXPORT_BYTES // pixels[0].nbytes)
    for top in range(0, height, rows):
        strip = image.crop((0, top, width, min(top + rows, height)))
        pixels[top : top + rows].ravel()[:] = np.frombuffer(strip.tobytes(), pixels.dtype)
    return pixels


def _from_array(array: NDArray[Any]) -> Bytes:
    pixels = array[:, :, None] if array.ndim == 2 else array
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4):
        raise ValueError(
            "an image array must have shape (height, width) or (height, width, channels) "
            f"with 1, 3 or 4 channels, not {array.shape}"
        )
    height, width, _ = pixels.shape
    _check_size(width, height)
    return _to_bytes(pixels)


def _check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        problem = f"over the limit of {MAX_PIXELS:,} pixels" if width * height else "empty"
        raise ValueError(f"the image is {width} x {height}, which is {problem}")


def _to_bytes(pixels: NDArray[Any]) -> Bytes:
    """Scale (h, w, c) to 0..255 and, where c is 2 or 4, lay it over white."""
    if pixels.dtype == _UINT8 and pixels.shape[2] % 2:
        return np.ascontiguousarray(pixels)
    if pixels.dtype.kind not in "buif":
        raise ValueError(f"an image must hold integers, floats or booleans, not {pixels.dtype}")

    colour, alpha = np.split(pixels, [3 if pixels.shape[2] >= 3 else 1], axis=2)
    gain = np.float32(255 / _full_scale(colour))
    # An even alpha outlines nothing, and screen grabs leave it at zero.
    opaque = _full_scale(alpha) if alpha.size and alpha.min() != alpha.max() else None
    result = np.empty(colour.shape, np.uint8)
    rows = max(1, _STRIP_VALUES // colour[0].size)
    for top in range(0, len(result), rows):
        strip = np.s_[top : top + rows]
        values = np.multiply(colour[strip], gain, dtype=np.float32).clip(0, 255)
        if opaque:
            cover = np.divide(alpha[strip], opaque, dtype=np.float32).clip(0, 1)
            values = 255 + (values - 255) * cover
        result[strip] = np.rint(values)
    return result


def _full_scale(values: NDArray[Any]) -> int:
    """The value that stands for white, judged by the type and the brightest pixel."""
    if values.dtype.kind == "b":
        return 1
    if values.dtype == _UINT8:
        return 255
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all():
        raise ValueError("the image holds NaN or infinite values")
    if values.dtype.kind == "f":
        white, expected = (1 if high < 2 else 255), "0..1 or 0..255"
        if low >= -_OVERSHOOT * max(high, 1) and high <= white * (1 + _OVERSHOOT):
            return white
    else:
        expected = "0..65535"
        if low >= 0 and high < 2**16:
            return next(2**bits - 1 for bits in _SENSOR_BITS if high < 2**bits)
    raise ValueError(
        f"{values.dtype.name} pixels must lie in {expected}, but these span {low:g}..{high:g}"
    )
