"""A trained network as an ONNX segmentor with Deepness metadata."""

import json
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from torch import nn

from filmmap.inference.metadata import FORMAT


def export(network: nn.Module, resolution_mm: float, path: Path, piece_threshold: float) -> None:
    """Write `network`, and raise if onnxruntime disagrees with torch about it."""
    # Deepness applies no activation, so the sigmoid goes into the graph.
    segmentor = nn.Sequential(network, nn.Sigmoid()).eval()
    sides = {0: "batch", 2: "height", 3: "width"}
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            segmentor,
            (torch.zeros(1, 3, 64, 64),),
            path,
            input_names=["rgb"],
            output_names=["film"],
            dynamic_axes={"rgb": sides, "film": sides},
            opset_version=17,
            dynamo=False,
        )
    metadata = {
        "model_type": "Segmentor",
        "class_names": {"0": "film"},
        "resolution": resolution_mm / 10,
        "tile_size": 512,
        "tiles_size": 512,
        "tiles_overlap": 12,
        "seg_thresh": 0.5,
        "piece_thresh": piece_threshold,
        "filmmap_format": FORMAT,
    }
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {key: json.dumps(value) for key, value in metadata.items()})
    onnx.save(model, path)

    probe = torch.rand(1, 3, 96, 160, generator=torch.Generator().manual_seed(0))
    exported = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"]).run(None, {"rgb": probe.numpy()})[
        0
    ]
    np.testing.assert_allclose(exported, segmentor(probe).detach().numpy(), atol=1e-3)
