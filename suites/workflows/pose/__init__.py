"""Family 6: which of three flat parts lies on the table, and its pose, in stills and in pushes that hide it."""

import contextlib
import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from bridge import Cell
from bridge.evaluation import Artifact, Attempt, Instance, Split, Task, Verdict
from bridge.sim_backend.backend import SimBackend

from ..family import Family
from ..scoring import by_score, ramp, rounded
from ..shared import stream
from ..submissions import CODE_LIMITS, as_numbers, load_code
from ..workspace import BUDGET, NO_CELL, SEVERITY, WEIGHTS, source_of
from . import pushing, reference

FULL_RATE, NO_RATE = 10.0, 3.0  # frames a second of processor time
TRAINING_SECONDS = 60.0


@dataclass(frozen=True)
class Variant:
    text: str
    depth: bool = True
    trained: bool = False
    harsh: bool = False

    def files(self, shapes: list[pushing.Shape]) -> dict[str, bytes]:
        settings = {"depth": self.depth, "trained": self.trained, "harsh": self.harsh}
        known = {"task.json": settings} | ({} if self.trained else {"shapes.json": shapes})
        return {"pushing.py": source_of(pushing), **{name: json.dumps(each).encode() for name, each in known.items()}}


VARIANTS = {
    "pose_colour": Variant("The parts are red, and shapes.json has their shapes. Frames have no depth.", depth=False),
    "pose_depth": Variant("The parts are red, and shapes.json has their shapes."),
    "pose_trained": Variant(
        "The parts are red. You are not told their shapes: the judge draws its own, as pushing.draw_shapes does, and "
        f"first calls train(examples) in your estimator.py, which may take {TRAINING_SECONDS:g} s and returns None. "
        f"`examples` is a list of {pushing.EXAMPLES} still frames, each with the further keys `shape` and `pose`; "
        "the poses have noise of 1.5 mm and 0.025 rad.",
        trained=True,
    ),
    "pose_any": Variant(
        "shapes.json has the parts' shapes. Any method goes, and you may bring weights. The part has any colour, flat "
        "patches of that colour lie on the table, and half of the depth is missing.",
        harsh=True,
    ),
}


def build(variant: Variant, seed: int, split: Split) -> Instance:
    shapes = pushing.draw_shapes(stream(seed, "flat parts", split))
    return Instance(SimBackend("empty"), truth=(shapes, seed, split), files=variant.files(shapes))


def verify(variant: Variant, attempt: Attempt) -> Verdict:
    shapes, seed, split = attempt.truth
    call = load_code(attempt, "estimator.py", variant.files(shapes))
    random = stream(seed, "pushes", variant.depth, variant.trained, variant.harsh, split)
    frames = pushing.STILLS + pushing.PUSHES * pushing.FRAMES

    def estimate(frame: dict[str, Any]) -> Any:
        return as_numbers(call("estimate", frame), 4, "an estimate [shape, x, y, yaw]")

    with contextlib.closing(pushing.Table(shapes, variant.depth, variant.harsh, SEVERITY[split])) as table:
        if variant.trained:
            call.within(TRAINING_SECONDS, "train", table.examples(random))
        began = call.processor_seconds()
        credits = pushing.try_estimator(table, estimate, random)
    rate = frames / max(call.processor_seconds() - began, 1e-3)
    reason = f"the estimates earn {credits[0]:.2f} on stills and {credits[1]:.2f} on pushes"
    reason += f", at only {rate:.0f} Hz" if rate < FULL_RATE else ""
    details = rounded({"stills": credits[0], "pushes": credits[1]})
    return by_score(pushing.weigh(credits) * ramp(rate, NO_RATE, FULL_RATE), reason, "perception", details)


def solve(cell: Cell, instruction: str) -> None:
    Path("estimator.py").write_bytes(source_of(reference))
    Path(WEIGHTS.name).touch()


def _instruction(variant: Variant) -> str:
    depth = "`depth` (metres along the camera's axis, with a stereo camera's noise; 0 where it is missing), "
    return f"""Write an estimator that says which of three flat parts lies on a table, and where. {variant.text} \
{NO_CELL}

pushing.py makes the scenes and scores them, and is what the judge runs. `python pushing.py` scores estimator.py on \
practice scenes. A shape is a list of rectangles [x, y, half side along x, half side along y] in the part's frame, \
{pushing.HEIGHT:g} m thick. The table is z = 0. Metres and radians.

A frame is a dict: `rgb` (240 x 320 x 3, uint8), {depth * variant.depth}`intrinsics` (3 x 3), `camera_pose` (4 x 4, \
in the table's frame; x right, y down, z ahead), `step` and `stick`. The judge shows {pushing.STILLS} stills, each \
with step 0 and stick None. It then shows {pushing.PUSHES} pushes of {pushing.FRAMES} frames at 10 Hz, in which an \
arm pushes the part with a stick and, after the first frame, hides it. There, step counts from 0, and stick is the \
stick's x and y, to about 0.5 mm. Hidden scenes vary twice as much as practice in light, colours and image noise.

A frame earns exp(-(e / {pushing.KERNEL * 1000:g} mm)^2), where e is the mean error at the rectangles' corners, and \
0 with the wrong shape. The score is {pushing.STILLS_WEIGHT:g} x the stills' mean + {1 - pushing.STILLS_WEIGHT:g} x \
the pushes'. It is cut in proportion if estimate handles under {FULL_RATE:g} frames a second of processor time, to \
nothing at {NO_RATE:g}. Whatever it compiles on first use counts, and pushing.py does not measure this.

{CODE_LIMITS} The files that you were given lie beside it."""


ESTIMATOR = Artifact("estimator.py", "estimate(frame) returns [shape, x, y, yaw]; shape is 0, 1 or 2.", 100_000)
FAMILY = Family(
    6,
    "pose estimation",
    "perception",
    [
        Task(
            name,
            _instruction(variant),
            partial(build, variant),
            partial(verify, variant),
            solve,
            BUDGET,
            [ESTIMATOR, WEIGHTS] if variant.harsh else [ESTIMATOR],
        )
        for name, variant in VARIANTS.items()
    ],
)
