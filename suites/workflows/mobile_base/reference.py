"""The reference base: a pyramid of tubes on a rectangle of wheels, with its ballast low down."""

from typing import Any

from .frame import WHEEL_RADIUS

CORNERS = {"front_left": (1, 1), "front_right": (1, -1), "rear_left": (-1, 1), "rear_right": (-1, -1)}


def pyramid(
    half_length: float = 0.36,
    half_width: float = 0.32,
    mount: tuple[float, float] = (0.08, 0.55),
    ballast: float = 50,
    stiffness: float = 90_000,
    damping: float = 1500,
) -> dict[str, Any]:
    """`mount` is its x and z."""
    nodes = {name: (x * half_length, y * half_width, WHEEL_RADIUS) for name, (x, y) in CORNERS.items()}
    nodes |= {"mount": (mount[0], 0, mount[1]), "battery": (0.2, 0, 0.125), "ballast": (-0.1, 0, 0.16)}
    beams = [(corner, "mount", "40x3") for corner in CORNERS]
    beams += [(corner, "battery" if x > 0 else "ballast", "20x2") for corner, (x, _) in CORNERS.items()]
    beams += [("battery", "ballast", "20x2"), ("ballast", "mount", "20x2")]
    beams += [(f"{end}_left", f"{end}_right", "20x2") for end in ("front", "rear")]
    beams += [(f"front_{side}", f"rear_{side}", "20x2") for side in ("left", "right")]
    return {
        "nodes": nodes,
        "beams": beams,
        "wheels": list(CORNERS),
        "mount": "mount",
        "battery": "battery",
        "ballast": {"ballast": ballast} if ballast else {},
        "stiffness": stiffness,
        "damping": damping,
    }
