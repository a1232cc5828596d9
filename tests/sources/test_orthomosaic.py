import numpy as np
import pytest
import rasterio
import shapely
from rasterio.enums import ColorInterp

import filmmap
from filmmap.sources.orthomosaic import read_orthomosaic
from tests.support.ground import mosaic_of, save_raster, scatter
from tests.support.reading import assert_matches_truth

TRUTH = scatter(shapely.box(1, 0, 3, 2))
PIXELS, TRANSFORM = mosaic_of(TRUTH, shapely.box(0, 0, 3, 2), "EPSG:4326", 0.005)
GROUND = np.broadcast_to(np.arange(600)[:, None] >= 200, (400, 600, 1))
ALPHA = GROUND * np.uint8(255)


def filled(value, pixels=PIXELS):
    return np.where(GROUND, pixels, value).astype(pixels.dtype)


@pytest.mark.parametrize(
    ("pixels", "profile"),
    [
        pytest.param(np.dstack([filled(255), ALPHA]), {}, id="alpha"),
        pytest.param(
            np.dstack([filled(255), ALPHA]), {"photometric": "RGB", "alpha": "UNSPECIFIED"}, id="untagged alpha"
        ),
        pytest.param(np.dstack([filled(255), ALPHA]), {"tiled": True, "interleave": "band"}, id="tiled by band"),
        pytest.param(filled(255), {"nodata": 255}, id="white nodata"),
        pytest.param(filled(100), {"nodata": 100}, id="nodata equal to the soil's red"),
        pytest.param(filled(255), {}, id="undeclared white surround"),
        pytest.param(filled(0), {}, id="undeclared black surround"),
        pytest.param(filled(0) * np.uint16(257), {"nodata": 0}, id="uint16"),
        pytest.param(filled(np.nan, PIXELS.astype(np.float32)), {}, id="float 0-255"),
        pytest.param(filled(-1e4, PIXELS / np.float32(255)), {"nodata": -1e4}, id="float 0-1"),
    ],
)
def test_voids_are_neither_film_nor_clean_ground(tmp_path, perfect, pixels, profile):
    mosaic = save_raster(tmp_path / "a.tif", pixels, TRANSFORM, "EPSG:4326", **profile)
    assert filmmap.survey(mosaic, tmp_path / "out", model=perfect)["observed_m2"] == pytest.approx(4, rel=0.002)
    assert_matches_truth(tmp_path / "out", TRUTH)


def test_bands_are_taken_by_their_colour(tmp_path):
    path = save_raster(
        tmp_path / "a.tif", np.dstack([PIXELS[..., ::-1], ALPHA]), TRANSFORM, "EPSG:4326", photometric="MINISBLACK"
    )
    with rasterio.open(path, "r+") as raster:
        raster.colorinterp = ColorInterp.blue, ColorInterp.green, ColorInterp.red, ColorInterp.alpha
    assert read_orthomosaic("a", path).bands.rgb == (3, 2, 1)


def test_jpeg_in_ycbcr_with_a_mask(tmp_path, perfect):
    profile = {"compress": "jpeg", "photometric": "ycbcr", "jpeg_quality": 95}
    path = save_raster(tmp_path / "a.tif", filled(255), TRANSFORM, "EPSG:4326", **profile)
    with rasterio.open(path, "r+") as raster:
        raster.write_mask(ALPHA[..., 0])
    assert filmmap.survey(path, tmp_path / "out", model=perfect)["observed_m2"] == pytest.approx(4, rel=0.002)
    assert_matches_truth(tmp_path / "out", TRUTH)


def test_five_bands_are_read_once_their_colours_are_named(tmp_path):
    path = save_raster(tmp_path / "a.tif", np.dstack([PIXELS, PIXELS])[..., :5] / np.float32(255), TRANSFORM, 4326)
    assert "multispectral" in filmmap.inspect(path)[0]["reason"]
    with rasterio.open(path, "r+") as raster:
        raster.descriptions = "Blue", "Green", "Red", "NIR", "Red edge"
    assert read_orthomosaic("a", path).bands.rgb == (3, 2, 1)


@pytest.mark.parametrize(("bands", "crs", "cause"), [(3, None, "no CRS"), (1, "EPSG:4326", "single-band")])
def test_a_raster_that_is_no_colour_map_is_refused(tmp_path, bands, crs, cause):
    assert cause in filmmap.inspect(save_raster(tmp_path / "a.tif", PIXELS[..., :bands], TRANSFORM, crs))[0]["reason"]


def test_a_truncated_mosaic_is_refused_not_half_measured(tmp_path, perfect):
    path = save_raster(tmp_path / "a.tif", PIXELS, TRANSFORM, "EPSG:4326", nodata=0)
    path.write_bytes(path.read_bytes()[:400_000])
    with pytest.raises(filmmap.InputError, match=r"a\.tif: unreadable"):
        filmmap.survey(path, tmp_path / "out", model=perfect)
