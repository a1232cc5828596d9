"""Holding photos out by field or flight, never by tile."""

import re
from collections import Counter
from collections.abc import Sequence

from filmmap.errors import InputError
from filmmap.labels.example import Example

_HELD_OUT_SHARE = 0.2


def split(examples: Sequence[Example]) -> tuple[list[Example], list[Example], str]:
    """Those to train on, those to validate on, and how they were chosen. A `test` folder is in neither."""
    examples = [example for example in examples if not _in_folder(example, "test(ing)?")]
    if len(examples) < 2:
        raise InputError(
            "Training needs two labelled images or more outside any test folder, so that one can be held out."
        )
    held = {example.name for example in examples if _in_folder(example, "val(id(ation)?)?")}
    method = "the validation folder"
    sizes = Counter(example.group for example in examples)
    if not 0 < len(held) < len(examples) and len(sizes) > 1:
        groups: list[str] = []
        for group in sorted(sizes, key=lambda group: (sizes[group], group))[:-1]:
            if sum(sizes[chosen] for chosen in groups) < _HELD_OUT_SHARE * len(examples):
                groups.append(group)
        held = {example.name for example in examples if example.group in groups}
        method = f"{len(groups)} of {len(sizes)} fields or flights"
    elif not 0 < len(held) < len(examples):
        held = {example.name for example in examples[-max(1, round(_HELD_OUT_SHARE * len(examples))) :]}
        method = "the last images of the only field or flight, so the score flatters the model"
    return [e for e in examples if e.name not in held], [e for e in examples if e.name in held], method


def _in_folder(example: Example, pattern: str) -> bool:
    return any(re.fullmatch(rf"{pattern}\d*", part, re.IGNORECASE) for part in example.group.split("/"))
