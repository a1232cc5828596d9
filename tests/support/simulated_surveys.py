"""Surveys of patchy fields drawn as numbers, without rendering, and assessed by filmmap's own steps.

python -m tests.support.simulated_surveys [SURVEYS] [SEED]
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import shapely
from pyproj import CRS

from filmmap.assessment.calibration import Imagery
from filmmap.assessment.fitting import fit_calibration
from filmmap.assessment.grades import Rules, share_above
from filmmap.assessment.matching import Ground, match_quadrats
from filmmap.assessment.quadrats import COLUMNS
from filmmap.assessment.sampling import sample_fields
from filmmap.assessment.weights import Scale
from filmmap.errors import InputError
from filmmap.language import Wording
from filmmap.layer import Layer
from filmmap.sources.crs import WGS84, transformer

GRID, ORIGIN = CRS.from_epsg(4538), np.array([420_000, 4_910_000])
CELL_M, FRAME, FRAMES = 2, np.array([4, 3]), np.array([15, 16])
"""A frame is 4 by 3 cells, and a field 15 by 16 frames: 120 by 96 m."""
SIDES = FRAME * FRAMES
FIELDS, DUG, QUADRATS, GPS_ERROR_M = 8, 6, 5, 3


def patchy(rng, mean, patch_m, contrast):
    """Log-normal patches, with a Gaussian covariance that is not the one filmmap assumes, and speckle on them."""
    margin = int(2 * patch_m / CELL_M)
    noise = rng.standard_normal(SIDES + 2 * margin, np.float32)
    smooth = cv2.GaussianBlur(noise, (2 * margin + 1,) * 2, patch_m / CELL_M)[margin:-margin, margin:-margin]
    patches = np.exp(contrast * smooth / smooth.std())
    coverage = patches * rng.gamma(3, size=SIDES)
    return mean * patches / patches.mean(), mean * coverage / coverage.mean()


def flown(rng, pattern):
    """The column and row of each frame taken."""
    every = np.argwhere(np.ones(FRAMES))
    if pattern == "full":
        return every
    if pattern == "random":
        return every[rng.choice(len(every), rng.integers(8, 31), replace=False)]
    step = rng.integers(3, 6)
    return every[(every % step == rng.integers(step, size=2)).all(axis=1)]


def measured(coverages, frames):
    """Fields in a row, 30 m apart, as a survey that took `frames` of each would total them."""
    fields, plots, cells = [], [], []
    for number, (coverage, taken) in enumerate(zip(coverages, frames, strict=True)):
        corner = ORIGIN + np.array([150 * number, 0])
        by_frame = coverage.reshape(FRAMES[0], FRAME[0], FRAMES[1], FRAME[1]).mean(axis=(1, 3))[*taken.T]
        seen = np.zeros(FRAMES, bool)
        seen[*taken.T] = True
        where = np.argwhere(seen.repeat(FRAME[0], 0).repeat(FRAME[1], 1))
        cells.append(totals(corner + (where + 0.5) * CELL_M, CELL_M**2, coverage[*where.T]))
        plot = totals(corner + (taken + 0.5) * FRAME * CELL_M, FRAME.prod() * CELL_M**2, by_frame)
        plots.append(plot.adding(field=np.full(len(plot), number)))
        shape = shapely.box(*corner, *(corner + SIDES * CELL_M))
        seen_m2 = plot["observed_m2"].sum()
        fields.append(
            {"field": f"F{number}", "geometry": shape, "coverage_pct": by_frame.mean(), "observed_m2": seen_m2}
        )
    plots, half = Layer.joined(plots), FRAME * CELL_M / 2
    regions = shapely.box(plots["x"] - half[0], plots["y"] - half[1], plots["x"] + half[0], plots["y"] + half[1])
    plots = plots.adding(geometry=regions, name=np.array([f"p{n}" for n in range(len(plots))], object))
    fields = Layer.from_rows(fields, field=object, geometry=object, coverage_pct=float, observed_m2=float)
    return fields, plots, Layer.joined(cells)


def totals(places, area_m2, coverage):
    columns = {"x": places[:, 0], "y": places[:, 1], "observed_m2": np.full(len(places), float(area_m2))}
    return Layer(columns | {"film_m2": area_m2 * coverage / 100, "coverage_pct": coverage})


def one_survey(rng, pattern, tied):
    """Each field as assessed, beside its truth; None if the calibration was refused."""
    slope, bare, depth_cm = rng.uniform(30, 70), rng.uniform(0, 6), rng.choice([10, 10, 30])
    top_share = 0.445 * np.exp(rng.normal(0, np.log(0.60 / 0.33) / 2 / 1.645))
    means = np.exp(rng.uniform(np.log(0.08), np.log(3), FIELDS))
    drawn = np.array([patchy(rng, mean, rng.uniform(4, 20), rng.uniform(0.2, 0.7)) for mean in means])
    patches, coverages = drawn[:, 0], drawn[:, 1]
    # Nobody has measured how far the buried film follows the speckle on the surface, so that is drawn too.
    buried = patches + rng.uniform() * (coverages - patches)
    scatter = rng.uniform(0.05, 0.2)
    burial = rng.lognormal(-(scatter**2) / 2, scatter, FIELDS) * share_above(depth_cm, top_share) / top_share
    weights = (bare + slope * buried) * burial[:, None, None]
    fields, plots, cells = measured(coverages, [flown(rng, pattern) for _ in means])

    rows, ranked = [], np.argsort(fields["coverage_pct"])
    for field in ranked[np.linspace(0, FIELDS - 1, DUG).round().astype(int)]:
        for plot in rng.choice(np.flatnonzero(plots["field"] == field), QUADRATS, replace=False):
            middle = np.array([plots["x"][plot], plots["y"][plot]])
            dug = middle + (rng.uniform(-0.5, 0.5, 2) * FRAME * CELL_M if tied else rng.normal(0, GPS_ERROR_M, 2))
            cell = np.clip((dug - ORIGIN - [150 * field, 0]) // CELL_M, 0, SIDES - 1).astype(int)
            row = {"field": f"F{field}", "weight_g": weights[field][*cell] / 10 * rng.gamma(25) / 25, "row": len(rows)}
            lon, lat = transformer(GRID, WGS84).transform(*(dug + rng.normal(0, GPS_ERROR_M, 2)))
            place = {"photo": f"p{plot}"} if tied else {"lon": lon, "lat": lat}
            rows.append(row | place | {"area_m2": 1, "depth_cm": depth_cm})
    named = plots.take(np.isin(plots["name"], [row.get("photo", "") for row in rows]))
    quadrats = match_quadrats(Layer.from_rows(rows, **COLUMNS), Ground(GRID, cells, named, fields), Wording())
    try:
        scale = Scale(fit_calibration(quadrats, Path(), Imagery(), 0.45), Rules())
    except InputError:
        return None
    weight = weights.mean(axis=(1, 2))
    truth = {"true_coverage": means, "true_weight": weight, "true_plough": weight / share_above(depth_cm, top_share)}
    chosen = cells.take(rng.choice(len(cells), 20))
    column, row = ((np.array([chosen["x"], chosen["y"]]).T - ORIGIN) // CELL_M).astype(int).T
    in_cell = weights[column // 75, column % 75, row] * rng.gamma(25, size=20) / 25
    weighed = scale.weigh(chosen, {})
    held = np.mean((weighed["weight_low"] <= in_cell) & (in_cell <= weighed["weight_high"]))
    judged = scale.judge(fields, sample_fields(fields, plots, plots["geometry"]), {})
    return judged.adding(**truth, cells_held=np.full(FIELDS, held))


def simulate(surveys, seed):
    """Figures for all the surveys, and for the sparse and the full ones apart."""
    rng, done = np.random.default_rng(seed), []
    for number in range(surveys):
        pattern = ("grid", "random", "full")[number % 3]
        if fields := one_survey(rng, pattern, tied=number % 4 == 0):
            done.append(fields.adding(full=np.full(FIELDS, pattern == "full")))
    fields = Layer.joined(done)
    groups = {"all": fields, "sparse": fields.take(~fields["full"]), "full": fields.take(fields["full"])}
    return {name: figures(group) for name, group in groups.items()} | {"refused": 1 - len(done) / surveys}


def figures(fields):
    def held(name):
        truth = fields[f"true_{name}"]
        return np.mean((fields[f"{name}_low"] <= truth + 1e-6) & (truth - 1e-6 <= fields[f"{name}_high"]))

    times, verdict = fields["true_plough"] / 75, fields["verdict"]
    clear = (times < 0.4) | (times > 2.5)
    # Chosen by coverage: fields chosen by their true weight would read low by the luck of the choice alone.
    dirty = fields["true_coverage"] > 1.5
    found = {name: held(name) for name in ("coverage", "weight", "plough")} | {
        "cell_weight": fields["cells_held"].mean(),
        "falsely_within": np.mean(verdict[times > 1] == "within"),
        "falsely_exceeds": np.mean(verdict[times <= 1] == "exceeds"),
        "clear_cases_right": np.mean((verdict == np.where(times > 1, "exceeds", "within"))[clear]),
        "clean_cases_right": np.mean(verdict[times < 0.4] == "within"),
        "polluted_bias": fields["weight_kg_hm2"][dirty].sum() / fields["true_weight"][dirty].sum() - 1,
    }
    return {name: round(float(value), 3) for name, value in found.items()}


if __name__ == "__main__":
    for group, values in simulate(*map(int, sys.argv[1:] or (500, 0))).items():
        print(group, values)
