"""How much 20 marks teach `adapt`: python -m tests.benchmarks.adapting IMAGE_SETS DRONE_FILES

The ground is real and was kept out of the shipped model's training; the film laid on it is rendered.
Marks are drawn on half of the photos, and the other half are scored: for false cover bare, for recall with film.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import shapely
from PIL import Image

import filmmap
from filmmap.inference.segmentor import Segmentor
from filmmap.mapping.finding import at_working_size
from filmmap.mapping.photo import find_film
from filmmap.simulation.film import Sprite, film_outline, film_sprite, lay_down, overlap
from filmmap.training.image_sets import photos, read_pixels


def grounds(image_sets, drone_files):
    soil = [p for name in ("cracked-soil", "pale-soil") for p in photos(image_sets, name, "validation")]
    yield "stony and pale soil", [at_working_size(p.pixels, p.gsd_mm, 2) for p in soil]
    frames = sorted((drone_files / "runs/brighton_beach").glob("*.JPG"))
    yield "rocks, paths and trees", [read_pixels(path)[700:1500, 1600:2400] for path in frames]


def with_film(ground, rng):
    pixels, film = ground.astype(np.float32), np.zeros(ground.shape[:2], bool)
    for _ in range(max(2, film.size // 40_000)):
        sprite = film_sprite(rng, film_outline(rng, np.clip(rng.lognormal(5.6, 0.8), 40, 2500)), 3)
        col, row = (int(rng.integers(side - 40)) for side in film.shape[::-1])
        # Thick enough to be seen, and so marked, on pale ground.
        lay_down(pixels, Sprite(sprite.colour, sprite.opacity**0.5, sprite.mask), col, row)
        there, part = overlap(film.shape, sprite.mask.shape, col, row)
        film[there] |= sprite.mask[part]
    return pixels.clip(0, 255).astype(np.uint8), film


def outlines(mask):
    contours = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return [shapely.Polygon(contour[:, 0] + 0.5) for contour in contours if len(contour) > 3]


def trial(images, folder, rng):
    model, film_marks, false_marks = Segmentor(), [], []
    for number, index in enumerate(rng.permutation(len(images))):
        pixels, film = with_film(images[index], rng)
        place = folder / ("marked" if number % 2 else "scored")
        place.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(place / f"{number}.png", compress_level=1)
        if number % 2:
            false = find_film(model, pixels, 3).mask > cv2.dilate(film.astype(np.uint8), np.ones((11, 11)))
            film_marks += [(number, "film", outline) for outline in outlines(film)]
            false_marks += [(number, "ground", outline.buffer(3)) for outline in outlines(false)]
        else:
            Image.fromarray(film).save(place / f"{number}_mask.png")
            (folder / "bare").mkdir(exist_ok=True)
            Image.fromarray(images[index]).save(folder / f"bare/{number}.png", compress_level=1)
    marks = sorted(false_marks, key=lambda mark: -mark[2].area)[:12]
    marks += [film_marks[index] for index in rng.permutation(len(film_marks))[: 20 - len(marks)]]
    for number in {mark[0] for mark in marks}:
        shapes = [{"label": label, "points": list(shape.exterior.coords)} for n, label, shape in marks if n == number]
        (folder / f"marked/{number}.json").write_text(json.dumps({"shapes": shapes}))
    started = time.process_time()
    try:
        filmmap.adapt(folder / "marked", folder / "farm.onnx")
    except filmmap.InputError as error:
        return f"declined: {str(error).partition(': ')[2]}"
    seconds = time.process_time() - started
    change = []
    for key, scored in (("false_cover_pct", "bare"), ("recall", "scored")):
        before, after = (filmmap.evaluate(folder / scored, model=m, clean=True) for m in (None, folder / "farm.onnx"))
        change.append(f"{key} {before[key]:.3g} -> {after[key]:.3g}")
    return f"{', '.join(change)}, {seconds:.0f} core-seconds"


if __name__ == "__main__":
    for name, images in grounds(*map(Path, sys.argv[1:3])):
        for seed in map(int, sys.argv[3:] or "567"):
            with tempfile.TemporaryDirectory() as scratch:
                print(f"{name}, draw {seed}: {trial(images, Path(scratch), np.random.default_rng(seed))}", flush=True)
