from fractions import Fraction

import av
import numpy as np
import pytest

from fasthough.io.video.reading import Video
from fasthough.io.video.writing import VideoWriter

BLOCKS = np.random.default_rng(0).integers(0, 255, (6, 30, 3), np.uint8).repeat(16, 0).repeat(16, 1)
PANNING = [BLOCKS[:, 4 * step : 4 * step + 128] for step in range(48)]
KINDS = ["libx264.mp4", "mpeg4.mov", "libx264.mkv", "libvpx.webm", "mjpeg.avi", "libx264.avi"]


def film(path, frames=PANNING, codec="libx264", ticks=None, turn=None, sound=0):
    """At 25 frames a second, or at these 25ths of a second."""
    options = {"movflags": "faststart"} if path.suffix in (".mp4", ".mov") else {}
    with av.open(path, "w", options=options) as file:
        stream = file.add_stream(codec, 25, {"g": "12"})
        context = stream.codec_context
        context.height, context.width, _ = frames[0].shape
        usual = "yuv444p" if context.width % 2 else "yuv420p"
        context.pix_fmt = "yuvj420p" if codec == "mjpeg" else usual
        if turn:
            stream.set_display_rotation(*turn)
        audio = file.add_stream("aac", 8000, layout="mono") if sound else None
        for tick, pixels in zip(ticks or range(len(frames)), frames, strict=True):
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels))
            picture.pts, picture.time_base = tick, Fraction(1, 25)
            file.mux(stream.encode(picture))
        file.mux(stream.encode())
        if audio:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * sound), "f4"), "fltp", "mono")
            silence.rate, silence.pts = 8000, 0
            file.mux([*audio.encode(silence), *audio.encode()])
    return path


def read(path, into=None):
    frames = [] if into is None else into
    with Video(path) as video:
        frames.extend(video.frames())
    return frames


def is_like(pixels, expected):
    return pixels.shape == expected.shape and np.median(abs(pixels.astype(int) - expected)) < 4


@pytest.mark.parametrize("name", [*KINDS, "libx264.ts", "libx264.h264"])
def test_frames_come_in_order_with_their_times(tmp_path, name):
    frames = read(film(tmp_path / name, codec=name.split(".")[0]))
    assert [frame.number for frame, _ in frames] == list(range(48))
    assert [frame.time for frame, _ in frames] == pytest.approx(np.arange(48) / 25)
    assert is_like(frames[0][1], PANNING[0])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_variable_rate_and_a_longer_sound_track_are_no_damage(tmp_path, name):
    ticks = [0, 1, 2, 10, 11, 40]
    frames = read(film(tmp_path / name, PANNING[:6], ticks=ticks, sound=3))
    assert [frame.number for frame, _ in frames] == list(range(6))
    assert [frame.time for frame, _ in frames] == pytest.approx(np.array(ticks) / 25)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_frames_are_upright_as_a_player_shows_them(tmp_path, quarters, mirrored):
    ((_, pixels),) = read(film(tmp_path / "a.mov", PANNING[:1], turn=(90 * quarters, mirrored)))
    shown = np.rot90(PANNING[0], quarters)
    assert is_like(pixels, shown[:, ::-1] if mirrored else shown)


@pytest.mark.parametrize("name", KINDS)
def test_a_file_that_is_cut_short_gives_its_good_frames_and_an_error(tmp_path, name):
    whole = read(path := film(tmp_path / name, codec=name.split(".")[0]))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    with pytest.raises(ValueError, match="damaged or cut short"):
        read(path, good := [])
    assert 10 < len(good) < 48
    assert all(np.array_equal(pixels, whole[frame.number][1]) for frame, pixels in good)


@pytest.mark.parametrize("name", ["libx264.mp4", "libx264.mkv", "mjpeg.avi"])
def test_frames_after_a_damaged_stretch_keep_their_numbers(tmp_path, name):
    whole = read(path := film(tmp_path / name, codec=name.split(".")[0]))
    with av.open(path) as file:
        packet = list(file.demux())[16]
        start, size = packet.pos, packet.size
    content = path.read_bytes()
    path.write_bytes(content[:start] + bytes(size) + content[start + size :])
    with pytest.raises(ValueError, match="damaged"):
        read(path, good := [])
    assert 24 < len(good) < 48 and good[-1][0] == whole[-1][0]
    assert all(np.array_equal(pixels, whole[frame.number][1]) for frame, pixels in good)


def test_a_playlist_is_no_video(tmp_path):
    film(tmp_path / "other.mp4", PANNING[:1])
    (path := tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(ValueError, match="not a video"):
        read(path)


def test_written_frames_keep_their_colours_and_times(tmp_path):
    odd, times = PANNING[0][:95, :127], [0, 0.03, 0.5, 0.52]
    with VideoWriter(tmp_path / "a.mp4", Fraction(25)) as writer:
        for time in times:
            writer.write(odd, time)
    frames = read(tmp_path / "a.mp4")
    assert [frame.time for frame, _ in frames] == pytest.approx(times)
    assert frames[0][1].shape == (96, 128, 3) and is_like(frames[0][1][:95, :127], odd)
