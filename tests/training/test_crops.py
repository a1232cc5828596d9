import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from filmmap.errors import InputError
from filmmap.labels.example import FILM, LabelledPhoto
from filmmap.simulation.film import film_outline
from filmmap.training import cutouts
from filmmap.training.crops import CropMaker, Ground
from filmmap.training.crumpling import crumpled_sprite
from filmmap.training.image_sets import aerial_photos


def flat_photo(ground, film=None):
    pixels, labels = np.full((200, 200, 3), ground, np.uint8), np.zeros((200, 200), np.uint8)
    if film is not None:
        pixels[70:130, 70:130], labels[70:130, 70:130] = film, FILM
    return LabelledPhoto("flat", pixels, labels, 3.0)


@pytest.mark.parametrize(("shot", "sign"), [(flat_photo(50, film=95), 1), (flat_photo(140, film=30), -1)])
def test_a_pasted_piece_stays_paler_or_darker_than_its_ground(shot, sign):
    rng = np.random.default_rng(0)
    film, look_alikes = [(cutouts.real_film([shot], rng), 1)], [(cutouts.salt_crusts(rng, 2), 1)]
    pixels, cover, _ = CropMaker([(Ground(flat_photo(140)), 1)], film, look_alikes, 3.0, rng).batch(60)
    contrasts = [
        np.median(crop[share > 0.99]) - np.median(crop[share == 0])
        for crop, share in zip(pixels, cover, strict=True)
        if (share > 0.99).sum() > 50
    ]
    assert len(contrasts) > 20
    assert np.mean(np.sign(contrasts) == sign) > 0.85


@given(st.integers(0, 10**6), st.floats(100, 3000))
def test_crumpled_film_veils_its_outline_and_nothing_else(seed, area):
    rng = np.random.default_rng(seed)
    mask = film_outline(rng, area)
    sprite = crumpled_sprite(rng, mask)
    assert np.isfinite(sprite.colour).all()
    assert np.array_equal(sprite.opacity > 0, mask)
    assert sprite.opacity.max() <= 1


def test_copies_of_a_real_piece_differ_in_shape():
    copies = cutouts.real_film([flat_photo(120, film=220)], np.random.default_rng(0), copies=12)
    assert len({cv2.countNonZero(copy.mask.astype(np.uint8)) for copy in copies}) > 8


def test_a_missing_aerial_photo_is_named(tmp_path):
    with pytest.raises(InputError, match=r"nadir\.jpg: no such photo"):
        next(aerial_photos(tmp_path, 3.0))
