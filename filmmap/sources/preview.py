"""The small copy that DJI cameras put behind each photo. It is far quicker to decode, even than a reduced photo."""

from pathlib import Path

import cv2
import numpy as np
from PIL.MpoImagePlugin import MpoImageFile

from filmmap.errors import UnusableImage
from filmmap.sources.decoding import decode, opened

_LEAST_LIKENESS = 0.8


def read_preview(path: Path, side: int) -> tuple[np.ndarray, float] | None:
    """Grey pixels, at least `side` along the longer edge, and the factor that they were shrunk by."""
    try:
        with opened(path) as image:
            if not isinstance(image, MpoImageFile):
                return None
            width, height = image.size
            image.seek(1)
            if abs(image.width * height / width - image.height) >= 1 or not side <= max(image.size) < max(
                width, height
            ):
                return None
            return np.asarray(image.convert("L")), width / image.width
    except UnusableImage:
        return None  # Editors keep the index and drop the copy.


def preview_is_true(path: Path, side: int) -> bool:
    """Whether it lies exactly on its photo, which no standard promises."""
    if not (preview := read_preview(path, side)):
        return False
    try:
        photo, _ = decode(path, preview[1], grey=True)
    except UnusableImage:
        return False
    size = [round(length * side / max(photo.shape)) for length in photo.shape[::-1]]
    first, second = (
        cv2.Laplacian(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), cv2.CV_32F, ksize=3)
        for grey in (photo, preview[0])
    )
    return bool(cv2.matchTemplate(first, second, cv2.TM_CCOEFF_NORMED)[0, 0] > _LEAST_LIKENESS)
