"""What users write in a piece's `review` column."""

import numpy as np

from filmmap.errors import InputError

WRONG, RIGHT = "wrong", "right"
SPELLINGS = {WRONG: (WRONG, "错", "错误"), RIGHT: (RIGHT, "对", "正确")}
_MEANINGS = {"": None} | {spelling: mark for mark, spellings in SPELLINGS.items() for spelling in spellings}


def marks_of(review: np.ndarray, fids: np.ndarray, where: object) -> np.ndarray:
    """WRONG, RIGHT or None for each piece."""
    marks = np.full(len(review), None, object)
    for index in np.flatnonzero(review.astype(bool)):
        if (text := review[index].strip().lower()) not in _MEANINGS:
            raise InputError(
                f"{where}: piece {fids[index]} has '{review[index]}' in its review column. "
                "Write wrong (错) or right (对) there, or nothing; notes can go in a column of your own."
            )
        marks[index] = _MEANINGS[text]
    return marks
