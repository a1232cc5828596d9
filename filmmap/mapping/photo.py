"""The film in a photo that is not placed on the ground."""

import numpy as np

from filmmap.inference.opening import Finder
from filmmap.mapping.finding import Found, at_working_size, find_pieces


def find_film(model: Finder, pixels: np.ndarray, gsd_mm: float, size: tuple[int, int] | None = None) -> Found:
    """The mask has the width and height `size`, or else those of `pixels`."""
    reduced = at_working_size(pixels, gsd_mm, model.resolution_mm)
    return find_pieces(model, reduced, max(gsd_mm, model.resolution_mm)).enlarged(*(size or pixels.shape[1::-1]))
