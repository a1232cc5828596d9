"""The cameras behind a clip's stills. Image motion against the GPS track gives the heading and the scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pyproj import CRS

from filmmap.motion.adjustment import Doubt, adjust
from filmmap.motion.chaining import chained, median_of, origins, turned
from filmmap.motion.matching import Tie
from filmmap.motion.stills import Stills
from filmmap.sources.camera import Camera
from filmmap.sources.clip import FROM_TRACK
from filmmap.sources.frame import Frame, unmeasurable

APART_M = 100_000
"""Between the stretches of video that have no position."""
_GUESSED_HEIGHT_M = 5.0
_GPS_WANDER_M = 0.2
"""Within seconds; the error that all of a clip's fixes share does no harm."""
_LEAST_SPREAD_IN_ERRORS = 2.5
_LEAST_SPREAD_IN_HEIGHTS = 0.1
_STRAY_IN_ERRORS, _FEWEST_TO_OUTVOTE = 8, 5
_NO_SCALE = "no height in its telemetry, and too little motion to take the scale from; give --height"
_AT_ODDS = "its GPS track does not fit the motion in its pictures; check that the SRT is its own"
_LOST = "its motion could not be followed, and it has no position to tell whether its ground was counted"


def place_stills(stills: Stills, crs: CRS | None, number: int) -> tuple[list[Frame], dict[str, Camera]]:
    """The stills as they turn out, and the cameras of the usable ones. `number` is the clip's own."""
    if not stills.frames:
        return [], {}
    layout = _Layout(stills, crs, number)
    stretches = np.split(
        np.arange(len(stills.frames)), [i for i in range(1, len(stills.frames)) if (i - 1, i) not in stills.ties]
    )
    fits = [(stretch.tolist(), layout.fit(stretch.tolist())) for stretch in stretches]
    placed = {}
    # The longest stretch sets the scale for the whole clip.
    for order, (stretch, fit) in enumerate(sorted(fits, key=lambda s: (-s[1].spread_m if s[1] else 0, -len(s[0])))):
        lost = not crs and order > 0 and len(stretch) == 1
        for index, (camera, headed) in zip(stretch, layout.solve(stretch, fit, order), strict=True):
            frame = layout.as_placed(index, camera, headed)
            reason = _LOST if lost else _NO_SCALE if frame.height_m is None else unmeasurable(frame, "its telemetry")
            reason = reason or (_AT_ODDS if camera.footprint.is_empty else None)
            placed[index] = replace(frame, reason=reason), camera
    in_order = [placed[index] for index in sorted(placed)]
    return [frame for frame, _ in in_order], {frame.name: camera for frame, camera in in_order if not frame.reason}


@dataclass(frozen=True)
class _Fit:
    """How a stretch's chain of images lies on the GPS track."""

    turn_and_scale: complex
    spread_m: float


