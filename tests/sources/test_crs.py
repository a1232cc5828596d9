import pytest

from filmmap.sources.crs import survey_crs


@pytest.mark.parametrize(
    ("lon", "lat", "code"),
    [
        (86.0, 44.3, 4538),
        (85.4, 44.3, 4537),
        (76.0, 39.5, 4534),
        (116.4, 39.9, 4548),
        (69.3, 41.3, 32642),
        (77.2, 28.6, 32643),
        (149.8, -30.3, 32755),
    ],
)
def test_default_crs(lon, lat, code):
    assert survey_crs(lon, lat).to_epsg() == code


def test_a_zone_prefix_may_be_asked_for():
    assert survey_crs(86, 44.3, "EPSG:4517").to_epsg() == 4517
