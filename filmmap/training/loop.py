"""The training loop: Dice and cross-entropy, averaged weights, hard-negative mining and checkpoints."""

import logging
import math
from collections import deque
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from filmmap.training.crops import CropMaker
from filmmap.training.image_sets import GROUND, Split
from filmmap.training.scoring import score

log = logging.getLogger(__name__)

_NEW_CROPS = 12
_REPLAY_BATCHES = 600
_CHECKPOINT_STEPS = 2500


@dataclass(frozen=True)
class Recipe:
    steps: int = 40_000
    learning_rate: float = 4e-3
    resolution_mm: float = 3.0
    splits: tuple[Split, ...] = ("train",)
    seed: int = 0
    bfloat16: bool = False


def fit(network: nn.Module, root: Path, recipe: Recipe, checkpoint: Path) -> nn.Module:
    """Train `network`, going on from `checkpoint` if it exists, and return its averaged weights."""
    network = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.99), use_buffers=True)
    optimiser = torch.optim.AdamW(network.parameters(), recipe.learning_rate, weight_decay=0.03, fused=True)
    parts: dict[str, nn.Module | torch.optim.Optimizer] = {
        "network": network,
        "averaged": averaged,
        "optimiser": optimiser,
    }
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        done = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    if done >= recipe.steps:
        return averaged.module.eval()

    maker = CropMaker(root, recipe.splits, recipe.resolution_mm, recipe.seed + done)
    detect = partial(detect_film, averaged.module, recipe.resolution_mm)
    replay: deque[tuple[np.ndarray, ...]] = deque(maxlen=_REPLAY_BATCHES)
    for step in range(done + 1, recipe.steps + 1):
        # Making a crop costs as much as learning from it, so each is used again later, transposed.
        replay.append(maker.batch(_NEW_CROPS))
        earlier = replay[maker.rng.integers(len(replay))]
        batch = [np.concatenate([new, old.swapaxes(1, 2)]) for new, old in zip(replay[-1], earlier, strict=True)]
        pixels, film, weights = map(torch.from_numpy, batch)
        for group in optimiser.param_groups:
            group["lr"] = recipe.learning_rate * min(step / 300, (1 + math.cos(math.pi * step / recipe.steps)) / 2)
        with torch.autocast("cpu", torch.bfloat16, enabled=recipe.bfloat16):
            logits = network(pixels.permute(0, 3, 1, 2) / 255)
        optimiser.zero_grad()
        dice_cross_entropy(logits[:, 0].float(), film, weights).backward()
        optimiser.step()
        if step % 8 == 0:
            averaged.update_parameters(network)
        if step % _CHECKPOINT_STEPS == 0 or step == recipe.steps:
            unfinished = checkpoint.with_suffix(".part")
            torch.save({"step": step} | {name: part.state_dict() for name, part in parts.items()}, unfinished)
            unfinished.replace(checkpoint)
            log.info(
                "step %d: %s",
                step,
                {name: round(value, 3) for name, value in score(detect, root, "validation").items()},
            )
            for ground in maker.grounds:
                wrong = detect(ground.photo.pixels, ground.photo.gsd_mm, least_logit=-1.5) & (
                    ground.photo.labels == GROUND
                )
                ground.false_alarms = np.argwhere(wrong & ground.far_from_film)[::3, ::-1]
    return averaged.module.eval()


def dice_cross_entropy(logits: Tensor, film: Tensor, weights: Tensor) -> Tensor:
    """Dice is taken crop by crop, so that a few false pixels on clean ground cost a lot."""
    cross_entropy = functional.binary_cross_entropy_with_logits(logits, film, weights)
    found, film = logits.sigmoid() * weights, film * weights
    dice = (2 * (found * film).sum((1, 2)) + 30) / ((found + film).sum((1, 2)) + 30)
    return 3 * cross_entropy + 1 - dice.mean()


@torch.no_grad()
def detect_film(
    network: nn.Module, resolution_mm: float, pixels: np.ndarray, gsd_mm: float, least_logit: float = 0
) -> np.ndarray:
    scale = min(1, gsd_mm / resolution_mm)
    reduced = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    height, width = reduced.shape[:2]
    padded = cv2.copyMakeBorder(reduced, 0, -height % 16, 0, -width % 16, cv2.BORDER_REFLECT)
    logits = network.eval()(torch.from_numpy(padded)[None].permute(0, 3, 1, 2) / 255)[0, 0, :height, :width]
    return cv2.resize(logits.numpy(), pixels.shape[1::-1]) > least_logit
