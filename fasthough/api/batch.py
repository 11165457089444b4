"""Detect in a stream of images: lazily, in order, and in batches as large as keep it prompt."""

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, closing
from pathlib import Path
from time import perf_counter
from typing import IO, TYPE_CHECKING, Any, cast

import numpy as np
from PIL import Image

from fasthough.api.executors import Batch, Detect, Outcome, Workers, attempt, engage
from fasthough.data.dataset import Dataset, Sample
from fasthough.io.images import ImageLike, Page, file_content, read_image

if TYPE_CHECKING:
    from distributed import Client

_BAD_IMAGE = (OSError, ValueError)
_BATCH_BYTES = 8 << 20  # of images held in memory; Dask warns of tasks much larger
_PATIENCE = 0.005  # seconds that a batch waits for its source; a camera's frames go one by one


def detect_stream(
    detect: Detect,
    images: Iterable[ImageLike | Sample],
    *,
    workers: int,
    executor: "Executor | Client | None" = None,
    return_errors: bool = False,
) -> Generator[Any, None, None]:
    """Yield `detect(image)` for each image: lazily, in order, and only a little ahead.

    Closing the stream cancels what is pending. It leaves an executor that was passed in running.

    Args:
        detect: must pickle, if the executor's workers are other processes.
        images: may be endless, and may reuse one buffer. Files are read by the workers.
        workers: how many threads to use when there is no executor.
        executor: a `concurrent.futures.Executor` or a Dask `Client`.
        return_errors: yield an unreadable image's exception in its place, and carry on.
    """
    at_hand = len(images) if isinstance(images, list | tuple | np.ndarray | Dataset) else 0
    source = (image.path if isinstance(image, Sample) else image for image in images)
    with ExitStack() as stack:
        outcomes: Iterator[Outcome]
        if executor is None and workers == 1:
            outcomes = (attempt(detect, image) for image in source)
        else:
            batches = _Batches(source, at_hand, engage(detect, workers, executor, stack))
            outcomes = stack.enter_context(closing(batches.outcomes()))
        for outcome in outcomes:
            is_excused = return_errors and isinstance(outcome, _BAD_IMAGE)
            if isinstance(outcome, Exception) and not is_excused:
                raise outcome
            yield outcome


class _Batches:
    """One stream's tasks. They start as single images, and grow if those turn out to be quick.

    Args:
        at_hand: how many images there are, if they all exist already; else 0.
    """

    def __init__(self, source: Iterator[ImageLike], at_hand: int, workers: Workers) -> None:
        self.source, self.at_hand, self.workers = source, at_hand, workers
        self.ahead = workers.pace.ahead * workers.threads
        self.size, self.delivered = 1, 0
        self.failure: Exception | None = None  # the source's own

    def outcomes(self) -> Generator[Outcome, None, None]:
        pending: deque[Any] = deque()
        try:
            while batch := self._gather():
                pending.append(self.workers.submit(batch))
                # Finished results leave at once, so that a slow camera is not kept frames behind.
                while pending and (len(pending) >= self.ahead or pending[0].done()):
                    yield from self._collect(pending.popleft())
            while pending:
                yield from self._collect(pending.popleft())
        finally:
            while pending:
                if isinstance(future := pending.pop(), Future):  # Dask cancels a dropped future
                    future.cancel()
        if self.failure:
            raise self.failure

    def _gather(self) -> Batch:
        """The next batch, which is empty once the source has ended or failed."""
        batch, held, deadline = [], 0, perf_counter() + _PATIENCE
        try:
            for image in self.source:
                batch.append(frozen := _freeze(image, may_change=not self.at_hand))
                weight = len(frozen) if isinstance(frozen, bytes) else getattr(frozen, "nbytes", 0)
                held += weight
                is_full = len(batch) >= self.size or held + weight > _BATCH_BYTES  # with one more
                if is_full or perf_counter() > deadline:
                    break
        except Exception as error:  # it takes its turn, so earlier results still come out
            self.failure, self.source = error, iter(())
        return batch

    def _collect(self, future: Any) -> list[Outcome]:
        done, pace = future.result(), self.workers.pace
        self.delivered += len(done.outcomes)
        worthwhile = pace.seconds * len(done.outcomes) / max(done.seconds, 1e-9)
        # A short list is still shared by all threads, and a stream is read no further ahead than
        # it has come.
        share = max(self.at_hand, self.delivered) / self.ahead
        self.size = max(int(min(worthwhile, share, pace.images)), 1)
        return done.outcomes


def _freeze(image: ImageLike, may_change: bool) -> ImageLike | Exception:
    """What the image is now: its source may overwrite it, and a worker has its own directory."""
    try:
        if isinstance(image, np.ndarray):
            return image.copy() if may_change else image
        if isinstance(image, Image.Image):
            return read_image(image)
        if isinstance(image, bytearray | memoryview):
            return bytes(image)
        if hasattr(image, "read"):
            return file_content(cast(IO[bytes], image))
        if isinstance(image, Page):
            return Page(Path(image.path).absolute(), image.index)
        return Path(image).absolute() if isinstance(image, str | os.PathLike) else image
    except _BAD_IMAGE as error:
        return error
