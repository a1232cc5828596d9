"""Measuring every view of the ground, and counting each piece once by following it through them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from filmmap.layer import Layer
from filmmap.mapping.sweep import Measured, Sweep
from filmmap.mapping.tracks import Tracks, confirmed_tracks
from filmmap.sources.camera import Camera
from filmmap.sources.flight import Flight
from filmmap.sources.rectifying import FrameShare


@dataclass
class TrackedSweep(Sweep):
    """Ground is still shared out among the frames, and a track counts for the frame that owns the ground under it."""

    groups: Mapping[str, str] = field(default_factory=dict)
    """The tied group of each registered frame. Nothing can be followed into the others, which are measured singly."""
    area_rule: str = "median"
    _whole: dict[str, Measured] = field(default_factory=dict)

    def measure_frames(self, flight: Flight, cameras: dict[str, Camera]) -> list[FrameShare]:
        shares = [
            FrameShare(frame, cameras[frame.name], cameras[frame.name].footprint, self.model.resolution_mm)
            for frame in flight.frames
            if frame.name in self.groups
        ]
        self._whole = {view.name: view for view in self._measure_all(shares, "Finding film in every view")}
        return super().measure_frames(flight, cameras)

    def keys(self) -> set[str]:
        return super().keys() | {view.key for view in self._whole.values()}

    def _measure_shares(self, shares: list[FrameShare]) -> list[Measured]:
        views = super()._measure_shares([share for share in shares if share.name not in self._whole])
        for share in shares:
            if whole := self._whole.get(share.name):
                observed_m2 = whole.observed_m2 * share.region.area / whole.region.area
                views.append(replace(whole, region=share.region, observed_m2=observed_m2))
        return views

    def _found(self) -> Iterator[tuple[Measured, Layer]]:
        for view in self.views:
            if view.name not in self._whole:
                pieces = self._pieces_of(view)
                yield view, pieces.adding(views=np.ones(len(pieces), int))
        members: dict[str, list[Measured]] = {}
        for name, whole in self._whole.items():
            members.setdefault(self.groups[name], []).append(whole)
        owners = {view.name: view for view in self.views}
        for wholes in members.values():
            if owning := [owners[whole.name] for whole in wholes if whole.name in owners]:
                tracks = confirmed_tracks([whole.key for whole in wholes], self._load, self.area_rule)
                yield from self._tracked(tracks, wholes, owning)
                yield from self._never_whole(tracks, owning)

    def _tracked(
        self, tracks: Tracks, wholes: list[Measured], owners: list[Measured]
    ) -> Iterator[tuple[Measured, Layer]]:
        track, owner = shapely.STRtree([view.region for view in owners]).query(tracks.centre, "intersects")
        track, once = np.unique(track, return_index=True)
        names, photos = (np.array([getattr(v, key) for v in owners], object)[owner[once]] for key in ("name", "photo"))
        for number, whole in enumerate(wholes):
            here = tracks.view[track] == number
            pieces = self._load(whole.key).pieces.take(tracks.row[track[here]])
            yield whole, pieces.adding(frame=names[here], photo=photos[here], views=tracks.sightings[track[here]])

    def _never_whole(self, tracks: Tracks, owners: list[Measured]) -> Iterator[tuple[Measured, Layer]]:
        """Long strips, and pieces on the edge of the flight, are put together from each owner's part."""
        for view in owners:
            pieces = self._pieces_of(view)
            pieces = pieces.take(pieces["on_seam"] & shapely.intersects(view.region, pieces["geometry"]))
            pieces = pieces.take(np.setdiff1d(np.arange(len(pieces)), _followed(pieces, tracks)))
            owned = shapely.area(shapely.intersection(view.region, pieces["geometry"])) / shapely.area(
                pieces["geometry"]
            )
            yield view, pieces.adding(owned=owned, views=np.ones(len(pieces), int))


def _followed(parts: Layer, tracks: Tracks) -> np.ndarray:
    """The rows of the parts that some other view saw whole."""
    part, track = tracks.tree.query(parts["geometry"], "dwithin", tracks.length_cm.max(initial=0) / 200)
    near = shapely.distance(parts["geometry"][part], tracks.centre[track]) < tracks.length_cm[track] / 200
    return part[near & (tracks.area_cm2[track] > parts["area_cm2"][part] / 2)]
