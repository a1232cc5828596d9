"""What the YOLO networks minimise. Each connected piece of film is one object."""

import math
from collections.abc import Callable

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from filmmap.mapping.outlines import LEAST_PIXELS
from filmmap.training.papers.yolo import BINS, FIRST_BIN, Predictions

type BoxLoss = Callable[[Tensor, Tensor, float], Tensor]
"""Found boxes, true boxes and the image's squared diagonal, to a loss for each pair."""

_CELLS_A_PIECE, _MASKS_A_PIECE = 8, 2
_WASSERSTEIN_SCALE_PX = 12.8
_TINY = 1e-7


def box_iou(found: Tensor, true: Tensor) -> Tensor:
    shared = (found[..., 2:].minimum(true[..., 2:]) - found[..., :2].maximum(true[..., :2])).clamp(min=0).prod(-1)
    return shared / (_sizes(found).prod(-1) + _sizes(true).prod(-1) - shared + _TINY)


def complete_iou_loss(found: Tensor, true: Tensor, _: float) -> Tensor:
    iou = box_iou(found, true)
    around = found[:, 2:].maximum(true[:, 2:]) - found[:, :2].minimum(true[:, :2])
    apart = (_centres(found) - _centres(true)).square().sum(1) / (around.square().sum(1) + _TINY)
    misshapen = (2 / math.pi * (torch.atan2(*_sizes(found).T) - torch.atan2(*_sizes(true).T))).square()
    return 1 - iou + apart + misshapen * (misshapen / (1 - iou + misshapen + _TINY)).detach()


def nm_iou_loss(found: Tensor, true: Tensor, diagonal_squared: float) -> Tensor:
    """Half normalised Wasserstein distance, half MPDIoU. The paper's equation 15, as printed, rewards a miss."""
    gaps = torch.cat([_centres(found) - _centres(true), (_sizes(found) - _sizes(true)) / 2], 1)
    wasserstein = torch.exp(-(gaps.square().sum(1) + _TINY).sqrt() / _WASSERSTEIN_SCALE_PX)
    point_distance_iou = box_iou(found, true) - (found - true).square().sum(1) / diagonal_squared
    return 1 - (wasserstein + point_distance_iou) / 2


def detection_loss(box_loss: BoxLoss, found: Predictions, film: Tensor, weights: Tensor) -> Tensor:
    boxes, wanted = found.boxes(), torch.zeros_like(found.logits)
    total = boxes.new_zeros(())
    for image, its_film in enumerate(film):
        true_boxes, true_masks = _pieces(its_film)
        if not len(true_boxes):
            continue
        piece, cell, quality, rank = _assign(found, boxes[image].detach(), found.logits[image].detach(), true_boxes)
        wanted[image, cell] = quality
        misplaced = box_loss(boxes[image, cell], true_boxes[piece], film.shape[1] ** 2 + film.shape[2] ** 2)
        total = total + quality @ (3 * misplaced + 0.75 * _sides_loss(found, image, cell, true_boxes[piece]))
        if found.coefficients is not None and found.prototypes is not None:
            best = rank < _MASKS_A_PIECE
            logits = torch.einsum("nc,chw->nhw", found.coefficients[image, cell[best]], found.prototypes[image])
            missed = _mask_loss(logits, true_masks, true_boxes, piece[best])
            total = total + 3 * _CELLS_A_PIECE / _MASKS_A_PIECE * quality[best] @ missed
    x, y = found.centres.long().T
    total = total + functional.binary_cross_entropy_with_logits(found.logits, wanted, weights[:, y, x], reduction="sum")
    return total / wanted.sum().clamp(min=_CELLS_A_PIECE)


def _pieces(film: Tensor) -> tuple[Tensor, Tensor]:
    count, labels, stats, _ = cv2.connectedComponentsWithStats((film > 0.5).cpu().numpy().astype(np.uint8))
    kept = np.arange(1, count)[stats[1:, 4] >= LEAST_PIXELS]
    boxes = np.hstack([stats[kept, :2], stats[kept, :2] + stats[kept, 2:4]])
    return torch.from_numpy(boxes).to(film), torch.from_numpy(labels == kept[:, None, None]).to(film)


def _assign(found: Predictions, boxes: Tensor, logits: Tensor, true: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Task-aligned: a piece goes to the cells on it that already score and box it best.

    Returns the piece, cell, target score and rank of each match.
    """
    reach = (_sizes(true) / 2).clamp(min=0.75 * float(found.strides.min()))
    near = ((found.centres - _centres(true)[:, None]).abs() <= reach[:, None]).all(2)
    iou = box_iou(boxes, true[:, None]).clamp(min=0.01) * near
    # A cell on two pieces serves the one that it boxes better.
    iou = iou * (torch.arange(len(true), device=true.device)[:, None] == iou.argmax(0))
    alignment, cells = (logits.sigmoid().clamp(min=1e-4).sqrt() * iou**3).topk(_CELLS_A_PIECE)
    quality = alignment / alignment[:, :1] * iou.amax(1, True).sqrt()
    piece, rank = alignment.nonzero(as_tuple=True)
    return piece, cells[piece, rank], quality[piece, rank], rank


def _sides_loss(found: Predictions, image: int, cell: Tensor, true: Tensor) -> Tensor:
    """Distribution focal loss: the two bins around each true distance share the target."""
    centres = found.centres[cell]
    distances = torch.cat([centres - true[:, :2], true[:, 2:] - centres], 1) / found.strides[cell]
    places = (distances - FIRST_BIN).clamp(0, BINS - 1)[..., None]
    target = (1 - (torch.arange(BINS, device=true.device) - places).abs()).clamp(min=0)
    return -(target * found.sides[image, cell].log_softmax(2)).sum(2).mean(1)


def _mask_loss(logits: Tensor, masks: Tensor, boxes: Tensor, piece: Tensor) -> Tensor:
    """Cross-entropy in and just around each box, since a mask is cut to its box when it is used."""
    stride = masks.shape[1] // logits.shape[1]
    y, x = ((torch.arange(side, device=boxes.device) + 0.5) * stride for side in logits.shape[1:])
    left, top, right, bottom = boxes[piece].T[..., None]
    rows, columns = (y > top - stride) & (y < bottom + stride), (x > left - stride) & (x < right + stride)
    inside = rows[:, :, None] & columns[:, None]
    target = functional.avg_pool2d(masks, stride)[piece]
    wrong = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    return (wrong * inside).sum((1, 2)) / inside.sum((1, 2))


def _sizes(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:] - boxes[..., :2]).clamp(min=1e-3)


def _centres(boxes: Tensor) -> Tensor:
    return (boxes[..., :2] + boxes[..., 2:]) / 2
