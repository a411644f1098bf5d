"""Reading `--seeds`."""

import re
import secrets

from bridge.errors import ArmbridgeError

MAX_SEEDS = 10_000
SEED_LIMIT = 2**32


def read_seeds(given: str) -> tuple[tuple[int, ...], bool]:
    """From "1,2,5-9" or "random:20" to seeds, and whether they were drawn here, so that nobody can know them."""
    if drawn := re.fullmatch(r"\s*random\s*:\s*([0-9]{1,20})\s*", given, re.IGNORECASE):
        _check_count(int(drawn[1]))
        return tuple(secrets.SystemRandom().sample(range(SEED_LIMIT // 2), int(drawn[1]))), True
    seeds: list[int] = []
    for part in re.sub(r"\s*(?:-|\.\.)\s*", "-", given).replace(",", " ").split():
        found = re.fullmatch(r"([0-9]{1,20})(?:-([0-9]{1,20}))?", part)
        if not found or not int(found[1]) <= int(found[2] or found[1]) < SEED_LIMIT:
            raise ArmbridgeError(
                f"{part!r:.40} is not a seed or a rising range, from 0 to {SEED_LIMIT - 1}: write 1,2,5-9 or random:20"
            )
        span = range(int(found[1]), int(found[2] or found[1]) + 1)
        _check_count(len(seeds) + len(span))
        seeds += span
    _check_count(len(seeds))
    return tuple(dict.fromkeys(seeds)), False


def _check_count(count: int) -> None:
    if not 0 < count <= MAX_SEEDS:
        raise ArmbridgeError(f"a sweep needs 1 to {MAX_SEEDS:,} seeds, not {count:,}")
