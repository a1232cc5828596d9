"""The shipped network: a thinned ImageNet MobileNetV4 trunk and a light decoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional

PRETRAINED = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class WideDepthwise(nn.Conv2d):
    """In bfloat16, the gradient of a 5x5 depthwise convolution alone costs more than the rest of the network."""

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(features.float())


def conv(
    inputs: int, outputs: int, size: int = 1, stride: int = 1, groups: int = 1, relu: bool = True
) -> nn.Sequential:
    kind = WideDepthwise if groups > 1 and size > 3 else nn.Conv2d
    layers = [kind(inputs, outputs, size, stride, size // 2, groups=groups, bias=False), nn.BatchNorm2d(outputs)]
    return nn.Sequential(*layers, *([nn.ReLU(inplace=True)] if relu else []))


class Bottleneck(nn.Sequential):
    def __init__(self, channels: int) -> None:
        wide = 2 * channels
        super().__init__(conv(channels, wide), conv(wide, wide, 3, groups=wide), conv(wide, channels, relu=False))

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


class FilmNet(nn.Module):
    """RGB in 0-1 to a film logit for each pixel. Sides must be multiples of 16.

    Nothing runs above a quarter of the resolution but the stem: the head predicts 4x4 pixels at a time.
    The stem's weights and batch norm do the standardising, which saves two passes over the pixels.
    """

    def __init__(self) -> None:
        super().__init__()
        self.to_quarter = nn.Sequential(conv(3, 16, 3, 2), conv(16, 32, 3, 2), conv(32, 32))
        self.to_eighth = nn.Sequential(conv(32, 64, 3, 2), conv(64, 64))
        self.to_sixteenth = nn.Sequential(
            conv(64, 64, 5, groups=64, relu=False),
            conv(64, 128),
            conv(128, 128, 5, 2, groups=128),
            conv(128, 96, relu=False),
            *(Bottleneck(96) for _ in range(4)),
        )
        self.from_sixteenth = conv(96, 32, relu=False)
        self.from_eighth = conv(64, 32, relu=False)
        self.from_quarter = conv(32, 16, relu=False)
        self.mix = nn.Sequential(conv(32, 32, 3, groups=32), conv(32, 16, relu=False))
        self.refine = conv(16, 16, 3, groups=16)
        self.head = nn.Conv2d(16, 16, 1)
        assert self.head.bias is not None
        nn.init.constant_(self.head.bias, -3)

    def forward(self, pixels: Tensor) -> Tensor:
        quarter = self.to_quarter(pixels)
        eighth = self.to_eighth(quarter)
        context = self.from_sixteenth(self.to_sixteenth(eighth))
        context = self.mix(functional.relu(self.from_eighth(eighth) + functional.interpolate(context, scale_factor=2)))
        detail = functional.relu(self.from_quarter(quarter) + functional.interpolate(context, scale_factor=2))
        return functional.pixel_shuffle(self.head(self.refine(detail)), 4)

    def start_from_imagenet(self, weights: dict[str, Tensor]) -> None:
        """Copy the trunk from PRETRAINED, keeping the most used channels where ours is thinner."""
        names = ["conv_stem", "blocks.0.0.conv", "blocks.0.1.conv", "blocks.1.0.conv", "blocks.1.1.conv"]
        names += [f"blocks.2.0.{part}.conv" for part in ("dw_start", "pw_exp", "dw_mid", "pw_proj")]
        names += [f"blocks.2.{block}.{part}.conv" for block in range(1, 5) for part in ("pw_exp", "dw_mid", "pw_proj")]
        trunk = nn.Sequential(self.to_quarter, self.to_eighth, self.to_sixteenth)
        convolutions = [module for module in trunk.modules() if isinstance(module, nn.Conv2d)]
        norms = [module for module in trunk.modules() if isinstance(module, nn.BatchNorm2d)]
        kept = torch.arange(3)
        for position, (name, convolution, norm) in enumerate(zip(names, convolutions, norms, strict=True)):
            kernel = weights[f"{name}.weight"]
            norm_name = "bn1" if position == 0 else name.removesuffix("conv") + ("bn" if "w_" in name else "bn1")
            if convolution.groups == 1:
                kernel, kept = kernel[:, kept], torch.arange(len(kernel))
            if len(kept) > convolution.out_channels:
                reader = next(weights[f"{later}.weight"] for later in names[position + 1 :] if ".dw_" not in later)
                use = weights[f"{norm_name}.weight"].abs() * reader.square().sum((0, 2, 3)).sqrt()
                kept = use.topk(convolution.out_channels).indices.sort().values
            convolution.weight.data.copy_(kernel[kept])
            norm.weight.data.copy_(weights[f"{norm_name}.weight"][kept])
            norm.bias.data.copy_(weights[f"{norm_name}.bias"][kept])
        convolutions[0].weight.data /= torch.tensor(IMAGENET_STD).view(3, 1, 1)
