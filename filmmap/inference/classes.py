"""What a class name means, in a model or in a user's labels."""

import re

_GROUND = re.compile(
    r"_*(background|bg$|soil$|ground$|clean|wrong|false|no[nt]?([\W_]|$)|背景|非|错|误|土壤$|地面$|干净|无膜)",
    re.IGNORECASE,
)
_FILM = re.compile(r"film|mulch|plastic|膜|^right$|^对$", re.IGNORECASE)


def is_ground_name(name: str) -> bool:
    return bool(_GROUND.match(name))


def is_film_name(name: str) -> bool:
    return bool(_FILM.search(name)) and not is_ground_name(name)
