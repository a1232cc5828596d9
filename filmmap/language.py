"""English and Chinese wording for what users read. The English text is the key."""

import tomllib
from functools import cache
from pathlib import Path

from filmmap.errors import InputError

LANGUAGES = ("en", "zh")


class Wording:
    def __init__(self, lang: str = "en") -> None:
        if lang not in LANGUAGES:
            raise InputError(f"--lang {lang}: choose {' or '.join(LANGUAGES)}.")
        self.lang = lang

    def __call__(self, english: str, **values: object) -> str:
        return (chinese()[english] if self.lang == "zh" else english).format(**values)


@cache
def chinese() -> dict[str, str]:
    files = sorted(Path(__file__).with_name("chinese").glob("*.toml"))
    return {key: text for file in files for key, text in tomllib.loads(file.read_text(encoding="utf-8")).items()}
