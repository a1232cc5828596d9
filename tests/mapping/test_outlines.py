import numpy as np
import pytest
import rasterio.features
import shapely
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import nothing
from scipy import ndimage

from filmmap.mapping.outlines import lengths_of, trace_pieces


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=14), fill=nothing()))
def test_outlines_hold_exactly_the_pixels_of_each_piece(film):
    labels, _ = ndimage.label(film, np.ones((3, 3)))
    sizes = np.bincount(labels.ravel())
    mask = film.astype(np.uint8)
    pieces = trace_pieces(mask, film.astype(np.float32))
    assert sorted(pieces["pixels"]) == sorted(size for size in sizes[1:] if size >= 4)
    assert np.array_equal(mask, film & (sizes[labels] >= 4))
    assert shapely.is_valid(pieces["geometry"]).all()
    assert shapely.area(pieces["geometry"]).tolist() == pytest.approx(pieces["pixels"].tolist(), rel=1e-3)
    if len(pieces):
        assert np.array_equal(rasterio.features.rasterize(pieces["geometry"], film.shape), mask)


def test_a_thin_strip_keeps_its_area_length_and_score():
    scores = np.zeros((9, 50), np.float32)
    scores[3:5, 5:45] = 0.75
    pieces = trace_pieces((scores > 0).astype(np.uint8), scores)
    assert (pieces["geometry"][0].area, lengths_of(pieces["geometry"])[0], pieces["score"][0]) == pytest.approx(
        (80, 40, 0.75), rel=1e-3
    )


@pytest.mark.parametrize(
    ("side", "score", "least_score", "kept"),
    [(10, 0.7, 0.75, 0), (10, 0.8, 0.75, 1), (150, 0.8, 0.75, 0), (150, 0.9, 0.75, 1), (150, 0.51, 0, 1)],
)
def test_a_sheet_must_be_surer_than_a_piece(side, score, least_score, kept):
    mask = np.ones((side, side), np.uint8)
    assert len(trace_pieces(mask, np.full(mask.shape, score, np.float32), least_score)) == kept
    assert (mask == kept).all()
