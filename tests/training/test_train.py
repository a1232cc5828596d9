from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import filmmap
from filmmap.inference.segmentor import Segmentor
from filmmap.inference.session import SHIPPED_MODEL
from tests.support.odd_farm import odd_farm

torch = pytest.importorskip("torch", reason="needs the train extra")


def test_fine_tuning_starts_from_the_shipped_model_and_its_export_quantises(sample, tmp_path):
    from filmmap.training.export import export
    from filmmap.training.fine_tuning import network_from
    from filmmap.training.quantising import quantise

    tile = np.asarray(Image.open(sample / "photos/DJI_0013.JPG"))[:512, :512]
    export(network_from(SHIPPED_MODEL), 3, tmp_path / "again.onnx")
    shipped, floats = (Segmentor(path).scores(tile) > 0.5 for path in (None, tmp_path / "again.onnx"))
    quantise(tmp_path / "again.onnx", SimpleNamespace(batch=lambda _: [tile[None]]))
    integers = Segmentor(tmp_path / "again.onnx").scores(tile) > 0.5
    assert shipped.sum() > 1000
    assert max((shipped ^ floats).sum(), (integers ^ floats).sum()) < 0.05 * shipped.sum()


def test_training_goes_on_from_its_checkpoint_and_learns(tmp_path):
    data, steps = odd_farm(tmp_path / "data", range(8)), []

    def stop_half_way(stage, done, total):
        if stage == "Training":
            steps.append(done)
            if len(steps) == 31:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        filmmap.train(data, tmp_path / "own.onnx", steps=60, progress=stop_half_way)
    result = filmmap.train(data, tmp_path / "own.onnx", steps=60, progress=stop_half_way)
    assert steps == [*range(1, 32), *range(31, 61)]
    assert result["split"] == "2 of 8 fields or flights"
    assert result["after"]["film_iou"] > result["before"]["film_iou"] + 5
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "own.onnx"]
