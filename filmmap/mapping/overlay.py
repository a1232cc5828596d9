"""The picture behind a number: the photo, with the film that was found outlined on it."""

import math

import cv2
import numpy as np
import simplejpeg

_OUTLINE = (255, 0, 200)
_UNSEEN = (228, 228, 228)


def overlay_jpeg(
    pixels: np.ndarray, mask: np.ndarray, longest: int, seen: np.ndarray | None = None
) -> tuple[bytes, tuple[int, int]]:
    """The JPEG, and the width and height of `pixels` that it shows."""
    factor = min(math.ceil(max(mask.shape) / longest), *mask.shape)
    height, width = (side - side % factor for side in mask.shape)
    size = width // factor, height // factor
    picture = cv2.resize(pixels[:height, :width], size, interpolation=cv2.INTER_AREA)
    film = cv2.dilate(mask[:height, :width], np.ones((factor, factor), np.uint8), anchor=(0, 0))[::factor, ::factor]
    picture[cv2.dilate(film, np.ones((3, 3), np.uint8)) > film] = _OUTLINE
    if seen is not None:
        picture[seen[:height:factor, :width:factor] == 0] = _UNSEEN
    return simplejpeg.encode_jpeg(picture, 80, colorsubsampling="420"), (width, height)
