"""What only a fresh process shows: start-up, compiling, and peak memory."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
from PIL import Image

from bench.report import Options, milliseconds, ratio, table
from bench.subjects import collage, frames, python, scratch, typical
from fasthough.evaluation.timing import time_interleaved

BARE_NUMBA = "import numba, PIL.Image; numba.njit(lambda: 0)()"
# getrusage would report the parent's peak, which outlives exec.
_MEASURE_MEMORY = """
import pathlib, re, sys, numpy, fasthough
def kilobytes(field):
    return int(re.search(field + r":\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
detector, image = fasthough.load(sys.argv[1]), numpy.load(sys.argv[2])
detector.detect(image[:480, :640])
before = kilobytes("VmRSS")
detector.detect(image)
print(before, kilobytes("VmHWM"))
"""


def startup(options: Options) -> Iterator[str]:
    """The command's start-up

    `fasthough detect` on one 640x480 image with a warm cache, against a process that imports
    Numba and Pillow and compiles an empty function.
    """
    with scratch() as folder:
        tasks = {
            "ours": partial(python, *_detect(folder)),
            "bare": partial(python, "-c", BARE_NUMBA),
        }
        ours, bare = time_interleaved(tasks, repeats=options.repeats).values()
    row = [milliseconds(ours), milliseconds(bare), ratio(ours, bare)]
    yield table(["ms, `fasthough detect`", "ms, bare Numba", "cost"], [row])


def first(options: Options) -> Iterator[str]:
    """The first detection ever

    The same command, once, with an empty Numba cache.
    """
    with scratch() as folder:
        command, started = _detect(folder), perf_counter()
        done = python(*command, NUMBA_CACHE_DIR=str(folder / "empty"))
        row = [f"{perf_counter() - started:.1f}", " ".join(done.stderr.split())]
    yield table(["seconds", "what it says"], [row])


def memory(options: Options) -> Iterator[str]:
    """Working memory at 24 megapixels

    Peak resident memory during `detect`, beyond that with the image and the kernels loaded.
    """
    if not Path("/proc/self/status").exists():
        yield "This is measured only on Linux."
        return
    with scratch() as folder:
        image, files = collage(6000, 4000), (folder / "model.npz", folder / "image.npy")
        typical().save(files[0])
        np.save(files[1], image)
        before, peak = map(int, python("-c", _MEASURE_MEMORY, *files).stdout.split())
    row = [f"{size / 1e6:.0f}" for size in (image.nbytes, before * 1024, (peak - before) * 1024)]
    yield table(["MB, the image", "MB, before", "MB, working"], [row])


def _detect(folder: Path) -> list[object]:
    typical().save(folder / "model.npz")
    Image.fromarray(frames(1)[0]).save(folder / "frame.jpg")
    return ["-m", "fasthough", "detect", folder / "model.npz", folder / "frame.jpg"]
