"""Run batches of images on a pool of threads or processes, or on a Dask cluster."""

import os
import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias
from uuid import uuid4

from fasthough.data.detections import Detections
from fasthough.io.images import ImageLike

if TYPE_CHECKING:
    from distributed import Client

Detect: TypeAlias = Callable[[ImageLike], Detections]
Outcome: TypeAlias = Detections | Exception
Batch: TypeAlias = Sequence[ImageLike | Exception]  # an error keeps its image's place


class Pace(NamedTuple):
    """How work is handed out.

    Attributes:
        seconds: of work in a batch, beside which the cost of a task is small.
        images: the most in a batch, lest slow ones follow quick ones.
        ahead: batches under way for each thread, so that one slow batch leaves none idle.
    """

    seconds: float
    images: int
    ahead: int


_THREADS, _PROCESSES, _DASK = Pace(0.005, 8, 4), Pace(0.02, 16, 4), Pace(0.5, 128, 2)


@dataclass(frozen=True)
class Done:
    """A finished batch. It is no tuple, as Dask would send a tuple's items one by one."""

    outcomes: list[Outcome]
    seconds: float


class Workers(NamedTuple):
    """`submit` gives a future of `Done`, the standard library's or Dask's."""

    submit: Callable[[Batch], Any]
    threads: int
    pace: Pace


def attempt(detect: Detect, image: ImageLike | Exception) -> Outcome:
    try:
        return image if isinstance(image, Exception) else detect(image)
    except Exception as error:  # to be raised in its turn
        return error


def engage(
    detect: Detect, threads: int, executor: "Executor | Client | None", stack: ExitStack
) -> Workers:
    """Get the model to the workers. `stack` undoes that, and ends any threads started here."""
    if executor is None:
        executor = stack.enter_context(ThreadPoolExecutor(threads, "fasthough"))
    elif isinstance(executor, Executor):
        threads = max(threads, os.cpu_count() or 1)  # an executor does not tell its size
    else:
        return _on_dask(detect, executor, stack)
    if isinstance(executor, ProcessPoolExecutor):
        # Each process loads the model once from a private folder, and tasks carry only its path.
        folder = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        (parked := Path(folder, uuid4().hex)).write_bytes(pickle.dumps(detect))
        return Workers(
            lambda batch: executor.submit(_run_parked, parked, batch), threads, _PROCESSES
        )
    return Workers(lambda batch: executor.submit(_run, detect, batch), threads, _THREADS)


def _run(detect: Detect, batch: Batch) -> Done:
    started = perf_counter()
    outcomes = [attempt(detect, image) for image in batch]
    return Done(outcomes, perf_counter() - started)


def _run_parked(parked: Path, batch: Batch) -> Done:
    return _run(_unpark(parked), batch)


@lru_cache(maxsize=4)
def _unpark(parked: Path) -> Detect:
    return pickle.loads(parked.read_bytes())


def _on_dask(detect: Detect, client: "Client", stack: ExitStack) -> Workers:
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

    def submit(batch: Batch) -> Any:
        # Dask would search each image of an argument for tasks, but not those in a partial.
        return client.submit(partial(_run_on_worker, name, batch), pure=False)

    return Workers(submit, max(sum(client.nthreads().values()), 1), _DASK)


def _run_on_worker(name: str, batch: Batch) -> Done | None:
    from distributed import get_worker

    plugin: Any = get_worker().plugins.get(name)  # gone if the stream has just been closed
    return plugin and _run(plugin.detect, batch)
