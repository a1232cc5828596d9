"""Polygons that follow the edges of pixels, so that their area is the count of those pixels."""

import numpy as np
import shapely

from filmmap.layer import Layer
from filmmap.linking import linked_groups

LEAST_PIXELS = 4
"""Anything smaller cannot be told from a speck of glare."""
_PIECE_TO_SHEET_PIXELS = (1_000, 10_000)
_HAIR = 1e-4
_OUTWARD = np.array([[0, -1], [1, 0], [0, 1], [-1, 0]])
"""From a pixel's top, right, bottom and left side, as steps across and down."""


def film_mask(scores: np.ndarray, threshold: float, seen: np.ndarray | None = None) -> np.ndarray:
    mask = (scores > threshold).view(np.uint8)
    return mask if seen is None else np.bitwise_and(mask, seen, out=mask)


def trace_pieces(mask: np.ndarray, scores: np.ndarray, least_score: float = 0) -> Layer:
    """Each 8-connected piece: its outline in pixel coordinates, `pixels` and mean `score`.

    Specks, and pieces that score too little, are erased from `mask`. Doubtful pieces go whole, because a
    higher threshold for each pixel would shrink the true ones too.
    """
    # Film is rare, so all the work is done on a list of its pixels, as places in the flattened, bordered mask.
    is_film, stride = np.pad(mask, 1).ravel().view(bool), mask.shape[1] + 2
    film = np.flatnonzero(is_film)
    rows, cols = np.divmod(film - stride - 1, stride)
    piece_of = _pieces(is_film, film, stride)
    pixels = np.bincount(piece_of)
    score = np.bincount(piece_of, scores[rows, cols].clip(0, 1)) / pixels
    kept = (pixels >= LEAST_PIXELS) & (score >= _needed_score(least_score, pixels))
    stays = kept[piece_of]
    mask[rows[~stays], cols[~stays]] = 0
    if not kept.any():
        return Layer.from_rows([], geometry=object, pixels=int, score=float)
    polygons = _outlines(is_film, film[stays], stride, (np.cumsum(kept) - 1)[piece_of[stays]])
    return Layer({"geometry": polygons, "pixels": pixels[kept], "score": score[kept]})


def _needed_score(least_score: float, pixels: np.ndarray) -> np.ndarray:
    """Sheets may leave about half the doubt: true ones have little edge to lower their mean, and a false one, such as a
    track or a patch of stubble, outweighs all the film around it.
    """
    return np.interp(np.log(pixels), np.log(_PIECE_TO_SHEET_PIXELS), (least_score, least_score**0.5))


def _pieces(is_film: np.ndarray, film: np.ndarray, stride: int) -> np.ndarray:
    """Each pixel's piece, from the runs of pixels that touch a run in the next row."""
    starts = ~is_film[film - 1]
    run_of = np.cumsum(starts) - 1
    below = film + np.array([[stride - 1], [stride], [stride + 1]])
    side, pixel = np.nonzero(is_film[below] & (starts | ~is_film[below - 1]))
    links = run_of[pixel], run_of[np.searchsorted(film, below[side, pixel])]
    return linked_groups(*links, int(starts.sum()))[run_of]


def _outlines(is_film: np.ndarray, film: np.ndarray, stride: int, piece_of: np.ndarray) -> np.ndarray:
    """Walk the edges that face bare ground, with the film on the right."""
    outward = _OUTWARD @ [1, stride]
    pixel, side = np.nonzero(~is_film[film[:, None] + outward])
    place = film[pixel]
    ahead = place + outward[(side + 1) % 4]
    turns_left, goes_on = is_film[ahead + outward[side]], is_film[ahead]
    next_place = np.select([turns_left, goes_on], [ahead + outward[side], ahead], place)
    next_side = np.select([turns_left, goes_on], [side - 1, side], side + 1) % 4
    ring, steps_left = _cycles(np.searchsorted(4 * place + side, 4 * next_place + next_side))

    # A piece's first edge lies on its shell, so the shell sorts before the holes.
    turning = np.flatnonzero(side != next_side)
    turning = turning[np.lexsort((-steps_left[turning], ring[turning], piece_of[pixel[turning]]))]
    side, next_side = side[turning], next_side[turning]
    centres = np.column_stack(np.divmod(place[turning], stride)[::-1]) - 0.5
    corners = centres + (_OUTWARD[side] + _OUTWARD[(side + 1) % 4]) / 2
    # Grown by a hair, so that pixels that meet only at a corner are joined by a neck and the polygon is valid.
    corners += _HAIR * (_OUTWARD[side] + _OUTWARD[next_side])
    opens = np.diff(ring[turning], prepend=-1) != 0
    rings = shapely.linearrings(corners, indices=np.cumsum(opens) - 1)
    return shapely.polygons(rings, indices=piece_of[pixel[turning[opens]]])


def _cycles(following: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each item of a permutation, the lowest in its cycle and the steps to it. Each pass looks twice as far."""
    lowest, steps, reach = np.arange(len(following)), np.zeros(len(following), int), 1
    while (better := lowest[following] < lowest).any():
        steps = np.where(better, reach + steps[following], steps)
        lowest = np.minimum(lowest, lowest[following])
        following, reach = following[following], 2 * reach
    return lowest, steps


def lengths_of(outlines: np.ndarray) -> np.ndarray:
    """The long side of the smallest rectangle around each."""
    corners = shapely.get_coordinates(shapely.oriented_envelope(outlines)).reshape(-1, 5, 2)
    return np.linalg.norm(np.diff(corners[:, :3], axis=1), axis=2).max(axis=1, initial=0)
