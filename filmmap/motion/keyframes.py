"""Choosing the pictures of a video that show new ground, so that a hover costs one view and not thousands."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from filmmap.motion.features import SIDE, Features, find_features
from filmmap.motion.matching import Tie, match, through

if TYPE_CHECKING:
    from av import VideoFrame

SAMPLES_A_SECOND = 10
_PATIENCE_S = 0.45
_NOTICEABLE = 0.02


@dataclass(frozen=True)
class Spacing:
    """The sharpest picture is taken among those that have moved `least` to `most` of the shorter side."""

    least: float
    most: float
    pause_s: float = np.inf
    """After this long, a picture counts as new without having moved."""


MAPPING = Spacing(0.2, 0.4)
TRACKING = Spacing(0.06, 0.14, pause_s=0.35)


@dataclass(frozen=True)
class Sample:
    time_s: float
    picture: "VideoFrame"
    features: Features
    """Their rays are pixels of the whole picture, since the focal length is not yet known."""
    sharpness: float

    @classmethod
    def of(cls, time_s: float, picture: "VideoFrame", larger: np.ndarray) -> "Sample":
        """`larger` is the picture in grey, at `larger_size`."""
        sharpness = float(cv2.meanStdDev(cv2.Laplacian(larger, cv2.CV_16S))[1][0, 0])
        return cls(time_s, picture, picture_features(larger, (picture.width, picture.height)), sharpness)


def larger_size(size: tuple[int, int]) -> tuple[int, int]:
    width, height = (2 * round(side * SIDE / max(size)) for side in size)
    return width, height


def picture_features(grey: np.ndarray, size: tuple[int, int]) -> Features:
    """From a picture of `size`, or a reduced copy of it."""
    width, height = (side // 2 for side in larger_size(size))
    across, down = size[0] / width, size[1] / height
    to_pixels = np.array([[across, 0, across / 2], [0, down, down / 2], [0, 0, 1]])
    return find_features(cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA), to_pixels)


def samples_of(pictures: Iterable[tuple[float, "VideoFrame"]]) -> Iterator[Sample]:
    from av.video.reformatter import VideoReformatter

    reformatter = VideoReformatter()
    for time_s, picture in pictures:
        width, height = larger_size((picture.width, picture.height))
        grey = reformatter.reformat(picture, width, height, "gray", interpolation="AREA").to_ndarray()
        yield Sample.of(time_s, picture, grey)


def keyframes(samples: Iterable[Sample], spacing: Spacing) -> Iterator[tuple[Sample, Tie | None]]:
    """Each with its tie to the one before, or None where the motion between them was lost."""
    key, matched_s = None, -np.inf
    waiting: list[tuple[Sample, Tie, float]] = []
    """The sharpest that is due, and the farthest, with how far each has moved."""

    def is_due(sample: Sample, moved: float) -> bool:
        return moved >= spacing.least or (key is not None and sample.time_s - key.time_s >= spacing.pause_s)

    for sample in samples:
        tie = match(key.features, sample.features) if key else None
        if key and waiting:
            moved, lost = _moved(tie, sample) if tie else 0, not tie and sample.time_s - matched_s > _PATIENCE_S
            sharpest, farthest = waiting
            overdue = moved > spacing.most or sample.time_s - key.time_s > 1.5 * spacing.pause_s
            turned_back = tie and moved < farthest[2] - _NOTICEABLE
            if overdue or lost or turned_back:
                key, earlier, _ = sharpest if overdue and is_due(sharpest[0], sharpest[2]) else farthest
                yield key, earlier
                waiting, tie = [], match(key.features, sample.features)
        if tie:
            matched_s, entry = sample.time_s, (sample, tie, _moved(tie, sample))
            sharpest, farthest = waiting or (entry, entry)
            waiting = [
                max(sharpest, entry, key=lambda e: (is_due(e[0], e[2]), e[0].sharpness)),
                max(farthest, entry, key=lambda e: e[2]),
            ]
        elif sample.time_s - matched_s > _PATIENCE_S:
            key, matched_s = sample, sample.time_s
            yield key, None
    if waiting and waiting[1][2] > _NOTICEABLE / 4:
        yield waiting[1][:2]


def _moved(tie: Tie, sample: Sample) -> float:
    """How far the corners have moved on average, in shorter sides. Turning and climbing count too."""
    size = np.array(larger_size((sample.picture.width, sample.picture.height))) / 2
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size
    return float(np.hypot(*(through(tie.homography, corners) - corners).T).mean() / size.min())
