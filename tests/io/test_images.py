import io
import os
import pickle
import struct
import tracemalloc
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps, TiffImagePlugin

from fasthough.io.images import Page, image_size, list_images, list_pages, read_alpha, read_image

RGB = np.random.default_rng(0).integers(0, 256, (12, 20, 3), np.uint8)
GREY = RGB[..., :1].copy()


def with_alpha(pixels, alpha):
    return np.dstack([pixels, np.broadcast_to(alpha, pixels.shape[:2]).astype(pixels.dtype)])


def in_bits(pixels, bits):
    return np.rint(pixels * ((2**bits - 1) / 255)).astype(np.uint16)


def png_bytes(width, height, depth, colour_type, rows=b"", extra=()):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">2I5B", width, height, depth, colour_type, 0, 0, 0)
    chunks = [b"IHDR" + header, *extra, b"IDAT" + zlib.compress(rows), b"IEND"]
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


@pytest.mark.parametrize(
    ("left", "right", "background"), [(0, 0, 255), (150, 150, 255), (255, 230, 0), (0, 255, 128)]
)
@pytest.mark.parametrize("form", [np.copy, Image.fromarray, FORMS["unit float"], FORMS["12 bits"]])
def test_an_icon_keeps_its_outline_and_its_alpha(form, left, right, background):
    icon = np.zeros((32, 32, 4), np.uint8)
    icon[8:24, 8:16], icon[8:24, 16:24] = [left] * 3 + [255], [right] * 3 + [255]
    row = read_image(form(icon))[16, :, 0].astype(int)
    assert row[0] == background and min(abs(row[[8, 23]] - background)) >= 50
    np.testing.assert_array_equal(read_alpha(form(icon)), icon[..., 3], strict=True)


def test_a_stray_pixel_does_not_make_an_even_alpha_a_mask():
    image = with_alpha(RGB, 0)
    image[0, 0, 3] = 255
    np.testing.assert_array_equal(read_image(image), RGB)
    assert [read_alpha(form) for form in (image, RGB, Image.fromarray(RGB))] == [None] * 3


@pytest.mark.parametrize("mode", ["P", "CMYK", "RGBA", "RGBX", "YCbCr", "HSV"])
def test_colour_modes(mode):
    image = Image.fromarray(RGB)
    image = image.quantize() if mode == "P" else image.convert(mode)
    colours = np.reshape(image.getpalette(), (-1, 3))[np.asarray(image)] if mode == "P" else RGB
    np.testing.assert_allclose(read_image(image), colours.astype(int), atol=6)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
@pytest.mark.parametrize("bits", [12, 16])
def test_deep_grey_files(tmp_path, suffix, bits):
    path = tmp_path / f"deep{suffix}"
    Image.fromarray(in_bits(GREY[..., 0], bits)).save(path)
    np.testing.assert_array_equal(read_image(path), GREY)


def deep_png(pixels, *extra):
    height, width, channels = pixels.shape
    rows = b"".join(b"\0" + row.tobytes() for row in pixels.astype(">u2"))
    return png_bytes(width, height, 16, {1: 0, 2: 4, 3: 2, 4: 6}[channels], rows, extra)


def deep_tiff(pixels, order="<", in_planes=False, photometric=2, deflate=False):
    height, width, channels = pixels.shape
    planes = pixels.transpose(2, 0, 1) if in_planes else [pixels]
    strips = [plane.astype(f"{order}u2").tobytes() for plane in planes]
    strips = [zlib.compress(strip) for strip in strips] if deflate else strips
    sizes = [len(strip) for strip in strips]
    tags = TiffImagePlugin.ImageFileDirectory_v2(prefix=b"II" if order == "<" else b"MM")
    tags.update({256: width, 257: height, 258: (16,) * channels, 259: 8 if deflate else 1})
    tags.update({262: photometric, 277: channels, 278: height, 279: sizes, 284: 1 + in_planes})
    tags[273] = [sum(sizes[:index]) for index in range(len(sizes))]
    file = io.BytesIO()
    tags.save(file)
    return file.getvalue() + b"".join(strips)


def assert_read_in_every_way(content, folder, expected):
    (path := folder / "image").write_bytes(content)
    with Image.open(path) as opened, Image.open(path) as loaded, path.open("rb") as file:
        loaded.load()
        uploaded = Image.open(io.BytesIO(content))
        for source in path, content, file, file, opened, opened, loaded, uploaded, uploaded:
            np.testing.assert_array_equal(read_image(source), expected)


DEEP_FILES = {
    "PNG": deep_png,
    "PNG with alpha": lambda pixels: deep_png(with_alpha(pixels, 65535)),
    "TIFF": deep_tiff,
    "big-endian TIFF": lambda pixels: deep_tiff(pixels, ">"),
    "compressed TIFF": lambda pixels: deep_tiff(pixels, deflate=True),
    "planar TIFF": lambda pixels: deep_tiff(pixels, in_planes=True),
    "PPM": lambda pixels: b"P6 20 12 65535 " + pixels.astype(">u2").tobytes(),
}


