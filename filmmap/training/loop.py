"""The training loop: Dice and cross-entropy, averaged weights, hard-negative mining and checkpoints."""

import math
from collections import deque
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
from filmmap.training.crops import CropMaker

_REPLAY_BATCHES = 600
_AVERAGE_EVERY = 8
_CHECKPOINTS = 13

Loss = Callable[[Any, Tensor, Tensor], Tensor]
"""A network's output, each pixel's share of film and its weight, to what is minimised."""


@dataclass(frozen=True)
class Recipe:
    steps: int
    learning_rate: float
    seed: int = 0
    bfloat16: bool = False
    new_crops: int = 12
    """A batch is these, and as many earlier ones."""
    mosaic: bool = False
    """Join the crops in fours, for networks that look further than one crop."""
    mine: bool = True
    """At each checkpoint, look for false alarms to crop around."""
    most_gradient: float | None = None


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
) -> nn.Module:
    """Train `network`, going on from `checkpoint` if it exists, and return its averaged weights on the CPU."""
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
        crops.rng = np.random.default_rng([recipe.seed, done])

    replay: deque[tuple[np.ndarray, ...]] = deque(maxlen=_REPLAY_BATCHES)
    for step in range(done + 1, recipe.steps + 1):
        # Making a crop costs as much as learning from it, so each is used again later, transposed.
        replay.append(crops.batch(recipe.new_crops))
        earlier = replay[crops.rng.integers(len(replay))]
        batch = (np.concatenate([new, old.swapaxes(1, 2)]) for new, old in zip(replay[-1], earlier, strict=True))
        pixels, film, weights = (
            torch.from_numpy(_in_fours(layer) if recipe.mosaic else layer).to(device) for layer in batch
        )
        warmed = step / min(300, recipe.steps / 10)
        for group in optimiser.param_groups:
            group["lr"] = recipe.learning_rate * min(warmed, (1 + math.cos(math.pi * step / recipe.steps)) / 2)
        with torch.autocast(device.type, torch.bfloat16, enabled=recipe.bfloat16):
            output = network(pixels.permute(0, 3, 1, 2) / 255)
        optimiser.zero_grad()
        loss(output, film, weights).backward()
        if recipe.most_gradient:
            nn.utils.clip_grad_norm_(network.parameters(), recipe.most_gradient, foreach=True)
        optimiser.step()
        if step % _AVERAGE_EVERY == 0 or step == recipe.steps:
            averaged.update_parameters(network)
        if step % math.ceil(recipe.steps / _CHECKPOINTS) == 0 or step == recipe.steps:
            unfinished = checkpoint.with_suffix(".part")
            torch.save({"step": step} | {name: part.state_dict() for name, part in parts.items()}, unfinished)
            unfinished.replace(checkpoint)
            at_checkpoint(averaged.module)
            if recipe.mine:
                _mine_false_alarms(averaged.module, crops)
        report("Training", step, recipe.steps)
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


def _in_fours(crops: np.ndarray) -> np.ndarray:
    return np.concatenate(np.split(np.concatenate(np.split(crops, 2), axis=1), 2), axis=2)


def _mine_false_alarms(network: nn.Module, crops: CropMaker) -> None:
    for ground, _ in crops.grounds:
        suspect = film_logits(network, crops.resolution_mm, ground.photo.pixels, ground.photo.gsd_mm) > -1.5
        ground.false_alarms = np.argwhere(suspect & (ground.photo.labels == GROUND) & ground.far_from_film)[::3, ::-1]
