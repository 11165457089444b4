"""The hidden file in which `detect` lists the labels that it drafted in a folder.

A label file has no room for a mark, and most do not say where their image is. So each line here
holds a file's name, the way to its image, and the digest of what was written. The last one counts.
"""

import json
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from fasthough.io.annotations.documents import read_lines

NAME = ".fasthough-labels"


class Ledger:
    """That of one folder.

    Attributes:
        images: the way to each image, by the stem that its label file has in any format.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / NAME
        self._digests: dict[str, str | None] = {}
        self.images: dict[str, str] = {}
        for line in read_lines(self._path) if os.path.isfile(self._path) else ():  # noqa: PTH113
            with suppress(ValueError, TypeError):  # A torn line leaves its file a person's.
                self._take(**json.loads(line))

    def is_untouched(self, file: Path) -> bool:
        """Whether fasthough wrote the file, as it is now."""
        digest = self._digests.get(file.name)
        return bool(digest) and file.is_file() and sha256(file.read_bytes()).hexdigest() == digest

    def enter(self, file: Path, image: Path | None, written: bytes | None) -> None:
        """With nothing `written`, it only says where the image of a person's file is."""
        way = way_to(image, file.parent) if image else None
        digest = None if written is None else sha256(written).hexdigest()
        if (self.images.get(file.stem), self._digests.get(file.name)) != (way, digest):
            with self._path.open("a", encoding="utf-8") as lines:
                lines.write("\n" + json.dumps({"file": file.name, "image": way, "sha256": digest}))
            self._take(file.name, way, digest)

    def _take(self, file: str, image: str | None, sha256: str | None) -> None:
        self._digests[file] = sha256
        if image:
            self.images[Path(file).stem] = str(image)


def way_to(image: Path, folder: Path) -> str:
    """A path that still holds when the two are moved together."""
    target = image.parent.resolve() / image.name
    with suppress(ValueError):  # on another drive
        target = Path(os.path.relpath(target, folder.resolve()))
    return target.as_posix()
