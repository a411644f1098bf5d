"""What a model is told about the cell before it starts. Some MCP hosts keep only 2,000 characters of it."""

from collections.abc import Collection, Mapping

from bridge.config import CellConfig
from bridge.contract.objects import FIND
from bridge.geometry import describe
from bridge.motion.gripper import gripper_of

_FRAME = """\
You control a robot arm with a two-finger gripper that opens to {width:.3g} m. Units are metres, radians and newtons. \
Positions and directions are [x,y,z] in base_link: the origin is the arm's base, z is up, and the table top is at \
z = {table:.3f}. \
The tool point lies between the fingertips; `approach` is where the fingers point ([0,0,-1] is down) and `jaw` \
is the line they close along. Cameras: {cameras}. A pixel is [u,v], right and down from the image's top left."""

_WITH_GRASP = """\
To move an object: observe, mark_point on it, grasp that mark, mark_point where it should go, place. \
Mark the destination before grasping if the arm may hide it."""

_WITH_FIND = """\
Start with find: it shows the table and measures each object, and its ids stand for marks. To move an object: find, \
grasp its id, place. For a handle, a hole or a spot, observe and mark_point it, before grasping if the arm may \
hide it."""

_BY_HAND = """\
To pick an object up: observe, mark_point on the middle of its top, open the gripper, move_to the mark with offset \
[0,0,0.1] and `jaw` across its narrow side, go straight down to about 0.015 below its top, close to width 0, and \
lift. To set it down: move above the spot, go down with until_contact, open, and lift."""

_MARKS = """\
- You see colour only. mark_point reads the depth: measure with it, never guess a position, and check its overlay.
- Every action returns a new observation, and only the newest can be marked. Copy its id.
- A mark stays usable until its object moves; then mark again. A point on a surface is not where to grip."""

_ALWAYS = """\
- Arriving proves nothing: confirm a grip by `robot.gripping`, and the outcome in the images.
- Make one call at a time and read its status. refused: nothing moved. failed: it acted and did not get there. \
unknown: observe before anything else. The message says what to try."""

RETRYING = "- Give an action any `request_id`, and a retry with the same one will not move the arm twice."

_FINISH = "- finish closes the run for good. Call it last, cite your evidence, and say so if the task is not done."


def guidance(config: CellConfig, tools: Collection[str]) -> str:
    cameras = (
        f"{name} on the wrist" if camera.mount == "flange" else f"{name} fixed at {describe(camera.pose[:3, 3], 1)}"
        for name, camera in config.cameras.items()
    )
    paragraphs = [
        _FRAME.format(width=gripper_of(config).max_width, table=config.table.height, cameras=", ".join(cameras))
    ]
    habits = [_ALWAYS]
    if "mark_point" in tools:
        paragraphs.append(_WITH_GRASP if "grasp" in tools else _BY_HAND)
        if "grasp" in tools and isinstance(tools, Mapping) and tools.get("find") is FIND:  # not a user's own
            paragraphs[-1] = _WITH_FIND
        habits.insert(0, _MARKS)
    if "finish" in tools:
        habits.append(_FINISH)
    return "\n\n".join([*paragraphs, "\n".join(habits)])
