"""The encoding of text that does not declare one."""

import codecs
from pathlib import Path

import charset_normalizer

from filmmap.errors import InputError


def encoding_of(content: bytes, path: Path, stated: str | None) -> str:
    if stated:
        try:
            "a".encode(stated)  # Refuses codecs such as base64, which `lookup` knows too.
            return codecs.lookup(stated).name
        except (LookupError, UnicodeError):
            raise InputError(f"--encoding {stated}: not a known encoding. Try gbk or utf-8.") from None
    matches = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "gb18030", "utf_16"], threshold=1)
    # Much UTF-8 is valid GBK too, where "°" reads as a rare character. Hardly any GBK is valid UTF-8.
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None:
        raise InputError(f"{path}: its text is not UTF-8, GBK or UTF-16. Name its encoding with --encoding.")
    return match.encoding
