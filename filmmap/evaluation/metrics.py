"""Scores from pixel counts, with intervals from resampling whole photos."""

import warnings

import numpy as np

_RESAMPLES = 1000


def pixel_scores(counts: np.ndarray, has_outlines: np.ndarray) -> dict[str, float]:
    """`counts` has a row for each photo: hits, false alarms, misses and the rest. A score may be NaN."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        each = counts[has_outlines & counts.any(axis=1)].astype(float)
        hits, false_alarms, misses, rest = each.sum(axis=0)
        true, found = (100 * (each[:, 0] + each[:, column]) / each.sum(axis=1) for column in (2, 1))
        any_film = 1 if hits + misses else np.nan
        film_iou = any_film * hits / (hits + false_alarms + misses)
        recall = hits / (hits + misses)
        scores = {
            "film_iou": 100 * np.mean((each[:, 0] / each[:, :3].sum(axis=1))[true > 0]),
            "film_iou_pooled": 100 * film_iou,
            "miou": 50 * (film_iou + rest / (rest + false_alarms + misses)),
            "f1": 100 * 2 * film_iou / (1 + film_iou),
            "precision": 100 * any_film * hits / (hits + false_alarms),
            "recall": 100 * recall,
            "mpa": 50 * (recall + rest / (rest + false_alarms)),
            "false_cover_pct": 100 * counts[:, 1].sum() / np.float64(counts[:, [1, 3]].sum()),
            "coverage_r2": 1 - np.mean((found - true) ** 2) / np.var(true),
            "coverage_rmse_pct": np.sqrt(np.mean((found - true) ** 2)),
            "coverage_relative_error_pct": 100 * np.mean(np.abs(found / true - 1)[true > 0]),
            "coverage_bias_pct": 100 * any_film * (false_alarms - misses) / (hits + misses),
        }
    return {name: float(value) if np.isfinite(value) else np.nan for name, value in scores.items()}


def intervals(counts: np.ndarray, has_outlines: np.ndarray) -> dict[str, tuple[float, ...]]:
    """95% bootstrap intervals. A single photo has none."""
    if len(counts) < 2:
        return {}
    draws = np.random.default_rng(0).integers(len(counts), size=(_RESAMPLES, len(counts)))
    resampled = [pixel_scores(counts[draw], has_outlines[draw]) for draw in draws]
    values = {name: np.array([scores[name] for scores in resampled]) for name in resampled[0]}
    return {
        name: tuple(np.nanpercentile(v, [2.5, 97.5]).tolist()) for name, v in values.items() if np.isfinite(v).any()
    }
