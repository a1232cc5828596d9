"""Rendered seed cotton that needs nobody's photos: a mottled white disc on black."""

import cv2
import numpy as np
from PIL import Image

from filmmap.simulation.noise import Patch, smooth_noise
from filmmap.simulation.trash import with_trash

SIDE = 768


def heap(seed=0):
    """Pixels, and the mask of the cotton. It has shadows, and two gaps that show the cloth."""
    cotton = cv2.circle(np.zeros((SIDE, SIDE), np.uint8), (384, 384), 300, 1, -1)
    for centre in ((300, 300), (480, 420)):
        cv2.ellipse(cotton, centre, (30, 14), 40, 0, 360, 0, -1)
    shade = 1 + sum(
        depth * smooth_noise(Patch(0, 0, SIDE, SIDE), period, seed) for depth, period in ((0.15, 40), (0.05, 6))
    )
    grey = cv2.GaussianBlur(np.where(cotton, 190 * shade, 25), (0, 0), 2)
    return (grey[..., None] * [1, 0.98, 0.94]).astype(np.uint8), cotton > 0


def save_samples(folder, shares):
    """Both sides of each sample. Returns each one's true rate in percent."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, rates = np.random.default_rng(0), {}
    for name, share in shares.items():
        impure = clean = 0
        for seed, side in enumerate(("front", "back")):
            pixels, cotton = heap(seed)
            pixels, cover = with_trash(pixels, cotton, share, rng)
            Image.fromarray(pixels).save(folder / f"{name}_{side}.jpg", quality=92)
            impure, clean = impure + cover.sum(), clean + (cotton * (1 - cover)).sum()
        rates[name] = float(100 * impure / (impure + clean))
    return rates
