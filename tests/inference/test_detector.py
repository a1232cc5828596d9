import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from filmmap import InputError
from filmmap.inference.opening import open_finder
from filmmap.mapping.photo import find_film
from tests.support.detectors import deepness, save_detector, ultralytics
from tests.support.ground import paint
from tests.support.models import brightness_model, with_class_numbers

pytestmark = pytest.mark.usefixtures("played_detectors")

# Tiles meet at multiples of 192.
PIECES = shapely.box(*np.array([[20, 20, 60, 44], [172, 172, 212, 212], [40, 300, 560, 324], [576, 0, 600, 40]]).T)
PIXELS = paint(PIECES, (600, 400))
TWO = ("straw", "plastic film")
LAYOUTS = {
    "raw": (ultralytics(), {}),
    "dynamic": (ultralytics(), {"side": None}),
    "float16": (ultralytics(), {"half": True}),
    "two classes": (ultralytics(names=TWO), {}),
    "end to end": (ultralytics(names=TWO, end2end=True), {"layout": "end_to_end"}),
    "embedded NMS": (ultralytics(args={"nms": True}), {"layout": "end_to_end"}),
    "older end to end": (ultralytics(args=None, end2end=None), {"layout": "end_to_end"}),
    "v5": (deepness("YOLO_v5_or_v7_default"), {"layout": "v5"}),
    "v6": (deepness("YOLO_v6", TWO), {"layout": "v6"}),
    "v9": (deepness("YOLO_v9"), {}),
    "raw masks": (ultralytics("segment", TWO), {"masks": True}),
    "end-to-end masks": (ultralytics("segment", end2end=True), {"layout": "end_to_end", "masks": True}),
    "Deepness masks": (deepness("YOLO_Ultralytics_segmentation"), {"masks": True}),
}


def opened(folder, metadata, film_class=(), **built):
    return open_finder(save_detector(folder / "a.onnx", metadata, **built), None, film_class, 4)


def bounds(shapes):
    return np.array(sorted(shapely.bounds(shapes).round().tolist()))


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_finds_each_piece_once_across_tiles(tmp_path, name):
    metadata, built = LAYOUTS[name]
    model = opened(tmp_path, metadata, **built)
    found = find_film(model, PIXELS, 4)
    assert model.measures_area == ("masks" in name)
    np.testing.assert_array_equal(bounds(found.pieces["geometry"]), bounds(PIECES))
    assert found.pieces["score"] == pytest.approx(0.9, abs=0.001)
    assert found.mask.sum() == pytest.approx(shapely.area(PIECES).sum(), rel=0.005)


def test_a_mask_is_not_its_box_and_keeps_its_area_when_enlarged(tmp_path):
    strip = shapely.LineString([(60, 80), (1100, 700)]).buffer(24)
    found = find_film(opened(tmp_path, ultralytics("segment"), masks=True), paint([strip], (1200, 800)), 2)
    assert (len(found.pieces), found.mask.sum()) == (1, pytest.approx(strip.area, rel=0.02))


@pytest.fixture(scope="module")
def boxer(tmp_path_factory):
    return opened(tmp_path_factory.mktemp("boxer"), ultralytics())


@given(st.lists(st.tuples(st.integers(60, 540), st.integers(60, 340)), min_size=2, max_size=2, unique=True))
def test_a_strip_at_any_slant_is_one_box(boxer, ends):
    strip = shapely.LineString(ends).buffer(4)
    found = find_film(boxer, paint([strip], (600, 400)), 4).pieces
    np.testing.assert_allclose(shapely.bounds(found["geometry"]), [strip.bounds], atol=1.5)


def test_a_piece_within_a_strip_s_box_and_on_a_seam_stays_apart(boxer):
    shapes = [shapely.LineString([(50, 50), (350, 170)]).buffer(4), shapely.box(185, 60, 200, 75)]
    assert len(find_film(boxer, paint(shapes, (400, 250)), 4).pieces) == 2


def test_the_classes_that_are_film_can_be_chosen(tmp_path):
    pixels, metadata = PIXELS.copy(), ultralytics(names=("black", "white"))
    pixels[20:44, 20:60] = 240, 0, 0
    for asked, count in ((["white"], 3), (["0"], 1), (["black", "1"], 4)):
        assert len(find_film(opened(tmp_path, metadata, asked), pixels, 4).pieces) == count
    for asked in ([], ["grey"]):
        with pytest.raises(InputError, match=r"--film-class.*black.*white"):
            opened(tmp_path, metadata, asked)


@pytest.mark.parametrize("names", [("film",), ("background", "rag"), ("soil", "straw", "mulch")])
@pytest.mark.parametrize("side", [256, None])
def test_a_map_of_class_numbers(tmp_path, names, side):
    path = brightness_model(tmp_path / "a.onnx", classes=max(2, len(names)), side=side)
    found = find_film(open_finder(with_class_numbers(path, ultralytics("semantic", names)), resolution=4), PIXELS, 4)
    assert found.mask.sum() == shapely.area(PIECES).sum()


def test_a_full_tile_is_warned_of_once(tmp_path, caplog):
    model = opened(tmp_path, ultralytics(end2end=True), layout="end_to_end")
    find_film(model, PIXELS, 4)
    assert not caplog.records
    x, y = np.mgrid[0:400:16, 0:200:16].reshape(2, -1)
    find_film(model, paint(shapely.box(x, y, x + 6, y + 6), (400, 200)), 4)
    assert ["max_det" in record.message for record in caplog.records] == [True]


@pytest.mark.parametrize(
    ("metadata", "built", "cause"),
    [
        (ultralytics("pose"), {}, "pose models are not supported"),
        (ultralytics("obb"), {}, "obb models are not supported"),
        (ultralytics(head="RTDETRDecoder"), {}, "RT-DETR models are not supported"),
        (deepness("YOLO_Ultralytics_obb"), {}, "obb models are not supported"),
        (deepness(None), {}, "det_type"),
        ({}, {}, "If it is a detector"),
        (ultralytics(end2end=True), {}, "do not fit"),
        (ultralytics(), {"layout": "end_to_end"}, "do not fit"),
        (ultralytics(), {"masks": True}, "do not fit"),
        (ultralytics("segment"), {}, "do not fit"),
        (deepness("YOLO_v6"), {}, "do not fit"),
        (ultralytics(imgsz="large"), {}, "imgsz"),
        (ultralytics(), {"spoil": [4, 5, -6]}, "sigmoid"),
        (ultralytics(), {"spoil": [0, 4, 0.5]}, "fractions"),
        (ultralytics(), {"spoil": [4, 5, float("nan")]}, "not numbers"),
        (ultralytics(end2end=True), {"layout": "end_to_end", "spoil": [5, 6, 7]}, "does not name"),
    ],
)
def test_a_layout_that_is_not_understood_is_refused_by_name(tmp_path, metadata, built, cause):
    with pytest.raises(InputError, match=f"a.onnx: .*{cause}"):
        opened(tmp_path, metadata, **built)
