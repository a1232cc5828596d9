"""Batches of crops for the training loop."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from filmmap.training.crops import CropMaker

_REMEMBERED = 600


@dataclass
class _NewCrops(Dataset):
    crops: CropMaker
    count: int
    seed: int

    def __getitem__(self, step: int) -> tuple[np.ndarray, ...]:
        # Seeded by the step, so that the number of workers changes nothing.
        self.crops.rng = np.random.default_rng([self.seed, step])
        return self.crops.batch(self.count)


class Batches:
    """Making a crop costs at least as much as learning from it, so each is used again later, turned or mirrored."""

    def __init__(self, crops: CropMaker, new_crops: int, reuses: int, seed: int) -> None:
        self._new, self._reuses = _NewCrops(crops, new_crops, seed), reuses
        self._earlier: deque[list[Tensor]] = deque(maxlen=_REMEMBERED)

    def of(self, steps: range, device: torch.device, workers: int) -> Iterator[list[Tensor]]:
        """Pixels, film and weights for each step. Workers copy the crop maker as it is now."""
        rng = np.random.default_rng([self._new.seed, steps.start, 1])
        pinned = device.type == "cuda"
        for new in DataLoader(self._new, batch_size=None, sampler=steps, num_workers=workers, pin_memory=pinned):
            self._earlier.append([layer.to(device, non_blocking=pinned) for layer in new])
            chosen = [self._earlier[index] for index in rng.integers(len(self._earlier), size=self._reuses)]
            symmetry = int(rng.integers(1, 8))
            yield [
                torch.cat([layer, _turned(torch.cat(earlier), symmetry)])
                for layer, *earlier in zip(self._earlier[-1], *chosen, strict=True)
            ]


def in_fours(crops: Tensor) -> Tensor:
    return torch.cat(torch.cat(crops.chunk(2), 1).chunk(2), 2)


def _turned(crops: Tensor, symmetry: int) -> Tensor:
    """One of a square's eight symmetries."""
    return (crops.transpose(1, 2) if symmetry >= 4 else crops).rot90(symmetry, (1, 2))
