"""Cotton-YOLO-Seg: YOLOv8s-seg with C2f_MSCBCA and SlimNeck, a head at stride 4, and one stage fewer."""

import torch
from torch import Tensor, nn

from filmmap.training.papers.blocks import (
    CrossStage,
    PyramidPooling,
    StripAttention,
    bottleneck,
    bypassed,
    conv,
    halving,
    squeeze,
)
from filmmap.training.papers.yolo import Neck, Yolo, two_convolutions


class Mscbca(nn.Module):
    """CBAM's channel and spatial attention, then strip attention without its longest kernel."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.of_channels, self.of_places = squeeze(channels, 16), nn.Conv2d(2, 1, 7, padding=3)
        self.strips = StripAttention(channels, (7, 11))

    def forward(self, features: Tensor) -> Tensor:
        by_channel = self.of_channels(features.mean((2, 3), True)) + self.of_channels(features.amax((2, 3), True))
        features = features * by_channel.sigmoid()
        by_place = self.of_places(torch.cat([features.mean(1, True), features.amax(1, True)], 1))
        return self.strips(features * by_place.sigmoid())


def c2f_mscbca(channels: int, depth: int) -> nn.Module:
    half = channels // 2
    units = [bottleneck(half, half) for _ in range(depth)]
    return CrossStage(channels, channels, half, *units[:-1], nn.Sequential(units[-1], Mscbca(half)))


class GsConv(nn.Module):
    """Half of the channels from a full convolution, half from a depthwise one of those, shuffled together."""

    def __init__(self, inputs: int, outputs: int, size: int = 1, stride: int = 1) -> None:
        super().__init__()
        half = outputs // 2
        self.full, self.cheap = conv(inputs, half, size, stride), conv(half, half, 5, groups=half)

    def forward(self, features: Tensor) -> Tensor:
        full = self.full(features)
        return torch.stack([full, self.cheap(full)], 2).flatten(1, 2)


class GsBottleneck(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.path = nn.Sequential(GsConv(channels, channels), GsConv(channels, channels, 3))
        self.shortcut = conv(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        return self.path(features) + self.shortcut(features)


def vov_gscsp(inputs: int, outputs: int) -> nn.Module:
    return bypassed(inputs, outputs, GsBottleneck(outputs // 2))


def cotton_yolo_seg() -> Yolo:
    backbone = [
        nn.Sequential(halving(3, 32), halving(32, 64), c2f_mscbca(64, 1)),
        nn.Sequential(halving(64, 128), c2f_mscbca(128, 2)),
        nn.Sequential(halving(128, 384), c2f_mscbca(384, 1), PyramidPooling(384)),
    ]
    widths = 64, 128, 384
    neck = Neck(widths, widths, vov_gscsp, lambda inputs, outputs: GsConv(inputs, outputs, 3, 2))
    return Yolo(backbone, neck, widths, two_convolutions, two_convolutions, masks=True)
