"""How the public functions take a path."""

import os

File = str | os.PathLike[str]
