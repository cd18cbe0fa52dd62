"""Paths as users type them."""

import os
from pathlib import Path


def expanded(path: str | os.PathLike[str]) -> Path:
    """With `~` expanded. Unlike pathlib's own, it takes `~typo` for a file's name and does not raise."""
    return Path(os.path.expanduser(path))
