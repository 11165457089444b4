import io
import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import count, islice
from multiprocessing import get_context
from uuid import uuid4

import numpy as np
import pytest
from PIL import Image

from fasthough import Detections
from fasthough.api import batch
from fasthough.api.batch import detect_stream
from fasthough.io.images import list_pages, read_image


class Brightness:
    """Scores an image by its first pixel, and signs with its process and its unpickled copy."""

    def __init__(self, seconds=0.002):
        self.seconds, self.copy = seconds, uuid4().hex

    def __reduce__(self):
        return Brightness, (self.seconds,)

    def __call__(self, image):
        time.sleep(self.seconds)
        score = read_image(image)[0, 0, 0]
        return Detections(np.full((1, 4), os.getpid()), np.array([score]), np.array([self.copy]))


def frame(value):
    return np.full((4, 4), value % 256, np.uint8)


def scores(results):
    return [int(found.scores[0]) for found in results]


def processes(results):
    return {int(found.xyxy[0, 0]) for found in results}


def copies(results):
    return {found.labels[0] for found in results}


@pytest.fixture
def files(tmp_path):
    for value in range(60):
        Image.fromarray(frame(value)).save(tmp_path / f"{value:02}.png")
    return sorted(tmp_path.iterdir())


@pytest.fixture(scope="module")
def process_pool():
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        yield pool


@pytest.fixture(scope="module")
def dask_client():
    distributed = pytest.importorskip("distributed")
    with distributed.Client(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        set_as_default=False,
    ) as client:
        yield client


@pytest.fixture
def thread_pool():
    with ThreadPoolExecutor(2) as pool:
        yield pool


@pytest.fixture(params=[1, 3, "thread_pool", "process_pool", "dask_client"])
def where(request):
    if isinstance(request.param, int):
        return {"workers": request.param}
    return {"workers": 1, "executor": request.getfixturevalue(request.param)}


def test_pages_bytes_and_open_files_reach_the_workers(files, where, tmp_path):
    first, *others = (Image.fromarray(frame(value)) for value in range(3))
    first.save(tmp_path / "stack.tif", save_all=True, append_images=others)

    def images():
        yield from list_pages(tmp_path / "stack.tif")
        yield files[3].read_bytes()
        with files[4].open("rb") as file:
            yield file
        yield io.BytesIO(files[5].read_bytes())

    assert scores(detect_stream(Brightness(), images(), **where)) == list(range(6))


def test_results_come_in_input_order(files, where):
    assert scores(detect_stream(Brightness(), files, **where)) == list(range(60))


def test_relative_paths_mean_the_callers_directory(files, where, monkeypatch):
    monkeypatch.chdir(files[0].parent)
    assert scores(detect_stream(Brightness(), ["07.png"], **where)) == [7]


@pytest.mark.parametrize("buffer", [frame(0), Image.new("L", (4, 4))], ids=["array", "pillow"])
def test_a_reader_may_reuse_its_buffer(buffer, where):
    def video():
        for value in range(20):
            buffer.fill(value) if hasattr(buffer, "fill") else buffer.putpixel((0, 0), value)
            yield buffer

    assert scores(detect_stream(Brightness(), video(), **where)) == list(range(20))


def test_an_endless_source_is_read_only_a_little_ahead(where):
    read = count()
    stream = detect_stream(Brightness(), map(frame, read), **where)
    assert next(read) == 0
    assert scores(islice(stream, 5)) == [1, 2, 3, 4, 5]
    stream.close()
    assert next(read) <= 6 + max(16, 2 * os.cpu_count())


class Counting(ThreadPoolExecutor):
    """Notes how many images each task holds."""

    def __init__(self):
        super().__init__(2)
        self.sizes = []

    def submit(self, run, detect, images):
        self.sizes.append(len(images))
        return super().submit(run, detect, images)


def batch_sizes(images):
    with Counting() as pool:
        list(detect_stream(lambda _: None, images, workers=2, executor=pool))
    return pool.sizes


