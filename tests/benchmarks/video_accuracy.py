"""The accuracy figures in docs/video.md: python -m tests.benchmarks.video_accuracy [FOLDER TO KEEP THE CLIPS IN]"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import shapely

import filmmap
from filmmap.simulation.noise import Patch
from filmmap.simulation.scene import Scene
from filmmap.simulation.soil import Soil
from tests.support.clips import Flying, pictures, save_srt, save_video
from tests.support.ground import scatter
from tests.support.models import brightness_model
from tests.support.reading import read_layer
from tests.support.textured import Land, against_truth

FLYING = Flying(((0, 0, 0), (2, 3.5, 1), (3.5, 3.5, 1), (5, 6, 2), (7, 2, 1.8)), size=(1280, 720), rate=15)
BOUNDS, TEXEL_M = (-2, -2.5, 8, 4.5), 0.002
WAYS = {"single frames": {}, "tracked, median": {"track": True}}
WAYS["tracked, largest"] = {"track": True, "track_area": "largest"}


def surveys(folder, land, model, hidden, gps_error):
    if not (folder / "clip.srt").exists():
        save_video(folder / "clip.mp4", pictures(land, FLYING, 1 / 500, hidden), FLYING)
        save_srt(folder / "clip.srt", FLYING.cues(gps_error=gps_error))
    for way, options in WAYS.items():
        filmmap.survey(folder / "clip.mp4", folder / way, model=model, pitch=-90, progress=False, **options)
        yield way, folder / way


def with_a_perfect_detector(folder):
    print("Perfect detector, half of the pieces hidden now and then")
    land = Land(BOUNDS, scatter(FLYING.seen().buffer(-0.15)), texel_m=0.003)
    for way, out in surveys(folder / "perfect", land, brightness_model(folder / "perfect.onnx"), 0.5, 1):
        print(f"  {way:17}", *(f"{key} {value:.3f}" for key, value in against_truth(out, land.pieces).items()))


def rendered_field(seed):
    """The land, whose pieces are only hulls for hiding, and the true area of each."""
    west, south, east, north = (round(edge / TEXEL_M) for edge in BOUNDS)
    scene, patch = Scene(seed, Soil(seed), 1.5, 1000 * TEXEL_M), Patch(west, -north, east - west, north - south)
    land = Land(BOUNDS, pixels=scene.render(patch)[0], texel_m=TEXEL_M)
    land.bare = scene.ground.render(patch, scene.texel_mm).clip(0, 255).astype(np.uint8)
    hulls, areas, inside = [], [], shapely.box(*BOUNDS).buffer(-0.05)
    for piece in scene.pieces(patch):
        texels = cv2.convexHull(cv2.findNonZero(piece.mask.astype(np.uint8))).reshape(-1, 2)
        hull = shapely.multipoints((texels + np.array([piece.col, piece.row]) + 0.5) * [TEXEL_M, -TEXEL_M]).convex_hull
        if inside.contains(hull):
            hulls.append(hull)
            areas.append(np.count_nonzero(piece.mask) * (100 * TEXEL_M) ** 2)
    land.pieces = np.array(hulls)
    return land, np.array(areas)


def with_the_shipped_model(folder, seed):
    land, true_cm2 = rendered_field(seed)
    centres, swath = shapely.centroid(land.pieces), FLYING.seen().buffer(-0.3)
    counted = shapely.contains(swath, centres)
    for hidden in (0, 0.5):
        print(f"Shipped model, seed {seed}, {hidden:.0%} of {counted.sum()} pieces hidden now and then")
        for way, out in surveys(folder / f"shipped-{seed}-{hidden}", land, None, hidden, 0):
            pieces = read_layer(out, "pieces")
            found = shapely.centroid(pieces["geometry"])
            piece, true = shapely.STRtree(land.pieces).query_nearest(found, max_distance=0.03, all_matches=False)
            found[piece] = centres[true]  # So that a piece on a plot's edge falls in the same plot both times.
            by_piece = np.bincount(true, pieces["area_cm2"][piece], len(true_cm2)) - true_cm2
            places, signed = np.concatenate([found, centres]), np.concatenate([pieces["area_cm2"], -true_cm2])
            inside = shapely.contains(swath, places)
            plots = np.unique(np.floor(shapely.get_coordinates(places[inside])) @ [1, 1j], return_inverse=True)[1]
            print(
                f"  {way:17} count {inside[: len(found)].sum() / counted.sum():.3f}",
                f"area {1 + signed[inside].sum() / true_cm2[counted].sum():.3f}",
                f"mean error: a piece {np.abs(by_piece[counted]).mean():.2f} cm²,",
                f"a 1 m² plot {np.abs(np.bincount(plots, signed[inside])).mean():.1f} cm²",
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        kept = Path(sys.argv[1] if sys.argv[1:] else scratch)
        with_a_perfect_detector(kept)
        with_the_shipped_model(kept, seed=1)
