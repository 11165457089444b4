"""Text that a command writes, and the hidden receipt beside it.

Results have no room for a mark, and a person's labels can look just like them. So the receipt holds
the digest of what was written. It is also the lock that keeps a second run out.
"""

import hashlib
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def file_digest(path: Path) -> str:
    return _hash_of(path).hexdigest()


def holds_data(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def has_receipt(path: Path) -> bool:
    """Whether the file holds results, as fasthough left them."""
    receipt = _receipt_of(path.resolve())
    return receipt.is_file() and file_digest(path).encode() in receipt.read_bytes().split()


class TextFile:
    """Text goes straight into a new file. Earlier text stays until a draft is ready to replace it.

    Attributes:
        target: the file, with links followed.
        draft: where a replacement is, or was being, written.
    """

    def __init__(self, target: Path, receipt: BinaryIO) -> None:
        self.target, self.draft = target, target.with_name(f".{target.name}.part")
        self._receipt = receipt

    def is_ours(self) -> bool:
        """Whether the file is as fasthough left it, or has nothing to lose."""
        self._receipt.seek(0)
        vouched = self._receipt.read().split()
        return not holds_data(self.target) or file_digest(self.target).encode() in vouched

    def start(self) -> Path:
        """The empty file to write anew: the draft or the target."""
        self.draft.unlink(missing_ok=True)
        if not holds_data(self.target):
            return self.target
        self.draft.touch()
        shutil.copymode(self.target, self.draft)
        return self.draft

    @contextmanager
    def appending(self, path: Path) -> Iterator["Appender"]:
        """Add to the draft or the target. Adding to a person's text does not make it ours."""
        receipt = self._receipt if path == self.target and self.is_ours() else None
        with path.open("ab") as file:
            yield Appender(file, _hash_of(path), receipt)
        if receipt:
            _vouch(receipt, file_digest(path))

    def adopt_draft(self) -> None:
        new = file_digest(self.draft)
        _vouch(self._receipt, new, file_digest(self.target) if self.is_ours() else new)
        self.draft.replace(self.target)
        _vouch(self._receipt, new)


class Appender:
    """Vouches for each piece before it is written, so that a killed run leaves a known file."""

    def __init__(self, file: BinaryIO, so_far: "hashlib._Hash", receipt: BinaryIO | None) -> None:
        self._file, self._so_far, self._receipt = file, so_far, receipt

    def write(self, text: str) -> None:
        data = text.encode()
        if self._receipt:
            before = self._so_far.hexdigest()
            self._so_far.update(data)
            _vouch(self._receipt, self._so_far.hexdigest(), before)
        self._file.write(data)
        self._file.flush()


@contextmanager
def locked(path: Path) -> Iterator[TextFile]:
    """The file, for this run alone. The lock goes with the process, however that ends."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    name = _receipt_of(target)
    name.touch()
    with name.open("r+b", buffering=0) as receipt:
        if not _lock(receipt):
            raise ValueError(f"another run of fasthough is writing {path}")
        try:
            yield TextFile(target, receipt)
        finally:
            if not holds_data(name):
                with suppress(OSError):  # Windows does not remove an open file
                    name.unlink()


def _receipt_of(target: Path) -> Path:
    return target.with_name(f".{target.name}.fasthough")


def _lock(file: BinaryIO) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError:  # some network file systems have no locks
        return True
    return os.fstat(file.fileno()).st_nlink > 0  # or its last holder has just removed it


def _vouch(receipt: BinaryIO, digest: str, or_else: str | None = None) -> None:
    """Always two lines, so that one write replaces the whole receipt."""
    receipt.seek(0)
    receipt.write(f"{digest}\n{or_else or digest}\n".encode())


def _hash_of(path: Path) -> "hashlib._Hash":
    with path.open("rb") as file:
        return hashlib.file_digest(file, hashlib.sha256)
