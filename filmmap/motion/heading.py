"""The cameras behind a clip's stills. Image motion against the GPS track gives the heading and the scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pyproj import CRS

from filmmap.motion.adjustment import Doubt, Ties, adjust
from filmmap.motion.chaining import chained, groups, origins, turned
from filmmap.motion.matching import Tie
from filmmap.motion.stills import Stills
from filmmap.sources.camera import Camera
from filmmap.sources.clip import FROM_TRACK
from filmmap.sources.frame import Frame, unmeasurable

_GUESSED_HEIGHT_M = 5.0
_GPS_WANDER_M = 0.4
"""Within one clip; the error that all its fixes share does no harm."""
_LEAST_SPREAD_IN_ERRORS = 2.5
_LEAST_SPREAD_IN_HEIGHTS = 0.1
APART_M = 100_000
_NO_SCALE = "no height in its telemetry, and too little motion to take the scale from; give --height"
_LOST = "its motion could not be followed, and it has no position to tell whether its ground was counted"


@dataclass(frozen=True)
class _Fit:
    """How a group's chain of images lies on the GPS track."""

    turn_and_scale: complex
    spread_m: float


def place_stills(stills: Stills, crs: CRS | None, number: int) -> tuple[list[Frame], dict[str, Camera]]:
    """The stills as they turn out, and the cameras of the usable ones. Without a CRS, stretches are laid far apart."""
    frames = stills.frames
    cameras = [_recorded(frame, crs) for frame in frames]
    tied = list(groups(_in_rays(stills.ties, cameras)))
    error_m = float(np.hypot(_GPS_WANDER_M, stills.clip.telemetry.rounding_m())) if crs else 1e3
    fits = [_fit([cameras[i] for i in members], ties, error_m) if crs else None for members, ties in tied]
    headed: dict[int, Camera] = {}
    zoom, lift, scaled = 1.0, 1.0, False
    # The longest stretch sets the scale for the whole clip.
    for group in sorted(range(len(tied)), key=lambda group: -getattr(fits[group], "spread_m", 0)):
        members, fit, doubt = tied[group][0], fits[group], Doubt(position_m=error_m)
        first = frames[members[0]]
        if fit and not scaled and first.height_source != "--gsd":
            scale, scaled = abs(fit.turn_and_scale), True
            zoom, lift = (1 / scale, 1) if first.height_m else (1, scale)
            doubt = replace(doubt, focal=0.2, all_heights=0.02 if first.height_m else 1)
        chain = [_rescaled(cameras[i], zoom, lift) for i in members]
        ties = _in_rays({(n - 1, n): stills.ties[i - 1, i] for n, i in enumerate(members) if n}, chain)
        places, turns = chained(chain, ties)
        if fit:
            turns = turns * fit.turn_and_scale
        elif headed and first.attitude and first.attitude.yaw is None:
            turns = turns * _turn_like_nearest(members[0], cameras, headed)
        if not crs:
            places += complex(group, number) * APART_M
            chain = [replace(c, origin=np.array([at.real, at.imag])) for c, at in zip(chain, places, strict=True)]
        # Only the images know the yaw, and they know the height too where none was recorded.
        doubt = replace(doubt, yaw_degrees=60 if fit else 10, height=doubt.height if first.height_m else 0.5)
        solved = adjust(list(map(turned, chain, turns)), ties, doubt)
        if doubt.focal > Doubt.focal:
            zoom = solved[0].lens.focal_px / cameras[members[0]].lens.focal_px
            lift = 1 if first.height_m else float(np.median([c.height_m for c in solved])) / _GUESSED_HEIGHT_M
        headed |= dict(zip(members, solved, strict=True))

    results = []
    placed: dict[str, Camera] = {}
    for index, frame in enumerate(frames):
        camera = headed.get(index)
        if camera is None:
            camera = _rescaled(cameras[index], zoom, lift)
            if frame.attitude and frame.attitude.yaw is None and crs:
                turn = _turn_like_nearest(index, cameras, headed) if headed else _turn_along_track(index, cameras)
                camera = turned(camera, turn)
            if not crs:
                camera = replace(camera, origin=np.array([0.0, number * APART_M]))
        frame = _as_placed(frame, camera, cameras[index], scaled)
        if frame.height_m is None:
            frame = replace(frame, reason=_NO_SCALE)
        elif not crs and index not in headed and (headed or index):
            frame = replace(frame, reason=_LOST)
        else:
            frame = replace(frame, reason=unmeasurable(frame, "its telemetry"))
        results.append(frame)
        placed |= {} if frame.reason else {frame.name: camera}
    return results, placed


def _recorded(frame: Frame, crs: CRS | None) -> Camera:
    assert frame.lens and frame.attitude
    height_m = frame.height_m or _GUESSED_HEIGHT_M
    if crs:
        return Camera.of(replace(frame, height_m=height_m), crs)
    return Camera(frame.lens, frame.attitude.rotation(), height_m, np.zeros(2), np.eye(2))


def _rescaled(camera: Camera, zoom: float, lift: float) -> Camera:
    return replace(camera, lens=camera.lens.zoomed(zoom), height_m=camera.height_m * lift)


def _in_rays(ties: Ties, cameras: Sequence[Camera]) -> dict[tuple[int, int], Tie]:
    return {
        pair: replace(
            tie,
            rays=np.stack(
                [(at - cameras[i].lens.centre) / cameras[i].lens.focal for i, at in zip(pair, tie.rays, strict=True)]
            ),
            pixel=tie.pixel / cameras[pair[0]].lens.focal_px,
        )
        for pair, tie in ties.items()
    }


def _fit(cameras: Sequence[Camera], ties: Ties, error_m: float) -> _Fit | None:
    """None for a hover, where the track is all error."""
    places, track = chained(cameras, ties)[0], origins(cameras)
    places, track = places - places.mean(), track - track.mean()
    if places.std() < _LEAST_SPREAD_IN_HEIGHTS * cameras[0].height_m:
        return None
    turn_and_scale = complex(np.vdot(places, track) / np.vdot(places, places))
    spread_m = float(abs(turn_and_scale) * places.std())
    return _Fit(turn_and_scale, spread_m) if spread_m > _LEAST_SPREAD_IN_ERRORS * error_m else None


def _turn_like_nearest(index: int, recorded: Sequence[Camera], headed: dict[int, Camera]) -> complex:
    nearest = min(headed, key=lambda other: abs(other - index))
    return complex(np.exp(-1j * np.radians(headed[nearest].turn_from(recorded[index]))))


def _turn_along_track(index: int, recorded: Sequence[Camera]) -> complex:
    """Over ground with nothing to match, the camera is taken to face the way that it flies."""
    track = origins(recorded[max(0, index - 2) : index + 3])
    return complex(track[-1] - track[0]) / 1j


def _as_placed(frame: Frame, camera: Camera, recorded: Camera, scaled: bool) -> Frame:
    assert frame.attitude
    attitude = replace(frame.attitude, yaw=((frame.attitude.yaw or 0) + camera.turn_from(recorded) + 180) % 360 - 180)
    frame = replace(frame, attitude=attitude, lens=replace(camera.lens, source=FROM_TRACK) if scaled else camera.lens)
    if frame.height_m is None:
        return replace(frame, height_m=camera.height_m, height_source=FROM_TRACK) if scaled else frame
    return frame
