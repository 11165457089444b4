"""Search images and the frames of videos as one stream, of which only a few are held at once."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from fasthough.cli.annotating import Annotator
from fasthough.cli.formats import Results
from fasthough.cli.inputs import (
    ImageKey,
    Searched,
    Source,
    file_of,
    full_path,
    key_of,
    note_failure,
)
from fasthough.cli.terminal import Progress, counted
from fasthough.data.arrays import Bytes
from fasthough.io.images import ImageLike
from fasthough.io.video import Frame, is_video

if TYPE_CHECKING:
    from fasthough.io.video.reading import Video


class _Pending(NamedTuple):
    """What is being searched, the progress that it will mark and, for drawing, a frame's pixels."""

    source: Searched
    progress: tuple[str, int, int]
    footage: tuple["Video", Bytes] | None = None


class Searching(ExitStack):
    """One run, which stops when this context closes.

    Args:
        detect_many: gives an outcome for each image, in order, and reads ahead.
        finished: the images and frames that an earlier run has reported.

    Attributes:
        objects: how many were found so far.
        searched, failed: how many of each kind: "image", "frame" or "video".
    """

    def __init__(
        self,
        sources: Sequence[Source],
        detect_many: Callable[[Iterable[ImageLike]], Generator[Any, None, None]],
        annotator: Annotator,
        finished: Iterable[ImageKey] = (),
    ) -> None:
        super().__init__()
        self._finished: dict[Path, set[int]] = defaultdict(set)
        for path, number in finished:
            self._finished[path].add(number)
        self.sources = [
            source for source in sources if is_video(file_of(source)) or not self._is_done(source)
        ]
        self.objects, self.searched, self.failed = 0, Counter[str](), Counter[str]()
        self._annotator, self._pending = self.enter_context(annotator), deque[_Pending]()
        inputs = self.enter_context(closing(self._inputs()))
        self._outcomes = self.enter_context(closing(detect_many(inputs)))

    def results(self, progress: Progress) -> Results:
        """Those that are new. What cannot be read is named."""
        for found in self._outcomes:
            source, reached, footage = self._pending.popleft()
            kind = "frame" if isinstance(source, Frame) else "image"
            if isinstance(found, Exception):
                note_failure(source, found)
                self.failed[kind] += 1
            else:
                if not isinstance(source, Frame):
                    if source in self._annotator.copies:
                        self._annotator.draw_image(source, found)
                elif footage:
                    self._annotator.draw_frame(footage[0], source, footage[1], found)
                if not self._is_done(source):
                    self.objects += len(found)
                    self.searched[kind] += 1
                    yield source, found
            progress(*reached)
        self._annotator.close()

    def summary(self, seconds: float) -> str:
        def listed(counts: Counter[str]) -> str:
            return " and ".join(counted(number, kind) for kind, number in counts.items())

        found = f"Found {counted(self.objects, 'object')} in {listed(self.searched) or '0 images'}"
        failures = f"; {listed(+self.failed)} failed" if +self.failed else ""
        return f"{found} ({seconds:.1f} s){failures}."

    def _is_done(self, source: Searched) -> bool:
        if not self._finished:
            return False
        path, number = key_of(source)
        return number in self._finished.get(path, ())

    def _inputs(self) -> Generator[ImageLike, None, None]:
        for position, source in enumerate(self.sources, 1):
            if isinstance(source, Path) and is_video(source):
                try:
                    yield from self._frames(source)
                except (OSError, ValueError) as error:
                    note_failure(source, error)
                    self.failed["video"] += 1
            else:
                self._pending.append(_Pending(source, ("detecting", position, len(self.sources))))
                yield source

    def _frames(self, path: Path) -> Iterator[Bytes]:
        from fasthough.io.video.reading import Video

        done, copy = self._finished.get(full_path(path), set()), self._annotator.copies.get(path)
        with Video(path) as video:
            if 0 < video.length <= len(done) and (not copy or copy.exists()):
                return
            # A video cannot be added to, so its copy needs the finished frames again.
            for frame, pixels in video.frames(skipped=() if copy else done):
                reached = f"detecting in {path}", frame.number + 1, video.length
                self._pending.append(_Pending(frame, reached, (video, pixels) if copy else None))
                yield pixels
