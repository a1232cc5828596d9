"""A clip played back with each counted piece outlined and numbered."""

from bisect import bisect
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import shapely
from affine import Affine

from filmmap.errors import UnusableImage
from filmmap.motion.features import SIDE, Features
from filmmap.motion.keyframes import picture_features
from filmmap.motion.matching import match, through
from filmmap.progress import Report
from filmmap.sources.camera import Camera
from filmmap.sources.decoding import decode
from filmmap.sources.video import Video

_LONGEST_SIDE = 1280
_PICTURES_A_SECOND = 15
_OUTLINE, _TEXT, _SHADE = (255, 0, 200), (255, 255, 255), (0, 0, 0)

type Still = tuple[float, Path, Camera]


def annotated_name(clip_name: str) -> str:
    return clip_name.rpartition(".")[0].replace("/", "-") + "-annotated.mp4"


def write_annotated(path: Path, video: Video, stills: Sequence[Still], outlines: np.ndarray, report: Report) -> None:
    """Pieces are numbered from 1 in the order of `outlines`. A picture that matches no still is left plain."""
    import av

    width, height = (2 * round(side * min(1, _LONGEST_SIDE / max(video.size)) / 2) for side in video.size)
    tree, times_s = shapely.STRtree(outlines), [still[0] for still in stills]

    @lru_cache(maxsize=4)
    def features_of(still: int) -> Features:
        return picture_features(decode(stills[still][1], max(video.size) / SIDE, grey=True)[0], video.size)

    def annotate(time_s: float, pixels: np.ndarray) -> None:
        features, after = (
            picture_features(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), video.size),
            bisect(times_s, time_s),
        )
        for still in {max(0, after - 1): None, min(after, len(stills) - 1): None}:
            if tie := match(features_of(still), features):
                camera = stills[still][2]
                to_still = camera.lens.matrix() @ camera.pixels_to_rays(Affine.translation(*camera.origin - 0.5))
                onwards = features.to_rays @ tie.homography @ np.linalg.inv(features_of(still).to_rays)
                to_pixels = np.diag([width / video.size[0], height / video.size[1], 1]) @ onwards @ to_still
                corners = np.array([[0, 0], [width, 0], [width, height], [0, height]])
                shown = shapely.Polygon(through(np.linalg.inv(to_pixels), corners) + camera.origin)
                for piece in np.sort(tree.query(shown)).tolist():
                    _draw(pixels, outlines[piece], piece + 1, to_pixels, camera.origin)
                return

    with av.open(str(path.resolve()), "w", "mp4", options={"movflags": "faststart"}) as file:
        stream = file.add_stream("h264", _PICTURES_A_SECOND, {"preset": "veryfast", "crf": "26"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt, codec.time_base = width, height, "yuv420p", Fraction(1, 1000)
        try:
            for time_s, picture in video.pictures(_PICTURES_A_SECOND):
                pixels = picture.to_ndarray(width=width, height=height, format="rgb24").copy()
                annotate(time_s, pixels)
                drawn = av.VideoFrame.from_ndarray(pixels, "rgb24")
                drawn.pts, drawn.time_base = round(1000 * time_s), Fraction(1, 1000)
                file.mux(stream.encode(drawn))
                report("Drawing the video", min(int(time_s), int(video.duration_s)), int(video.duration_s))
        except UnusableImage:
            pass  # The survey has already said where the clip breaks off.
        file.mux(stream.encode())


def _draw(
    pixels: np.ndarray, outline: shapely.Geometry, number: int, to_pixels: np.ndarray, origin: np.ndarray
) -> None:
    rings = shapely.get_exterior_ring(shapely.get_parts(outline))
    points = [np.rint(through(to_pixels, shapely.get_coordinates(ring) - origin)).astype(np.int32) for ring in rings]
    cv2.polylines(pixels, points, True, _OUTLINE, 2)
    corner = int(points[0][:, 0].max()) + 3, int(points[0][:, 1].min())
    for colour, offset in ((_SHADE, 1), (_TEXT, 0)):
        at = corner[0] + offset, corner[1] + offset
        cv2.putText(pixels, str(number), at, cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)
