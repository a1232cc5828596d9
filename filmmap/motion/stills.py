"""A clip as a row of stills on disk, which are then measured like photos. It is decoded once."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import simplejpeg

from filmmap.errors import UnusableImage
from filmmap.motion.keyframes import SAMPLES_A_SECOND, Spacing, keyframes, samples_of
from filmmap.motion.matching import Tie
from filmmap.progress import Report
from filmmap.sources.clip import Clip
from filmmap.sources.frame import Frame

if TYPE_CHECKING:
    from av import VideoFrame

_QUALITY = 93
_LONGEST_SKIP_S = 0.5


@dataclass
class Stills:
    clip: Clip
    frames: list[Frame] = field(default_factory=list)
    times_s: list[float] = field(default_factory=list)
    ties: dict[tuple[int, int], Tie] = field(default_factory=dict)
    """Between stills that follow each other, in pixels."""
    gaps: list[tuple[float, float, str]] = field(default_factory=list)
    """From when to when nothing could be measured, and why."""

    def left_out(self) -> list[Frame]:
        name, path = self.clip.name, self.clip.path
        return [Frame(f"{name}@{start:.1f}-{end:.1f}s", path, reason=why) for start, end, why in self.gaps]


def take_stills(clip: Clip, folder: Path, spacing: Spacing, report: Report) -> Stills:
    folder.mkdir(parents=True)
    stills = Stills(clip)
    for number, (sample, tie) in enumerate(keyframes(samples_of(_usable_pictures(stills, report)), spacing)):
        path = folder / f"{number}.jpg"
        pixels = np.ascontiguousarray(sample.picture.to_ndarray(format="rgb24"))
        path.write_bytes(simplejpeg.encode_jpeg(pixels, _QUALITY, colorsubsampling="420"))
        stills.frames.append(replace(clip.frame_at(clip.telemetry.at(sample.time_s)), path=path, from_video=True))
        stills.times_s.append(sample.time_s)
        stills.ties |= {(number - 1, number): tie} if tie else {}
    return stills


def _usable_pictures(stills: Stills, report: Report) -> Iterator[tuple[float, "VideoFrame"]]:
    """The stretches in between are noted in `stills.gaps`."""
    clip, gaps, last_s, was_usable = stills.clip, stills.gaps, 0.0, True
    assert clip.video
    whole_s = clip.video.duration_s
    damaged = "the video is damaged or cut short here; copy it from the card again"
    # A time-lapse has long skips of its own.
    longest_skip_s = max(_LONGEST_SKIP_S, 2.5 / clip.video.rate)
    try:
        for time_s, picture in clip.video.pictures(SAMPLES_A_SECOND):
            report(f"Reading {clip.name}", min(int(time_s), math.ceil(whole_s)), math.ceil(whole_s))
            if time_s - last_s > longest_skip_s:
                gaps.append((last_s, time_s, damaged))
                was_usable = True
            reason = clip.frame_at(clip.telemetry.at(time_s)).reason
            if not reason:
                yield time_s, picture
            elif was_usable:
                gaps.append((time_s, time_s, reason))
            else:
                gaps[-1] = gaps[-1][0], time_s, gaps[-1][2]
            last_s, was_usable = time_s, not reason
    except UnusableImage:
        whole_s = max(whole_s, last_s + 2 * longest_skip_s)
    if whole_s - last_s > longest_skip_s:
        gaps.append((last_s, whole_s, damaged))
