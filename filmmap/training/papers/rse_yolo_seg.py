"""RSE-YOLO-Seg: YOLO11n-seg with C3K2_PKI, SegNeXt attention, RFCAConv and the efficient head."""

from torch import nn

from filmmap.training.papers.blocks import (
    CoordinateAttention,
    CrossStage,
    Residual,
    StripAttention,
    Summed,
    conv,
    depthwise,
)
from filmmap.training.papers.yolo import Neck, Yolo, c3k2, nested_c3k2, yolo11_backbone


def rfca_conv(inputs: int, outputs: int) -> nn.Module:
    """Halves the size. Each 3x3 receptive field gets pixels of its own, so attention can weigh them apart."""
    return nn.Sequential(
        conv(inputs, 9 * inputs, 3, 2, groups=inputs),
        nn.PixelShuffle(3),
        CoordinateAttention(inputs),
        nn.Conv2d(inputs, outputs, 3, 3, bias=False),
        nn.BatchNorm2d(outputs),
        nn.SiLU(),
    )


def pki_bottleneck(channels: int) -> nn.Module:
    kernels = Summed(depthwise(channels, size, size) for size in (5, 7, 9, 11))
    return Residual(conv(channels, channels), depthwise(channels, 3, 3), kernels, conv(channels, channels))


def efficient_branch(inputs: int, outputs: int) -> nn.Module:
    """Two modules of two 3x3 convolutions. Only grouped ones make the head smaller, as the paper's is."""
    groups = outputs // 16
    later = (conv(outputs, outputs, 3, groups=groups) for _ in range(3))
    return nn.Sequential(conv(inputs, outputs, 3, groups=groups), *later)


def rse_yolo_seg() -> Yolo:
    backbone = yolo11_backbone(
        rfca_conv,
        lambda inputs, outputs: CrossStage(inputs, outputs, outputs // 4, pki_bottleneck(outputs // 4)),
        lambda inputs, outputs: nested_c3k2(inputs, outputs, pki_bottleneck),
        StripAttention(256, (7, 11, 21)),
    )
    widths = 64, 128, 256
    neck = Neck((128, 128, 256), widths, c3k2, rfca_conv, nested_c3k2)
    return Yolo(backbone, neck, widths, efficient_branch, efficient_branch, masks=True)
