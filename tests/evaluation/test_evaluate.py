import json

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn import metrics

import filmmap
from filmmap.evaluation.comparison import pixel_counts
from filmmap.evaluation.metrics import pixel_scores
from tests.support.ground import paint

A, B, C = shapely.box(10, 10, 50, 30), shapely.box(100, 10, 120, 30), shapely.box(10, 100, 30, 110)


def save(root, name, shown, labelled):
    for folder in ("images", "masks"):
        (root / folder).mkdir(exist_ok=True)
    Image.fromarray(paint(shown, (200, 150))).save(root / f"images/{name}.png")
    Image.fromarray(paint(labelled, (200, 150))[..., 0] > 165).save(root / f"masks/{name}.png")


def test_scores_of_known_errors(tmp_path, perfect):
    save(tmp_path, "a", [A], [A])
    save(tmp_path, "b & c", [A, C], [A, B])
    result = filmmap.evaluate(tmp_path, tmp_path / "out", model=perfect)
    assert result["film_iou"] == pytest.approx((100 + 100 * 800 / 1400) / 2)
    assert result["false_cover_pct"] == pytest.approx(100 * 200 / (60_000 - 2000))
    assert result["coverage_bias_pct"] == pytest.approx(-10)
    assert result["box_map50"] == result["mask_map50"] == pytest.approx(200 / 3, abs=12)
    assert result["intervals_95"]["film_iou"] == pytest.approx((100 * 800 / 1400, 100))
    assert json.loads((tmp_path / "out/scores.json").read_text())["photos"] == 2
    sheet = (tmp_path / "out/errors.html").read_text(encoding="utf-8")
    assert sheet.count("<figure>") == 1
    assert "b &amp; c.png: 96 cm²" in sheet


def test_hundreds_of_pieces_in_a_photo_all_count(tmp_path, perfect):
    pieces = [shapely.box(x, y, x + 6, y + 6) for x in range(2, 190, 12) for y in range(2, 140, 12)]
    save(tmp_path, "a", pieces, pieces)
    result = filmmap.evaluate(tmp_path, model=perfect)
    assert (result["mask_map50_95"], result["box_map50_95"], result["miou"]) == pytest.approx((100, 100, 100))


def test_clean_ground_has_a_false_cover_and_no_iou(tmp_path, perfect):
    Image.fromarray(paint([C], (200, 150))).save(tmp_path / "a.png")
    result = filmmap.evaluate(tmp_path, model=perfect, clean=True)
    assert (result["false_cover_pct"], result["film_iou"], result["f1"]) == (pytest.approx(2 / 3), None, None)


@given(st.integers(0, 999))
def test_scores_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    labels, found = rng.random((2, 4, 200)) < rng.uniform(0.1, 0.6, (2, 4, 1))
    scores = pixel_scores(np.array([pixel_counts(*pair) for pair in zip(found, labels, strict=True)]), np.ones(4, bool))
    pooled = labels.ravel(), found.ravel()
    assert scores["miou"] == pytest.approx(100 * metrics.jaccard_score(*pooled, average="macro"))
    assert scores["f1"] == pytest.approx(100 * metrics.f1_score(*pooled))
    assert scores["mpa"] == pytest.approx(100 * metrics.balanced_accuracy_score(*pooled))
    assert scores["coverage_r2"] == pytest.approx(metrics.r2_score(labels.mean(axis=1), found.mean(axis=1)))
