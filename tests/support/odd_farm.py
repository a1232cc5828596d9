"""A rendered farm with a look-alike that the shipped model has never seen: film-like rags of pale blue."""

import numpy as np
from PIL import Image

from filmmap.simulation.film import Sprite, film_outline, film_sprite, lay_down, overlap
from filmmap.simulation.noise import Patch
from filmmap.simulation.soil import Soil


def odd_farm(root, seeds):
    """One photo and its mask for each seed, in a folder of its own. Pixels are 3 mm."""
    for seed in seeds:
        rng = np.random.default_rng(seed)
        pixels, film = Soil(seed).render(Patch(0, 0, 288, 192), 3), np.zeros((192, 288), bool)
        for number in range(6):
            sprite = film_sprite(rng, film_outline(rng, rng.uniform(250, 600)), 3)
            col, row = 15 + 96 * (number % 3), 15 + 96 * (number // 3)
            if number % 2:
                sprite = Sprite(sprite.colour * np.float32([0.86, 0.97, 1.08]), sprite.opacity, sprite.mask)
            else:
                there, part = overlap(film.shape, sprite.mask.shape, col, row)
                film[there] |= sprite.mask[part]
            lay_down(pixels, sprite, col, row)
        (root / str(seed)).mkdir(parents=True)
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(root / f"{seed}/a.png")
        Image.fromarray(film).save(root / f"{seed}/a_mask.png")
    return root
