"""The training loop: Dice and cross-entropy, averaged weights, hard-negative mining and checkpoints."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from filmmap.labels.example import GROUND
from filmmap.mapping.finding import at_working_size
from filmmap.progress import Report
from filmmap.training.batches import Batches, in_fours
from filmmap.training.crops import CropMaker

_AVERAGE_EVERY = 8
_CHECKPOINTS = 10

type Loss = Callable[[Any, Tensor, Tensor], Tensor]
"""A network's output, each pixel's share of film and its weight, to what is minimised."""


@dataclass(frozen=True)
class Recipe:
    steps: int
    learning_rate: float
    seed: int = 0
    bfloat16: bool = False
    new_crops: int = 12
    reuses: int = 1
    """A batch is the new crops, and this many times as many earlier ones."""
    mosaic: bool = False
    """Join the crops in fours, for networks that look further than one crop."""
    mine: bool = True
    """At each checkpoint, look for false alarms to crop around."""
    most_gradient: float | None = None

    def rate_at(self, step: int) -> float:
        warmed = step / min(300, self.steps / 10)
        return self.learning_rate * min(warmed, (1 + math.cos(math.pi * step / self.steps)) / 2)


def pixel_loss(logits: Tensor, film: Tensor, weights: Tensor) -> Tensor:
    return dice_cross_entropy(logits[:, 0].float(), film, weights)


def fit(
    network: nn.Module,
    crops: CropMaker,
    recipe: Recipe,
    checkpoint: Path,
    report: Report,
    at_checkpoint: Callable[[nn.Module], None] = lambda _: None,
    loss: Loss = pixel_loss,
    workers: int = 0,
) -> nn.Module:
    """Train `network`, going on from `checkpoint` if it exists, and return its averaged weights on the CPU.

    `workers` processes make the crops, to keep up with a GPU.
    """
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    network = network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    memory = min(100, max(1, recipe.steps / _AVERAGE_EVERY / 10))
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(1 - 1 / memory), use_buffers=True)
    optimiser = torch.optim.AdamW(network.parameters(), recipe.learning_rate, weight_decay=0.03, fused=True)
    parts: dict[str, nn.Module | torch.optim.Optimizer] = {
        "network": network,
        "averaged": averaged,
        "optimiser": optimiser,
    }
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        done = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    batches = Batches(crops, recipe.new_crops, recipe.reuses, recipe.seed)
    interval = math.ceil(recipe.steps / _CHECKPOINTS)
    for first in range(done + 1, recipe.steps + 1, interval):
        steps = range(first, min(first + interval, recipe.steps + 1))
        if recipe.mine and first > 1:
            _mine_false_alarms(averaged.module, crops)
        for step, batch in zip(steps, batches.of(steps, device, workers), strict=True):
            pixels, film, weights = map(in_fours, batch) if recipe.mosaic else batch
            for group in optimiser.param_groups:
                group["lr"] = recipe.rate_at(step)
            with torch.autocast(device.type, torch.bfloat16, enabled=recipe.bfloat16):
                output = network(pixels.permute(0, 3, 1, 2) / 255)
            optimiser.zero_grad()
            loss(output, film, weights).backward()
            if recipe.most_gradient:
                nn.utils.clip_grad_norm_(network.parameters(), recipe.most_gradient, foreach=True)
            optimiser.step()
            if step % _AVERAGE_EVERY == 0 or step == recipe.steps:
                averaged.update_parameters(network)
            report("Training", step, recipe.steps)
        unfinished = checkpoint.with_suffix(".part")
        torch.save({"step": steps[-1]} | {name: part.state_dict() for name, part in parts.items()}, unfinished)
        unfinished.replace(checkpoint)
        at_checkpoint(averaged.module)
    return averaged.module.cpu().eval()


def dice_cross_entropy(logits: Tensor, film: Tensor, weights: Tensor) -> Tensor:
    """Dice is taken crop by crop, so that a few false pixels on clean ground cost a lot."""
    cross_entropy = functional.binary_cross_entropy_with_logits(logits, film, weights)
    found, film = logits.sigmoid() * weights, film * weights
    dice = (2 * (found * film).sum((1, 2)) + 30) / ((found + film).sum((1, 2)) + 30)
    return 3 * cross_entropy + 1 - dice.mean()


@torch.no_grad()
def film_logits(network: nn.Module, resolution_mm: float, pixels: np.ndarray, gsd_mm: float) -> np.ndarray:
    reduced = at_working_size(pixels, gsd_mm, resolution_mm)
    height, width = reduced.shape[:2]
    padded = cv2.copyMakeBorder(reduced, 0, -height % 32, 0, -width % 32, cv2.BORDER_REFLECT)
    batch = torch.from_numpy(padded)[None].permute(0, 3, 1, 2).to(next(network.parameters()).device) / 255
    return cv2.resize(network.eval()(batch)[0, 0, :height, :width].cpu().numpy(), pixels.shape[1::-1])


def _mine_false_alarms(network: nn.Module, crops: CropMaker) -> None:
    for ground, _ in crops.grounds:
        suspect = film_logits(network, crops.resolution_mm, ground.photo.pixels, ground.photo.gsd_mm) > -1.5
        ground.false_alarms = np.argwhere(suspect & (ground.photo.labels == GROUND) & ground.far_from_film)[::3, ::-1]
