import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from filmmap.sources.attitude import Attitude
from filmmap.sources.camera import Camera
from filmmap.sources.lens import Lens
from filmmap.sources.ownership import owned_regions

LENS = Lens(400, 300, (400, 400), (200, 150), "test")
metres = st.integers(0, 16).map(lambda halves: halves / 2)
poses = st.tuples(
    metres, metres, st.sampled_from([4, 5, 5.5]), st.sampled_from([0, 33, 90, 180]), st.sampled_from([-90, -60, -35])
)


@given(st.lists(poses, min_size=1, max_size=14))
def test_all_ground_seen_is_owned_exactly_once(poses):
    cameras = [
        Camera(LENS, Attitude(yaw, pitch, 0).rotation(), height, np.array([4e5 + x, 49e5 + y]), np.eye(2))
        for x, y, height, yaw, pitch in poses
    ]
    regions = owned_regions(cameras)
    seen = shapely.union_all([camera.footprint for camera in cameras]).area
    assert shapely.area(regions).sum() == pytest.approx(seen, abs=0.005)
    assert shapely.union_all(regions, grid_size=1e-6).area == pytest.approx(seen, abs=0.005)
