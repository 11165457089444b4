"""Models and images that are not files on a disk."""

import io
import json
import zipfile
from importlib.resources import files
from tempfile import SpooledTemporaryFile

import pytest
from PIL import Image

import fasthough
from fasthough.model import file as model_file
from tests.naive.shapes import assert_same


class Trickle(io.RawIOBase):
    """Like a socket: it cannot seek, and moves a little at a time."""

    def __init__(self, content=b""):
        self.content = io.BytesIO(content)

    def readinto(self, buffer):
        return self.content.readinto(memoryview(buffer)[:1000])

    def write(self, data):
        return self.content.write(data[:1000])


def upload(content):
    """As web frameworks hand one over, and not rewound."""
    file = SpooledTemporaryFile()  # noqa: SIM115
    file.write(content)
    return file


FORMS = [bytes, bytearray, memoryview, io.BytesIO, Trickle, upload]


def encoded(image):
    Image.fromarray(image).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize("form", FORMS)
def test_a_model_and_an_image_from_memory(house_detector, new_houses, form):
    image, source = new_houses[0][0], form(house_detector.to_bytes())
    found = fasthough.load(source).detect(form(encoded(image)))
    assert_same(found, house_detector.detect(image))
    assert not getattr(source, "closed", False)
    assert [row["xyxy"] for row in json.loads(json.dumps(found.to_dicts()))] == found.xyxy.tolist()


def test_training_on_images_from_memory(house_detector, houses):
    images = [form(encoded(image)) for form, image in zip(FORMS, houses[0], strict=True)]
    assert fasthough.Detector().fit(images, houses[1]).to_bytes() == house_detector.to_bytes()


def test_every_way_of_saving_gives_the_same_bytes(house_detector, house_file):
    house_detector.save(file := io.BytesIO())
    house_detector.save(socket := Trickle())
    assert file.getvalue() == socket.content.getvalue() == house_file.read_bytes()


@pytest.mark.parametrize("zipped", [False, True])
def test_a_model_packaged_with_a_program(house_file, tmp_path, monkeypatch, zipped):
    package = f"packaged_{zipped}"
    with zipfile.ZipFile(tmp_path / "program.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{package}/__init__.py", "")
        archive.write(house_file, f"{package}/model.npz")
        archive.extractall(tmp_path / "program")
    monkeypatch.syspath_prepend(tmp_path / ("program.zip" if zipped else "program"))
    assert fasthough.load(files(package) / "model.npz").to_bytes() == house_file.read_bytes()
    with pytest.raises(FileNotFoundError):
        fasthough.load(files(package) / "absent.npz")
    with pytest.raises(ValueError, match="folder"):
        fasthough.load(files(package))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "the data in memory is not a usable"),
        (Trickle(b"PK\x03\x04 and no more"), "not a usable"),
        (io.StringIO("text"), "binary mode"),
        (None, "not NoneType"),
    ],
)
def test_what_is_no_model_is_refused(source, cause):
    with pytest.raises(ValueError, match=cause):
        fasthough.load(source)


def test_an_endless_stream_is_refused(monkeypatch):
    class Endless:
        def read(self, size):
            return bytes(size)

    monkeypatch.setattr(model_file, "MAX_BYTES", 1 << 22)
    with pytest.raises(ValueError, match="over the limit"):
        fasthough.load(Endless())


def test_saving_to_a_text_file_is_refused(house_detector):
    with pytest.raises(ValueError, match="binary mode"):
        house_detector.save(io.StringIO())
