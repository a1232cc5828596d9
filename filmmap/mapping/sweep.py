"""Measuring a whole flight: each patch of ground once, by the best view of it that passes screening."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from operator import methodcaller
from pathlib import Path

import numpy as np
import shapely
from pyproj import CRS

from filmmap.errors import UnusableImage
from filmmap.inference.opening import Finder
from filmmap.layer import Layer, repeated
from filmmap.mapping.cluster import Workers
from filmmap.mapping.measuring import Measurement, measure
from filmmap.mapping.seams import join_across_seams
from filmmap.mapping.store import Store
from filmmap.progress import Report, in_parallel
from filmmap.sources.camera import Camera
from filmmap.sources.flight import Flight
from filmmap.sources.orthomosaic import Orthomosaic
from filmmap.sources.ownership import owned_regions
from filmmap.sources.rectifying import FrameShare
from filmmap.sources.view import ViewSource

PHOTOS = "photos"
_BATCH = 20_000
_SEEN_BETTER = "not needed: other images show all of its ground"


@dataclass(frozen=True)
class Measured:
    """What stays in memory of one view."""

    name: str
    key: str
    content_hash: str
    reused: bool
    region: shapely.Geometry
    observed_m2: float
    pixel_mm: float
    photo_transform: str

    @property
    def photo(self) -> str:
        return f"{PHOTOS}/{self.key}.jpg"


@dataclass
class Sweep:
    model: Finder
    store: Store
    tile: int
    workers: Workers
    report: Report
    views: list[Measured] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)
    """For each file left out, why."""

    def measure_frames(self, flight: Flight, cameras: dict[str, Camera]) -> list[FrameShare]:
        """Screening needs the pixels, so ground is shared out first, and again around each frame that fails."""
        self.reasons |= {frame.name: frame.reason for frame in flight.frames if frame.reason}
        done: dict[str, Measured] = {}
        while True:
            frames = [frame for frame in flight.frames if frame.name not in self.reasons]
            regions = owned_regions([cameras[frame.name] for frame in frames])
            shares = [
                FrameShare(frame, cameras[frame.name], region, self.model.resolution_mm)
                for frame, region in zip(frames, regions, strict=True)
                if not region.is_empty
            ]
            changed = [share for share in shares if share.name not in done or done[share.name].region != share.region]
            failures = len(self.reasons)
            done |= {view.name: view for view in self._measure_shares(changed)}
            if len(self.reasons) == failures:
                break
        self.views += [done[share.name] for share in shares]
        self.reasons |= {f.name: _SEEN_BETTER for f, region in zip(frames, regions, strict=True) if region.is_empty}
        return shares

    def measure_mosaic(self, mosaic: Orthomosaic, crs: CRS) -> None:
        taken = shapely.STRtree([view.region for view in self.views])
        blocks = mosaic.blocks(crs, self.model.resolution_mm, taken)
        with closing(mosaic.reader):
            views = self._measure_all(blocks, f"Finding film in {mosaic.name}")
        if mosaic.name not in self.reasons:
            self.views += views
            if not views:
                self.reasons[mosaic.name] = "nothing to measure: all of it is void, or shown by other images"

    def observed(self) -> Layer:
        """The ground that each view measured, with its overlay photo."""
        rows = [vars(view) | {"geometry": view.region, "frame": view.name, "photo": view.photo} for view in self.views]
        return Layer.from_rows(
            rows, geometry=object, frame=object, observed_m2=float, pixel_mm=float, photo=object, photo_transform=object
        )

    def pieces(self, folder: Path) -> Iterator[Layer]:
        """All pieces, in batches. Each view's overlay photo is written under `folder` on the way."""
        (folder / PHOTOS).mkdir()
        batch: list[Layer] = []
        waiting = 0
        seams = []
        for view in self.views:
            (folder / view.photo).write_bytes(self.store.photo(view.key))
        pixels_m = []
        for done, (view, pieces) in enumerate(self._found(), 1):
            seams.append(pieces.take(pieces["on_seam"]))
            pixels_m.append(view.pixel_mm / 1000)
            batch.append(pieces.take(~pieces["on_seam"]))
            waiting += len(pieces)
            if waiting >= _BATCH:
                yield _finished(Layer.joined(batch))
                batch, waiting = [], 0
            self.report("Counting pieces", min(done, len(self.views)), len(self.views))
        view_of = np.repeat(np.arange(len(seams)), [len(parts) for parts in seams])
        pixel_m = np.array(pixels_m)[view_of]
        joined = join_across_seams(Layer.joined(seams), view_of, pixel_m) if len(view_of) else seams[0]
        yield _finished(Layer.joined([*batch, joined]))

    def keys(self) -> set[str]:
        """Those of the stored measurements that are worth keeping."""
        return {view.key for view in self.views}

    def _found(self) -> Iterator[tuple[Measured, Layer]]:
        return ((view, self._pieces_of(view)) for view in self.views)

    def _pieces_of(self, view: Measured) -> Layer:
        pieces = self._load(view.key).pieces
        return pieces.adding(frame=repeated(view.name, len(pieces)), photo=repeated(view.photo, len(pieces)))

    def _load(self, key: str) -> Measurement:
        measurement = self.store.load(key)
        if measurement is None:
            raise OSError("a measurement vanished during the run")
        return measurement

    def _measure_shares(self, shares: list[FrameShare]) -> list[Measured]:
        return self._measure_all(shares, "Finding film")

    def _measure_all(self, sources: Sequence[ViewSource], stage: str) -> list[Measured]:
        return [view for view in in_parallel(self._measure, sources, self.workers.count, self.report, stage) if view]

    def _measure(self, source: ViewSource) -> Measured | None:
        try:
            content_hash = self.workers.run(methodcaller("content_hash"), source)
            key = self.store.key(content_hash, source.placement())
            result = stored = self.store.load(key)
            if result is None:
                result = self.workers.run(_measure_source, source, self.model, self.tile)
                if result is None:
                    return None
                self.store.save(key, result)
        except UnusableImage as error:
            self.reasons[source.name] = str(error)
            return None
        placed = " ".join(f"{value:.4f}" for value in result.photo_transform[:6])
        return Measured(
            source.name, key, content_hash, bool(stored), result.region, result.observed_m2, result.pixel_mm, placed
        )


def _measure_source(source: ViewSource, model: Finder, tile: int) -> Measurement | None:
    view = source.view()
    return None if view is None else measure(view, model, tile)


def _finished(pieces: Layer) -> Layer:
    return pieces.without("owned", "on_seam").adding(review=repeated(None, len(pieces)))
