"""The one conversion from a file, a Pillow image or an array to upright 8-bit pixels."""

import io
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from fasthough.data.arrays import Bytes
from fasthough.io.decoding import decode, is_negative, orientation, turn_to_apply
from fasthough.io.folders import list_files
from fasthough.io.pages import ONE_PAGE, is_tiff, page_headers, stored_page_headers, with_header
from fasthough.io.pages import Page as Page
from fasthough.io.tones import to_bytes
from fasthough.io.transparency import alpha_mask, lay_over_background

Stored: TypeAlias = str | os.PathLike[str] | Page
Encoded: TypeAlias = bytes | bytearray | memoryview | IO[bytes]
ImageLike: TypeAlias = Stored | Encoded | Image.Image | NDArray[Any]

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

_ANIMATIONS = ("GIF", "PNG", "WEBP", "AVIF")
_log = logging.getLogger(__name__)


class Header(NamedTuple):
    """The size of the upright image, and the EXIF orientation (1 to 8) of its stored pixels."""

    width: int
    height: int
    orientation: int


def read_image(image: ImageLike) -> Bytes:
    """The upright image as C-contiguous uint8 of shape (h, w, 1) or (h, w, 3).

    An array already in that form is not copied, so it stays read-only if it was.

    >>> read_image(np.array([[0, 2048, 4095]])).ravel().tolist()
    [0, 128, 255]

    Raises:
        FileNotFoundError: the file does not exist.
        ValueError: the file is damaged, or the shape, type or values are not an image's.
    """
    if isinstance(image, np.ndarray):
        return _flattened(_checked(image))
    with _opened(image, warn=True) as opened:
        pixels = _flattened(_decoded(opened))
        return ~pixels if is_negative(opened) else pixels


def read_alpha(image: ImageLike) -> Bytes | None:
    """The upright image's alpha as (h, w) uint8, or None if it has none that outlines anything.

    >>> read_alpha(np.array([[[1.0, 1, 1, 0], [1, 1, 1, 1]]])).tolist()
    [[0, 255]]
    """
    pixels = _with_alpha(image)
    alpha = None if pixels is None else alpha_mask(pixels)
    return None if alpha is None else np.ascontiguousarray(alpha)


def is_all_transparent(image: ImageLike) -> bool:
    """`read_image` takes such an image for opaque, as screen grabs leave their alpha at zero."""
    pixels = _with_alpha(image)
    return pixels is not None and not pixels[..., -1].any()


def _with_alpha(image: ImageLike) -> NDArray[Any] | None:
    if isinstance(image, np.ndarray):
        pixels = _checked(image)
    else:
        with _opened(image) as opened:
            if not opened.has_transparency_data:
                return None
            pixels = _decoded(opened)
    return None if pixels.shape[2] % 2 else pixels


def read_header(path: Stored) -> Header:
    """An image file's size and orientation, without decoding it."""
    with _opened(path) as image:
        width, height = image.size
        if turn_to_apply(image) >= 5:
            width, height = height, width
        return Header(width, height, orientation(image))


def image_size(path: Stored) -> tuple[int, int]:
    """The width and height of the upright image, without decoding it."""
    return read_header(path)[:2]


def list_pages(path: str | os.PathLike[str]) -> list[Page]:
    """The pages of a TIFF, without its thumbnails. Any other file has one page."""
    with _naming(os.fspath(path)):
        return [Page(path, index) for index in range(len(stored_page_headers(path)))]


def file_content(file: IO[bytes]) -> bytes:
    """All that a binary file holds. One that cannot be rewound gives what is left of it."""
    if isinstance(file, io.TextIOBase):
        raise ValueError("an image file must be opened in binary mode")
    if hasattr(file, "seekable") and file.seekable():
        file.seek(0)
    return file.read()


def list_images(folder: str | os.PathLike[str]) -> list[Path]:
    """The images in a folder and its subfolders, sorted by code point, hidden ones left out."""
    return list_files(folder, IMAGE_SUFFIXES)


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
def _opened(source: Any, warn: bool = False) -> Iterator[Image.Image]:
    """The source as a Pillow image. Errors within name it; `warn` is of the pages not read."""
    if isinstance(source, Image.Image):
        with _naming(getattr(source, "filename", "") or "Pillow image"):
            yield source
        return
    name = _name(source)
    with _naming(name), ExitStack() as stack:
        file, headers = _file_and_pages(source, stack)
        index = source.index if isinstance(source, Page) else 0
        if not 0 <= index < len(headers):
            raise ValueError(f"its pages run from 0 to {len(headers) - 1}")
        image = stack.enter_context(Image.open(with_header(file, headers[index])))
        if warn and not isinstance(source, Page):
            if len(headers) > 1:
                _log.warning("%s: only the first of %d pages is read", name, len(headers))
            elif image.format in _ANIMATIONS and getattr(image, "is_animated", False):
                _log.warning("%s: only the first frame of the animation is read", name)
        yield image


def _file_and_pages(source: Any, stack: ExitStack) -> tuple[IO[bytes], list[bytes]]:
    if isinstance(source, str | os.PathLike | Page):
        path = source.path if isinstance(source, Page) else source
        # Given a name, Pillow would map the file, and one cut short meanwhile kills the process.
        source = stack.enter_context(Path(path).open("rb"))  # noqa: SIM115
        if source.seekable():  # not a pipe
            return source, stored_page_headers(path) if is_tiff(source) else ONE_PAGE
    file = io.BytesIO(file_content(source) if hasattr(source, "read") else source)
    return file, page_headers(file)


def _name(source: object) -> str:
    if isinstance(source, str | os.PathLike | Page):
        return str(source) if isinstance(source, Page) else os.fspath(source)
    if isinstance(source, bytes | bytearray | memoryview) or hasattr(source, "read"):
        return str(getattr(source, "name", "image in memory"))
    raise ValueError(
        "an image must be a path, a Pillow image, a NumPy array, bytes or a binary file, "
        f"not {type(source).__name__}"
    )


def _decoded(image: Image.Image) -> NDArray[Any]:
    _check_size(*image.size)
    return decode(image)


def _checked(array: NDArray[Any]) -> NDArray[Any]:
    pixels = np.asarray(array)[:, :, None] if array.ndim == 2 else np.asarray(array)
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4):
        raise ValueError(
            "an image array must have shape (height, width) or (height, width, channels) "
            f"with 1, 3 or 4 channels, not {array.shape}"
        )
    height, width, _ = pixels.shape
    _check_size(width, height)
    return pixels


def _check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        problem = f"over the limit of {MAX_PIXELS:,} pixels" if width * height else "empty"
        raise ValueError(f"the image is {width} x {height}, which is {problem}")


def _flattened(pixels: NDArray[Any]) -> Bytes:
    """Bring (h, w, c) to 8 bits and, where c is 2 or 4, lay it over a background."""
    colour, alpha = pixels[..., : 3 if pixels.shape[2] >= 3 else 1], alpha_mask(pixels)
    if alpha is None:
        return np.ascontiguousarray(to_bytes(colour))
    # A drawing in one colour has its contrast in the alpha.
    shades = to_bytes(colour, stretch=False)
    result = np.empty(colour.shape, np.uint8) if shades is colour else shades
    lay_over_background(shades, alpha, result)
    return result
