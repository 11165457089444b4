"""Write frames as H.264 in an MP4 file, which any player opens."""

from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from fasthough.data.arrays import Bytes

_TICK = Fraction(1, 90_000)  # of a second
_QUICK = {"preset": "superfast", "crf": "21"}
_BT709 = 1


class VideoWriter(ExitStack):
    """The file is whole once this context closes. Every frame takes the size of the first."""

    def __init__(self, path: Path, rate: Fraction, pixel_aspect: Fraction = Fraction(1)) -> None:
        super().__init__()
        self._file = self.enter_context(av.open(path.absolute(), "w", "mp4"))
        self._stream = self._file.add_stream("libx264", rate, _QUICK, time_base=_TICK)
        self._codec = codec = self._stream.codec_context
        codec.pix_fmt, codec.sample_aspect_ratio = "yuv420p", pixel_aspect
        codec.colorspace, codec.thread_type = _BT709, "AUTO"
        self._reformatter, self._ticks = VideoReformatter(), -1

    def write(self, pixels: Bytes, time: float) -> None:
        """Add RGB pixels, to be shown at so many seconds."""
        height, width, _ = pixels.shape
        if height % 2 or width % 2:  # Colour is stored for squares of four pixels.
            pixels = np.pad(pixels, [(0, height % 2), (0, width % 2), (0, 0)], "edge")
        if self._ticks < 0:
            self._codec.height, self._codec.width, _ = pixels.shape
            self.callback(lambda: self._file.mux(self._stream.encode(None)))
        picture = self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(pixels, "rgb24"),
            self._codec.width,
            self._codec.height,
            "yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        self._ticks = max(round(time / _TICK), self._ticks + 1)
        picture.pts, picture.time_base = self._ticks, _TICK
        self._file.mux(self._stream.encode(picture))
