"""What light, litter and a camera do to a crop. Pixels are float RGB; `film` is each pixel's share of film."""

import cv2
import numpy as np

from filmmap.simulation.film import streaked_noise


def random_linear(rng: np.random.Generator) -> np.ndarray:
    """A rotation, a slight stretch, and half the time a mirror."""
    turn, stretch = rng.uniform(0, 2 * np.pi), rng.lognormal(0, 0.1)
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    return rotation * [stretch, (1 if rng.random() < 0.5 else -1) / stretch]


def colour_matrix(rng: np.random.Generator, saturation: float, cast: float, gain: float) -> np.ndarray:
    grey = np.full((3, 3), 1 / 3)
    warmth, magenta = rng.normal(0, cast), rng.normal(0, cast / 2.5)
    balance = np.exp([[warmth], [-magenta], [-warmth]]) * rng.lognormal(0, gain)
    return balance * (grey + rng.lognormal(-saturation / 4, saturation) * (np.eye(3) - grey))


def bleached(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Ground as pale, grey and flat as desert soil, concrete or a hazy exposure."""
    mean = np.array(cv2.mean(pixels)[:3], np.float32)
    tone = np.array([1, 1, 1]) + rng.normal(0.02, 0.045) * np.array([1, 0, -1])
    detail = cv2.GaussianBlur(pixels - mean, (5, 5), rng.uniform(0.3, 1.2))
    detail = cv2.transform(detail, np.full((3, 3), 0.2) + 0.4 * np.eye(3)) * np.float32(rng.uniform(0.25, 1))
    return detail + (tone * rng.uniform(120, 215)).astype(np.float32)


def vivid(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Ground turned into a green crop, or into something painted, such as a tarpaulin or a ground marker."""
    grey = pixels.mean(axis=2, keepdims=True)
    relief = grey / (grey.mean() + 1)
    if rng.random() < 0.55:
        green = np.array([rng.uniform(0.5, 0.95), 1, rng.uniform(0.2, 0.6)]) * rng.uniform(60, 150)
        return (relief ** rng.uniform(0.5, 2) * green).clip(0, 255).astype(np.float32)
    paint = rng.permutation([1, rng.random() ** 2, 0]) * rng.uniform(150, 255)
    return (relief ** (rng.random() ** 3) * paint).clip(0, 255).astype(np.float32)


def draw_stalks(pixels: np.ndarray, film: np.ndarray, rng: np.random.Generator) -> None:
    for _ in range(rng.integers(1, 5)):
        warmth = rng.uniform(0.02, 0.2)
        tone = np.array([1, 1 - warmth / 2.5, 1 - warmth]) * rng.uniform(130, 235)
        _draw_line(pixels, film, rng, rng.uniform(30, 160), int(rng.integers(2, 6)), tone, glossy=rng.random() < 0.3)


def draw_straw(pixels: np.ndarray, film: np.ndarray, rng: np.random.Generator) -> None:
    for _ in range(rng.integers(2, 12)):
        tone = np.array([1, rng.uniform(0.9, 0.97), rng.uniform(0.68, 0.88)]) * rng.uniform(150, 245)
        _draw_line(pixels, film, rng, rng.uniform(6, 45), int(rng.integers(1, 3)), tone)


def draw_drip_tape(pixels: np.ndarray, film: np.ndarray, rng: np.random.Generator) -> None:
    _draw_line(
        pixels,
        film,
        rng,
        2 * len(film),
        int(rng.integers(2, 8)),
        np.array([1, 1, 1.08]) * rng.uniform(25, 120),
        glossy=True,
    )


def _draw_line(
    pixels: np.ndarray,
    film: np.ndarray,
    rng: np.random.Generator,
    length: float,
    width: int,
    tone: np.ndarray,
    glossy: bool = False,
) -> None:
    reach = random_linear(rng)[0] * length / 2
    centre = rng.uniform(0, len(film), 2)
    strokes = [(rng.uniform(-2, 2, 2), width, tone * 0.25, 0.5), (np.zeros(2), width, tone, 1.0)]
    if glossy:
        strokes.append((np.zeros(2), 1, tone + 110, rng.uniform(0, 0.8)))
    for offset, thickness, colour, opacity in strokes:
        ends = np.rint([centre + offset - reach, centre + offset + reach]).astype(np.int32)
        stroke = cv2.polylines(np.zeros(film.shape, np.uint8), [ends], False, 255, thickness, cv2.LINE_AA)
        touched = np.nonzero(stroke)
        cover = stroke[touched] * (opacity / 255)
        pixels[touched] += cover[:, None] * (colour - pixels[touched])
        film[touched] *= 1 - cover * (opacity == 1)


def photograph(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Light, lens, sensor and JPEG."""
    if rng.random() < 0.12:
        shade = (
            streaked_noise(rng, pixels.shape[:2], rng.uniform(15, 70), 2, rng.uniform(0, 3)) * rng.uniform(2, 12)
        ).clip(0, 1)
        pixels *= 1 - shade[..., None] * (np.array([1, 0.94, 0.82], np.float32) * np.float32(rng.uniform(0.3, 0.65)))
    pixels = cv2.transform(pixels, colour_matrix(rng, saturation=0.2, cast=0.035, gain=0.14))
    lens = rng.random()
    if lens < 0.45:
        soft = cv2.GaussianBlur(pixels, (5, 5), rng.uniform(0.4, 1))
        pixels = soft if lens < 0.2 else cv2.addWeighted(pixels, 1.7, soft, -0.7, 0)
    if rng.random() < 0.3:
        pixels = pixels + rng.standard_normal((*pixels.shape[:2], 1), dtype=np.float32) * np.float32(rng.uniform(1, 5))
    curve = (np.linspace(0, 1, 256) ** rng.lognormal(0, 0.17) * 255).round().astype(np.uint8)
    photo = cv2.LUT(pixels.clip(0, 255).astype(np.uint8), curve)
    if rng.random() < 0.3:
        encoded = cv2.imencode(".jpg", photo[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 96))])[1]
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
    return photo
