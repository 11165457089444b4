import struct
import tracemalloc
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from fasthough.io.images import image_size, list_images, read_image

RGB = np.random.default_rng(0).integers(0, 256, (12, 20, 3), np.uint8)
GREY = RGB[..., :1].copy()


def with_alpha(pixels, alpha):
    return np.dstack([pixels, np.broadcast_to(alpha, pixels.shape[:2]).astype(pixels.dtype)])


def in_bits(pixels, bits):
    return np.rint(pixels * ((2**bits - 1) / 255)).astype(np.uint16)


def png_bytes(width, height, depth, colour_type, rows=b""):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">2I5B", width, height, depth, colour_type, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


FORMS = {
    "fortran": np.asfortranarray,
    "strided": lambda pixels: pixels.repeat(2, axis=1)[:, ::2],
    "int64": lambda pixels: pixels.astype(np.int64),
    "8 bits in 16": lambda pixels: pixels.astype(np.uint16),
    "10 bits": lambda pixels: in_bits(pixels, 10),
    "12 bits": lambda pixels: in_bits(pixels, 12),
    "14 bits": lambda pixels: in_bits(pixels, 14),
    "16 bits, big-endian": lambda pixels: in_bits(pixels, 16).astype(">u2"),
    "unit float": lambda pixels: pixels / 255,
    "half float": lambda pixels: (pixels / 255).astype(np.float16),
    "byte float": lambda pixels: pixels.astype(np.float32),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("clean", [RGB, GREY], ids=["rgb", "grey"])
def test_every_form_of_array_gives_the_clean_image(form, clean):
    pixels = read_image(FORMS[form](clean))
    assert pixels.flags.c_contiguous
    np.testing.assert_array_equal(pixels, clean, strict=True)


@pytest.mark.parametrize("clean", [RGB, GREY, GREY[..., 0]])
def test_clean_arrays_are_not_copied(clean):
    frozen = clean.view()
    frozen.flags.writeable = False
    assert np.shares_memory(read_image(frozen), clean)


@pytest.mark.parametrize("white", [1, 255])
def test_overshoot_is_clipped(white):
    assert read_image(np.array([[-0.1, 0.2, 1.1]]) * white).ravel().tolist() == [0, 51, 255]


def test_one_bit_images_span_black_to_white():
    mask = np.array([[True, False]])
    for image in mask, Image.fromarray(mask):
        assert read_image(image).tolist() == [[[255], [0]]]


@pytest.mark.parametrize("alpha", [0, 128, 255])
def test_even_alpha_is_ignored(alpha):
    np.testing.assert_array_equal(read_image(with_alpha(RGB, alpha)), RGB)


def test_transparency_is_laid_over_white():
    ink = with_alpha(np.zeros((1, 3, 3), np.uint8), [0, 51, 255])
    palette = Image.frombytes("P", (3, 1), bytes([0, 1, 2]))
    palette.putpalette([0] * 9)
    palette.info["transparency"] = bytes([0, 51, 255])
    pillow = Image.fromarray(ink)
    for image in ink, ink / 255, in_bits(ink, 16), pillow, pillow.convert("LA"), palette:
        assert read_image(image)[0, :, 0].tolist() == [255, 204, 0]


@pytest.mark.parametrize("mode", ["P", "CMYK", "RGBA", "RGBX", "YCbCr", "HSV"])
def test_colour_modes(mode):
    image = Image.fromarray(RGB)
    image = image.quantize() if mode == "P" else image.convert(mode)
    np.testing.assert_allclose(read_image(image), RGB.astype(int), atol=6)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
@pytest.mark.parametrize("bits", [12, 16])
def test_deep_grey_files(tmp_path, suffix, bits):
    path = tmp_path / f"deep{suffix}"
    Image.fromarray(in_bits(GREY[..., 0], bits)).save(path)
    np.testing.assert_array_equal(read_image(path), GREY)


@pytest.mark.parametrize("bits", [8, 12, 16])
def test_deep_colour_files(tmp_path, bits):
    rows = b"".join(b"\0" + row.tobytes() for row in in_bits(RGB, bits).astype(">u2"))
    (tmp_path / "deep.png").write_bytes(png_bytes(20, 12, 16, 2, rows))
    np.testing.assert_array_equal(read_image(tmp_path / "deep.png"), RGB)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(10))
def test_exif_orientation_is_applied_once(tmp_path, suffix, orientation):
    path, exif = tmp_path / f"photo{suffix}", Image.Exif()
    exif[274] = orientation
    Image.fromarray(RGB).save(path, exif=exif)
    with Image.open(path) as image:
        upright = ImageOps.exif_transpose(image)
    with Image.open(path) as image:
        for source in path, str(path), image, image, upright:
            np.testing.assert_array_equal(read_image(source), np.asarray(upright))
    assert image_size(path) == ((12, 20) if 5 <= orientation <= 8 else (20, 12))


@pytest.mark.parametrize("dtype", ["u1", "<u2", ">u2", "i4", "f4"])
def test_pillow_images_of_many_strips(dtype):
    grey = np.tile(GREY, (25, 25, 1))
    np.testing.assert_array_equal(read_image(Image.fromarray(grey[..., 0].astype(dtype))), grey)


def test_broken_exif_does_not_lose_the_photograph(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.png", exif=b"Exif\0\0nonsense here")
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), RGB)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.array([[0.5, np.nan]]), "NaN"),
        (np.array([[0.5, np.inf]]), "infinite"),
        (np.array([[-1.0, 1.0]]), r"span -1\.\.1"),
        (np.array([[-2.1, 2.6]]), "0..1 or 0..255"),
        (np.array([[0.0, 4000.0]]), "0..1 or 0..255"),
        (np.array([[-5, 100]]), "0..65535"),
        (np.zeros((0, 5), np.uint8), "empty"),
        (np.zeros((3, 8, 8), np.uint8), r"not \(3, 8, 8\)"),
        (np.zeros((8, 8, 2), np.uint8), "channels"),
        (np.zeros(8, np.uint8), "shape"),
        (np.zeros((8, 8), complex), "complex"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), "limit"),
        (None, "NoneType"),
        ([[1, 2]], "list"),
    ],
)
def test_bad_input_names_its_cause(image, cause):
    with pytest.raises(ValueError, match=cause):
        read_image(image)


def test_bad_files_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.jpg"):
        read_image(tmp_path / "absent.jpg")
    path = tmp_path / "damaged.png"
    Image.fromarray(RGB).save(path)
    for content in path.read_bytes()[:200], b"text", b"":
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"damaged\.png"):
            read_image(path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [13_100, 60_000])
def test_huge_files_are_refused_from_the_header(tmp_path, side):
    (tmp_path / "huge.png").write_bytes(png_bytes(side, side, 8, 0))
    with pytest.raises(ValueError, match=r"huge\.png.*limit"):
        read_image(tmp_path / "huge.png")


def test_conversion_needs_little_more_than_its_result():
    image = np.ones((1500, 2000, 4), np.float32)
    image[0, 0, 3] = 0
    tracemalloc.start()
    pixels = read_image(image)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < pixels.nbytes + 6e6


def test_list_images(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    for name in "b.JPG", "a/c.png", "Z.tiff", "._b.jpg", ".cache/d.jpg", "notes.txt":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list_images(tmp_path) == [tmp_path / name for name in ("Z.tiff", "a/c.png", "b.JPG")]
