"""The errors that users are meant to see."""

import math


class InputError(Exception):
    """Input that cannot be used. The message names the file, the cause and the remedy."""


class UnusableImage(Exception):
    """One image cannot be measured. The message is the reason; the rest of the flight goes on."""


def require_between(option: str, value: float | None, least: float, most: float = math.inf) -> None:
    if value is not None and not (least <= value <= most and math.isfinite(value)):
        allowed = f"at least {least:g}" if most == math.inf else f"between {least:g} and {most:g}"
        raise InputError(f"{option} must be {allowed}, not {value:g}.")
