import numpy as np
import pytest

import filmmap
from filmmap.inference.segmentor import SHIPPED_MODEL, Segmentor
from tests.support.odd_farm import odd_farm

torch = pytest.importorskip("torch", reason="needs the train extra")


def test_fine_tuning_starts_from_exactly_the_shipped_model():
    from filmmap.training.fine_tuning import network_from

    tile = np.random.default_rng(0).integers(0, 255, (64, 96, 3), np.uint8)
    logits = network_from(SHIPPED_MODEL)(torch.from_numpy(tile)[None].permute(0, 3, 1, 2) / 255)
    np.testing.assert_allclose(logits.sigmoid()[0, 0].detach(), Segmentor().scores(tile), atol=1e-4)


def test_training_goes_on_from_its_checkpoint_and_learns(tmp_path):
    data, steps = odd_farm(tmp_path / "data", range(8)), []

    def stop_half_way(stage, done, total):
        if stage == "Training":
            steps.append(done)
            if len(steps) == 20:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        filmmap.train(data, tmp_path / "own.onnx", steps=60, progress=stop_half_way)
    result = filmmap.train(data, tmp_path / "own.onnx", steps=60, progress=stop_half_way)
    assert steps == list(range(1, 61))
    assert result["split"] == "2 of 8 fields or flights"
    assert result["after"]["film_iou"] > result["before"]["film_iou"] + 5
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "own.onnx"]