class _Layout:
    """A stretch is a run of stills, each tied to the one before."""

    def __init__(self, stills: Stills, crs: CRS | None, number: int) -> None:
        self._stills, self._has_position, self._number = stills, crs is not None, number
        self._recorded = [_recorded(frame, crs) for frame in stills.frames]
        self._error_m = float(np.hypot(_GPS_WANDER_M, stills.clip.telemetry.rounding_m())) if crs else 1e3
        self._zoom, self._lift, self._scaled = 1.0, 1.0, False
        """What the track says that the recorded focal length and height must be multiplied by."""
        self._turns: dict[int, complex] = {}
        """For each still that the track has given a heading."""

    def fit(self, stretch: list[int]) -> _Fit | None:
        """None for a hover, where the track is all error. Stray fixes are mended on the way."""
        chain = [self._recorded[index] for index in stretch]
        places, track = chained(chain, self._ties(stretch, chain))[0], origins(chain)
        if places.std() < _LEAST_SPREAD_IN_HEIGHTS * chain[0].height_m:
            return None
        track = _without_strays(track, places, self._error_m)
        for index, camera, at in zip(stretch, chain, track, strict=True):
            self._recorded[index] = replace(camera, origin=np.array([at.real, at.imag]))
        places, track = places - places.mean(), track - track.mean()
        turn_and_scale = complex(np.vdot(places, track) / np.vdot(places, places))
        spread_m = float(abs(turn_and_scale) * places.std())
        error_m = max(self._error_m, float(np.median(np.abs(track - turn_and_scale * places))))
        return _Fit(turn_and_scale, spread_m) if spread_m > _LEAST_SPREAD_IN_ERRORS * error_m else None

    def solve(self, stretch: list[int], fit: _Fit | None, order: int) -> list[tuple[Camera, bool]]:
        """Each camera, and whether its heading is known."""
        first = self._stills.frames[stretch[0]]
        # Only the images know how the yaw changes, and they know the height too where none was recorded.
        doubt = Doubt(2 * self._error_m, Doubt.height if first.height_m else 0.5, yaw_degrees=60 if fit else 10)
        scaling = fit and not self._scaled and first.height_source != "--gsd"
        if fit and scaling:
            scale, self._scaled = abs(fit.turn_and_scale), True
            self._zoom, self._lift = (1 / scale, 1) if first.height_m else (1, scale)
            doubt = replace(doubt, focal=0.2, all_heights=0.02 if first.height_m else 1)
        chain = [self._rescaled(self._recorded[index]) for index in stretch]
        ties = self._ties(stretch, chain)
        places, turns = chained(chain, ties)
        turn = fit.turn_and_scale if fit else self._likely_turn(stretch[0])
        chain = list(map(turned, chain, turns * (turn or 1)))
        if not self._has_position:
            places += complex(order, self._number) * APART_M
            chain = [replace(c, origin=np.array([at.real, at.imag])) for c, at in zip(chain, places, strict=True)]
        solved = adjust(chain, ties, doubt) if ties else chain
        if scaling:
            self._zoom = solved[0].lens.focal_px / self._recorded[stretch[0]].lens.focal_px
            self._lift = 1 if first.height_m else float(np.median([c.height_m for c in solved])) / _GUESSED_HEIGHT_M
        for index, camera in zip(stretch, solved, strict=True) if fit else ():
            self._turns[index] = np.exp(-1j * np.radians(camera.turn_from(self._recorded[index])))
        return [(camera, turn is not None) for camera in solved]

    def as_placed(self, index: int, camera: Camera, headed: bool) -> Frame:
        frame = self._stills.frames[index]
        assert frame.attitude
        yaw = ((frame.attitude.yaw or 0) + camera.turn_from(self._recorded[index]) + 180) % 360 - 180
        lens = replace(camera.lens, source=FROM_TRACK) if self._scaled else camera.lens
        frame = replace(frame, attitude=replace(frame.attitude, yaw=yaw if headed else None), lens=lens)
        if frame.height_m is None and self._scaled:
            return replace(frame, height_m=camera.height_m, height_source=FROM_TRACK)
        return frame

    def _likely_turn(self, index: int) -> complex | None:
        """As recorded, or as the nearest still that has a heading, or else facing the way that the drone flies."""
        attitude = self._stills.frames[index].attitude
        if attitude and attitude.yaw is not None:
            return 1
        if self._turns:
            return self._turns[min(self._turns, key=lambda other: abs(other - index))]
        track = origins(self._recorded[max(0, index - 2) : index + 3])
        course = complex(track[-1] - track[0])
        return course / 1j if abs(course) > 2 * _LEAST_SPREAD_IN_ERRORS * self._error_m else None

    def _rescaled(self, camera: Camera) -> Camera:
        return replace(camera, lens=camera.lens.zoomed(self._zoom), height_m=camera.height_m * self._lift)

    def _ties(self, stretch: list[int], chain: Sequence[Camera]) -> dict[tuple[int, int], Tie]:
        """Numbered within the stretch, and with their pixels turned into rays."""
        ties = {}
        for place, index in enumerate(stretch[:-1]):
            tie, lenses = self._stills.ties[index, index + 1], [camera.lens for camera in chain[place : place + 2]]
            rays = np.stack([(at - lens.centre) / lens.focal for at, lens in zip(tie.rays, lenses, strict=True)])
            ties[place, place + 1] = replace(tie, rays=rays, pixel=tie.pixel / lenses[0].focal_px)
        return ties


def _without_strays(track: np.ndarray, places: np.ndarray, error_m: float) -> np.ndarray:
    """A fix far from where the images put the camera is replaced, by way of the nearest good one."""
    some = np.linspace(0, len(track) - 1, min(len(track), 40)).astype(int)
    moved, flown = (np.subtract.outer(values[some], values[some]) for values in (places, track))
    apart = np.abs(moved) > places.std() / 2
    if len(track) < _FEWEST_TO_OUTVOTE or not apart.any():
        return track
    turn_and_scale = median_of(flown[apart] / moved[apart])
    misses = track - turn_and_scale * places
    misses = np.abs(misses - median_of(misses))
    good = np.flatnonzero(misses <= _STRAY_IN_ERRORS * max(error_m, float(np.median(misses))))
    nearest = good[np.rint(np.interp(np.arange(len(track)), good, np.arange(len(good)))).astype(int)]
    return track[nearest] + turn_and_scale * (places - places[nearest])


def _recorded(frame: Frame, crs: CRS | None) -> Camera:
    assert frame.lens and frame.attitude
    height_m = frame.height_m or _GUESSED_HEIGHT_M
    if crs:
        return Camera.of(replace(frame, height_m=height_m), crs)
    return Camera(frame.lens, frame.attitude.rotation(), height_m, np.zeros(2), np.eye(2))
