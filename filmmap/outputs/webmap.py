"""map.html: a folium map that needs no network. Leaflet, the script and the data are all inside it."""

import json
import math
from collections.abc import Callable
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import folium
import numpy as np
import shapely

from filmmap.layer import Layer
from filmmap.mapping.tally import cells_to_show
from filmmap.outputs.legend import (
    FILM_COLOUR,
    QUADRAT_COLOUR,
    UNKNOWN_COLOUR,
    VERDICT_COLOURS,
    coverage_legend,
    error_legend,
    grade_legend,
    state_labels,
    weight_legend,
)
from filmmap.outputs.results import Results, photo_link, photo_transform
from filmmap.outputs.statements import blank_is_unknown, caveats, estimate_caveat, findings, span
from filmmap.sources.crs import WGS84, reprojected, transformer

MOST_PIECES = 1500
_MOST_CELLS = 60_000
_MOST_OUTLINE_POINTS = 60_000
_CELL_VALUES = ("coverage_pct", "weight_kg_hm2", "plough_kg_hm2")
_ESTIMATES = ("estimated_coverage_pct", "standard_error_pct")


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
    js = "\n".join(
        file.read_text(encoding="utf-8") for file in (leaflet / "leaflet.js", own / "squares.js", own / "webmap.js")
    )
    # The data goes in after folium has rendered, so that no name in it is read as a template or as HTML.
    data = json.dumps(_data(results), ensure_ascii=False, separators=(",", ":"), allow_nan=False).replace(
        "<", "\\u003c"
    )
    head = f'<style>{css}</style><script>{js}</script><script type="application/json" id="survey">{data}</script>'
    start = f'<script>addEventListener("DOMContentLoaded", () => showSurvey({page.get_name()}))</script>'
    path.write_text(root.render().replace("<!--assets-->", head + start), encoding="utf-8")


def _data(results: Results) -> dict[str, Any]:
    say, scale, frames, pieces = results.say, results.scale, results.frames, results.largest_pieces
    legends = [coverage_legend(say)]
    if results.calibrated:
        legends = [grade_legend(scale, say), weight_legend(scale, say), *legends]
    if len(results.estimate):
        legends += [
            replace(coverage_legend(say), title=say("Estimated coverage"), column=_ESTIMATES[0]),
            error_legend(say),
        ]
    facts = _facts(results)

    def features(layer: Layer, title: str, shapes: np.ndarray) -> list[dict[str, Any]]:
        placed = ~shapely.is_missing(shapes)
        shapes = shapely.transform(reprojected(shapes[placed], results.crs, WGS84), lambda points: points.round(8))
        return [
            {
                "shape": json.loads(shape),
                "title": row[title],
                "facts": {name: show(row) for name, (_, show) in facts.items() if row.get(name) is not None},
                "values": {name: round(row[name], 3) for name in _CELL_VALUES if row.get(name) is not None},
                "photo": photo_link(row.get("photo")),
            }
            | ({"ink": VERDICT_COLOURS.get(row["verdict"])} if "verdict" in row else {})
            for row, shape in zip(layer.take(placed).rows(), shapely.to_geojson(shapes), strict=True)
        ]

    values = _CELL_VALUES if results.calibrated else _CELL_VALUES[:1]
    cells, size = cells_to_show(results.cells, results.cell_m, _MOST_CELLS, *values)
    fields = results.fields.without(*results.own_columns)
    return {
        "title": say("Residual film survey"),
        "findings": findings(results.summary, say),
        "caveats": [blank_is_unknown(say), *caveats(results.summary, say)],
        "legends": [vars(legend) | {"estimated": legend.column in _ESTIMATES} for legend in legends],
        "estimateCaveat": estimate_caveat(say),
        "factLabels": {name: label for name, (label, _) in facts.items()},
        "colours": {"film": FILM_COLOUR, "quadrat": QUADRAT_COLOUR, "unknown": UNKNOWN_COLOUR},
        "names": {
            "fields": say("Fields"),
            "cells": say("Cells of {size:g} m", size=size),
            "frames": say("Photo points"),
            "footprints": say("Footprints"),
            "photos": say("Photos"),
            "pieces": say("Largest pieces"),
            "quadrats": say("Quadrats"),
            "basemap": say("Online basemap"),
            "review": say("Pieces to review"),
        },
        "basemap": results.basemap,
        "fields": features(fields, "field", _simplified(fields["geometry"], 0.02)),
        "footprints": features(frames, "name", _simplified(frames["geometry"], 0.05)),
        "pieces": features(pieces, "frame", _simplified(pieces["geometry"], 0.004)),
        "quadrats": features(results.quadrats, "id", results.quadrats["geometry"]),
        "cells": _squares(results, cells, size, values),
        "estimate": _squares(results, results.estimate, results.estimate_m, _ESTIMATES),
        "estimated": sorted(set(results.estimate["field"])),
        "photos": _photos(results),
    }


