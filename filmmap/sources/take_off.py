"""Leaving out the photos taken on the way up and on the way down, which show the landing place and not the field."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby

import numpy as np

from filmmap.sources.crs import EARTH
from filmmap.sources.frame import LEAST_TAGGED_HEIGHT_M, Frame

_LOW, _LEVEL = 0.75, 0.15
_FEWEST_LEVEL = 3
_ONE_SPOT_M = 3
_PAUSE_S = 60


def take_off_and_landing(frames: Sequence[Frame]) -> dict[str, str]:
    """The reason for each such photo. They are low, not flown level, and first or last before a pause."""
    flown = sorted(
        (f for f in frames if f.lon is not None and f.tagged_height_m is not None), key=lambda f: f.taken or ""
    )
    heights = np.array([frame.tagged_height_m for frame in flown if not frame.reason], float)
    cruise_m = float(np.percentile(heights, 75, method="lower")) if len(heights) else 0
    if cruise_m < LEAST_TAGGED_HEIGHT_M or (np.abs(heights / cruise_m - 1) < _LEVEL).sum() < _FEWEST_LEVEL:
        return {}
    reasons: dict[str, str] = {}
    for sortie in _sorties(flown):
        runs = [list(run) for _, run in groupby(sortie, lambda f: (f.tagged_height_m or 0) < _LOW * cruise_m)]
        for number, run in enumerate(runs):
            low = [frame for frame in run if (frame.tagged_height_m or 0) < _LOW * cruise_m]
            grounded = any((frame.tagged_height_m or 0) < LEAST_TAGGED_HEIGHT_M for frame in low)
            if len(runs) > 1 and (number in (0, len(runs) - 1) or grounded) and low and not _flown_level(low):
                reasons |= {
                    frame.name: f"taken during take-off or landing, at {frame.tagged_height_m:g} m in a flight at "
                    f"{cruise_m:g} m; if it is wanted, survey it on its own"
                    for frame in low
                }
    return reasons


def _sorties(frames: Sequence[Frame]) -> Iterator[list[Frame]]:
    sortie: list[Frame] = []
    for frame in frames:
        if sortie and _seconds(frame) - _seconds(sortie[-1]) > _PAUSE_S:
            yield sortie
            sortie = []
        sortie.append(frame)
    yield sortie


def _seconds(frame: Frame) -> float:
    try:
        return (datetime.strptime(frame.taken or "", "%Y:%m:%d %H:%M:%S") - datetime.min).total_seconds()
    except ValueError:
        return np.nan


def _flown_level(run: Sequence[Frame]) -> bool:
    """Then it is a flight of its own, at a lower height."""
    middle_m = max(LEAST_TAGGED_HEIGHT_M, np.median([frame.tagged_height_m or 0 for frame in run]))
    level = [frame for frame in run if abs((frame.tagged_height_m or 0) / middle_m - 1) < _LEVEL]
    away_m = [EARTH.inv(level[0].lon, level[0].lat, frame.lon, frame.lat)[2] for frame in level]
    return len(level) >= _FEWEST_LEVEL and max(away_m) > _ONE_SPOT_M
