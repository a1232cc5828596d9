"""Rendered video of a `Land`, with the telemetry that a consumer drone would write."""

from dataclasses import dataclass
from fractions import Fraction

import av
import cv2
import numpy as np
import shapely

from tests.support.ground import Photo, from_local

DIALECTS = {
    "brackets": "[focal_len: 24.00] [latitude: 44.3] [longitude: 86.05] [rel_alt: 5.200 abs_alt: 450.1] </font>",
    "spaced": "[focal_len : 240] [latitude : 44.3] [longtitude : 86.05] [rel_alt : 5.2]",
    "barometer": "HOME(86.0,44.0) 2017.07.03 10:15:03\nGPS(86.05,44.3,19) BAROMETER:5.2\nISO:100",
    "matrice": "2022.06.21 16:06:17\nGPS(44.3,86.05,0.0M) BAROMETER:5.2M",
    "old": "HOME(86.0,44.0) 2017.8.5 14:11:51\nGPS(86.05,44.3,16) Hb:5.2 Hs:9.9",
    "rtk": "F/5.6, RTK (86.05, 44.3, 20), D 9.5m, H 5.20m, F.PRY (2.6°, -7.0°, 110.1°), G.PRY (0.0°, 0.0°, 0.0°)",
    "mini": "F/2.8, SS 30.15, ISO 260, GPS (86.05, 44.3, 17), D 221.21m, H 5.20m, H.S 2.00m/s, V.S n/a ",
}


def srt(*texts):
    return "".join(f"{n + 1}\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\n{text}\n\n" for n, text in enumerate(texts))


@dataclass
class Flying:
    """Through `waypoints` (seconds, east, north), smoothly enough, with a wobble in every axis."""

    waypoints: tuple
    height: float = 3.0
    yaw: float = 70.0
    pitch: float = -90.0
    size: tuple = (960, 540)
    focal_in_widths: float = 0.85
    """A crop of the 24 mm lens that the telemetry states."""
    rate: int = 15
    wobble: float = 1.0

    def times(self):
        return np.arange(int(self.waypoints[-1][0] * self.rate) + 1) / self.rate

    def photo(self, time):
        seconds, east, north = np.transpose(self.waypoints)
        shake = self.wobble * np.sin(time * np.array([2.3, 3.1, 1.3, 1.7, 4.1, 3.3]) + np.arange(6))
        place = np.interp(time, seconds, east), np.interp(time, seconds, north), self.height
        pose = np.array([*place, self.yaw, self.pitch, 0]) + shake * [0.03, 0.03, 0.06, 2.5, 1, 1]
        return Photo(*pose, self.size, self.focal_in_widths * self.size[0])

    def seen(self):
        return shapely.union_all([self.photo(time).footprint() for time in self.times()])

    def cues(self, seed=0, height=True, gps_error=1.0):
        """GPS is 1.5 m out and wanders; the barometer is rounded."""
        project = from_local(4326)
        phases = np.random.default_rng(seed).uniform(0, 6, 2)
        for number, time in enumerate(self.times(), 1):
            place = self.photo(time).place
            error = gps_error * (np.array([1.2, -0.9]) + 0.04 * np.sin(0.9 * time + phases))
            lon, lat = project(*(place[:2] + error))
            yield (
                time,
                f'<font size="28">FrameCnt: {number}, DiffTime: 66ms\n2026-04-02 11:00:{time % 60:06.3f}\n'
                f"[iso: 100] [focal_len: 24.00] [latitude: {lat:.6f}] [longitude: {lon:.6f}] "
                + (f"[rel_alt: {place[2]:.1f} abs_alt: 450.1] </font>" if height else "[altitude: 450.1] </font>"),
            )


def pictures(land, flying, shutter_s=0.0, hidden=0.0, seed=0):
    """Each of a share `hidden` of the pieces is covered, wholly or by half, for a third of a second in every 1.5."""
    rng = np.random.default_rng(seed)
    covers = []
    for piece in (piece for piece in land.pieces if rng.random() < hidden):
        west, south, east, north = piece.buffer(0.008).bounds
        half = shapely.box(west, south, (west + east) / 2 if rng.random() < 0.5 else east, north)
        covers.append((rng.uniform(0, 1.5), piece.buffer(0.008).intersection(half).convex_hull))
    for time in flying.times():
        ground = land.pixels.copy() if covers else land.pixels
        for phase, cover in covers:
            if (time + phase) % 1.5 < 1 / 3:
                land.paint(ground, cover)
        # The shutter is slow now and then, as when a cloud passes or a gust shakes the gimbal.
        open_s = shutter_s * (3 if rng.random() < 0.25 else 1)
        moments = time + open_s * (np.linspace(-0.4, 0.4, 5) if open_s else np.zeros(1))
        total = np.zeros((*flying.size[::-1], 3), np.float32)
        for moment in moments:
            cv2.accumulate(land.seen_by(flying.photo(moment), ground), total)
        yield cv2.convertScaleAbs(total, alpha=1 / len(moments))


def save_video(path, images, flying, **encoding):
    """With its index at the front, so that a copy cut short can still be opened."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", "mp4", options={"movflags": "faststart"}) as file:
        stream = file.add_stream("h264", flying.rate, {"preset": "ultrafast", "crf": "20", "g": "15"} | encoding)
        stream.codec_context.width, stream.codec_context.height = flying.size
        for pixels in images:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        file.mux(stream.encode())
    return path


def save_srt(path, cues):
    def timecode(time):
        return f"00:{int(time // 60):02}:{time % 60:06.3f}".replace(".", ",")

    blocks = (f"{n}\n{timecode(t)} --> {timecode(t + 0.03)}\n{text}\n\n" for n, (t, text) in enumerate(cues, 1))
    path.write_text("".join(blocks), encoding="utf-8")
    return path


def with_subtitle_track(path, video, cues):
    """A copy of `video` that holds the cues as MP4 timed text."""
    with av.open(str(video)) as source, av.open(str(path), "w", "mp4") as file:
        picture = file.add_stream_from_template(source.streams.video[0])
        text = file.add_mux_stream("mov_text")
        for packet in source.demux(video=0):
            if packet.dts is not None:
                packet.stream = picture
                file.mux(packet)
        for time, cue in cues:
            packet = av.Packet(len(cue).to_bytes(2) + cue.encode())
            packet.stream, packet.time_base, packet.duration = text, Fraction(1, 1000), 30
            packet.pts = packet.dts = round(1000 * time)
            file.mux(packet)
    return path
