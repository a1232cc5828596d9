"""A trained network as an ONNX file with Deepness metadata."""

import json
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from torch import Tensor, nn

from filmmap.inference.metadata import FORMAT
from filmmap.training.papers.yolo import Yolo

TILE = 512


class RawDetections(nn.Module):
    """A column for each cell: its box's centre and size, its score, and any mask coefficients."""

    def __init__(self, network: Yolo) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        found = self.network(pixels)
        first, last = found.boxes().chunk(2, 2)
        columns = [(first + last) / 2, last - first, found.logits.sigmoid()[..., None]]
        if found.coefficients is None:
            return (torch.cat(columns, 2).transpose(1, 2),)
        return torch.cat([*columns, found.coefficients], 2).transpose(1, 2), found.prototypes


def export(
    network: nn.Module, resolution_mm: float, path: Path, piece_threshold: float = 0, side: int | None = None
) -> None:
    """Write `network`, for tiles of `side` or else of any size, and raise if onnxruntime disagrees with torch."""
    metadata: dict[str, object] = {
        "class_names": {"0": "film"},
        "resolution": resolution_mm / 10,
        "tile_size": side or TILE,
        "tiles_size": side or TILE,
        "tiles_overlap": 12,
        "filmmap_format": FORMAT,
    }
    finished: nn.Module
    if isinstance(network, Yolo):
        finished, outputs = RawDetections(network), ["boxes", "prototypes"] if network.prototypes else ["boxes"]
        layout = "YOLO_Ultralytics_segmentation" if network.prototypes else "YOLO_Ultralytics"
        metadata |= {"model_type": "Detector", "det_type": layout, "det_conf": 0.25, "det_iou_thresh": 0.5}
    else:
        # Deepness applies no activation, so the sigmoid goes into the graph.
        finished, outputs = nn.Sequential(network, nn.Sigmoid()), ["film"]
        metadata |= {"model_type": "Segmentor", "seg_thresh": 0.5, "piece_thresh": piece_threshold}
    sides = {0: "batch", 2: "height", 3: "width"}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            finished.eval(),
            (torch.zeros(1, 3, side or 64, side or 64),),
            path,
            input_names=["rgb"],
            output_names=outputs,
            dynamic_axes=None if side else {"rgb": sides, "film": sides},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {key: json.dumps(value) for key, value in metadata.items()})
    onnx.save(model, path)
    _require_same_answers(finished, path, (side or 96, side or 160))


@torch.no_grad()
def _require_same_answers(network: nn.Module, path: Path, shape: tuple[int, int]) -> None:
    probe = torch.rand(1, 3, *shape, generator=torch.Generator().manual_seed(0))
    session, expected = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"]), network(probe)
    expected = expected if isinstance(expected, tuple) else (expected,)
    for exported, original in zip(session.run(None, {"rgb": probe.numpy()}), expected, strict=True):
        # Boxes are in pixels and scores in 0-1, so each channel is held to its own scale.
        scale = original.abs().amax(tuple(range(2, original.ndim)), keepdim=True).clamp(min=1).numpy()
        np.testing.assert_allclose(exported / scale, original.numpy() / scale, atol=1e-3)
