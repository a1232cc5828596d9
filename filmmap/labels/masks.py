"""Labels kept as images: masks, and copies of the photo with the film painted blue."""

from pathlib import Path

import numpy as np
from PIL import ImageOps

from filmmap.errors import InputError, UnusableImage
from filmmap.labels.classes import Classes
from filmmap.labels.example import FILM, GROUND, IGNORED
from filmmap.sources.decoding import opened

_MOST_CLASSES = 32


def read_upright(path: Path, mode: str | None = None) -> np.ndarray:
    """Turned as labelling programs show it."""
    try:
        with opened(path) as image:
            upright = ImageOps.exif_transpose(image)
            return np.asarray(upright.convert(mode) if mode else upright)
    except UnusableImage as error:
        raise InputError(f"{path}: {error}.") from None


def read_mask(path: Path, size: tuple[int, ...], classes: Classes) -> np.ndarray:
    values = read_upright(path)
    if values.shape[:2] != size[:2]:
        raise InputError(
            f"{path}: is {values.shape[1]} x {values.shape[0]}, but its photo is {size[1]} x {size[0]}. "
            "Save it at that size."
        )
    if values.ndim == 3 and values.shape[2] >= 3 and np.ptp(values[..., :3], axis=2).max() > 20:
        return _from_colours(values[..., :3], path)
    values = (values[..., 0] if values.ndim == 3 else values).astype(np.int32)
    present = np.flatnonzero(np.bincount(values.ravel()))
    if len(present) > _MOST_CLASSES or path.suffix.lower() in (".jpg", ".jpeg"):
        # Soft edges, from resizing or from JPEG.
        return (values > 127).astype(np.uint8)
    things = [value for value in present.tolist() if value and str(value) not in classes.ignore]
    if len(things) > 1 and things[-1] == 255 and "255" not in classes.film:
        things.pop()  # Pascal VOC's border around objects.
    if len(things) > 1 and not classes.film:
        raise InputError(f"{path}: holds the values {things}. Say which are film with --film-label.")
    meaning = np.full(present[-1] + 1, IGNORED, np.uint8)
    meaning[0] = GROUND
    for value in things:
        meaning[value] = FILM if not classes.film or str(value) in classes.film else GROUND
    return meaning[values]


def _from_colours(values: np.ndarray, path: Path) -> np.ndarray:
    red, green, blue = values.transpose(2, 0, 1).astype(np.int16)
    coloured = values.max(axis=2) > 60
    if coloured.mean() > 0.5 and values[coloured].std(axis=0).max() > 1:
        return ((blue > 150) & (blue - np.maximum(red, green) > 110)).astype(np.uint8)
    if len(np.unique((values[coloured] > 60) @ [1, 2, 4])) > 1:
        raise InputError(f"{path}: holds several colours on black. Save it with film alone, or as class numbers.")
    return coloured.astype(np.uint8)