def test_quick_images_go_in_batches_but_a_cameras_go_alone(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(batch, "perf_counter", lambda: clock[0])
    monkeypatch.setattr(os, "cpu_count", lambda: 2)

    def camera(interval):
        for value in range(400):
            clock[0] += interval
            yield frame(value)

    assert max(batch_sizes(camera(0))) == max(batch_sizes([frame(0)] * 400)) == 8
    assert set(batch_sizes(camera(1 / 120))) == {1}
    assert max(batch_sizes([np.zeros((1000, 1000, 3), np.uint8)] * 400)) == 2


def test_failures_within_a_batch_keep_their_places(where):
    images = [b"damaged" if n % 50 == 49 else frame(n) for n in range(250)]
    outcomes = list(detect_stream(Brightness(0), images, return_errors=True, **where))
    assert [type(outcome) for outcome in outcomes[49::50]] == [ValueError] * 5
    del outcomes[49::50]
    assert scores(outcomes) == [n for n in range(250) if n % 50 != 49]


def test_a_fault_of_the_detector_is_raised_in_its_turn():
    stream = detect_stream(lambda n: 1 / n, [*range(-99, 99)], workers=2, return_errors=True)
    assert list(islice(stream, 99)) == [1 / n for n in range(-99, 0)]
    with pytest.raises(ZeroDivisionError):
        next(stream)


def test_a_bad_image_raises_in_its_turn_or_is_returned(files, where):
    files[1].write_bytes(b"damaged")
    files[2].unlink()
    stream = detect_stream(Brightness(), files[:4], **where)
    assert scores([next(stream)]) == [0]
    with pytest.raises(ValueError, match=r"01\.png"):
        next(stream)
    images = [*files[:3], Image.new("L", (0, 0)), files[3]]
    outcomes = detect_stream(Brightness(), images, return_errors=True, **where)
    expected = [Detections, ValueError, FileNotFoundError, ValueError, Detections]
    assert list(map(type, outcomes)) == expected


def test_results_come_out_before_the_sources_own_failure(where):
    def camera():
        yield from map(frame, range(3))
        raise OSError("unplugged")

    stream = detect_stream(Brightness(), camera(), return_errors=True, **where)
    assert scores(islice(stream, 3)) == [0, 1, 2]
    with pytest.raises(OSError, match="unplugged"):
        next(stream)


def test_closing_ends_the_streams_own_threads():
    stream = detect_stream(Brightness(), map(frame, count()), workers=3)
    next(stream)
    stream.close()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("fasthough")]


def test_closing_cancels_what_has_not_started():
    started, closed = [], threading.Event()

    def detect(image):
        started.append(image)
        time.sleep(0.05) if image == 0 else closed.wait(10)

    with ThreadPoolExecutor(1) as pool:
        stream = detect_stream(detect, count(), workers=4, executor=pool)
        next(stream)
        stream.close()
        closed.set()
    assert started in ([0], [0, 1])


@pytest.mark.parametrize("executor", ["process_pool", "dask_client"])
def test_the_model_travels_once_per_worker(executor, files, request):
    executor = request.getfixturevalue(executor)
    results = list(detect_stream(Brightness(), files, workers=1, executor=executor))
    assert os.getpid() not in processes(results)
    assert len(copies(results)) == len(processes(results))


def test_a_closed_stream_leaves_no_model_on_the_cluster(files, dask_client):
    stream = detect_stream(Brightness(), files, workers=1, executor=dask_client)
    next(stream)
    stream.close()
    plugins = dask_client.run(lambda dask_worker: list(dask_worker.plugins))
    assert "fasthough" not in str(plugins)


def test_killing_every_worker_in_mid_run_loses_and_repeats_nothing(files, dask_client):
    stream = detect_stream(Brightness(0.01), files, workers=1, executor=dask_client)
    before = list(islice(stream, 20))
    assert len(processes(before)) == 2
    for worker in processes(before):
        os.kill(worker, signal.SIGKILL)
    after = list(stream)
    assert scores(before + after) == list(range(60))
    assert processes(after) - processes(before)


def test_an_executor_of_the_wrong_kind_is_named():
    with pytest.raises(ValueError, match="not str"):
        next(detect_stream(Brightness(), [], workers=1, executor="tcp://127.0.0.1:8786"))
