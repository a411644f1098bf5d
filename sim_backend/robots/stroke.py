"""How a hand's joints move as its pads open in parallel, whatever couples and drives them in its file."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import mujoco
import numpy as np

from bridge.geometry import Array

from .files import Unusable
from .robot import subtree
from .tree import HINGE, Tree, ancestors

STEP, WIDEST = 0.004, 0.3  # metres
PER_METRE = 20.0  # radians that a metre of error counts for
NEWTON_STEPS, NUDGE, LONGEST_STEP = 12, 1e-7, 0.3  # the last two are radians, or metres
SLACK = 1e-5  # a motion that changes the errors by less than this share of the most is left out
CONSISTENT = 0.01  # radians of error, within which the pads are parallel and the file's couplings hold
STEEPEST = 3.0  # metres that a pad may move along `approach` for each that it moves across
NEARLY_CLOSED = 0.008  # metres: fingers that stop further apart than this cannot tell an object from none
LEAST_STROKE = 0.02


@dataclass(frozen=True)
class Stroke:
    """A row for each width, from closed to open."""

    widths: Array  # metres
    positions: Array  # of `Tree.finger_joints`
    drivers: tuple[int, int]  # each finger's first joint


def measure_stroke(model: mujoco.MjModel, tree: Tree, pads: Sequence[int], axes: Array, width: float) -> Stroke:
    """`pads` are the bodies on the + and - side of the jaw, which are `width` apart in the model's reference pose.

    `axes` are the tool frame's, in the world.
    """
    try:
        return _sweep(_Mechanism(model, tree, pads, axes), width)
    except Unusable:
        if model.neq == 0:
            raise
    # Some files couple a parallelogram's joints by rough ratios, under which the pads tilt.
    uncoupled = copy.copy(model)
    uncoupled.eq_active0[:] = False
    return _sweep(_Mechanism(uncoupled, tree, pads, axes), width)


def _sweep(mechanism: "_Mechanism", width: float) -> Stroke:
    rows, tilted = {}, False
    for way in (-1, 1):
        positions, advance = mechanism.reference, 0.0
        for index in range(round(WIDEST / STEP)):
            opened = max(width + way * index * STEP, 0.0)
            positions, error, reached = mechanism.solve((opened - width) / 2, positions)
            if error > CONSISTENT or abs(reached - advance) > STEEPEST * STEP / 2:
                tilted = True
                break
            advance, rows[opened] = reached, positions
            if (opened == 0 and way < 0) or (way > 0 and index > 0 and mechanism.opened_too_far(rows, opened)):
                break
    widths = np.array(sorted(rows))
    if len(widths) == 0 or (tilted and np.ptp(widths) < LEAST_STROKE):
        raise Unusable("has a hand whose pads do not stay parallel as they close")
    table = np.array([rows[each] for each in widths])
    fine = np.arange(widths[0], widths[-1], 1e-4)
    allowed = fine[np.interp(fine, widths, [mechanism.past_limits(row) for row in table]) <= 1e-4]
    if len(allowed) == 0 or np.ptp(allowed) < LEAST_STROKE:
        raise Unusable(f"has fingers whose joints' ranges let them open by less than {LEAST_STROKE * 1000:.0f} mm")
    if allowed[0] > NEARLY_CLOSED:
        raise Unusable(f"has fingers that do not close: they stop {allowed[0] * 1000:.0f} mm apart")
    if allowed[-1] > WIDEST - 2 * STEP:
        raise Unusable(f"has fingers that open past {WIDEST} m. Give their joints a range")
    stroke = np.linspace(0, round(allowed[-1], 3), 12)
    found = [table[np.argmin(np.abs(widths - each))] for each in stroke]
    found = [mechanism.solve((each - width) / 2, near)[0] for each, near in zip(stroke, found, strict=True)]
    return Stroke(stroke, np.array(found), mechanism.drivers)


class _Mechanism:
    def __init__(self, model: mujoco.MjModel, tree: Tree, pads: Sequence[int], axes: Array) -> None:
        self._model, self._data, self._pads, self._axes = model, mujoco.MjData(model), list(pads), axes
        joints = tree.finger_joints
        self._addresses = model.jnt_qposadr[joints]
        self.reference = model.qpos0[self._addresses]
        mujoco.mj_kinematics(model, self._data)
        self._rest = self._data.xpos[self._pads].copy(), self._data.xmat[self._pads].copy()
        chains = [[joint for joint in joints if model.jnt_bodyid[joint] in ancestors(model, pad)] for pad in pads]
        self.drivers = chains[0][0], chains[1][0]
        # Limits on joints that merely follow are often loose or wrong, so only these count.
        driven = {*self.drivers, *_actuated(model)}
        self._limited = np.array([joint in driven and bool(model.jnt_limited[joint]) for joint in joints])
        self._ranges = model.jnt_range[joints]
        settled = {*self.drivers, chains[0][-1], chains[1][-1], *_coupled(model, joints)}
        loose = [self._rule(tree, joint) for joint in joints if joint not in settled]
        self._loose = np.reshape(loose, (-1, len(joints)))

    def solve(self, shift: float, near: Array) -> tuple[Array, float, float]:
        """The joints with each pad moved outwards by `shift`, the error left, and how far the pads advanced."""
        found = near
        for _ in range(NEWTON_STEPS):
            errors = self._errors(found, shift)
            slopes = [(self._errors(found + nudge, shift) - errors) / NUDGE for nudge in NUDGE * np.eye(len(near))]
            step = np.linalg.lstsq(np.transpose(slopes), -errors, rcond=SLACK)[0]
            found = found + step * min(1.0, LONGEST_STEP / max(np.abs(step).max(), NUDGE))
            if np.abs(step).max() < NUDGE:
                break
        error = float(np.abs(self._errors(found, shift)).max())
        return found, error, float((self._data.xpos[self._pads[0]] - self._rest[0][0]) @ self._axes[:, 2])

    def past_limits(self, positions: Array) -> float:
        """The most that a driven joint is outside its range; negative if all are inside."""
        beyond = np.maximum(self._ranges[:, 0] - positions, positions - self._ranges[:, 1])
        return float(beyond[self._limited].max(initial=-1.0))

    def opened_too_far(self, rows: dict[float, Array], width: float) -> bool:
        before = max(each for each in rows if each < width) if min(rows) < width else width
        return self.past_limits(rows[width]) > max(0.0, self.past_limits(rows[before]))

    def _errors(self, positions: Array, shift: float) -> Array:
        model, data = self._model, self._data
        data.qpos[self._addresses] = positions
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_tendon, mujoco.mj_makeConstraint):
            stage(model, data)
        moved = (data.xpos[self._pads] - self._rest[0]) @ self._axes[:, 0]
        return np.concatenate(
            [
                PER_METRE * (moved - (shift, -shift)),
                (data.xmat[self._pads] - self._rest[1]).ravel(),
                data.efc_pos[: data.ne],
                self._loose @ (positions - self.reference),
            ]
        )

    def _rule(self, tree: Tree, joint: int) -> Array:
        """What must be 0 for a joint that no equality holds: on the palm it swings with its finger, else it stays."""
        joints, data = tree.finger_joints, self._data
        rule = np.eye(len(joints))[joints.index(joint)]
        driver = min(self.drivers, key=lambda each: np.linalg.norm(data.xanchor[each] - data.xanchor[joint]))
        if self._model.jnt_bodyid[joint] in tree.branches and (self._model.jnt_type[[joint, driver]] == HINGE).all():
            rule[joints.index(driver)] = -data.xaxis[joint] @ data.xaxis[driver]
        return rule


def _coupled(model: mujoco.MjModel, joints: Sequence[int]) -> set[int]:
    """The joints that equalities act on."""
    found: set[int] = set()
    for index in np.flatnonzero(model.eq_active0):
        ends = [end for end in (model.eq_obj1id[index], model.eq_obj2id[index]) if end >= 0]
        if model.eq_type[index] == mujoco.mjtEq.mjEQ_JOINT:
            found.update(ends)
        elif model.eq_type[index] == mujoco.mjtEq.mjEQ_TENDON:
            found.update(joint for tendon in ends for joint in _joints_of(model, tendon))
        else:
            bodies = model.site_bodyid[ends] if model.eq_objtype[index] == mujoco.mjtObj.mjOBJ_SITE else ends
            found.update(j for j in joints if any(body in subtree(model, model.jnt_bodyid[j]) for body in bodies))
    return found


def _actuated(model: mujoco.MjModel) -> set[int]:
    """The joints that actuators drive, or that others mimic."""
    found = set(model.eq_obj2id[model.eq_type == mujoco.mjtEq.mjEQ_JOINT])
    for kind, (target, _) in zip(model.actuator_trntype, model.actuator_trnid, strict=True):
        if kind == mujoco.mjtTrn.mjTRN_TENDON:
            found.update(_joints_of(model, target))
        elif kind == mujoco.mjtTrn.mjTRN_JOINT:
            found.add(target)
    return found


def _joints_of(model: mujoco.MjModel, tendon: int) -> list[int]:
    wraps = range(model.tendon_adr[tendon], model.tendon_adr[tendon] + model.tendon_num[tendon])
    return [model.wrap_objid[wrap] for wrap in wraps if model.wrap_type[wrap] == mujoco.mjtWrap.mjWRAP_JOINT]