def _facts(results: Results) -> dict[str, tuple[str, Callable[[dict[str, Any]], str]]]:
    """For each column that a popup shows, its label and how to word it."""
    say, states = results.say, state_labels(results.say)
    facts: dict[str, tuple[str, Callable[[dict[str, Any]], str]]] = {}

    def state(name: str, label: str) -> None:
        facts[name] = label, lambda row: states.get(row[name], row[name])

    def number(name: str, label: str, digits: int, unit: str = "", bounds: str = "") -> None:
        def show(row: dict[str, Any]) -> str:
            interval = span(row.get(f"{bounds}_low"), row.get(f"{bounds}_high"), digits)
            return f"{row[name]:,.{digits}f}{unit}" + (f" ({interval})" if interval else "")

        facts[name] = label, show

    state("verdict", say("Verdict"))
    state("doubt", say("Why undetermined"))
    state("grade", say("Grade"))
    state("status", say("Status"))
    state("reason", say("Why left out"))
    number("plough_kg_hm2", say("Weight, 0-30 cm"), 0, " kg/hm²", "plough")
    number("weight_g", say("Weight"), 2, " g")
    number("coverage_pct", say("Coverage"), 2, "%", "coverage")
    number("pieces", say("Pieces"), 0)
    number("observed_m2", say("Ground seen"), 1, " m²")
    number("seen_pct", say("Seen"), 2, "%")
    number("area_cm2", say("Area"), 1, " cm²")
    number("length_cm", say("Length"), 1, " cm")
    number("score", say("Score"), 2)
    state("fid", "fid")
    return facts


def _simplified(shapes: np.ndarray, tolerance_m: float) -> np.ndarray:
    """As little as keeps the page small."""
    most = _MOST_OUTLINE_POINTS + 8 * len(shapes)
    for _ in range(6):
        if shapely.get_num_coordinates(shapes := shapely.simplify(shapes, tolerance_m)).sum() <= most:
            break
        tolerance_m *= 3
    return shapes


def _squares(results: Results, squares: Layer, size_m: float, columns: tuple[str, ...]) -> dict[str, Any]:
    """As bare columns for the page to paint: each centre on the web map, in hundredths of a side from an origin."""

    def projected(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        lon, lat = transformer(results.crs, WGS84).transform(x, y)
        return np.array([lon / 360 + 0.5, 0.5 - np.arcsinh(np.tan(np.radians(lat))) / (2 * math.pi)])

    x, y = (float(np.median(results.cells[axis])) for axis in "xy")
    origin, east, north = projected(x + np.array([0, size_m, 0]), y + np.array([0, 0, size_m])).T
    unit = float(np.hypot(*(east - origin))) / 100
    across, down = ((projected(squares["x"], squares["y"]).T - origin) / unit).round().astype(int).T.tolist()
    steps = {"east": ((east - origin) / unit).tolist(), "north": ((north - origin) / unit).tolist()}
    values = {name: squares[name].round(3).tolist() for name in columns}
    return {"origin": origin.tolist(), "unit": unit, "x": across, "y": down, "values": values} | steps


def _photos(results: Results) -> list[dict[str, Any]]:
    """Each overlay photo with its top left, top right and bottom left corner, and its ground in thousandths."""
    photos, observed = [], results.observed
    hulls = shapely.simplify(shapely.convex_hull(observed["geometry"]), 0.02)
    for row, hull in zip(observed.rows(), hulls, strict=True):
        if url := photo_link(row["photo"]):
            transform = photo_transform(row["photo_transform"])
            corners = transform @ (np.array([0, 1, 0]), np.array([0, 0, 1]))
            places = np.column_stack(transformer(results.crs, WGS84).transform(*corners)[::-1])
            first, *others = np.rint(1e8 * places).astype(np.int64)
            clip = np.column_stack(~transform @ tuple(shapely.get_coordinates(hull)[:-1].T))
            packed = {"corners": np.append(first, others - first), "clip": np.rint(1000 * clip).astype(int)}
            photos.append({"url": url, "frame": row["frame"]} | {key: v.tolist() for key, v in packed.items()})
    return photos
