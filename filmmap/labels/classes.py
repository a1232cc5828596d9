"""Which of the user's class names mean film, ground, or neither."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from filmmap.errors import InputError
from filmmap.inference.classes import is_film_name, is_ground_name
from filmmap.labels.example import FILM, GROUND, IGNORED

_IGNORED_NAME = re.compile(r"^_*(ignore|void|unsure|忽略)", re.IGNORECASE)


@dataclass(frozen=True)
class Classes:
    film: Collection[str] = ()
    ignore: Collection[str] = ()

    def meanings(self, names: Collection[str], where: object) -> dict[str, int]:
        """A lone class is film whatever it is called. Beside a film class, other things are ground."""
        ignored = {name for name in names if name in self.ignore or _IGNORED_NAME.match(name)}
        things = {name for name in set(names) - ignored if name in self.film or not is_ground_name(name)}
        film = {name for name in things if (name in self.film if self.film else is_film_name(name))}
        if not film and len(things) == 1 and not self.film:
            film = things
        if things and not film:
            raise InputError(
                f"{where}: say which classes are film with --film-label. It has: {', '.join(sorted(things)[:20])}."
            )
        return {name: IGNORED if name in ignored else FILM if name in film else GROUND for name in names}
