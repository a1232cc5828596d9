"""One piece for each track through the whole views of a tied group of frames."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
import simplejpeg

from filmmap.mapping.measuring import Measurement
from filmmap.motion.tracking import Detections, Tracker

AREA_RULES = {"median": 0.5, "largest": 1.0}
"""Which view of a track gives its area, as a quantile of their areas."""
_CONFIRMING_VIEWS = 3
_LEAST_SHARE_OF_CHANCES = 0.25
_LOOKS_NOISE = np.array([0.5, 0.4, 0.2, 40])
"""In the logarithms of area and length, in score, and in grey levels."""


@dataclass(frozen=True)
class Tracks:
    view: np.ndarray
    row: np.ndarray
    """The view that stands for the track, and the piece in it."""
    sightings: np.ndarray
    centre: np.ndarray
    area_cm2: np.ndarray
    length_cm: np.ndarray

    @cached_property
    def tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.centre)


def confirmed_tracks(keys: Sequence[str], load: Callable[[str], Measurement], area_rule: str) -> Tracks:
    """Pieces that a frame's edge cuts are not followed. Views are loaded one at a time, and no outline is kept."""
    tracker, tracks_by_view, sightings = Tracker(), [], []
    for view, key in enumerate(keys):
        measurement = load(key)
        whole = np.flatnonzero(~measurement.pieces["on_seam"])
        pieces, seen = measurement.pieces.take(whole), _detections(measurement, whole)
        tracks_by_view.append(tracker.follow(seen))
        columns = (
            [view] * len(whole),
            whole,
            seen.places.real,
            seen.places.imag,
            pieces["area_cm2"],
            pieces["length_cm"],
        )
        sightings.append(np.column_stack(columns))
    table, track_of = np.concatenate(sightings), np.concatenate(tracks_by_view)
    hits = np.bincount(track_of)
    chosen = np.cumsum(hits) - hits + np.ceil(AREA_RULES[area_rule] * (hits - 1)).astype(int)
    views, rows, x, y, area_cm2, length_cm = table[np.lexsort((table[:, 4], track_of))[chosen]].T
    centres = shapely.points(x, y)

    tree, misses, swallowed = shapely.STRtree(centres), np.zeros(len(hits)), np.zeros(len(hits))
    for key, seen_tracks in zip(keys, tracks_by_view, strict=True):
        measurement = load(key)
        pieces = measurement.pieces
        missed = np.setdiff1d(tree.query(measurement.region, "contains"), seen_tracks)
        hulls = shapely.STRtree(shapely.convex_hull(pieces["geometry"]))
        track, piece = hulls.query(centres[missed], "dwithin", length_cm[missed] / 400)
        track = missed[track]
        # A piece that the frame's edge cuts says nothing, unless it is far too large to be the track's own.
        cut = pieces["on_seam"][piece] & (pieces["area_cm2"][piece] < 2 * area_cm2[track])
        misses[np.setdiff1d(missed, track[cut])] += 1
        swallowed[np.unique(track[~cut & (pieces["area_cm2"][piece] > area_cm2[track] / 2)])] += 1
    chances = hits + misses
    needed = np.maximum(np.minimum(_CONFIRMING_VIEWS, chances / 2), _LEAST_SHARE_OF_CHANCES * chances)
    # A track that more often lies within another piece is a fragment of that piece.
    kept = (hits >= needed) & (hits > swallowed)
    return Tracks(
        *(column[kept] for column in (views.astype(int), rows.astype(int), hits, centres, area_cm2, length_cm))
    )


def _detections(measurement: Measurement, rows: np.ndarray) -> Detections:
    pieces = measurement.pieces.take(rows)
    photo = simplejpeg.decode_jpeg(measurement.photo, "GRAY")[..., 0]
    inside = shapely.get_coordinates(shapely.point_on_surface(pieces["geometry"]))
    across, down = (np.clip(axis, 0, 0.9999) for axis in ~measurement.photo_transform @ inside.T)
    brightness = photo[(down * photo.shape[0]).astype(int), (across * photo.shape[1]).astype(int)]
    looks = np.column_stack([np.log(pieces["area_cm2"]), np.log(pieces["length_cm"]), pieces["score"], brightness])
    places = shapely.get_coordinates(shapely.centroid(pieces["geometry"])) @ np.array([1, 1j])
    return Detections(places, pieces["length_cm"] / 100, looks / _LOOKS_NOISE)
