import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from filmmap.mapping.grid import areas_by_cell, cell_corners

coordinate = st.integers(-24, 24).map(lambda quarters: quarters / 4)


@given(
    st.lists(st.tuples(coordinate, coordinate), min_size=3, max_size=8),
    st.sampled_from([0.3, 1, 2.5]),
    st.sampled_from([0, 29.4e6]),
)
def test_a_shape_is_shared_out_among_the_cells_that_it_covers(corners, cell_m, east):
    shape = shapely.make_valid(shapely.Polygon(np.add(corners, [east, 0])), method="structure", keep_collapsed=False)
    _, keys, areas = areas_by_cell(np.array([shape]), cell_m)
    west, south = cell_corners(keys, cell_m)
    assert len(set(keys)) == len(keys)
    assert areas.sum() == pytest.approx(shape.area, abs=1e-5)
    assert areas == pytest.approx(
        shapely.area(shapely.intersection(shape, shapely.box(west, south, west + cell_m, south + cell_m))), abs=1e-5
    )
