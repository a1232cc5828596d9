"""What the shipped model learns from."""

from pathlib import Path

import numpy as np

from filmmap.labels.example import LabelledPhoto
from filmmap.simulation.noise import Patch
from filmmap.simulation.soil import Soil
from filmmap.training import cutouts
from filmmap.training.crops import CropMaker, Ground
from filmmap.training.image_sets import Split, aerial_photos, photos

_GROUND_SHARES = {
    "taco-film": 0.36,
    "taco-ground": 0.07,
    "drone-cotton": 0.17,
    "tilled-straw": 0.11,
    "cracked-soil": 0.08,
    "pale-soil": 0.05,
    "stones": 0.02,
    "cc0-ground": 0.09,
    "rendered": 0.05,
    "aerial": 0.1,
}


def shipped_crops(
    root: Path, drone_files: Path, splits: tuple[Split, ...], resolution_mm: float, seed: int
) -> CropMaker:
    """`splits` applies to the scarce photos of film. Farmland outside the training split is always kept out."""
    rng = np.random.default_rng(seed)
    sets = {
        name: list(photos(root, name, *splits) if name.startswith("taco") else photos(root, name, "train"))
        for name in _GROUND_SHARES
        if name not in ("rendered", "aerial")
    }
    sets["rendered"] = [_rendered_ground(rng) for _ in range(30)]
    sets["aerial"] = list(aerial_photos(drone_files, resolution_mm))
    grounds = [
        (Ground(photo), share / len(sets[name])) for name, share in _GROUND_SHARES.items() for photo in sets[name]
    ]
    farmland = sets["drone-cotton"][::6] + sets["tilled-straw"] + sets["cracked-soil"] + sets["pale-soil"]
    film = [
        (cutouts.real_film(sets["taco-film"], rng), 0.6),
        (cutouts.rendered_film(rng), 0.32),
        (cutouts.crumpled_film(rng), 0.06),
        (cutouts.bag_film(root, rng), 0.02),
    ]
    look_alikes = [
        (cutouts.cotton(root, rng), 0.45),
        (cutouts.stones(root, rng), 0.33),
        (cutouts.leaves(sets["cracked-soil"] + sets["pale-soil"], rng), 0.15),
        (cutouts.ground_rags(farmland, rng), 0.04),
        (cutouts.salt_crusts(rng), 0.03),
        (cutouts.sun_and_shade(rng), 0.1),
    ]
    return CropMaker(grounds, film, look_alikes, resolution_mm, rng)


def _rendered_ground(rng: np.random.Generator) -> LabelledPhoto:
    red, green, blue = np.array([158, 138, 114]) * rng.uniform(0.7, 1.2) + rng.normal(0, 4, 3)
    soil = Soil(
        int(rng.integers(1000, 10**6)), (red, green, blue), rng.uniform(0.4, 1.4), rng.uniform(20, 150), rng.random()
    )
    pixels = soil.render(Patch(0, 0, 768, 768), 1.5).clip(0, 255).astype(np.uint8)
    return LabelledPhoto("rendered", pixels, np.zeros(pixels.shape[:2], np.uint8), 1.5)
