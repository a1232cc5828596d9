"""Crops made once and used many times."""

import numpy as np


class StoredCrops:
    """Stands in for a CropMaker. Goes round the crops in order, mirrored on every other round."""

    def __init__(self, *layers):
        self.layers, self.taken, self.rng = layers, 0, np.random.default_rng(0)

    def batch(self, size):
        rounds, chosen = np.divmod(self.taken + np.arange(size), len(self.layers[0]))
        self.taken += size
        pixels, film, weights = (layer[chosen][:, :: (-1) ** rounds[0]] for layer in self.layers)
        return pixels.copy(), film.astype(np.float32), weights.astype(np.float32)
