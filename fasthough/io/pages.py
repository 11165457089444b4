"""The pages of a TIFF."""

import os
import struct
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, cast

from PIL import ExifTags, TiffImagePlugin

ONE_PAGE = [b""]  # the headers of a file that is read as it is

_THUMBNAIL_OR_MASK = 0b101  # bits of NewSubfileType
_THUMBNAIL = 2  # a value of the older SubfileType


@dataclass(frozen=True)
class Page:
    """One page of a multi-page TIFF, counted from 0. It goes wherever an image's path does."""

    path: str | os.PathLike[str]
    index: int

    def __str__(self) -> str:
        return f"{os.fspath(self.path)}[{self.index}]"


def is_tiff(file: IO[bytes]) -> bool:
    file.seek(0)
    return file.read(4) in TiffImagePlugin.PREFIXES


def page_headers(file: IO[bytes]) -> list[bytes]:
    """For each page, the header that the file would have if it began with that page."""
    if not is_tiff(file):
        return ONE_PAGE
    file.seek(0)
    header = file.read(16)
    pointer = struct.Struct(("<" if header[:2] == b"II" else ">") + "IQ"[b"+" in header[2:4]])
    header = header[: 2 * pointer.size]
    tags = TiffImagePlugin.ImageFileDirectory_v2(header)
    headers, seen = [], {0}
    while (offset := tags.next) not in seen:
        seen.add(offset)
        file.seek(offset)
        tags.load(file)
        is_extra = tags.get(ExifTags.Base.NewSubfileType, 0) & _THUMBNAIL_OR_MASK
        if not is_extra and tags.get(ExifTags.Base.SubfileType) != _THUMBNAIL:
            headers.append(header[: pointer.size] + pointer.pack(offset))
    return headers or ONE_PAGE


def stored_page_headers(path: str | os.PathLike[str]) -> list[bytes]:
    """`page_headers`, remembered so that reading each page of a stack does not walk all of it."""
    status = Path(path).stat()
    version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return _remembered(Path(path).absolute(), version)


@lru_cache(maxsize=16)
def _remembered(path: Path, _version: object) -> list[bytes]:
    with path.open("rb") as file:
        return page_headers(file)


def with_header(file: IO[bytes], header: bytes) -> IO[bytes]:
    """The file, as if its first bytes were these."""
    return cast(IO[bytes], _Reheaded(file, header)) if header else file


class _Reheaded:
    def __init__(self, file: IO[bytes], header: bytes) -> None:
        self._file, self._header = file, header

    def read(self, size: int = -1) -> bytes:
        start, data = self._file.tell(), self._file.read(size)
        new = self._header[start : start + len(data)]
        return new + data[len(new) :]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)