@pytest.mark.parametrize("kind", DEEP_FILES)
@pytest.mark.parametrize("bits", [8, 12, 16])
def test_deep_colour_files(tmp_path, kind, bits):
    assert_read_in_every_way(DEEP_FILES[kind](in_bits(RGB, bits)), tmp_path, RGB)


def test_deep_grey_with_alpha(tmp_path):
    assert_read_in_every_way(deep_png(with_alpha(in_bits(GREY, 12), 65535)), tmp_path, GREY)


@pytest.mark.parametrize("clean", [RGB, GREY], ids=["rgb", "grey"])
def test_a_deep_colour_key_is_transparent(clean):
    pixels = in_bits(clean, 12)
    pixels[:5] = 4500
    content = deep_png(pixels, b"tRNS" + pixels[0, 0].astype(">u2").tobytes())
    assert read_alpha(content)[:, 0].tolist() == [0] * 5 + [255] * 7


def test_a_deep_image_is_read_as_it_was_edited(tmp_path):
    (path := tmp_path / "deep.png").write_bytes(deep_png(in_bits(RGB, 12)))
    with Image.open(path) as image:
        image.paste(Image.fromarray(RGB))
    np.testing.assert_array_equal(read_image(image), RGB)
    path.write_text("no longer an image")
    np.testing.assert_array_equal(read_image(image), RGB)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "JPEG2000"])
def test_pillow_images_that_have_lost_their_file(kind):
    file, made = io.BytesIO(), Image.fromarray(RGB)
    made.save(file, kind)
    made.format = kind
    for image in made, pickle.loads(pickle.dumps(Image.open(file))), file:
        np.testing.assert_array_equal(read_image(image), RGB)


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="needs paths for pipes")
def test_a_path_may_be_a_pipe():
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb"):
        with os.fdopen(writing, "wb") as pipe:
            pipe.write(deep_png(in_bits(RGB, 12)))
        np.testing.assert_array_equal(read_image(f"/dev/fd/{reading}"), RGB)


def test_detail_that_cannot_be_decoded_is_not_lost_in_silence():
    def content(bits):
        return deep_tiff(in_bits(RGB, bits), in_planes=True, deflate=True)

    np.testing.assert_array_equal(read_image(content(16)), RGB)
    with pytest.raises(ValueError, match="only the high 8 bits"):
        read_image(content(12))


def test_zero_is_white_where_a_tiff_says_so(tmp_path):
    assert_read_in_every_way(deep_tiff(in_bits(GREY, 12), photometric=0), tmp_path, 255 - GREY)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(progressive):
    file = io.BytesIO()
    Image.fromarray(np.tile(RGB, (4, 4, 1))).save(file, "JPEG", progressive=progressive)
    whole = file.getvalue()
    opened = Image.open(io.BytesIO(whole[:-2]))
    for source in whole[:-1], whole[:-2], opened, opened:
        np.testing.assert_array_equal(read_image(source), read_image(whole))
    for lost in range(4, 200):
        with pytest.raises(ValueError, match="cannot read"):
            read_image(whole[:-lost])


@pytest.mark.parametrize("options", [{}, {"compression": "tiff_lzw"}, {"big_tiff": True}], ids=str)
def test_the_pages_of_a_tiff_leave_out_its_thumbnails(tmp_path, caplog, options):
    path, pages = tmp_path / "scan.tif", [RGB, GREY[:9], RGB[::-1]]
    with TiffImagePlugin.AppendingTiffWriter(path, new=True) as file:
        for page in pages:
            for pixels, kind in (RGB[:3], 1), (page.squeeze(), 2):
                Image.fromarray(pixels).save(file, "TIFF", tiffinfo={254: kind}, **options)
                file.newFrame()
    for page, pixels in zip(pickle.loads(pickle.dumps(list_pages(path))), pages, strict=True):
        np.testing.assert_array_equal(read_image(page), pixels)
    assert image_size(Page(path, 1)) == (20, 9) and not caplog.messages
    np.testing.assert_array_equal(read_image(path), RGB)
    assert caplog.messages == [f"{path}: only the first of 3 pages is read"]
    with pytest.raises(ValueError, match=r"scan\.tif\[3\].*0 to 2"):
        read_image(Page(path, 3))
    Image.fromarray(RGB).save(path)
    assert list_pages(path) == [Page(path, 0)]


def test_an_animation_is_not_cut_to_one_frame_in_silence(tmp_path, caplog):
    first, second = Image.fromarray(RGB), Image.fromarray(~RGB)
    first.save(tmp_path / "a.gif", save_all=True, append_images=[second])
    read_image(tmp_path / "a.gif")
    assert "only the first frame" in caplog.text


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
        (b"text", "not an image"),
        (io.StringIO(), "binary mode"),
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
    image[:9, :, 3] = 0
    tracemalloc.start()
    pixels = read_image(image)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < pixels.nbytes * 4 / 3 + 4e6  # with the alpha


def test_list_images(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    for name in "b.JPG", "a/c.png", "Z.tiff", "._b.jpg", ".cache/d.jpg", "notes.txt":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list_images(tmp_path) == [tmp_path / name for name in ("Z.tiff", "a/c.png", "b.JPG")]
