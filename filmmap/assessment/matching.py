"""The coverage that a survey saw at each quadrat."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import PureWindowsPath

import numpy as np
import shapely
from pyproj import CRS

from filmmap.errors import InputError
from filmmap.language import Wording
from filmmap.layer import Layer, repeated
from filmmap.sources.crs import WGS84, transformer

SITE_RADIUS_M = 6
"""Wide enough to hold a quadrat despite the error of two GPS receivers."""
_MOST_PHOTO_M2 = 2000
"""An image of more ground, such as an orthomosaic, does not say where a quadrat lay."""


@dataclass(frozen=True)
class Ground:
    """What a survey measured. `cells` are in order of `x`."""

    crs: CRS
    cells: Layer
    frames: Layer
    fields: Layer

    def site_coverage(self, x: float, y: float) -> float:
        """The mean of all the ground seen around a place; NaN if there is none."""
        strip = slice(*np.searchsorted(self.cells["x"], [x - SITE_RADIUS_M, x + SITE_RADIUS_M]))
        near = np.hypot(self.cells["x"][strip] - x, self.cells["y"][strip] - y) < SITE_RADIUS_M
        observed_m2 = self.cells["observed_m2"][strip][near].sum()
        return 100 * self.cells["film_m2"][strip][near].sum() / observed_m2 if observed_m2 >= 1 else np.nan


def match_quadrats(quadrats: Layer, ground: Ground | None, say: Wording) -> Layer:
    """Adds geometry, `coverage_pct`, `matched_by` (sheet, photo, site or field), and a `reason` to those left out."""
    count = len(quadrats)
    coverage, geometry = quadrats["coverage_pct"].copy(), repeated(None, count)
    matched_by = np.array([None if np.isnan(value) else "sheet" for value in coverage], dtype=object)
    if ground:
        x, y = transformer(WGS84, ground.crs).transform(quadrats["lon"], quadrats["lat"])
        placed = np.isfinite(x) & np.isfinite(y)
        geometry[placed] = shapely.points(x[placed], y[placed])
        frames, fields = _FrameNames(ground.frames["name"]), shapely.STRtree(ground.fields["geometry"])
        for index, photo in enumerate(quadrats["photo"]):
            found = []
            if (frame := frames.find(photo) if photo else None) is not None:
                if shapely.area(ground.frames["geometry"][frame]) < _MOST_PHOTO_M2:
                    found.append(("photo", ground.frames["coverage_pct"][frame]))
                if not placed[index]:
                    geometry[index] = shapely.centroid(ground.frames["geometry"][frame])
            if placed[index]:
                found.append(("site", ground.site_coverage(x[index], y[index])))
                around = fields.query_nearest(geometry[index], SITE_RADIUS_M)
                found += [("field", ground.fields["coverage_pct"][field]) for field in around]
            for way, value in found:
                if not matched_by[index] and np.isfinite(value):
                    matched_by[index], coverage[index] = way, value
    matched = quadrats.adding(geometry=geometry, coverage_pct=coverage, matched_by=matched_by)
    return matched.adding(
        weight_kg_hm2=10 * quadrats["weight_g"] / quadrats["area_m2"],
        status=repeated("dug", count),
        reason=np.array([_reason(row, ground is not None, say) for row in matched.rows()], dtype=object),
    )


def _reason(quadrat: dict[str, object], surveyed: bool, say: Wording) -> str | None:
    if quadrat["weight_g"] is None:
        return say("row {row:.0f}, weight_g is empty", row=quadrat["row"])
    if quadrat["matched_by"]:
        return None
    if not surveyed:
        return say("row {row:.0f}, coverage_pct is empty and no --survey was given", row=quadrat["row"])
    if quadrat["lon"] is None or quadrat["lat"] is None:
        return say(
            "row {row:.0f}, photo {photo} is not among those measured", row=quadrat["row"], photo=quadrat["photo"]
        )
    return say("row {row:.0f}, lon and lat lie in no surveyed field", row=quadrat["row"])


class _FrameNames:
    """A sheet may name a photo in any letter case, and without its folder or its suffix."""

    def __init__(self, names: np.ndarray) -> None:
        self._names = names
        self._by_ending: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for index, name in enumerate(names):
            parts = self._parts(name)
            for start in range(len(parts)):
                self._by_ending[parts[start:]].append(index)

    def find(self, photo: str) -> int | None:
        parts = self._parts(photo)
        for start in range(len(parts)):
            found = self._by_ending.get(parts[start:], [])
            if len(found) > 1:
                first, second = self._names[found[:2]]
                raise InputError(
                    f"The quadrat photo {photo} could be {first} or {second}. Add its folder in the sheet."
                )
            # A path may be longer than the frame's name, but not lead to another folder.
            if found and (start == 0 or self._parts(self._names[found[0]]) == parts[start:]):
                return found[0]
        return None

    @staticmethod
    def _parts(name: str) -> tuple[str, ...]:
        path = PureWindowsPath(name.lower())
        return (*path.parent.parts, path.stem if path.suffix[1:].isalpha() else path.name)
