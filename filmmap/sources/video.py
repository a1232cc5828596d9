"""Pictures and subtitles from a video file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from filmmap.errors import UnusableImage
from filmmap.sources.decoding import MOST_PIXELS

if TYPE_CHECKING:
    from av import VideoFrame
    from av.container import InputContainer

_DAMAGED = (
    "unreadable: not a video, or cut short before its index was written; "
    "copy it again, or switch the drone on with the card in it, which may repair it"
)


@dataclass(frozen=True)
class Video:
    path: Path
    size: tuple[int, int]
    duration_s: float
    rate: float
    """Both as its header states them."""

    @classmethod
    def open(cls, path: Path) -> "Video":
        with _opened(path) as file:
            stream = file.streams.video[0]
            width, height = stream.codec_context.width, stream.codec_context.height
            if not 64 * 64 <= width * height <= MOST_PIXELS:
                raise UnusableImage(_DAMAGED)
            duration_s = (stream.duration or 0) * (stream.time_base or 0) or (file.duration or 0) / 1e6
            return cls(path, (width, height), float(duration_s), float(stream.guessed_rate or 30))

    def subtitles(self) -> Iterator[tuple[float, str]]:
        """The start and the text of each cue."""
        import av

        with _opened(self.path) as file:
            for stream in file.streams.subtitles[:1]:
                file.streams.video[0].discard = av.stream.Discard.all
                for packet in file.demux(stream):
                    if packet.pts is not None and packet.time_base:
                        yield float(packet.pts * packet.time_base), bytes(packet).decode("utf-8", "replace") + "\n"

    def pictures(self, a_second: float) -> Iterator[tuple[float, "VideoFrame"]]:
        """At most so many a second and the last, each with its true time. Damaged ones are passed over."""
        import av

        with _opened(self.path) as file:
            stream = file.streams.video[0]
            stream.codec_context.thread_type = "AUTO"
            due_s, unshown = 0.0, None
            for packet in file.demux(stream):
                try:
                    pictures = [] if packet.is_corrupt else packet.decode()
                except av.InvalidDataError:
                    continue
                for picture in pictures:
                    if picture.pts is None or picture.is_corrupt or (picture.width, picture.height) != self.size:
                        continue
                    unshown = float((picture.pts - (stream.start_time or 0)) * (stream.time_base or 0)), picture
                    if unshown[0] >= due_s:
                        yield unshown
                        due_s, unshown = unshown[0] + 0.95 / a_second, None
            if unshown:
                yield unshown


@contextmanager
def _opened(path: Path) -> Iterator["InputContainer"]:
    import av

    if path.name.startswith("._"):
        raise UnusableImage("not a video: a macOS side file")
    try:
        # FFmpeg goes by content, and would follow a playlist to other files and to the network.
        with av.open(str(path.resolve()), container_options={"format_whitelist": "mov,matroska,avi"}) as file:
            if not file.streams.video or not file.streams.video[0].codec_context:
                raise UnusableImage(_DAMAGED)
            yield file
    except av.FFmpegError:
        raise UnusableImage(_DAMAGED) from None
