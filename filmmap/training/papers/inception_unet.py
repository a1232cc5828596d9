"""A U-Net with one inception block, or one convolution, where the original has two convolutions."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from filmmap.training.network import conv
from filmmap.training.papers.blocks import SideBySide, scoring


def inception(inputs: int, outputs: int) -> nn.Module:
    """Branches that see 1, 3 and 5 pixels across, then the 1x1 convolution that thins them."""
    half = outputs // 2
    branches = [
        conv(inputs, half),
        nn.Sequential(conv(inputs, half), conv(half, half, 3)),
        nn.Sequential(conv(inputs, half), conv(half, half, 3), conv(half, half, 3)),
    ]
    return nn.Sequential(SideBySide(branches), conv(3 * half, outputs))


class InceptionUNet(nn.Module):
    def __init__(self, widths: tuple[int, ...] = (16, 32, 64, 192, 416)) -> None:
        super().__init__()
        self.down = nn.ModuleList(inception(*pair) for pair in pairwise((3, *widths)))
        self.up = nn.ModuleList(nn.ConvTranspose2d(*pair, 2, 2) for pair in pairwise(widths[::-1]))
        self.merge = nn.ModuleList(conv(2 * width, width, 3) for width in widths[-2::-1])
        self.head = scoring(widths[0], -3)

    def forward(self, pixels: Tensor) -> Tensor:
        skips = [self.down[0](pixels - 0.5)]
        for block in self.down[1:]:
            skips.append(block(functional.max_pool2d(skips[-1], 2)))
        features = skips.pop()
        for up, merge in zip(self.up, self.merge, strict=True):
            features = merge(torch.cat([up(features), skips.pop()], 1))
        return self.head(features)
