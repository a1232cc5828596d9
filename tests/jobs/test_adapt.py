import numpy as np
import pytest
from PIL import Image

import filmmap
from filmmap import InputError
from tests.support.odd_farm import odd_farm


def test_a_few_marks_halve_the_false_cover_on_other_photos(tmp_path):
    result = filmmap.adapt(odd_farm(tmp_path / "marked", range(4)), tmp_path / "farm.onnx")
    assert result["after"]["false_pixels"] < result["before"]["false_pixels"]
    others = odd_farm(tmp_path / "others", range(10, 16))
    before, after = (filmmap.evaluate(others, model=model) for model in (None, tmp_path / "farm.onnx"))
    assert after["false_cover_pct"] < before["false_cover_pct"] / 2
    assert after["recall"] > before["recall"] - 3


def test_marks_that_contradict_each_other_write_no_model(tmp_path):
    marked = odd_farm(tmp_path / "marked", range(4))
    for seed in (0, 2, 3):
        Image.fromarray(np.zeros((192, 288), bool)).save(marked / f"{seed}/a_mask.png")
    with pytest.raises(InputError, match="do not make the model better"):
        filmmap.adapt(marked, tmp_path / "farm.onnx")
    assert not (tmp_path / "farm.onnx").exists()


def test_an_existing_file_and_a_foreign_model_are_refused(tmp_path, perfect):
    with pytest.raises(InputError, match="will not be overwritten"):
        filmmap.adapt(tmp_path, perfect)
    with pytest.raises(InputError, match="only the shipped model"):
        filmmap.adapt(tmp_path, tmp_path / "farm.onnx", model=perfect)
