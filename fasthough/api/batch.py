"""Detect in a stream of images: on this thread, on a pool, or on a Dask cluster."""

import os
import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, TYPE_CHECKING, Any, TypeAlias, cast
from uuid import uuid4

import numpy as np
from PIL import Image

from fasthough.data.detections import Detections
from fasthough.io.images import ImageLike, Page, file_content, read_image

if TYPE_CHECKING:
    from distributed import Client

Detect: TypeAlias = Callable[[ImageLike], Detections]
Outcome: TypeAlias = Detections | Exception
Submit: TypeAlias = Callable[[ImageLike], Any]  # gives a future, the standard library's or Dask's

_BAD_IMAGE = (OSError, ValueError)
_AHEAD_PER_THREAD = 4  # so that one large image does not leave the other threads idle
_AHEAD_PER_DASK_THREAD = 8  # a task's trip through the scheduler outlasts a detection


def detect_stream(
    detect: Detect,
    images: Iterable[ImageLike],
    *,
    workers: int,
    executor: "Executor | Client | None" = None,
    return_errors: bool = False,
) -> Generator[Any, None, None]:
    """Yield `detect(image)` for each image: lazily, in order, and only a few images ahead.

    Closing the stream cancels what is pending. It leaves an executor that was passed in running.

    Args:
        detect: must pickle, if the executor's workers are other processes.
        images: may be endless, and may reuse one buffer. Files are read by the workers.
        workers: how many threads to use when there is no executor.
        executor: a `concurrent.futures.Executor` or a Dask `Client`.
        return_errors: yield an unreadable image's exception in its place, and carry on.
    """
    with ExitStack() as stack:
        outcomes: Iterator[Outcome]
        if executor is None and workers == 1:
            outcomes = (_attempt(detect, image) for image in images)
        else:
            if executor is None:
                executor = stack.enter_context(ThreadPoolExecutor(workers, "fasthough"))
            elif isinstance(executor, Executor):
                workers = max(workers, os.cpu_count() or 1)  # an executor does not tell its size
            submit, ahead = (
                (_on_pool(detect, executor, stack), _AHEAD_PER_THREAD * workers)
                if isinstance(executor, Executor)
                else _on_dask(detect, executor, stack)
            )
            outcomes = stack.enter_context(closing(_in_order(_submitted(images, submit), ahead)))
        for outcome in outcomes:
            if isinstance(outcome, Exception) and not return_errors:
                raise outcome
            yield outcome


def _attempt(detect: Detect, image: ImageLike) -> Outcome:
    try:
        return detect(image)
    except _BAD_IMAGE as error:
        return error


def _submitted(images: Iterable[ImageLike], submit: Submit) -> Iterator[Any]:
    """A future for each image. A failure takes its turn, so earlier results still come out."""
    try:
        for image in images:
            try:
                frozen = _freeze(image)
            except _BAD_IMAGE as error:
                yield _failed(error, Future.set_result)
            else:
                yield submit(frozen)
    except Exception as error:
        yield _failed(error, Future.set_exception)


def _failed(error: Exception, settle: Callable[[Any, Exception], None]) -> Future[Outcome]:
    future: Future[Outcome] = Future()
    settle(future, error)
    return future


def _freeze(image: ImageLike) -> ImageLike:
    """What the image is now: its source may overwrite it, and a worker has its own directory."""
    if isinstance(image, np.ndarray):
        return image.copy()
    if isinstance(image, Image.Image):
        return read_image(image)
    if isinstance(image, bytearray | memoryview):
        return bytes(image)
    if hasattr(image, "read"):
        return file_content(cast(IO[bytes], image))
    if isinstance(image, Page):
        return Page(Path(image.path).absolute(), image.index)
    return Path(image).absolute() if isinstance(image, str | os.PathLike) else image


def _in_order(futures: Iterable[Any], ahead: int) -> Generator[Outcome, None, None]:
    pending: deque[Any] = deque()
    try:
        for future in futures:
            pending.append(future)
            # Finished results leave at once, so that a slow camera is not kept frames behind.
            while pending and (len(pending) >= ahead or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        while pending:
            if isinstance(future := pending.pop(), Future):  # Dask cancels a dropped future
                future.cancel()


def _on_pool(detect: Detect, pool: Executor, stack: ExitStack) -> Submit:
    if isinstance(pool, ProcessPoolExecutor):
        # Each process loads the model once from a private folder, and tasks carry only its path.
        folder = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        (parked := Path(folder, uuid4().hex)).write_bytes(pickle.dumps(detect))
        return lambda image: pool.submit(_attempt_parked, parked, image)
    return lambda image: pool.submit(_attempt, detect, image)


def _attempt_parked(parked: Path, image: ImageLike) -> Outcome:
    return _attempt(_unpark(parked), image)


@lru_cache(maxsize=4)
def _unpark(parked: Path) -> Detect:
    return pickle.loads(parked.read_bytes())


def _on_dask(detect: Detect, client: "Client", stack: ExitStack) -> tuple[Submit, int]:
    """Send the model as a plugin: the scheduler gives it to every worker, present or future.

    Scattered data would die with the worker that holds it, and draw all the tasks to that worker.
    """
    if not hasattr(client, "register_plugin"):
        raise ValueError(
            "executor must be a concurrent.futures.Executor or a Dask Client, "
            f"not {type(client).__name__}"
        )
    from distributed import WorkerPlugin

    name = f"fasthough-{uuid4().hex}"
    plugin: Any = WorkerPlugin()
    plugin.detect = detect
    stack.callback(lambda: client.status == "running" and client.unregister_worker_plugin(name))
    client.register_plugin(plugin, name)
    threads = max(sum(client.nthreads().values()), 1)
    submit = partial(client.submit, _attempt_on_worker, name, pure=False)
    return submit, _AHEAD_PER_DASK_THREAD * threads


def _attempt_on_worker(name: str, image: ImageLike) -> Outcome | None:
    from distributed import get_worker

    plugin: Any = get_worker().plugins.get(name)  # gone if the stream has just been closed
    return plugin and _attempt(plugin.detect, image)
