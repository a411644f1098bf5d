"""Where files that take long to make are kept between runs."""

import os
import tempfile
from functools import cache
from pathlib import Path


def cache_folder(name: str) -> Path:
    """In the user's cache. If that cannot be written, it is a folder that lasts as long as this process."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "armbridge" / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return Path(_spare_folder().name)
    return folder if os.access(folder, os.W_OK) else Path(_spare_folder().name)


@cache
def _spare_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="armbridge-")
