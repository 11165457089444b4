"""The model file: one `.npz`, holding a JSON header and the arrays that it names."""

import io
import json
import math
import os
import secrets
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources.abc import Traversable
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any, TypeAlias

import numpy as np

from fasthough.model import Model, version_1, version_2
from fasthough.runtime.checks import require

ModelSource: TypeAlias = (
    str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | Traversable
)

FORMAT_VERSION = 2
_READERS = {1: version_1.read, 2: version_2.read}
MAX_BYTES = 1 << 30  # of the file, and of its arrays once unpacked
MAX_HEADER_BYTES = 1 << 24
_CHUNK_BYTES = 1 << 20
_DAMAGE = (
    *(ValueError, TypeError, KeyError, EOFError, OSError, RuntimeError, OverflowError),
    *(AttributeError, IndexError),
    *(zipfile.BadZipFile, zlib.error, TokenError, SyntaxError),
)


def encode_model(model: Model, kind: str, parameters: dict[str, Any]) -> bytes:
    tree, arrays = version_2.write(model)
    header = {"kind": kind, "parameters": parameters, "model": tree}
    text = json.dumps(header, default=np.generic.item, allow_nan=False)
    arrays["header"] = np.frombuffer(text.encode(), np.uint8)
    require(sum(array.nbytes for array in arrays.values()) <= MAX_BYTES, "the model is over 1 GiB")
    content = io.BytesIO()
    np.savez_compressed(content, format_version=FORMAT_VERSION, **arrays)
    return content.getvalue()


def write_model(target: str | os.PathLike[str] | IO[bytes], content: bytes) -> None:
    if isinstance(target, str | os.PathLike):
        return _replace(Path(target).resolve(), content)
    _require_binary(target, "write", "a path or a binary file")
    written = target.write(content)
    while isinstance(target, io.RawIOBase) and written < len(content):  # it may take only a part
        written += target.write(memoryview(content)[written:])
    return None


def _replace(target: Path, content: bytes) -> None:
    if not target.parent.is_dir():
        raise FileNotFoundError(f"no such folder: {target.parent}")
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def read_model(source: ModelSource) -> tuple[Model, str, dict[str, Any]]:
    """The model, the name of its detector's class, and that detector's parameters."""
    with _opened(source) as file:
        try:
            require(file.seek(0, os.SEEK_END) <= MAX_BYTES, "it is over the limit of 1 GiB")
            arrays = _read_arrays(zipfile.ZipFile(file))
            version = arrays["format_version"].item()
            require(
                type(version) is int and version in _READERS,
                f"its format version is {version!r}, and this release reads 1 to "
                f"{FORMAT_VERSION}; a newer file needs a newer fasthough",
            )
            header = json.loads(arrays.pop("header").tobytes())
            model = _READERS[version](header["model"], arrays)
            return model, str(header["kind"]), dict(header["parameters"])
        except _DAMAGE as error:
            reason = f"{error} is missing" if isinstance(error, KeyError) else error
            raise ValueError(
                f"{name_of(source)} is not a usable fasthough model: {reason}"
            ) from error


def name_of(source: ModelSource) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return str(getattr(source, "name", "the data in memory"))


@contextmanager
def _opened(source: ModelSource) -> Iterator[IO[bytes]]:
    """The source as a file that seeks quickly, as a zip archive is read from its end."""
    if isinstance(source, bytes | bytearray | memoryview):
        yield io.BytesIO(source)
    elif isinstance(source, str | os.PathLike | Traversable):
        stored = source if isinstance(source, Traversable) else Path(source)
        require(not stored.is_dir(), f"{name_of(source)} is a folder, not a model file")
        with stored.open("rb") as file:
            yield file if isinstance(stored, Path) and stored.is_file() else _in_memory(file)
    else:
        _require_binary(source, "read", "a path, bytes or a binary file")
        if hasattr(source, "seekable") and source.seekable():
            source.seek(0)
        yield _in_memory(source)


def _in_memory(file: IO[bytes]) -> IO[bytes]:
    """A copy, which ends soon after the limit even if the file never does."""
    copy = io.BytesIO()
    while copy.tell() <= MAX_BYTES and (chunk := file.read(_CHUNK_BYTES)):
        copy.write(chunk)
    return copy


def _require_binary(file: object, method: str, kinds: str) -> None:
    require(hasattr(file, method), f"a model needs {kinds}, not {type(file).__name__}")
    require(not isinstance(file, io.TextIOBase), "a model file must be opened in binary mode")


def _read_arrays(archive: zipfile.ZipFile) -> dict[str, Any]:
    """Like `numpy.load`, but it allocates only what the file really holds, up to the limit."""
    members = archive.infolist()
    require(sum(member.file_size for member in members) <= MAX_BYTES, "it unpacks to over 1 GiB")
    arrays = {}
    for member in members:
        is_header = member.filename.startswith(("header", "format_version"))
        require(member.file_size <= MAX_HEADER_BYTES or not is_header, "its header is over 16 MiB")
        require(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "odd packing")
        with archive.open(member) as stream:
            require(np.lib.format.read_magic(stream) == (1, 0), "an array has an unknown format")
            shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
            require(dtype.kind in "fiu", f"{member.filename} does not hold numbers")
            values = np.frombuffer(stream.read(), dtype)
        require(values.size == math.prod(shape), f"{member.filename} is cut short or too long")
        arrays[member.filename.removesuffix(".npy")] = values.reshape(
            shape, order="F" if fortran else "C"
        )
    return arrays
