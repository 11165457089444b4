"""Where a command may write: over nothing but what fasthough wrote, and never over an input."""

import os
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Protocol

from fasthough.cli.text_files import TextFile, holds_data, locked
from fasthough.io.seals import is_sealed, seal_video, sealed
from fasthough.io.video import VIDEO_SUFFIXES


class Writable(Protocol):
    def write(self, text: str, /) -> object: ...


class Outputs(ExitStack):
    """The files of one run. Each is reserved before the work, so that a refusal costs nothing.

    Each is checked again as it is replaced, since the work may have taken hours.

    Args:
        inputs: the files that the run reads, and the folders of its data sets.
        force: replace other files too, whoever wrote them.
    """

    def __init__(self, inputs: Iterable[Path | None], force: bool) -> None:
        super().__init__()
        self._inputs, self._force = list(filter(None, inputs)), force
        self._reserved: set[Path] = set()
        self.texts: dict[Path, TextFile] = {}

    def reserve_model(self, path: Path) -> None:
        self.reserve(path)
        self._require_own_model(path)

    def reserve_picture(self, path: Path) -> None:
        self.reserve(path)
        self._require_own_picture(path)

    def reserve_text(self, path: Path, adding: bool = False) -> None:
        """Also keeps other runs out of the file, until this context closes."""
        from fasthough.io.images import IMAGE_SUFFIXES

        if path.suffix.lower() in {".npz", *IMAGE_SUFFIXES, *VIDEO_SUFFIXES}:  # as in `-o *.jpg`
            raise ValueError(
                f"{path} is named like a model, an image or a video, and will not be overwritten"
            )
        if _is_stream(path):
            return
        self.reserve(path)
        self.texts[path] = self.enter_context(locked(path))
        if not adding:
            self.require_own_text(path)

    def write_model(self, path: Path, save: Callable[[Path], None]) -> None:
        self._require_own_model(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        save(path)

    def write_picture(self, path: Path, picture: bytes) -> None:
        self._require_own_picture(path)
        replace_file(path, sealed(picture, path.suffix))

    @contextmanager
    def writing_video(self, path: Path) -> Iterator[Path]:
        """Where to write an MP4 file, which replaces `path` if the context ends without error."""
        with _replacing(path) as draft:
            yield draft
            self._require_own_picture(path)
            seal_video(draft)

    @contextmanager
    def writing(
        self, path: Path, resumable: bool = False, resumed: Path | None = None
    ) -> Iterator[Writable]:
        """A stream whose text replaces the file's if the context ends without an error.

        Args:
            resumable: keep the draft of a run that is cut short.
            resumed: the file or its draft, to add to it instead of starting anew.
        """
        if not (file := self.texts.get(path)):
            with path.open("a", 1, "utf-8") as pipe:
                yield pipe
            return
        place = resumed or file.start()
        try:
            with file.appending(place) as stream:
                yield stream
            if place == file.draft:
                self.require_own_text(path)
                file.adopt_draft()
            file.draft.unlink(missing_ok=True)  # that of an abandoned run
        except BaseException:
            if not (resumable and holds_data(file.draft)):
                file.draft.unlink(missing_ok=True)
            raise

    def require_own_text(self, path: Path) -> None:
        self._require_ours(path, self.texts[path].is_ours, "a file")

    def _require_own_model(self, path: Path) -> None:
        self._require_ours(path, lambda: _is_model(path), "a model")

    def _require_own_picture(self, path: Path) -> None:
        self._require_ours(path, lambda: is_sealed(path), "a picture")

    def _require_ours(self, path: Path, is_ours: Callable[[], bool], kind: str) -> None:
        if not holds_data(path) or is_ours():
            return
        # Even --force spares the label files, and the images of the other splits.
        if path.suffix != ".npz" and any(map(path.resolve().is_relative_to, self._data_folders)):
            raise ValueError(f"{path} lies among the input data, and will not be overwritten")
        if not self._force:
            raise ValueError(
                f"{path} is not {kind} that fasthough wrote, or was changed since, "
                "and will not be overwritten without --force"
            )

    def reserve(self, path: Path) -> None:
        """Check that the place can be written to, whoever owns what is there."""
        target = path.resolve()
        if target in self._reserved:
            raise ValueError(f"{path} would be written twice")
        self._reserved.add(target)
        folder = next(parent for parent in (*target.parents, target) if parent.exists())
        if not folder.is_dir():
            raise ValueError(f"{path} cannot be written: {folder} is not a folder")
        if target.exists():
            if not target.is_file():
                raise ValueError(f"{path} is a folder or a device; name a file to write")
            if _identity(target) in self._input_identities:
                raise ValueError(f"{path} is an input, and will not be overwritten")
        if not all(os.access(place, os.W_OK) for place in (folder, target) if place.exists()):
            raise ValueError(f"{path} cannot be written: permission denied")

    @cached_property
    def _input_identities(self) -> set[tuple[int, int]]:
        return {_identity(path) for path in self._inputs if path.exists()}

    @cached_property
    def _data_folders(self) -> list[Path]:
        return [path.resolve() for path in self._inputs if path.is_dir()]


def replace_file(path: Path, data: bytes) -> None:
    with _replacing(path) as draft:
        draft.write_bytes(data)


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """A hidden file that takes the place of `path` in one step, once it is whole."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        yield draft
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """A pipe, a device, or a name such as /dev/stdout, wherever the shell has sent that."""
    return path.is_fifo() or path.is_char_device() or path.parent in (Path("/dev"), Path("/dev/fd"))


def _is_model(path: Path) -> bool:
    from fasthough.model.file import read_model

    try:
        read_model(path)
    except ValueError:
        return False
    return True


def _identity(path: Path) -> tuple[int, int]:
    """The same under any name or link."""
    status = path.stat()
    return status.st_dev, status.st_ino
