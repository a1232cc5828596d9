"""Mending the poses of overlapping photos, so that neighbours agree on where the ground is."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from filmmap.errors import UnusableImage
from filmmap.motion.adjustment import Doubt, Ties, adjust, gaps_between
from filmmap.motion.chaining import chained, groups, median_of, origins, turned
from filmmap.motion.features import SIDE, Features, photo_features
from filmmap.motion.kept_ties import load_ties, photo_key, save_ties
from filmmap.motion.matching import Tie, match
from filmmap.progress import Report, in_parallel
from filmmap.sources.camera import Camera
from filmmap.sources.preview import preview_is_true

_SECTORS = 4
_LEAST_OVERLAP = 0.1
_WRONG_YAW = np.radians(25)
_AGREEING_PX, _FALSE_TIE_PX = 1.0, 12.0


@dataclass(frozen=True)
class Registered:
    camera: Camera
    group: str
    """Named after its first image."""
    neighbours: int
    """How many other images it matched."""
    gap_m: float
    """The median distance that is left between it and them."""


def register(
    cameras: Mapping[str, Camera],
    paths: Mapping[str, Path],
    workers: int | None,
    report: Report,
    kept: Path | None = None,
) -> dict[str, Registered]:
    """The photos that match a neighbour. Each tied group is solved on its own, so others cannot move it.

    `kept` is an .npz file that holds the matches from one run to the next.
    """
    first_with: dict[str, str] = {}
    # Copies of a photo keep one pose between them, and weigh as one.
    original = {name: first_with.setdefault(camera.pose(), name) for name, camera in cameras.items()}
    names = list(first_with.values())
    recorded, files = [cameras[name] for name in names], [paths[name] for name in names]
    keys = list(map(photo_key, files, recorded))
    pairs = {(a, b): keys[a] + keys[b] for a, b in sorted(set(_neighbours(recorded)))}
    known = load_ties(kept) if kept else {}
    if new := [pair for pair, key in pairs.items() if key not in known]:
        known |= zip(map(pairs.__getitem__, new), _matched(new, recorded, files, workers, report), strict=True)
        if kept:
            save_ties(kept, {key: known[key] for key in pairs.values()})
    solved = dict(_solved(names, recorded, {pair: tie for pair, key in pairs.items() if (tie := known[key])}))
    return {name: solved[first] for name, first in original.items() if first in solved}


def _matched(
    pairs: Sequence[tuple[int, int]],
    cameras: Sequence[Camera],
    files: Sequence[Path],
    workers: int | None,
    report: Report,
) -> Iterator[Tie | None]:
    wanted = sorted({index for pair in pairs for index in pair})
    examples = {cameras[index].lens: files[index] for index in wanted}
    by_preview = {lens for lens, path in examples.items() if preview_is_true(path, SIDE)}

    def features_of(index: int) -> Features | None:
        try:
            return photo_features(files[index], cameras[index], cameras[index].lens in by_preview)
        except UnusableImage:
            return None  # Measuring will say why.

    def tie_of(pair: tuple[int, int]) -> Tie | None:
        first, second = (features[index] for index in pair)
        return match(first, second) if first and second else None

    features = dict(zip(wanted, in_parallel(features_of, wanted, workers, report, "Reading overlaps"), strict=True))
    return in_parallel(tie_of, pairs, workers, report, "Matching images")


def _neighbours(cameras: Sequence[Camera]) -> Iterator[tuple[int, int]]:
    """The overlapping frame nearest ahead, behind and to each side, which ties strips together at any overlap."""
    footprints = np.array([camera.footprint for camera in cameras], dtype=object)
    centres = shapely.get_coordinates(shapely.centroid(footprints)) @ np.array([1, 1j])
    tree = shapely.STRtree(footprints)
    for index, (camera, footprint) in enumerate(zip(cameras, footprints, strict=True)):
        others = np.setdiff1d(tree.query(footprint), index)
        away = (centres[others] - centres[index]) / complex(*camera.rotation[:2, 0])
        order = np.argsort(np.abs(away), kind="stable")
        sectors = np.rint(np.angle(away[order]) * _SECTORS / (2 * np.pi)) % _SECTORS
        # The nearest few and the next taken count too, since GPS error can put true neighbours into one sector.
        chosen = [order[np.unique(sectors, return_index=True)[1]], order[:3], np.flatnonzero(others == index + 1)]
        for other in np.unique(others[np.concatenate(chosen)]).tolist():
            if footprint.intersection(footprints[other]).area > _LEAST_OVERLAP * footprint.area:
                yield min(index, other), max(index, other)


def _solved(names: Sequence[str], recorded: Sequence[Camera], all_ties: Ties) -> Iterator[tuple[str, Registered]]:
    for members, ties in groups(all_ties):
        cameras = group = [recorded[index] for index in members]
        pixel_m = np.array([tie.pixel * group[a].height_m for (a, _), tie in ties.items()])
        if (gaps_between(group, ties) > _AGREEING_PX * pixel_m).any():
            cameras = adjust(_with_yaws_mended(group, ties), ties, Doubt())
        gaps = gaps_between(cameras, ties)
        true = gaps < _FALSE_TIE_PX * pixel_m
        if not true.all():
            kept = {pair: tie for (pair, tie), holds in zip(ties.items(), true, strict=True) if holds}
            yield from _solved([names[index] for index in members], group, kept)
            continue
        own_gaps: list[list[float]] = [[] for _ in members]
        for (a, b), gap in zip(ties, gaps.tolist(), strict=True):
            own_gaps[a].append(gap)
            own_gaps[b].append(gap)
        for index, camera, own in zip(members, cameras, own_gaps, strict=True):
            yield names[index], Registered(camera, names[members[0]], len(own), float(np.median(own)))


def _with_yaws_mended(cameras: Sequence[Camera], ties: Ties) -> list[Camera]:
    """The images say how frames are turned to each other. The GPS track and a vote of the yaws turn the whole."""
    doubt = Doubt()
    places, turns = chained(cameras, ties)
    track = origins(cameras)
    headings = np.exp(1j * np.radians(np.arange(360)))[:, None]
    misses = headings * (places - places.mean()) - track
    misses -= median_of(misses)
    by_track = np.log1p((np.abs(misses) / doubt.position_m) ** 2)
    by_yaw = np.minimum(1, (np.angle(headings * turns) / _WRONG_YAW) ** 2)
    turns = turns * headings[(by_track + by_yaw).sum(axis=1).argmin()]
    return [turned(c, turn) if abs(np.angle(turn)) > _WRONG_YAW else c for c, turn in zip(cameras, turns, strict=True)]
