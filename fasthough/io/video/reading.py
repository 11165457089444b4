"""A video's frames, upright and one at a time."""

from collections.abc import Container, Iterator
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.filter import Graph
from av.video.reformatter import VideoReformatter

from fasthough.data.arrays import Bytes
from fasthough.io.video import Frame
from fasthough.io.video.decoding import Decoder

# A file's content decides how it is read, and a playlist could name any other file or address.
_CONTAINERS = "mov,matroska,avi,asf,flv,ogg,mpeg,mpegts,mpegvideo,mxf,yuv4mpegpipe,h264,hevc"
_CONTAINERS += ",mjpeg,jpeg_pipe"
_USUAL_RATE = Fraction(25)


class Video(ExitStack):
    """An open video file.

    Attributes:
        length: the number of frames that it states, or else 0.
        rate: its usual frames a second.
        pixel_aspect: the width over the height of an upright pixel, once a frame has been read.

    Raises:
        FileNotFoundError: the file does not exist.
        ValueError: it is no video, or too damaged to open.
    """

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        options = {"format_whitelist": _CONTAINERS}
        try:
            opened = av.open(path.absolute(), container_options=options)
        except FileNotFoundError:
            raise FileNotFoundError(f"{path}: no such video") from None
        except av.FFmpegError as error:
            raise ValueError(f"{path}: not a video, or a damaged one: {error.strerror}") from None
        self._file = self.enter_context(opened)
        stream = opened.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            self.close()
            raise ValueError(f"{path}: holds no video that can be decoded")
        self._stream = stream
        self.length, self.rate = stream.frames, _fraction(stream.guessed_rate or _USUAL_RATE)
        self.pixel_aspect = _fraction(stream.sample_aspect_ratio or 1)

    def frames(self, skipped: Container[int] = ()) -> Iterator[tuple[Frame, Bytes]]:
        """Each good frame, and its RGB pixels. Time tells how many frames damage has taken.

        Raises:
            ValueError: after the last good frame, if the file is damaged or cut short.
        """
        decoder, upright = Decoder(self._file, self._stream), None
        number, time, good = -1, float(-1 / self.rate), 0
        for picture, shown_at, follows_damage in decoder:
            shown_at = time + float(1 / self.rate) if shown_at is None else shown_at
            number += max(round((shown_at - time) * self.rate), 1) if follows_damage else 1
            time, good = shown_at, good + 1
            if not upright:
                upright = _Upright(picture)
                self.pixel_aspect **= -1 if upright.is_sideways else 1
            if number not in skipped:
                yield Frame(self._path, number, time), upright(picture)
        if decoder.is_damaged or not good:
            problem = "the video is damaged or cut short"
            raise ValueError(f"{self._path}: {problem}; {good:,} frame(s) could be read")


def _fraction(ratio: Any) -> Fraction:
    return Fraction(ratio.numerator, ratio.denominator)


class _Upright:
    """Gives a frame's pixels as a player shows them. Phones store them turned, or mirrored."""

    def __init__(self, first: av.VideoFrame) -> None:
        matrix: Any = first.side_data.get("DISPLAYMATRIX")
        # A stored x, y is shown at a x + c y, b x + d y.
        a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        self.is_sideways = abs(b) > abs(a)
        across, down = (c, b) if self.is_sideways else (a, d)
        wanted = {"transpose": self.is_sideways, "hflip": across < 0, "vflip": down < 0}
        self._filters = [name for name, is_wanted in wanted.items() if is_wanted]
        self._graphs: dict[tuple[int, int, str], Graph] = {}
        self._reformatter = VideoReformatter()

    def __call__(self, picture: av.VideoFrame) -> Bytes:
        # Turning the planes of YUV takes a fraction of the time that RGB would.
        turned = self._turned(picture) if self._filters else picture
        return np.asarray(self._reformatter.reformat(turned, format="rgb24").to_ndarray(), np.uint8)

    def _turned(self, picture: av.VideoFrame) -> av.VideoFrame:
        kind = picture.width, picture.height, picture.format.name
        if not (graph := self._graphs.get(kind)):
            graph = self._graphs[kind] = Graph()
            source = graph.add_buffer(None, *kind[:2], picture.format, time_base=Fraction(1))
            graph.link_nodes(source, *map(graph.add, [*self._filters, "buffersink"])).configure()
        graph.vpush(picture)
        return graph.vpull()
