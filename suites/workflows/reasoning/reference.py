"""Reference solutions. They know the instruction and the cell's contract."""

import json
import re
from itertools import permutations, product

import numpy as np

from bridge import ArmbridgeError, Cell
from bridge.contract import ActionResult, Observation
from bridge.geometry import UP, Array, norm

from ...manipulation.reference.seeing import DOWN, Thing, colours_in, find, find_all

MARGIN = 0.005  # metres between the weight on each level and the edge that bears it
SLOTS = np.array([(*slot, 0) for slot in product((0.032, -0.032), repeat=2)])  # on a pan
WEIGHINGS = 6  # of each box, beside the one that its lift gives


def build_tower(cell: Cell, instruction: str) -> None:
    """Blocks that stand on end go first: above them, a level hand has room to stand the others up."""
    *colours, _, circle = colours_in(instruction)
    seen = cell.observe()
    found = (cell.segment(find(seen, colour).mark(cell)).object for colour in colours)
    blocks = sorted(filter(None, found), key=lambda block: (block.size[2] < block.size[0], -block.size[1]))
    top = find(seen, circle).top
    for block in blocks:
        if cell.call("grasp", point=block.id, approach=DOWN).status != "ok":
            continue
        stands = block.size[2] >= block.size[0]
        # Of its two ends, the far one goes up, so that the hand ends on the base's side.
        up = UP if stands else np.multiply(block.axes[0], np.sign(np.dot(block.axes[0], top)))
        if cell.call("place", position=top + 0.01 * UP, up=up).status == "refused":
            cell.place(position=top + 0.01 * UP)
            top = top + block.size[2] * UP
        else:
            top = top + max(block.size) * UP


def build_overhang(cell: Cell, instruction: str) -> None:
    """The best order without counterweights. Each plank is let go just above the last, which a push would tip."""
    edge, height, x = (float(each) for each in re.findall(r"(?:= |platform is )(-?\d\.\d+)", instruction))
    side, thickness = 1 if "+y" in instruction else -1, int(re.findall(r"(\d+) mm thick", instruction)[0]) / 1000
    planks = [(c, int(a) / 1000, int(m)) for c, a, m in re.findall(r"(\w+) plank is (\d+) mm and (\d+) g", instruction)]
    stack = max(map(_middles, permutations(planks)), key=lambda stack: stack[-1][1] + stack[-1][2] / 2)
    seen = cell.observe()
    for level, (colour, middle, _) in enumerate(stack):
        grip = _take(cell, find(seen, colour), thickness - 0.004)[-1]
        target = np.array([x, edge + side * middle, _position(grip)[2] + height + level * thickness + 0.0005])
        cell.move_to(position=target + 0.015 * UP, jaw=(1, 0, 0))
        cell.move_to(position=target, until_contact=8)
        cell.gripper(0.06, speed=0.05)
        cell.move_to(delta=0.05 * UP, until_contact=25)


def _middles(from_the_top: tuple[tuple[str, float, int], ...]) -> list[tuple[str, float, float]]:
    """From the bottom up: each plank's colour, how far its middle is past the platform's edge, and its length."""
    stack, edge, above = [], 0.0, sum(mass for _, _, mass in from_the_top)
    for colour, length, mass in from_the_top[::-1]:
        step = (length / 2 - MARGIN) * mass / above
        edge, above = edge + step, above - mass
        stack.append((colour, edge - length / 2, length))
    return stack


def find_odd_coin(cell: Cell, instruction: str) -> None:
    """Three against three, and then one against one, with coins that are known to be good making up the numbers."""
    colour, circle = colours_in(instruction)
    floor = float(re.findall(r"z = ([\d.]*\d)", instruction)[0])
    pans = [np.array([*map(float, at), floor]) for at in re.findall(r"\((-?[\d.]+), (-?[\d.]+)\)", instruction)]
    seen: Observation = cell.observe()
    goal, homes = find(seen, circle).top, [coin.top * (1, 1, 0) for coin in find_all(seen, colour)]
    homes.sort(key=lambda home: -home[0])
    places = list(homes)

    def move(coin: int, to: Array) -> None:
        nonlocal seen
        for _ in range(2):
            near = [each for each in find_all(seen, colour) if norm((each.top - places[coin])[:2]) < 0.015]
            if near:
                break
            seen = _after(cell.move_to(home=True))
        else:
            raise ArmbridgeError("a coin is not where it was left")
        cell.grasp(near[0].mark(cell), approach=DOWN)
        seen, places[coin] = _after(cell.call("place", position=to + 0.01 * UP)), to

    def weigh() -> int:
        nonlocal seen
        seen = _after(result := cell.call("weigh"))
        return ("left", "right", "neither").index(getattr(result, "heavier", "neither"))

    for coin in range(6):
        move(coin, pans[coin // 3] + SLOTS[coin % 3])
    if (group := weigh()) == 2:
        suspects = [6, 7, 8]
        for pan in (0, 1):
            move(6 + pan, pans[pan] + SLOTS[3])
    else:
        (stays, crosses, leaves), (good, spare, _) = (range(3 * pan, 3 * pan + 3) for pan in (group, 1 - group))
        suspects = [stays, crosses, leaves] if group == 0 else [crosses, stays, leaves]
        move(leaves, homes[leaves])
        move(spare, homes[spare])
        move(crosses, pans[1 - group] + SLOTS[3])
        move(good, pans[group] + SLOTS[3])
    move(suspects[weigh()], goal)


def find_ballast(cell: Cell, instruction: str) -> str:
    """Lift each box by its middle. The torque at the wrist, over the weight, is how far off its centre of mass is."""
    seen, centres = cell.observe(), {}
    for colour in colours_in(instruction)[:3]:
        box = find(seen, colour)
        *empty, grip = _take(cell, box, box.top[2] - 0.018, force=200)
        loaded = [cell.move_to(delta=0.03 * UP, until_contact=25), *(cell.wait(0.05) for _ in range(WEIGHINGS))]
        cell.move_to(position=_position(grip), until_contact=25)
        empty += [cell.gripper(0.085), cell.move_to(delta=0.05 * UP, until_contact=25)]
        wrench = _wrench(loaded) - _wrench(empty)
        centres[colour] = (_position(grip)[:2] + np.array([-wrench[4], wrench[3]]) / wrench[2]).round(5).tolist()
    return json.dumps(centres)


def _take(cell: Cell, thing: Thing, height: float, force: float = 60) -> list[ActionResult]:
    """Grip a long object across its middle, with the tool point so high. Returns each move's result."""
    grip = np.array([*thing.top[:2], height])
    return [
        cell.move_to(position=grip + 0.05 * UP, approach=DOWN, jaw=np.cross(UP, thing.along)),
        cell.gripper(0.085),
        cell.move_to(position=grip, path="straight"),
        cell.gripper(0, force=force),
    ]


def _after(result: object) -> Observation:
    if (seen := getattr(result, "observation", None)) is None:
        raise ArmbridgeError(getattr(result, "message", ""))
    return seen


def _position(result: ActionResult) -> Array:
    robot = _after(result).robot
    assert robot is not None
    return np.array(robot.position)


def _wrench(results: list[ActionResult]) -> Array:
    return np.mean([robot.wrench for result in results if (robot := _after(result).robot)], axis=0)
