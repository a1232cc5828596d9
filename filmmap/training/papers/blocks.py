"""Layers that several of the networks share."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from filmmap.training import network

type Block = Callable[[int, int], nn.Module]
"""Makes a layer from its numbers of input and output channels."""


def conv(inputs: int, outputs: int, size: int = 1, stride: int = 1, groups: int = 1) -> nn.Sequential:
    return nn.Sequential(*network.conv(inputs, outputs, size, stride, groups, relu=False), nn.SiLU(inplace=True))


def halving(inputs: int, outputs: int) -> nn.Module:
    return conv(inputs, outputs, 3, 2)


def depthwise(channels: int, height: int, width: int) -> nn.Module:
    return network.WideDepthwise(
        channels, channels, (height, width), padding=(height // 2, width // 2), groups=channels
    )


def enlarged(features: Tensor, factor: int = 2) -> Tensor:
    return functional.interpolate(features, scale_factor=factor)


def squeeze(channels: int, ratio: int = 8) -> nn.Module:
    """From pooled channels to the logit of each one's weight."""
    narrow = max(4, channels // ratio)
    return nn.Sequential(nn.Conv2d(channels, narrow, 1), nn.ReLU(), nn.Conv2d(narrow, channels, 1))


def scoring(inputs: int, prior_logit: float) -> nn.Conv2d:
    """A last layer that starts out knowing that film is rare."""
    layer = nn.Conv2d(inputs, 1, 1)
    layer.bias = nn.Parameter(torch.tensor([float(prior_logit)]))
    return layer


class Residual(nn.Sequential):
    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


class SideBySide(nn.ModuleList):
    """Every branch reads the same input, and their channels are stacked."""

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([branch(features) for branch in self], 1)


class Summed(nn.ModuleList):
    """The input, plus what each branch makes of it."""

    def forward(self, features: Tensor) -> Tensor:
        return sum((branch(features) for branch in self), features)


def bottleneck(channels: int, narrow: int) -> nn.Module:
    return Residual(conv(channels, narrow, 3), conv(narrow, channels, 3))


class CrossStage(nn.Module):
    """C2f and C3K2: half of the channels pass through `units`, and every step of the way is kept."""

    def __init__(self, inputs: int, outputs: int, half: int, *units: nn.Module) -> None:
        super().__init__()
        self.enter, self.units = conv(inputs, 2 * half), nn.ModuleList(units)
        self.leave = conv((2 + len(units)) * half, outputs)

    def forward(self, features: Tensor) -> Tensor:
        kept = list(self.enter(features).chunk(2, 1))
        for unit in self.units:
            kept.append(unit(kept[-1]))
        return self.leave(torch.cat(kept, 1))


def bypassed(inputs: int, outputs: int, *units: nn.Module) -> nn.Module:
    """C3: `units` work on half of the output's channels, and the other half goes around them."""
    half = outputs // 2
    return nn.Sequential(
        SideBySide([nn.Sequential(conv(inputs, half), *units), conv(inputs, half)]), conv(outputs, outputs)
    )


class PyramidPooling(nn.Module):
    """SPPF."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.enter, self.leave = conv(channels, channels // 2), conv(2 * channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        pooled = [self.enter(features)]
        for _ in range(3):
            pooled.append(functional.max_pool2d(pooled[-1], 5, 1, 2))
        return self.leave(torch.cat(pooled, 1))


class CellLinear(nn.Linear):
    """A 1x1 convolution, several times quicker when there are few cells and many channels."""

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class SelfAttention(nn.Module):
    """Multi-head attention among the cells of a feature map."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.heads = max(1, channels // 64)
        self.project, self.leave = CellLinear(channels, 3 * channels), CellLinear(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        batch, channels, height, width = features.shape
        by_head = self.project(features).reshape(batch, 3 * self.heads, channels // self.heads, height * width)
        attended = functional.scaled_dot_product_attention(*by_head.transpose(2, 3).chunk(3, 1))
        return self.leave(attended.transpose(2, 3).reshape(batch, channels, height, width))


class StripAttention(nn.Module):
    """SegNeXt's multi-scale convolutional attention (MSCA): each length is a row kernel, then a column kernel."""

    def __init__(self, channels: int, lengths: tuple[int, ...]) -> None:
        super().__init__()
        strips = Summed(nn.Sequential(depthwise(channels, 1, n), depthwise(channels, n, 1)) for n in lengths)
        mix = nn.Conv2d(channels, channels, 1)
        # The weights are unbounded, so they start near one.
        mix.bias = nn.Parameter(torch.ones(channels))
        self.weights = nn.Sequential(depthwise(channels, 5, 5), strips, mix)

    def forward(self, features: Tensor) -> Tensor:
        return features * self.weights(features)


class CoordinateAttention(nn.Module):
    """A weight for each row times a weight for each column, channel by channel."""

    def __init__(self, channels: int, with_maximum: bool = False) -> None:
        super().__init__()
        self.with_maximum, narrow = with_maximum, max(8, channels // 32)
        self.shared = conv(channels, narrow)
        self.of_rows, self.of_columns = nn.Conv2d(narrow, channels, 1), nn.Conv2d(narrow, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        rows, columns = (
            features.mean(axis, True) + features.amax(axis, True) if self.with_maximum else features.mean(axis, True)
            for axis in (3, 2)
        )
        both = self.shared(torch.cat([rows, columns.transpose(2, 3)], 2))
        rows, columns = both[:, :, : features.shape[2]], both[:, :, features.shape[2] :].transpose(2, 3)
        return features * self.of_rows(rows).sigmoid() * self.of_columns(columns).sigmoid()
