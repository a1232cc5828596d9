"""map.html: a folium map that needs no network. Leaflet, the script and the data are all inside it."""

import json
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

import folium
import numpy as np
import shapely
from affine import Affine

from filmmap.layer import Layer
from filmmap.mapping.tally import coarsened, least_seen_m2
from filmmap.outputs.legend import FILM_COLOUR, QUADRAT_COLOUR, coverage_legend, grade_legend, state_labels
from filmmap.outputs.results import Results
from filmmap.outputs.statements import caveats, findings
from filmmap.sources.crs import WGS84, reprojected, transformer

MOST_PIECES = 1500
_MOST_CELLS = 20_000


def write_map(path: Path, results: Results) -> None:
    page = folium.Map(
        tiles=None, control_scale=False, prefer_canvas=True, maxZoom=26, zoomSnap=0.25, attributionControl=False
    )
    page.default_js, page.default_css = [], []
    root = page.get_root()
    assert isinstance(root, folium.Figure)
    root.title = results.say("Residual film survey")
    root.header.add_child(folium.Element("<!--assets-->"))
    leaflet, own = files("js_lib_leaflet") / "static/js_lib_leaflet", files(__package__)
    css = "".join(file.read_text(encoding="utf-8") for file in (leaflet / "leaflet.css", own / "webmap.css"))
    js = "\n".join(file.read_text(encoding="utf-8") for file in (leaflet / "leaflet.js", own / "webmap.js"))
    # The data goes in after folium has rendered, so that no name in it is read as a template or as HTML.
    data = json.dumps(_data(results), ensure_ascii=False, separators=(",", ":"), allow_nan=False).replace(
        "<", "\\u003c"
    )
    head = f'<style>{css}</style><script>{js}</script><script type="application/json" id="survey">{data}</script>'
    start = f'<script>addEventListener("DOMContentLoaded", () => showSurvey({page.get_name()}))</script>'
    path.write_text(root.render().replace("<!--assets-->", head + start), encoding="utf-8")


def _data(results: Results) -> dict[str, Any]:
    say = results.say
    legends = ([grade_legend(say)] if results.calibrated else []) + [coverage_legend(say)]
    states = state_labels(say)

    def rounded(digits: int, unit: str) -> Callable[[float], str]:
        return lambda value: f"{value:,.{digits}f}{unit}"

    facts: dict[str, tuple[str, Callable[[Any], str]]] = {
        "grade": (say("Grade"), states.__getitem__),
        "verdict": (say("Verdict"), states.__getitem__),
        "status": (say("Status"), states.__getitem__),
        "reason": (say("Reason"), str),
        "plough_kg_hm2": (say("Weight, 0-30 cm"), rounded(0, " kg/hm²")),
        "weight_g": (say("Weight"), rounded(2, " g")),
        "coverage_pct": (say("Coverage"), rounded(2, "%")),
        "pieces": (say("Pieces"), rounded(0, "")),
        "observed_m2": (say("Ground seen"), rounded(1, " m²")),
        "area_cm2": (say("Area"), rounded(1, " cm²")),
        "length_cm": (say("Length"), rounded(1, " cm")),
        "score": (say("Score"), rounded(2, "")),
    }

    def features(layer: Layer, title: str | None, **more: np.ndarray) -> list[dict[str, Any]]:
        layer = layer.adding(**more)
        layer = layer.take(~shapely.is_missing(layer["geometry"]))
        shapes = shapely.transform(reprojected(layer["geometry"], results.crs, WGS84), lambda points: points.round(8))
        colours = [legend.colours_of(layer[legend.column]) for legend in legends if legend.column in layer.columns]
        return [
            {
                "shape": json.loads(shape),
                "title": row[title] if title else None,
                "facts": {name: show(row[name]) for name, (_, show) in facts.items() if row.get(name) is not None},
                "colours": [str(options[index]) for options in colours],
                "photo": row.get("overlay"),
            }
            for index, (row, shape) in enumerate(
                zip(layer.without("geometry").rows(), shapely.to_geojson(shapes), strict=True)
            )
        ]

    cells, size = _cells(results)
    frames, pieces = results.frames, results.largest_pieces
    return {
        "title": say("Residual film survey"),
        "findings": findings(results.summary, say),
        "caveats": [
            say("Ground that was not photographed is left blank: it is not known to be clean."),
            *caveats(results.summary, say),
        ],
        "legends": [{"title": legend.title, "colours": legend.colours, "labels": legend.labels} for legend in legends],
        "factLabels": {name: label for name, (label, _) in facts.items()},
        "colours": {"film": FILM_COLOUR, "quadrat": QUADRAT_COLOUR},
        "names": {
            "fields": say("Fields"),
            "cells": say("Cells of {size:g} m", size=size),
            "frames": say("Photo points"),
            "photos": say("Photos"),
            "pieces": say("Largest pieces"),
            "quadrats": say("Quadrats"),
        },
        "fields": features(results.fields, "field"),
        "cells": features(cells, None),
        "frames": features(frames, "name", geometry=shapely.centroid(frames["geometry"]), overlay=frames["photo"]),
        "pieces": features(
            pieces, "frame", geometry=shapely.simplify(pieces["geometry"], 0.004), overlay=pieces["photo"]
        ),
        "quadrats": features(results.quadrats, "id"),
        "photos": _photos(results),
    }


def _cells(results: Results) -> tuple[Layer, float]:
    """Merged until a browser can draw them all."""
    size = results.cell_m
    while len(cells := coarsened(results.cells, size, "coverage_pct", "plough_kg_hm2")) > _MOST_CELLS:
        size *= 2
    cells = cells.take(cells["observed_m2"] >= least_seen_m2(size))
    x, y = cells["x"], cells["y"]
    return cells.adding(geometry=shapely.box(x - size / 2, y - size / 2, x + size / 2, y + size / 2)), size


def _photos(results: Results) -> list[dict[str, Any]]:
    """Each overlay photo with its top left, top right and bottom left corner, and the ground to show it on."""
    photos = []
    for row in results.observed.rows():
        transform = Affine(*map(float, row["photo_transform"].split()))
        lons, lats = transformer(results.crs, WGS84).transform(
            *(transform @ (np.array([0, 1, 0]), np.array([0, 0, 1])))
        )
        hull = shapely.get_coordinates(row["geometry"].convex_hull.simplify(0.01))
        clip = np.column_stack(~transform @ tuple(hull.T)).round(4).tolist()
        photos.append({"url": row["photo"], "corners": np.column_stack([lats, lons]).round(9).tolist(), "clip": clip})
    return photos
