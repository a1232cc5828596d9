"""How the public functions take a path."""

import os

type File = str | os.PathLike[str]
