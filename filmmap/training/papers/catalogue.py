"""Each `--arch`: its network, and how it is trained."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import nn

from filmmap.training.loop import Loss, Recipe, pixel_loss
from filmmap.training.papers import rdt_net
from filmmap.training.papers.cotton_yolo_seg import cotton_yolo_seg
from filmmap.training.papers.detection_loss import complete_iou_loss, detection_loss, nm_iou_loss
from filmmap.training.papers.inception_unet import InceptionUNet
from filmmap.training.papers.rse_yolo_seg import rse_yolo_seg
from filmmap.training.papers.yolo_egasf import yolo_egasf
from filmmap.training.pretrained import pretrained_weights


@dataclass(frozen=True)
class Architecture:
    build: Callable[[], nn.Module]
    loss: Loss
    learning_rate: float
    pretrained: str | None = None

    def untrained(self, seed: int) -> nn.Module:
        torch.manual_seed(seed)
        network = self.build()
        if self.pretrained:
            network.start_from_imagenet(pretrained_weights(self.pretrained))  # type: ignore[operator]
        return network

    def recipe(self, steps: int, seed: int, bfloat16: bool = False) -> Recipe:
        """Small batches and no mining: on a CPU, these networks cost many times what the shipped one does."""
        return Recipe(steps, self.learning_rate, seed, bfloat16, new_crops=4, mosaic=True, mine=False, most_gradient=10)


ARCHITECTURES = {
    "inception-unet": Architecture(InceptionUNet, pixel_loss, 4e-3),
    "rdt-net": Architecture(rdt_net.RdtNet, pixel_loss, 1e-3, rdt_net.PRETRAINED),
    "yolo-egasf": Architecture(yolo_egasf, partial(detection_loss, complete_iou_loss), 2e-3),
    "rse-yolo-seg": Architecture(rse_yolo_seg, partial(detection_loss, nm_iou_loss), 2e-3),
    "cotton-yolo-seg": Architecture(cotton_yolo_seg, partial(detection_loss, complete_iou_loss), 2e-3),
}
