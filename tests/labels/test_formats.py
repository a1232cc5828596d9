"""One piece of film, labelled in every format."""

import json

import cv2
import numpy as np
import pyogrio
import pytest
import shapely
from faster_coco_eval.core import mask as coco_mask
from PIL import Image

import filmmap
from filmmap import InputError
from filmmap.labels.classes import Classes
from filmmap.labels.example import BOXED, FILM, IGNORED, Example
from filmmap.labels.folder import Reading, read_folder
from filmmap.labels.splitting import split
from tests.support.ground import Photo, from_local, mosaic_of, paint, save_raster, save_tagged, scatter

CORNERS = [[40, 30], [120, 30], [120, 90], [40, 90]]
PIXELS = paint([shapely.Polygon(CORNERS)], (200, 150))
TRUTH = PIXELS[..., 0] > 165


def labelme(label="残膜", kind="polygon", points=CORNERS):
    return json.dumps({"shapes": [{"label": label, "shape_type": kind, "points": points}]}, ensure_ascii=False)


def coco(**annotation):
    return json.dumps(
        {
            "images": [{"id": 7, "file_name": "images\\a.jpg"}],
            "categories": [{"id": 3, "name": "mulch"}, {"id": 4, "name": "stone"}],
            "annotations": [
                {"image_id": 7, "category_id": 3} | annotation,
                {"image_id": 7, "category_id": 4, "bbox": [0, 0, 9, 9]},
            ],
        }
    )


def run_lengths():
    encoded = coco_mask.encode(np.asfortranarray(TRUTH, np.uint8))
    return {"size": list(encoded["size"]), "counts": encoded["counts"].decode()}


BOX = "<xmin>40</xmin><ymin>30</ymin><xmax>120</xmax><ymax>90</ymax>"
VOC = f"<annotation><object><name>film</name><bndbox>{BOX}</bndbox></object></annotation>"
SOIL = np.random.default_rng(0).integers(80, 150, PIXELS.shape, np.uint8)
FORMATS = {
    "labelme": ("images/a.json", labelme().encode(), FILM),
    "labelme in GBK": ("images/A.JSON", labelme().encode("gbk"), FILM),
    "labelme box": ("images/a.json", labelme("x", "rectangle", CORNERS[::2]).encode(), BOXED),
    "voc": ("Annotations/a.xml", VOC.encode(), BOXED),
    "yolo box": ("labels/a.txt", b"\r\n0 0.4 0.4 0.4 0.4\r\n", BOXED),
    "yolo polygon": ("labels/a.txt", b"0 0.2 0.2 0.6 0.2 0.6 0.6 0.2 0.6", FILM),
    "coco polygon": ("all.json", coco(segmentation=[np.ravel(CORNERS).tolist()]).encode(), FILM),
    "coco run lengths": ("all.json", coco(segmentation=run_lengths()).encode(), FILM),
    "coco box": ("all.json", coco(bbox=[40, 30, 80, 60]).encode(), BOXED),
    "mask of 255": ("masks/a.png", TRUTH * np.uint8(255), FILM),
    "mask of 1": ("images/a_mask.png", TRUTH * np.uint8(1), FILM),
    "mask beside its photo": ("images/a.png", TRUTH, FILM),
    "red on black": ("labels/a.png", TRUTH[..., None] * np.array([128, 0, 0], np.uint8), FILM),
    "painted blue": ("painted/a.png", np.where(TRUTH[..., None], np.array([0, 0, 255], np.uint8), SOIL), FILM),
}


def dataset(root, name, content):
    save_tagged(root / "images/a.jpg", PIXELS, None)
    (root / name).parent.mkdir(exist_ok=True)
    if isinstance(content, bytes):
        (root / name).write_bytes(content)
    else:
        Image.fromarray(content).save(root / name)
    return root


def labels_in(root, **reading):
    (example,), _ = read_folder(root, Reading(4, **reading))
    return example.load().labels


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_gives_the_same_pixels(tmp_path, kind):
    name, content, label = FORMATS[kind]
    assert np.array_equal(labels_in(dataset(tmp_path, name, content)), TRUTH * label)


def test_a_photo_without_labels_is_not_taken_as_clean_unless_the_user_says_so(tmp_path):
    save_tagged(dataset(tmp_path, *FORMATS["voc"][:2]) / "images/b.jpg", PIXELS, None)
    assert [
        (len(e), left_out) for e, left_out in (read_folder(tmp_path, Reading(4, clean=c)) for c in (False, True))
    ] == [(1, 1), (2, 0)]


def test_labels_follow_the_photo_as_it_is_shown(tmp_path):
    dataset(tmp_path, *FORMATS["labelme"][:2])
    save_tagged(tmp_path / "images/a.jpg", cv2.rotate(PIXELS, cv2.ROTATE_90_COUNTERCLOCKWISE), None, Orientation=6)
    photo = read_folder(tmp_path, Reading(4))[0][0].load()
    assert np.array_equal(photo.labels == FILM, photo.pixels[..., 0] > 165)


def test_several_mask_values_need_a_choice(tmp_path):
    values = TRUTH * np.uint8(2)
    values[:5] = 3
    with pytest.raises(InputError, match=r"a\.png: holds the values \[2, 3\].*--film-label"):
        labels_in(dataset(tmp_path, "masks/a.png", values))
    labels = labels_in(tmp_path, classes=Classes(["2"], ["3"]))
    assert np.array_equal(labels == FILM, TRUTH)
    assert (labels[:5] == IGNORED).all()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("images/a.json", b'{"shapes": [', "not a valid LabelMe"),
        ("images/a.xml", b"<annotation><object/></annotation>", "not a valid Pascal VOC"),
        ("labels/a.txt", b"0 80 60 80 60", "fractions"),
        ("labels/a.txt", b"0 .4 .4 .1 .1\n1 .2 .2 .1 .1", "--film-label"),
        ("masks/a.png", np.zeros((9, 9), np.uint8), "but its photo is 200 x 150"),
        ("images/a.json", labelme(points=[[0, 0], [900, 0], [9, 9]]).encode(), "resized"),
        ("notes.txt", b"", "none of its 1 photos has a label"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        labels_in(dataset(tmp_path, name, content))


@pytest.mark.parametrize("imagery_kind", ["orthomosaic", "frames"])
def test_a_polygon_layer_over_imagery(tmp_path, perfect, imagery_kind):
    area = shapely.box(-1.5, -1, 1.5, 1)
    truth = scatter(area)
    if imagery_kind == "frames":
        data = tmp_path / "in"
        for east in (-1, 1):
            Photo(east, yaw=20).save(data / f"{east}.jpg", truth)
    else:
        data = save_raster(tmp_path / "a.tif", *mosaic_of(truth, area, "EPSG:3857"), "EPSG:3857")
    shapes = shapely.to_wkb(shapely.transform(truth, from_local(4326), interleaved=False))
    pyogrio.raw.write(str(tmp_path / "film.gpkg"), shapes, [], [], crs="EPSG:4326", geometry_type="Polygon")
    assert filmmap.evaluate(data, labels=tmp_path / "film.gpkg", model=perfect)["film_iou"] > 95


def test_a_group_is_never_split():
    examples = [
        Example(f"{group}{n}", group, None)
        for group, count in {"a": 6, "b": 3, "c": 2, "test": 4}.items()
        for n in range(count)
    ]
    training, validation, _ = split(examples)
    assert ({e.group for e in training}, {e.group for e in validation}) == ({"a"}, {"b", "c"})
    assert [e.group for e in split([*examples, Example("v", "val", None)])[1]] == ["val"]
