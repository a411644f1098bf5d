"""Reading the versioned JSON files that Armbridge itself wrote."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from bridge.errors import ArmbridgeError
from bridge.record.reader import MALFORMED

Loaded = TypeVar("Loaded")


def load_stored(path: Path, version: int, build: Callable[[dict[str, Any]], Loaded], absent: str) -> Loaded:
    """What `build` makes of the file's fields. `absent` says of its folder what it means if it cannot be read."""
    try:
        fields = json.loads(path.read_bytes())
        if (found := fields.get("format")) != version:
            raise ArmbridgeError(f"{path} has format {found!r:.20}; this release reads {version}")
        return build(fields)
    except OSError as error:
        raise ArmbridgeError(f"{path.parent} {absent}: cannot read {path.name} ({error.strerror})") from error
    except MALFORMED as error:
        raise ArmbridgeError(f"{path} is damaged") from error
