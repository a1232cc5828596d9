"""Keeping users' text as text in a CSV file."""


def as_text(value: object) -> object:
    """A spreadsheet would run a cell that starts like a formula; a leading apostrophe stops it."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
