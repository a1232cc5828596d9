"""The patches of a labelled photo that have something to teach."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from filmmap.inference.segmentor import Segmentor
from filmmap.labels.example import FILM, GROUND, IGNORED, LabelledPhoto
from filmmap.labels.resolving import as_model_sees

SIDE = 160
_SUSPECT_SCORE = 0.2
_MOST_OF_A_KIND = 20


@dataclass(frozen=True)
class Mark:
    photo: str
    is_film: bool
    pixels: np.ndarray
    labels: np.ndarray
    """FILM or GROUND where this mark speaks for a pixel, and no other does; IGNORED elsewhere."""


def marks_in(photo: LabelledPhoto, model: Segmentor) -> Iterator[Mark]:
    """Each marked piece of film, and each place on known ground that the model takes, or nearly takes, for film."""
    photo, scores = as_model_sees(photo, model)
    pixels, labels = photo.pixels, photo.labels
    beside_film = cv2.dilate((labels == FILM).view(np.uint8), np.ones((9, 9), np.uint8)) > 0
    suspect = (labels == GROUND) & ~beside_film & (scores > _SUSPECT_SCORE)

    padded = np.pad(pixels, [(SIDE // 2,) * 2] * 2 + [(0, 0)], "symmetric")
    for is_film, where in ((True, labels == FILM), (False, suspect)):
        _, blobs, stats, centres = cv2.connectedComponentsWithStats(where.view(np.uint8))
        # Ground around a piece shows where the piece ends.
        owned = cv2.dilate(blobs.astype(np.float32), np.ones((9, 9), np.uint8))
        known, owner = np.pad(labels, SIDE // 2, constant_values=IGNORED), np.pad(owned, SIDE // 2)
        for blob in 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")[:_MOST_OF_A_KIND]:
            left, top = np.rint(centres[blob]).astype(int)
            window = np.s_[top : top + SIDE, left : left + SIDE]
            own = np.where(owner[window] == blob, known[window], IGNORED).astype(np.uint8)
            if (own == (FILM if is_film else GROUND)).any():
                yield Mark(photo.name, is_film, padded[window].copy(), own)
