from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st

from filmmap import InputError
from filmmap.inference.opening import open_finder
from filmmap.inference.segmentor import Segmentor
from filmmap.inference.tiling import film_scores
from tests.support.ground import FILM, SOIL
from tests.support.models import brightness_model


def blocks(height, width):
    film = np.kron(np.random.default_rng(0).random((height // 4 + 1, width // 4 + 1)) < 0.3, np.ones((4, 4), bool))[
        :height, :width
    ]
    return np.where(film[..., None], FILM, SOIL).astype(np.uint8), film


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"side": 128, "tiles_overlap": 15},
        {"classes": 2},
        {"classes": 3, "class_names": {"0": "no_film", "1": "straw", "2": "Mulch"}},
        {"side": 128, "trim": 8},
        {"side": 64, "trim": 16},
        {"side": 128, "shrink": 2},
        {"standardization_mean": [0.5] * 3, "standardization_std": [0.25] * 3, "midway": 0.59},
    ],
    ids=str,
)
def test_deepness_layouts(tmp_path, layout):
    model = Segmentor(brightness_model(tmp_path / "a.onnx", **layout))
    pixels, film = blocks(301, 210)
    assert np.mean((film_scores(model, pixels) > model.threshold) != film) < 0.001


@given(st.integers(1, 500), st.integers(1, 500), st.integers(128, 600))
def test_tiles_cover_any_image_without_a_seam(perfect, height, width, tile):
    pixels, film = blocks(height, width)
    assert np.array_equal(film_scores(Segmentor(perfect), pixels, tile) > 0.5, film)


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        ({"model_type": "Regressor"}, "Regressor"),
        ({"resolution": None}, "--resolution"),
        ({"resolution": "fine"}, "must be a number"),
        ({"classes": 3}, "--film-class"),
        ({"filmmap_format": 2}, "newer filmmap"),
    ],
)
def test_a_model_that_cannot_be_read_is_refused_by_name(tmp_path, layout, cause):
    with pytest.raises(InputError, match=f"a.onnx: .*{cause}"):
        Segmentor(brightness_model(tmp_path / "a.onnx", **layout))


def test_a_corrupt_file_is_refused(tmp_path):
    (tmp_path / "a.onnx").write_text("no")
    with pytest.raises(InputError, match="not a usable ONNX model"):
        Segmentor(tmp_path / "a.onnx")


def test_a_device_is_recorded_and_one_that_is_not_installed_is_named(monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    assert open_finder(None).facts()["device"] == "cpu"
    with pytest.raises(InputError, match="--device directml: needs onnxruntime-directml"):
        open_finder(None, device="directml")


def test_a_model_of_format_1_still_opens():
    model = Segmentor(Path(__file__).parents[1] / "stored/model-format-1.onnx")
    pixels, film = blocks(70, 90)
    assert (model.resolution_mm, model.threshold, model.piece_threshold) == (4, 0.5, 0.7)
    assert np.array_equal(film_scores(model, pixels) > model.threshold, film)
