"""YOLO-EGASF: YOLO11n with EMSE, GLoCA, the ASF neck and a head at stride 4. Boxes only."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from filmmap.training.papers.blocks import CoordinateAttention, SideBySide, conv, enlarged, halving, squeeze
from filmmap.training.papers.yolo import Neck, Yolo, c3k2, nested_c3k2, two_convolutions, two_separable, yolo11_backbone


class SobelEdges(nn.Module):
    kernels: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        across = torch.outer(torch.tensor([1.0, 2, 1]), torch.tensor([-1.0, 0, 1])) / 8
        self.register_buffer("kernels", torch.stack([across, across.T])[:, None].repeat_interleave(channels, 0))

    def forward(self, features: Tensor) -> Tensor:
        across, down = (functional.conv2d(features, k, padding=1, groups=len(k)) for k in self.kernels.chunk(2))
        return across.abs() + down.abs()


class Emse(nn.Module):
    """Texture, context and edges side by side, weighted by channel and added to the input."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        quarter = channels // 4
        dilated = nn.Conv2d(quarter, quarter, 3, padding=3, dilation=3, bias=False)
        branches = [
            nn.Sequential(conv(quarter, quarter, 3, groups=quarter), conv(quarter, 2 * quarter)),
            nn.Sequential(dilated, nn.BatchNorm2d(quarter), nn.SiLU()),
            nn.Sequential(SobelEdges(quarter), conv(quarter, quarter)),
        ]
        self.branches, self.weights = nn.Sequential(conv(channels, quarter), SideBySide(branches)), squeeze(channels)

    def forward(self, features: Tensor) -> Tensor:
        found = self.branches(features)
        return features + found * self.weights(found.mean((2, 3), True)).sigmoid()


class Gloca(nn.Module):
    """A learnt blend of coordinate attention, on mean and maximum, with attention from a pinwheel of strips."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        quarter = channels // 4
        blades = [((2, 0, 0, 0), (1, 3)), ((0, 2, 0, 0), (1, 3)), ((0, 0, 2, 0), (3, 1)), ((0, 0, 0, 2), (3, 1))]
        pinwheel = SideBySide(
            nn.Sequential(nn.ZeroPad2d(pad), nn.Conv2d(quarter, quarter, size)) for pad, size in blades
        )
        self.local = nn.Sequential(conv(channels, quarter), pinwheel, nn.SiLU(), nn.Conv2d(channels, channels, 1))
        self.coordinates = CoordinateAttention(channels, with_maximum=True)
        self.blend = nn.Parameter(torch.zeros(2))

    def forward(self, features: Tensor) -> Tensor:
        far, near = self.blend.softmax(0)
        return far * self.coordinates(features) + near * self.local(features).sigmoid() * features


class AsfNeck(nn.Module):
    """Path aggregation, with triple feature encoding (TFE) before it and scale sequence fusion (SSFF) after."""

    def __init__(self, inputs: tuple[int, ...], outputs: tuple[int, ...]) -> None:
        super().__init__()
        # A middle level gains the finer one here, and the coarser one as the path descends.
        tripled = [inputs[0], inputs[0] + inputs[1], inputs[1] + inputs[2], inputs[3]]
        self.path = Neck(tripled, outputs, c3k2, halving, nested_c3k2)
        self.scales = nn.ModuleList(conv(width, outputs[0]) for width in inputs[1:])
        self.scale_weights = nn.Parameter(torch.zeros(len(self.scales)))

    def forward(self, stages: list[Tensor]) -> list[Tensor]:
        finer = [functional.max_pool2d(stage, 2) + functional.avg_pool2d(stage, 2) for stage in stages[:2]]
        middle = [torch.cat(pair, 1) for pair in zip(finer, stages[1:3], strict=True)]
        levels = self.path([stages[0], *middle, stages[3]])
        for n, (scale, weight) in enumerate(zip(self.scales, self.scale_weights.softmax(0), strict=True), 1):
            levels[0] = levels[0] + enlarged(weight * scale(stages[n]), 2**n)
        return levels


def yolo_egasf() -> Yolo:
    backbone = yolo11_backbone(
        halving,
        lambda inputs, outputs: nn.Sequential(c3k2(inputs, outputs, outputs // 4), Emse(outputs)),
        lambda inputs, outputs: nn.Sequential(nested_c3k2(inputs, outputs), Gloca(outputs)),
    )
    widths = 32, 64, 128, 256
    return Yolo(backbone, AsfNeck((64, 128, 128, 256), widths), widths, two_convolutions, two_separable, masks=False)
