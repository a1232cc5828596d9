"""Figures of docs/impurity.md: python -m tests.benchmarks.impurity IMAGE_SETS [--split validation] [--model FILE]"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import simplejpeg

from filmmap.seed_cotton.counting import SHIPPED_MODEL, by_colour, by_model, rate_pct, sort_pixels
from filmmap.training.effects import colour_matrix
from filmmap.training.lint import FOREIGN, lint_photos, render

SAMPLES = 100
GROUPS, GROUP_SIZE = 100, 50  # As in the paper.


def photographed(pixels, rng):
    """In another light, and saved as a JPEG."""
    lit = cv2.transform(pixels, colour_matrix(rng, saturation=0.1, cast=0.04, gain=0.08))
    return simplejpeg.decode_jpeg(simplejpeg.encode_jpeg(lit, 90, colorsubsampling="420"))


def rendered_samples(photos):
    """Each is two photos of one heap, with its true pixels of impurity and of cotton."""
    rng, made = np.random.default_rng(1), 0
    while made < SAMPLES:
        front, share = photos[rng.integers(len(photos))], rng.uniform(0.03, 0.12)
        back = rng.choice([photo for photo in photos if photo.heap == front.heap])
        sides = [render(*photo.clean, share * rng.uniform(0.8, 1.2), rng) for photo in (front, back)]
        truth = np.sum([(side.impurity.sum(), side.cotton.sum()) for side in sides], axis=0)
        if 3 <= rate_pct(*truth) <= 12:
            made += 1
            yield sides, [photographed(side.pixels, rng) for side in sides], truth


def counted(sides):
    return np.sum([(side.impurity.sum(), side.cotton.sum()) for side in sides], axis=0)


def on_rendered(photos, finders):
    truths, counts, overlaps, seconds = [], defaultdict(list), defaultdict(list), defaultdict(float)
    for sides, pictures, truth in rendered_samples(photos):
        truths.append(truth)
        for name, find in finders.items():
            start = time.process_time()
            found = [sort_pixels(picture, find) for picture in pictures]
            seconds[name] += time.process_time() - start
            counts[name].append(counted(found))
            for ours, side in zip(found, sides, strict=True):
                true = side.impurity > 0.5
                overlaps[name].append(100 * (ours.impurity & true).sum() / (ours.impurity | true).sum())
    rng = np.random.default_rng(2)
    groups = np.array([rng.choice(SAMPLES, GROUP_SIZE, replace=False) for _ in range(GROUPS)])
    truths = np.array(truths)
    for name, found in counts.items():
        errors = rate_pct(*np.transpose(found)) - rate_pct(*truths.T)
        pooled = rate_pct(*np.array(found)[groups].sum(axis=1).T) - rate_pct(*truths[groups].sum(axis=1).T)
        print(
            f"{name}, rendered: error a sample {np.abs(errors).mean():.2f} (worst {np.abs(errors).max():.2f}, "
            f"bias {errors.mean():+.2f}), pooled {np.abs(pooled).mean():.2f}, IoU {np.mean(overlaps[name]):.0f}, "
            f"{1000 * seconds[name] / (2 * SAMPLES):.0f} CPU-ms a photo"
        )


def on_real(photos, name, find):
    """The polygons are coarse, so what is found within 7 pixels of one is not counted as false."""
    found = np.stack([sort_pixels(photo.pixels, find).impurity for photo in photos])
    labels = np.stack([photo.labels for photo in photos])
    far = np.stack([cv2.dilate((each > 1).astype(np.uint8), np.ones((15, 15), np.uint8)) == 0 for each in labels])
    recalls = [f"{kind} {found[labels == value].mean():.0%}" for kind, value in FOREIGN.items() if value in labels]
    false = 100 * (found & far).sum() / ((labels == 1) & far).sum()
    print(f"{name}, real: found {', '.join(recalls)}; false impurity {false:.2f}% of the lint")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image_sets", type=Path)
    parser.add_argument("--split", default="test", choices=["test", "validation"])
    parser.add_argument("--model", type=Path, default=SHIPPED_MODEL)
    given = parser.parse_args()
    lint = list(lint_photos(given.image_sets, given.split))
    ways = {"model": by_model(given.model), "colour": by_colour}
    print(f"{len(lint)} photos of {len({photo.heap for photo in lint})} heaps")
    on_rendered(lint, ways)
    for way in ways.items():
        on_real(lint, *way)
