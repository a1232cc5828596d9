"""The papers' networks. Whether each learns real film is for tests/benchmarks/papers.py to say."""

import pytest
import shapely

import filmmap
from filmmap import InputError
from filmmap.inference.opening import open_finder
from filmmap.training.papers import NAMES
from tests.support.ground import paint
from tests.support.odd_farm import odd_farm

torch = pytest.importorskip("torch", reason="needs the train extra")

from filmmap.training.export import export  # noqa: E402
from filmmap.training.papers.catalogue import ARCHITECTURES  # noqa: E402
from filmmap.training.papers.detection_loss import complete_iou_loss, nm_iou_loss  # noqa: E402
from filmmap.training.papers.rdt_net import RdtNet  # noqa: E402

PAPERS_MILLIONS = dict(zip(NAMES, (3.14, 80, 2.78, 2.66, 4.82), strict=True))


@pytest.mark.parametrize("name", NAMES)
def test_size_is_near_the_paper_s(name):
    with torch.device("meta"):
        count = sum(weights.numel() for weights in ARCHITECTURES[name].build().parameters())
    assert count / 1e6 == pytest.approx(PAPERS_MILLIONS[name], rel=0.15)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_it_overfits_one_picture_and_its_export_finds_the_piece(tmp_path, name):
    """`export` itself raises if onnxruntime and torch disagree."""
    torch.manual_seed(0)
    paper, piece = ARCHITECTURES[name], shapely.box(20, 24, 44, 40)
    network, pixels = RdtNet(width=16) if name == "rdt-net" else paper.build(), paint([piece], (64, 64))
    tile = torch.from_numpy(pixels).permute(2, 0, 1) / 255
    film, optimiser = (tile[:1] > 0.7).float(), torch.optim.Adam(network.parameters(), fused=True)
    steps, rate = (60, 1e-2) if name == "rdt-net" else (50, 2 * paper.learning_rate)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 5, 1, 3 * (1 - step / steps))
        optimiser.zero_grad()
        paper.loss(network(tile[None]), film, torch.ones_like(film)).backward()
        optimiser.step()
    # Batch norm keeps the unbiased variance, which on one picture's 2x2 cells is far from the one that it trained with.
    torch.optim.swa_utils.update_bn([tile[None].repeat(64, 1, 1, 1)], network)
    export(network, 3, tmp_path / "a.onnx", side=64)
    model = open_finder(tmp_path / "a.onnx")
    if model.measures_area:
        found, true = model.scores(pixels) > model.threshold, film[0].numpy() > 0
        assert (found & true).sum() / (found | true).sum() > 0.6
    else:
        assert model.boxes(pixels)[0][0] == pytest.approx(piece.bounds, abs=3)


@pytest.mark.parametrize("loss", [complete_iou_loss, nm_iou_loss])
def test_a_box_loss_is_zero_on_the_box_and_grows_even_beyond_overlap(loss):
    true = torch.tensor([[10.0, 10, 20, 16]]).repeat(5, 1)
    losses = loss(true + torch.tensor([0.0, 2, 8, 15, 30])[:, None], true, 2 * 128**2)
    assert (losses[0].item(), (losses.diff() > 0).all()) == (pytest.approx(0, abs=1e-3), True)


def test_train_writes_a_paper_s_network_that_other_commands_read(tmp_path):
    data = odd_farm(tmp_path / "data", range(3))
    result = filmmap.train(data, tmp_path / "own.onnx", arch="yolo-egasf", steps=1)
    assert (result["before"]["film_iou"] > 0, result["after"]["film_iou"]) == (True, None)
    assert filmmap.segment(data / "0/a.png", tmp_path / "out", gsd=3, detector=tmp_path / "own.onnx")[0]["mask"]
    with pytest.raises(InputError, match="cannot start from"):
        filmmap.train(data, tmp_path / "other.onnx", arch="yolo-egasf", model=tmp_path / "own.onnx")
