"""A FilmNet with the weights of an exported model, so that no second copy of them has to ship."""

from pathlib import Path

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
    in_order: list[nn.Module] = []
    hooks = [
        m.register_forward_hook(lambda m, *_: in_order.append(m)) for m in network.modules() if isinstance(m, nn.Conv2d)
    ]
    network(torch.zeros(1, 3, 32, 32))
    for hook in hooks:
        hook.remove()

    graph = onnx.load(path).graph
    stored = {tensor.name: torch.tensor(numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    saved = [
        [stored.get(name, torch.empty(0)) for name in node.input[1:]] for node in graph.node if node.op_type == "Conv"
    ]
    if [tensors[0].shape for tensors in saved] != [module.weight.shape for module in in_order]:
        raise InputError(f"{path}: only the shipped model, and models that `train` made from it, can be fine-tuned.")
    for module, tensors in zip(in_order, saved, strict=True):
        module.weight, module.bias = map(nn.Parameter, tensors)
    return network
