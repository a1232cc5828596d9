"""Reading a survey back as another program would."""

import numpy as np
import pyogrio
import pytest
import shapely

from tests.support.ground import to_local


def read_layer(folder, name, local=True):
    """Columns by name, with `geometry` in local metres or else in the survey's CRS."""
    meta, _, shapes, values = pyogrio.raw.read(folder / "survey.gpkg", layer=name)
    columns = dict(zip(meta["fields"], values, strict=True))
    if shapes is None:
        return columns
    shapes = shapely.from_wkb(shapes)
    return columns | {"geometry": to_local(shapes, meta["crs"]) if local else shapes}


def provenance(folder):
    layer = read_layer(folder, "provenance")
    return dict(zip(layer["key"], layer["value"], strict=True))


def assert_matches_truth(folder, truth, area_within=0.02, metres=0.02):
    """Every true piece is there once, in its place, and the layers agree on the area."""
    pieces, cells = read_layer(folder, "pieces"), read_layer(folder, "cells")
    found, distance = shapely.STRtree(shapely.centroid(pieces["geometry"])).query_nearest(
        shapely.centroid(truth), return_distance=True
    )
    assert len(pieces["geometry"]) == len(set(found[1])) == len(truth) == cells["pieces"].sum()
    assert distance.max() < metres
    assert pieces["area_cm2"].sum() / 1e4 == pytest.approx(shapely.area(truth).sum(), rel=area_within)
    assert cells["film_m2"].sum() == pytest.approx(pieces["area_cm2"].sum() / 1e4)
    np.testing.assert_allclose(pieces["area_cm2"][found[1]], 1e4 * shapely.area(truth), rtol=0.2)
    assert shapely.is_valid(pieces["geometry"]).all()
