"""A FilmNet with the weights of an exported model, so that no second copy of them has to ship."""

from pathlib import Path, PurePosixPath

import onnx
import torch
from onnx import numpy_helper
from torch import nn

from filmmap.errors import InputError
from filmmap.training.network import FilmNet


def network_from(path: Path) -> FilmNet:
    """Export folds each batch norm into its convolution. They stay folded, which suits a small data set."""
    network = FilmNet()
    for block in list(network.modules()):
        if isinstance(block, nn.Sequential) and len(block) > 1 and isinstance(block[1], nn.BatchNorm2d):
            block[1] = nn.Identity()
    convolutions = {name: module for name, module in network.named_modules() if isinstance(module, nn.Conv2d)}
    graph = onnx.load(path).graph
    stored = {tensor.name: torch.tensor(numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in stored:
            integers, scale = stored[node.input[0]], stored[node.input[1]]
            stored[node.output[0]] = integers * scale.view(-1, *[1] * (integers.ndim - 1))
    # A node is named after its module, as in /0/mix/mix.0/mix.0.0/Conv.
    saved = {
        PurePosixPath(node.name).parent.name: [stored.get(name, torch.empty(0)) for name in node.input[1:]]
        for node in graph.node
        if node.op_type == "Conv"
    }
    if {name: saved[name][0].shape for name in saved} != {name: m.weight.shape for name, m in convolutions.items()}:
        raise InputError(f"{path}: only the shipped model, and models that `train` made from it, can be fine-tuned.")
    for name, module in convolutions.items():
        module.weight, module.bias = map(nn.Parameter, saved[name])
    return network
