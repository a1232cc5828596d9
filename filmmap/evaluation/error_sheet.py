"""A sheet of the worst errors, so that they can be looked at."""

import html
from base64 import b64encode
from collections.abc import Sequence

import cv2
import numpy as np
import simplejpeg

from filmmap.labels.example import FILM, GROUND, LabelledPhoto

_SIDE = 320
_STYLE = "body{font:14px system-ui,sans-serif}figure{display:inline-block;margin:6px}figcaption{max-width:640px}"


def worst_spot(photo: LabelledPhoto, found: np.ndarray) -> bytes:
    """A JPEG of the part with the most wrong pixels: as it is, and beside that with the errors tinted."""
    false_alarm, missed = (found > 0) & (photo.labels == GROUND), (found == 0) & (photo.labels == FILM)
    side = min(max(_SIDE, round(500 / photo.gsd_mm)), *found.shape)
    cells = max(1, 2 * found.shape[1] // side), max(1, 2 * found.shape[0] // side)
    density = cv2.resize((false_alarm | missed).astype(np.float32), cells, interpolation=cv2.INTER_AREA)
    centre = (np.array(np.unravel_index(density.argmax(), density.shape)) + 0.5) / density.shape * found.shape
    top, left = np.clip(centre - side / 2, 0, np.subtract(found.shape, side)).astype(int)
    window = np.s_[top : top + side, left : left + side]
    tinted = photo.pixels[window].copy()
    for where, colour in (
        (false_alarm, (255, 0, 0)),
        (missed, (0, 90, 255)),
        ((found > 0) & (photo.labels == FILM), (0, 220, 0)),
    ):
        tinted[where[window]] = 0.45 * tinted[where[window]] + 0.55 * np.array(colour)
    pair = cv2.resize(np.hstack([photo.pixels[window], tinted]), (2 * _SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    return simplejpeg.encode_jpeg(pair, 85)


def error_sheet(spots: Sequence[tuple[str, bytes]]) -> str:
    """One HTML page from captions and pictures."""
    figures = "".join(
        f'<figure><img alt="" src="data:image/jpeg;base64,{b64encode(jpeg).decode()}">'
        f"<figcaption>{html.escape(caption)}</figcaption></figure>"
        for caption, jpeg in spots
    )
    return (
        f'<!doctype html><meta charset="utf-8"><title>Worst errors</title><style>{_STYLE}</style><h1>Worst errors</h1>'
        f"<p>Red: ground called film. Blue: film missed. Green: film found.</p>{figures}"
    )
