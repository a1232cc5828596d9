"""The model card's figures: python -m tests.benchmarks.model IMAGE_SETS [--split validation] [--model FILE]"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import simplejpeg

from filmmap.evaluation.comparison import pixel_counts
from filmmap.evaluation.metrics import pixel_scores
from filmmap.inference.segmentor import Segmentor
from filmmap.mapping.photo import find_film
from filmmap.simulation.noise import Patch
from filmmap.simulation.scene import Scene
from filmmap.training.image_sets import photos
from filmmap.training.scoring import score

MAVIC_3M_FOCAL_PX = 3725
SIZE_CLASSES_CM2 = (4, 25)


@dataclass
class PhotographedSoil:
    photos: list

    def render(self, patch, texel_mm):
        """Photos at their true scale, mirrored to fill a quarter of the patch each."""
        parts = []
        for photo in self.photos:
            scale = photo.gsd_mm / texel_mm
            pixels = cv2.resize(photo.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
            pixels = np.pad(
                pixels, [(0, max(0, patch.width // 2 - side)) for side in pixels.shape[:2]] + [(0, 0)], "symmetric"
            )
            parts.append(pixels[: patch.height // 2, : patch.width // 2])
        return np.vstack([np.hstack(parts[:2]), np.hstack(parts[2:])]).astype(np.float32)


def fields(root, split, texel_mm, side_m=3):
    rng, side = np.random.default_rng(round(100 * texel_mm)), round(side_m * 1000 / texel_mm / 2) * 2
    for name in ("drone-cotton", "tilled-straw"):
        soil = list(photos(root, name, split))
        for coverage in (0.2, 0.5, 1, 3):
            ground = PhotographedSoil([soil[index] for index in rng.integers(len(soil), size=4)])
            yield Scene(int(rng.integers(10**6)), ground, coverage, texel_mm).render(Patch(0, 0, side, side))


def found_in(model, pixels, texel_mm, gsd_mm):
    photo = cv2.resize(pixels, None, fx=texel_mm / gsd_mm, fy=texel_mm / gsd_mm, interpolation=cv2.INTER_AREA)
    photo = simplejpeg.decode_jpeg(simplejpeg.encode_jpeg(photo, 90, colorsubsampling="422"))
    return find_film(model, photo, gsd_mm, pixels.shape[1::-1]).mask


def rendered_scores(model, root, split, heights=(5, 7, 9), coarse=(10, 25)):
    sizes, hits, by_gsd = [], [], {gsd: [] for gsd in coarse}
    for height in heights:
        texel_mm, counts = 1000 * height / MAVIC_3M_FOCAL_PX, []
        for pixels, film in fields(root, split, texel_mm):
            found = found_in(model, pixels, texel_mm, texel_mm)
            counts.append(pixel_counts(found, film))
            labels = cv2.connectedComponents(film)[1][film > 0]
            sizes += list(np.bincount(labels)[1:] * texel_mm**2 / 100)
            hits += list(np.bincount(labels, found[film > 0])[1:] >= np.bincount(labels)[1:] / 2)
            for gsd in coarse if height == heights[-1] else ():
                by_gsd[gsd].append((found_in(model, pixels, texel_mm, gsd).sum(), film.sum()))
        counts = np.array(counts)
        true, measured = (100 * (counts[:, 0] + counts[:, n]) / counts.sum(axis=1) for n in (2, 1))
        scores = pixel_scores(counts, np.ones(len(counts), bool))
        close = np.abs(measured - true) <= np.maximum(0.05, 0.05 * true)
        yield f"rendered at {height} m, mIoU", scores["miou"]
        yield f"rendered at {height} m, film IoU", scores["film_iou_pooled"]
        yield f"rendered at {height} m, coverage bias %", scores["coverage_bias_pct"]
        yield f"rendered at {height} m, fields of {len(close)} within 5% or 0.05 points", close.sum()
    for gsd, areas in by_gsd.items():
        yield f"rendered at {gsd} mm a pixel, coverage bias %", 100 * (np.divide(*np.sum(areas, axis=0)) - 1)
    classes = np.searchsorted(SIZE_CLASSES_CM2, sizes)
    for number, name in enumerate(("under 4", "4-25", "over 25")):
        yield (
            f"rendered pieces of {name} cm², recall % of {np.sum(classes == number)}",
            100 * np.mean(np.array(hits)[classes == number]),
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("image_sets", type=Path)
    parser.add_argument("--split", default="test", choices=("test", "validation"))
    parser.add_argument("--model", type=Path)
    given = parser.parse_args()
    model = Segmentor(given.model)
    real = score(lambda *photo: find_film(model, *photo).mask > 0, given.image_sets, given.split)
    for name, value in [*real.items(), *rendered_scores(model, given.image_sets, given.split)]:
        print(f"{name:60} {value:.3g}")
