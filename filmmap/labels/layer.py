"""Labels drawn in a GIS over an orthomosaic or a survey's frames."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from filmmap.errors import InputError, UnusableImage
from filmmap.labels.drawing import draw_labels
from filmmap.labels.example import FILM, GROUND, IGNORED, Example, LabelledPhoto
from filmmap.labels.folder import Reading
from filmmap.sources.crs import reprojected
from filmmap.sources.view import ViewSource, transformed

_CLASS_COLUMNS = ("review", "class", "label", "mark", "type", "类别", "类型", "标注")
_FIELD_M = 200


def read_marks(path: Path, crs: CRS, reading: Reading) -> tuple[np.ndarray, np.ndarray]:
    """Shapes in `crs`, and the label of each. Of a survey's GeoPackage, these are the pieces reviewed."""
    try:
        layers = [name for name, kind in pyogrio.list_layers(path) if kind]
        reviewed = "pieces" in layers and "review" in pyogrio.read_info(path, layer="pieces")["fields"]
        if len(layers) != 1 and not reviewed:
            raise InputError(f"{path}: holds {len(layers)} layers. Export the marks to a file of their own.")
        choice = (
            {"layer": "pieces", "where": "review IS NOT NULL AND review != ''"} if reviewed else {"layer": layers[0]}
        )
        meta, _, shapes, values = pyogrio.raw.read(path, force_2d=True, encoding=reading.encoding, **choice)
    except (DataSourceError, DataLayerError, UnicodeError) as error:
        raise InputError(f"{path}: cannot be read as a layer ({error}). Save it as a GeoPackage.") from None
    if not len(shapes):
        raise InputError(f"{path}: holds no marks. Draw some, or fill in the review column of the pieces layer.")
    if not meta["crs"]:
        raise InputError(f"{path}: has no CRS. Assign the right one in QGIS and save again.")
    columns = {title.lower(): column for title, column in zip(meta["fields"], values, strict=True)}
    column = next((columns[title] for title in _CLASS_COLUMNS if title in columns), ["film"] * len(shapes))
    names = [str(name).strip() if name is not None and name == name else "unsure" for name in column]
    meanings = reading.classes.meanings(set(names), path)
    outlines = reprojected(shapely.from_wkb(shapes, on_invalid="fix"), CRS.from_user_input(meta["crs"]), crs)
    return outlines, np.array([meanings[name] for name in names])


def examples_under(
    path: Path, crs: CRS, views: Sequence[tuple[ViewSource, shapely.Geometry]], reading: Reading
) -> list[Example]:
    """One for each view whose ground, paired with it in `views`, has a mark on it.

    Ground polygons say how far the labelling went. Without any, it is taken to cover each view that it touches.
    """
    outlines, labels = read_marks(path, crs, reading)
    rest = IGNORED if reading.marks_only or GROUND in labels else GROUND
    tree = shapely.STRtree(outlines)
    examples = []
    for number, (source, ground) in enumerate(views):
        marks = tree.query(ground, "intersects")
        if np.isin(labels[marks], (FILM, GROUND)).any():
            name, centre = f"{source.name} #{number}", ground.centroid
            group = f"{centre.x // _FIELD_M:.0f} {centre.y // _FIELD_M:.0f}"
            examples.append(Example(name, group, partial(_load, name, source, outlines[marks], labels[marks], rest)))
    if not examples:
        raise InputError(f"{path}: no mark lies on the imagery. Check its CRS, and that it belongs to this flight.")
    return examples


def _load(name: str, source: ViewSource, outlines: np.ndarray, labels: np.ndarray, rest: int) -> LabelledPhoto:
    try:
        view = source.view()
    except UnusableImage:
        view = None
    if view is None:
        # The survey leaves this ground out too, so nothing is known of it.
        return LabelledPhoto(name, np.zeros((32, 32, 3), np.uint8), np.full((32, 32), IGNORED, np.uint8), 1000)
    drawn = draw_labels(list(zip(transformed(outlines, ~view.transform), labels, strict=True)), view.pixels.shape, rest)
    drawn[draw_labels([(transformed(view.region, ~view.transform), FILM)], drawn.shape, GROUND) == GROUND] = IGNORED
    return LabelledPhoto(name, view.pixels, drawn, 1000 * math.sqrt(view.pixel_m2))
