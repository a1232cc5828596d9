"""RDT-Net: ResNet50, six Transformer layers on its last stage, and a decoder with skip connections."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from filmmap.training.network import IMAGENET_MEAN, IMAGENET_STD, conv
from filmmap.training.papers.blocks import CellLinear, Residual, SelfAttention, enlarged, scoring

PRETRAINED = "timm/resnet50.a1_in1k"
_DEPTHS = (3, 4, 6, 3)


class ResNetBlock(nn.Module):
    def __init__(self, inputs: int, narrow: int, stride: int) -> None:
        super().__init__()
        wide = 4 * narrow
        self.path = nn.Sequential(conv(inputs, narrow), conv(narrow, narrow, 3, stride), conv(narrow, wide, relu=False))
        self.shortcut = nn.Identity() if inputs == wide else conv(inputs, wide, 1, stride, relu=False)

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(self.path(features) + self.shortcut(features))


class CellNorm(nn.LayerNorm):
    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


def transformer_layer(channels: int) -> nn.Module:
    feed_forward = CellLinear(channels, 4 * channels), nn.GELU(), CellLinear(4 * channels, channels)
    return nn.Sequential(
        Residual(CellNorm(channels), SelfAttention(channels)), Residual(CellNorm(channels), *feed_forward)
    )


class RdtNet(nn.Module):
    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.stages = nn.ModuleList([conv(3, width, 7, 2)])
        skips = [width]
        for stage, depth in enumerate(_DEPTHS):
            narrow = width * 2**stage
            blocks = [ResNetBlock(skips[-1], narrow, 2 if stage else 1)]
            blocks += [ResNetBlock(4 * narrow, narrow, 1) for _ in range(depth - 1)]
            self.stages.append(nn.Sequential(*([] if stage else [nn.MaxPool2d(3, 2, 1)]), *blocks))
            skips.append(4 * narrow)
        channels = 12 * width
        self.embed = CellLinear(skips.pop(), channels)
        # A convolution encodes relative position, so tiles may be larger than the crops learnt from.
        self.position = Residual(nn.Conv2d(channels, channels, 3, padding=1, groups=channels))
        self.transformer = nn.Sequential(*(transformer_layer(channels) for _ in range(6)), CellNorm(channels))
        self.decoder = nn.ModuleList()
        for outputs in (4 * width, 2 * width, width, width // 2):
            self.decoder.append(nn.Sequential(conv(channels + skips.pop(), outputs, 3), conv(outputs, outputs, 3)))
            channels = outputs
        self.head = nn.Sequential(conv(channels, channels // 2, 3), scoring(channels // 2, -3))

    def forward(self, pixels: Tensor) -> Tensor:
        mean, deviation = (pixels.new_tensor(values).view(3, 1, 1) for values in (IMAGENET_MEAN, IMAGENET_STD))
        skips = [(pixels - mean) / deviation]
        for stage in self.stages:
            skips.append(stage(skips[-1]))
        features = self.transformer(self.position(self.embed(skips.pop())))
        for block in self.decoder:
            features = block(torch.cat([enlarged(features), skips.pop()], 1))
        return self.head(enlarged(features))

    def start_from_imagenet(self, weights: dict[str, Tensor]) -> None:
        """Copy the ResNet from PRETRAINED."""
        names = ["conv1", "bn1"]
        for stage, depth in enumerate(_DEPTHS, 1):
            for block in range(depth):
                parts = ["conv1", "bn1", "conv2", "bn2", "conv3", "bn3"]
                parts += [] if block else ["downsample.0", "downsample.1"]
                names += [f"layer{stage}.{block}.{part}" for part in parts]
        layers = [layer for layer in self.stages.modules() if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)]
        for name, layer in zip(names, layers, strict=True):
            layer.load_state_dict({key: weights[f"{name}.{key}"] for key in layer.state_dict()})
