"""The one YOLO trunk: a backbone, a neck that runs down and up the pyramid, and an anchor-free head."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from filmmap.training.papers.blocks import (
    Block,
    CrossStage,
    PyramidPooling,
    Residual,
    SelfAttention,
    bottleneck,
    bypassed,
    conv,
    enlarged,
    halving,
    scoring,
)

BINS = 16
"""Each side of a box is a distribution over this many distances from its cell, in cells."""
FIRST_BIN = -1
"""A piece smaller than a cell may lie wholly to one side of the cell's centre."""
PROTOTYPES = 32


class Predictions(NamedTuple):
    """For each cell of every level."""

    centres: Tensor
    """(cells, 2), in pixels."""
    strides: Tensor
    """(cells, 1)"""
    sides: Tensor
    """(batch, cells, 4, BINS) logits."""
    logits: Tensor
    """(batch, cells)"""
    coefficients: Tensor | None
    """(batch, cells, PROTOTYPES)"""
    prototypes: Tensor | None

    def boxes(self) -> Tensor:
        """Left, top, right and bottom, in pixels."""
        distances = self.sides.softmax(3) @ (torch.arange(BINS).to(self.sides) + FIRST_BIN) * self.strides
        return torch.cat([self.centres - distances[..., :2], self.centres + distances[..., 2:]], 2)


def c3k2(inputs: int, outputs: int, half: int | None = None) -> nn.Module:
    half = half or outputs // 2
    return CrossStage(inputs, outputs, half, bottleneck(half, half // 2))


def nested_c3k2(inputs: int, outputs: int, unit: Callable[[int], nn.Module] = lambda n: bottleneck(n, n)) -> nn.Module:
    half = outputs // 2
    return CrossStage(inputs, outputs, half, bypassed(half, half, unit(half // 2), unit(half // 2)))


def yolo11_backbone(down: Block, shallow: Block, deep: Block, *last: nn.Module) -> list[nn.Module]:
    """The nano size: stages that end at strides 4, 8, 16 and 32, with 64, 128, 128 and 256 channels."""
    attention = nn.Sequential(Residual(SelfAttention(128)), Residual(conv(128, 256), nn.Conv2d(256, 128, 1)))
    top = PyramidPooling(256), CrossStage(256, 256, 128, attention)
    return [
        nn.Sequential(halving(3, 16), down(16, 32), shallow(32, 64)),
        nn.Sequential(down(64, 64), shallow(64, 128)),
        nn.Sequential(down(128, 128), deep(128, 128)),
        nn.Sequential(down(128, 256), deep(256, 256), *top, *last),
    ]


class Neck(nn.Module):
    """Path aggregation. Levels run from fine to coarse, each half the size of the one before."""

    def __init__(
        self, inputs: Sequence[int], outputs: Sequence[int], fuse: Block, down: Block, last: Block | None = None
    ) -> None:
        super().__init__()
        above = [*outputs[1:-1], inputs[-1]]
        self.descend = nn.ModuleList(fuse(inputs[n] + above[n], outputs[n]) for n in range(len(above)))
        self.shrink = nn.ModuleList(down(width, width) for width in outputs[:-1])
        fusers = [*[fuse] * (len(above) - 1), last or fuse]
        self.ascend = nn.ModuleList(fusers[n](outputs[n] + above[n], outputs[n + 1]) for n in range(len(above)))

    def forward(self, levels: list[Tensor]) -> list[Tensor]:
        levels = list(levels)
        for n in reversed(range(len(self.descend))):
            levels[n] = self.descend[n](torch.cat([levels[n], enlarged(levels[n + 1])], 1))
        for n, (shrink, ascend) in enumerate(zip(self.shrink, self.ascend, strict=True)):
            levels[n + 1] = ascend(torch.cat([shrink(levels[n]), levels[n + 1]], 1))
        return levels


def two_convolutions(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(conv(inputs, outputs, 3), conv(outputs, outputs, 3))


def two_separable(inputs: int, outputs: int) -> nn.Module:
    pairs = pairwise((inputs, outputs, outputs))
    return nn.Sequential(*(nn.Sequential(conv(wide, wide, 3, groups=wide), conv(wide, out)) for wide, out in pairs))


class Yolo(nn.Module):
    """RGB in 0-1 to Predictions of one class. Sides must be multiples of 32."""

    def __init__(
        self,
        backbone: Sequence[nn.Module],
        neck: nn.Module,
        widths: Sequence[int],
        box_branch: Block,
        class_branch: Block,
        masks: bool,
    ) -> None:
        """The neck reads every stage of the backbone that it has a use for, and gives levels of `widths` channels."""
        super().__init__()
        self.backbone, self.neck = nn.ModuleList(backbone), neck
        self.sides = nn.ModuleList(nn.Sequential(box_branch(n, 64), _sides_layer(64)) for n in widths)
        self.logits = nn.ModuleList(nn.Sequential(class_branch(n, 64), scoring(64, -5)) for n in widths)
        self.coefficients = nn.ModuleList(
            nn.Sequential(two_convolutions(n, PROTOTYPES), nn.Conv2d(PROTOTYPES, PROTOTYPES, 1))
            for n in (widths if masks else ())
        )
        self.prototypes = _prototypes(widths[0], 64) if masks else None

    def forward(self, pixels: Tensor) -> Predictions:
        stages = [pixels - 0.5]
        for stage in self.backbone:
            stages.append(stage(stages[-1]))
        levels = self.neck(stages[-len(self.sides) :])

        def by_cell(branches: nn.ModuleList) -> Tensor:
            flat = [branch(level).flatten(2) for branch, level in zip(branches, levels, strict=True)]
            return torch.cat(flat, 2).transpose(1, 2).float()

        cells = torch.cat([_cells(*map(int, (*level.shape[2:], pixels.shape[2]))) for level in levels]).to(
            pixels.device
        )
        sides = by_cell(self.sides)
        return Predictions(
            cells[:, :2],
            cells[:, 2:],
            sides.reshape(len(sides), -1, 4, BINS),
            by_cell(self.logits)[..., 0],
            by_cell(self.coefficients) if self.prototypes else None,
            self.prototypes(levels[0]).float() if self.prototypes else None,
        )


def _cells(rows: int, columns: int, height: int) -> Tensor:
    """The x and y of each cell's centre, and its stride."""
    y, x = torch.meshgrid(torch.arange(rows) + 0.5, torch.arange(columns) + 0.5, indexing="ij")
    return torch.stack([x, y, torch.ones_like(x)], 2).reshape(-1, 3) * (height / rows)


def _sides_layer(inputs: int) -> nn.Module:
    """Boxes start about two cells across, as most pieces are."""
    layer = nn.Conv2d(inputs, 4 * BINS, 1)
    layer.bias = nn.Parameter(-(torch.arange(BINS) + FIRST_BIN - 1.0).abs().clamp(max=6).repeat(4))
    return layer


def _prototypes(inputs: int, width: int) -> nn.Sequential:
    return nn.Sequential(
        conv(inputs, width, 3), nn.ConvTranspose2d(width, width, 2, 2), conv(width, width, 3), conv(width, PROTOTYPES)
    )
