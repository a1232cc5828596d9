"""The speed and memory figures in docs/video.md: python -m tests.benchmarks.video_speed [FOLDER TO KEEP THE CLIP IN]

Runs on Linux and macOS. Four seconds of 4K are rendered at 2 m/s over ground that repeats, and joined end to end.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import av
import numpy as np

from filmmap.simulation.noise import Patch
from filmmap.simulation.scene import Scene
from filmmap.simulation.soil import Soil
from tests.support.clips import Flying, save_srt, save_video
from tests.support.textured import Land

LAP_S, RATE = 4, 30
DECODE = "import av, sys\nfor _ in av.open(sys.argv[1]).decode(video=0): pass"


def flying(laps):
    return Flying(
        [(0, 0, 0), (LAP_S * laps, 0, 2 * LAP_S * laps)],
        height=5,
        yaw=0,
        size=(3840, 2160),
        focal_in_widths=0.75,
        rate=RATE,
        wobble=0,
    )


def render(folder):
    pixels = Scene(0, Soil(), 1.5, 2).render(Patch(-1750, -3000, 3500, 4000))[0]
    land, lap = Land((-3.5, -4, 3.5, 12), pixels=np.vstack([pixels, pixels]), texel_m=0.002), flying(1)
    grain = np.random.default_rng(0).integers(0, 7, (2160 + 200, 3840, 1), np.uint8)
    images = (
        np.minimum(land.seen_by(lap.photo(time)), 248) + grain[number : number + 2160]
        for number, time in enumerate(lap.times()[:-1])
    )
    # Coded as a drone's camera codes it: CABAC, deblocking, no B-frames, about 100 Mbit/s.
    rate = {"crf": "10", "maxrate": "100M", "bufsize": "100M", "g": "30", "x264-params": "cabac=1:deblock=1"}
    save_video(folder / "lap.mp4", images, lap, **rate)


def repeated(folder, laps):
    path = folder / f"{laps}.mp4"
    with av.open(str(path), "w") as file:
        for lap in range(laps):
            with av.open(str(folder / "lap.mp4")) as source:
                stream = file.streams.video[0] if lap else file.add_stream_from_template(source.streams.video[0])
                for packet in source.demux(video=0):
                    if packet.dts is not None:
                        packet.pts = packet.dts = packet.dts + round(lap * LAP_S / packet.time_base)
                        packet.stream = stream
                        file.mux(packet)
    save_srt(path.with_suffix(".srt"), flying(laps).cues())
    return path


def cost(*arguments):
    """CPU seconds and peak megabytes."""
    _, status, usage = os.wait4(subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch)
        if not (folder / "lap.mp4").exists():
            # Elsewhere, because a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(render, folder).result()
        for laps in (3, 9):
            clip, seconds = repeated(folder, laps), laps * LAP_S
            decoding, _ = cost("-c", DECODE, clip)
            survey, peak = cost("-m", "filmmap", "survey", clip, "-o", f"{scratch}/{laps}", "--pitch", "-90")
            print(
                f"{seconds} s at {8e-6 * clip.stat().st_size / seconds:.0f} Mbit/s: decoding {decoding:.1f} CPU s,",
                f"survey {survey:.1f} CPU s ({survey / decoding:.2f}x), {peak:.0f} MB",
            )
