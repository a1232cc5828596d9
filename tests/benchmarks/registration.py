"""The figures in docs/registration.md: python -m tests.benchmarks.registration [FOLDER OF REAL OVERLAPPING PHOTOS]"""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import filmmap
from filmmap.motion.adjustment import Doubt, adjust
from filmmap.motion.matching import TIE_POINTS, Tie
from filmmap.motion.registration import register
from filmmap.sources.attitude import Attitude
from filmmap.sources.camera import Camera
from filmmap.sources.crs import survey_crs
from filmmap.sources.decoding import decode
from filmmap.sources.flight import read_flight
from filmmap.sources.lens import Lens
from tests.support.models import brightness_model
from tests.support.textured import against_truth, land_under, mapping_flight, misrecorded


def quiet(*_):
    pass


def accuracy(folder, seeds=4):
    print("Rendered, 30 frames at 5 m and 70% overlap, 0.6 m and 3 degrees of noise, perfect detector")
    photos, model = mapping_flight(5, 6), brightness_model(folder / "perfect.onnx")
    land = land_under(photos)
    images = [land.seen_by(photo) for photo in photos]
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        for number, (photo, pixels) in enumerate(zip(photos, images, strict=True)):
            misrecorded(photo, rng).save(folder / f"in/{number:02}.jpg", pixels=pixels)
        for registered in (True, False):
            filmmap.survey(folder / "in", folder / "out", model=model, register=registered, progress=False)
            score = against_truth(folder / "out", land.pieces)
            print(f"  seed {seed}, registered {registered!s:5}", *(f"{k} {v:.3f}" for k, v in score.items()))


def cost(photos):
    cv2.setNumThreads(1)
    flight = read_flight(photos, None, None, quiet)
    frames, crs = [frame for frame in flight.frames if not frame.reason], survey_crs(*flight.centre)
    start = time.process_time()
    for frame in frames:
        decode(frame.path)
    decoded = time.process_time()
    matched = register({f.name: Camera.of(f, crs) for f in frames}, {f.name: f.path for f in frames}, 1, quiet)
    ratio = (time.process_time() - decoded) / (decoded - start)
    print(f"{photos.name}: {len(matched)} of {len(frames)} registered in {ratio:.2f} of the CPU time of decoding them")


def with_previews(photos, folder):
    """Copies with a 960-pixel preview behind each photo, as the camera wrote them before they were published."""
    folder.mkdir()
    for path in photos.glob("*.[Jj][Pp][Gg]"):
        with Image.open(path) as photo:
            preview = photo.resize((960, round(960 * photo.height / photo.width)), Image.Resampling.BOX)
            tags = {"exif": photo.getexif(), "xmp": photo.info["xmp"], "qtables": photo.quantization}
            photo.copy().save(folder / path.name, "MPO", save_all=True, append_images=[preview], subsampling=1, **tags)
    return folder


def solving(side):
    """Ties are computed, not matched, so that thousands of frames need no images."""
    rng, lens = np.random.default_rng(0), Lens(480, 360, (500, 500), (240, 180), "")
    places = np.indices((side, side)).reshape(2, -1).T * 1.3
    ties = {}
    for a, b in ((a, a + step) for a in range(side**2) for step in (1, side, side + 1)):
        if b < side**2 and b % side >= a % side:
            ground = (places[a] + places[b]) / 2 + rng.uniform(-1, 1, (TIE_POINTS, 2))
            rays = (ground - places[[a, b], None]) * [0.2, -0.2]
            ties[a, b] = Tie(rays + rng.normal(0, 0.0005, rays.shape), np.eye(3), 50, 1 / 500)
    cameras = [
        Camera(lens, Attitude(*rng.normal([0, -90, 0], 3)).rotation(), 5, place + rng.normal(0, 0.6, 2), np.eye(2))
        for place in places
    ]
    tracemalloc.start()
    start = time.process_time()
    misses = np.array([camera.origin for camera in adjust(cameras, ties, Doubt())]) - places
    seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(
        f"Solving {side**2} frames: {1000 * seconds / side**2:.1f} ms and {peak / side**2 / 1000:.0f} kB of arrays a "
        f"frame; cameras within {np.hypot(*(misses - misses.mean(axis=0)).T).max():.2f} m"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        accuracy(Path(scratch))
        for folder in map(Path, sys.argv[1:2]):
            cost(folder)
            cost(with_previews(folder, Path(scratch, "with previews")))
    for side in (10, 30, 60):
        solving(side)
