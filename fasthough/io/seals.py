"""A comment near the end of each picture or video holds a digest of the bytes before it.

So a picture shows by itself, wherever it is moved, that fasthough drew it and nobody changed it.
"""

import re
import zlib
from hashlib import sha256
from pathlib import Path

_MARK = b"fasthough sha256 "
_SEAL = re.compile(_MARK + b"([0-9a-f]{64})")
_SEAL_BYTES = len(_MARK) + 64
_TAIL_BYTES = _SEAL_BYTES + 32  # the longest ending is a PDF's
_PIECE_BYTES = 1 << 20
_PNG_KEYWORD = b"Comment\0"


def sealed(picture: bytes, suffix: str) -> bytes:
    """The encoded picture, with the seal as a comment of its format."""
    match suffix.lower():
        case ".png":
            body, ending = picture[:-12], picture[-12:]
            length = (len(_PNG_KEYWORD) + _SEAL_BYTES).to_bytes(4)
            start = _with_seal(body + length + b"tEXt" + _PNG_KEYWORD)
            return start + zlib.crc32(start[len(body) + 4 :]).to_bytes(4) + ending
        case ".jpg" | ".jpeg":
            body, ending = picture[:-2], picture[-2:]
            return _with_seal(body + b"\xff\xfe" + (2 + _SEAL_BYTES).to_bytes(2)) + ending
        case ".pdf":
            body, keyword, ending = picture.rpartition(b"startxref")
            return _with_seal(body + b"% ") + b"\n" + keyword + ending
        case ".svg":
            return _with_seal(picture + b"<!-- ") + b" -->\n"
    raise ValueError(f"a {suffix} picture cannot be sealed")


def seal_video(path: Path) -> None:
    """End an MP4 file with the seal, in a box of the kind that players skip."""
    with path.open("ab", buffering=0) as file:
        file.write((8 + _SEAL_BYTES).to_bytes(4) + b"free")
        file.write(_MARK + _digest_of_start(path, file.tell()))


def is_sealed(path: Path) -> bool:
    """Whether fasthough wrote this picture, as it is now. Of others only the end is read."""
    try:
        with path.open("rb") as file:
            tail = file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
            seal = _SEAL.search(file.read())
        return seal is not None and _digest_of_start(path, tail + seal.start()) == seal[1]
    except OSError:
        return False


def _with_seal(start: bytes) -> bytes:
    return start + _MARK + sha256(start).hexdigest().encode()


def _digest_of_start(path: Path, length: int) -> bytes:
    digest = sha256()
    with path.open("rb") as file:
        for start in range(0, length, _PIECE_BYTES):
            digest.update(file.read(min(_PIECE_BYTES, length - start)))
    return digest.hexdigest().encode()
