"""Making a model file's robot into one that the cell can drive: the same bodies, with the cell's own drives."""

from itertools import combinations

import mujoco
import numpy as np
from numpy.polynomial import Polynomial

from bridge.geometry import Array, invert, make_pose

from ..fingers import FINGER_DAMPING, FINGER_STIFFNESS, FingerDrive
from . import drives
from .arm import Arm
from .hand import Hand, geoms_of, solid, welded_to
from .robot import quaternion, subtree
from .tree import HINGE, Tree

FLANGE_SITE, MOTOR = "armbridge_flange", "armbridge_fingers"
DEGREE = 4  # of the polynomials that couple joints, which is MuJoCo's
ROBOTIQ_LEVER = 0.1  # metres of width per radian, at which the fingers' gains were tuned
HINGE_ARMATURE, SLIDE_ARMATURE = 0.01, 10.0  # kg m^2 and kg: a geared drive's, as the fingers feel it
PAD_SOLREF, PAD_SOLIMP = (0.004, 1.0), (0.95, 0.99, 0.001, 0.5, 2.0)  # as stiff as the 2F-85's
DRAWN, HIDDEN = 2, 3  # geom groups
UNCOLOURED, LIGHT_GREY = (0.5, 0.5, 0.5, 1.0), (0.85, 0.85, 0.86, 1.0)


def name_everything(spec: mujoco.MjSpec) -> None:
    """So that every part of a compiled model can be found again in its spec."""
    for kind, parts in (("body", spec.bodies), ("joint", spec.joints), ("geom", spec.geoms)):
        for index, part in enumerate(parts):
            part.name = part.name or f"unnamed_{kind}_{index}"


def flange_in_mount(model: mujoco.MjModel, tree: Tree, arm: Arm) -> Array:
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    return invert(make_pose(data.xmat[tree.mount].reshape(3, 3), data.xpos[tree.mount])) @ arm.flange


def refit(spec: mujoco.MjSpec, model: mujoco.MjModel, tree: Tree, arm: Arm, hand: Hand, prefix: str) -> FingerDrive:
    """Change the spec that `model` was compiled from. The drive's names begin with `prefix`."""
    for parts in ("keys", "sensors", "actuators", "equalities", "tendons", "pairs", "excludes", "cameras", "lights"):
        for part in list(getattr(spec, parts)):
            spec.delete(part)
    _sort_geoms(spec, model, tree, hand)
    for body in list(spec.worldbody.bodies):
        if body.name != model.body(tree.root).name:
            spec.delete(body)
    for joint in arm.model.joints:
        drives.add_servo(spec, spec.joint(joint.name), joint.effort)
    drive = _drive_fingers(spec, model, tree, hand, prefix)
    _exclude_neighbours(spec, model, tree, arm, hand)
    mount, flange = spec.body(model.body(tree.mount).name), flange_in_mount(model, tree, arm)
    # The flange is the arm's, so it stays where it is when the hand gives.
    last = spec.body(model.body(tree.links[-1]).name)
    if tree.mount != tree.links[-1]:
        flange = _pose_in_parent(model, tree.mount) @ flange
    last.add_site(name=FLANGE_SITE, pos=flange[:3, 3], quat=quaternion(flange), group=4)
    drives.add_wrist_sensor(spec, FLANGE_SITE)
    drives.let_give(mount)
    drives.compensate_gravity(spec)
    return drive


def _pose_in_parent(model: mujoco.MjModel, body: int) -> Array:
    rotation = np.zeros(9)
    mujoco.mju_quat2Mat(rotation, model.body_quat[body])
    return make_pose(rotation.reshape(3, 3), model.body_pos[body])


def _sort_geoms(spec: mujoco.MjSpec, model: mujoco.MjModel, tree: Tree, hand: Hand) -> None:
    """Cameras see a body's visual geoms, or its collision geoms if it has no others."""
    used = geoms_of(model, subtree(model, tree.root))
    visible = model.geom_bodyid[[geom for geom in used if not solid(model, geom)]]
    for index in range(model.ngeom):
        geom, body = spec.geom(model.geom(index).name), model.geom_bodyid[index]
        if body == 0:
            spec.delete(geom)
        elif index not in used or not solid(model, index):
            geom.group = DRAWN if index in used else HIDDEN
        else:
            is_mesh = model.geom_type[index] == mujoco.mjtGeom.mjGEOM_MESH
            covered = body in visible or (not is_mesh and model.body_weldid[body] in model.body_weldid[visible])
            geom.contype, geom.conaffinity, geom.group = 1, 1, HIDDEN if covered else DRAWN
            if not covered and not geom.material and (np.allclose(geom.rgba, UNCOLOURED) or geom.rgba[3] < 1):
                geom.rgba = LIGHT_GREY
            if model.body_weldid[body] in hand.pads:
                geom.condim, geom.priority, geom.friction[1] = 4, 1, drives.PAD_TORSION
                geom.solref, geom.solimp, geom.margin, geom.gap = PAD_SOLREF, PAD_SOLIMP, 0, 0


def _drive_fingers(spec: mujoco.MjSpec, model: mujoco.MjModel, tree: Tree, hand: Hand, prefix: str) -> FingerDrive:
    """Every joint follows one finger's first, and one motor pulls both fingers' first joints."""
    stroke, names = hand.stroke, [model.joint(joint).name for joint in tree.finger_joints]
    moved = stroke.positions - model.qpos0[model.jnt_qposadr[tree.finger_joints]]
    drivers = [tree.finger_joints.index(joint) for joint in stroke.drivers]
    shares = np.sign(moved[0, drivers] - moved[-1, drivers]) / 2  # pulling closes
    pulled = stroke.positions[:, drivers] @ shares
    scale = (np.ptp(stroke.widths) / np.ptp(pulled) / ROBOTIQ_LEVER) ** 2
    # Longer fingers have a stiffer motor, which chatters unless its inertia grows too.
    swinging = HINGE_ARMATURE * (max(scale, 1.0) if model.jnt_type[stroke.drivers[0]] == HINGE else 1.0)
    for index, name in enumerate(names):
        joint = spec.joint(name)
        drives.make_plain(joint, swinging if model.jnt_type[tree.finger_joints[index]] == HINGE else SLIDE_ARMATURE)
        joint.limited = mujoco.mjtLimited.mjLIMITED_FALSE
        if index != drivers[0]:
            follows = Polynomial.fit(moved[:, drivers[0]], moved[:, index], DEGREE).convert()
            drives.couple(spec, name, names[drivers[0]], follows.coef)
    tendon = spec.add_tendon(name=MOTOR, limited=mujoco.mjtLimited.mjLIMITED_FALSE, frictionloss=0)
    tendon.stiffness[0] = tendon.damping[0] = 0
    for index, share in zip(drivers, shares, strict=True):
        tendon.wrap_joint(names[index], share)
    width = Polynomial.fit(pulled, stroke.widths, DEGREE).convert()
    motor = spec.add_actuator(name=MOTOR, target=MOTOR, trntype=mujoco.mjtTrn.mjTRN_TENDON, forcerange=(-1, 1))
    drives.make_servo(motor, scale * FINGER_STIFFNESS, scale * FINGER_DAMPING)
    powers = np.pad(width.coef, (0, DEGREE + 1 - len(width.coef))).tolist()

    def width_and_lever(pull: float) -> tuple[float, float]:
        a, b, c, d, e = powers  # in scalars, because it is asked at every tick
        return a + pull * (b + pull * (c + pull * (d + pull * e))), -b - pull * (2 * c + pull * (3 * d + pull * 4 * e))

    joints = {prefix + names[index]: float(share) for index, share in zip(drivers, shares, strict=True)}
    return FingerDrive(prefix + MOTOR, joints, width_and_lever, hand.model, scale * FINGER_STIFFNESS)


def _exclude_neighbours(spec: mujoco.MjSpec, model: mujoco.MjModel, tree: Tree, arm: Arm, hand: Hand) -> None:
    """The robot's parts can touch each other where the bridge checks that they do not, and at the pads."""
    link_of = dict.fromkeys(subtree(model, tree.root), 0)
    for index, link in enumerate(tree.links):
        link_of |= dict.fromkeys(subtree(model, link), index + 1)
    can_hit = [0, *(joint.can_hit for joint in arm.model.joints)]
    for first, second in combinations(link_of, 2):
        lower, upper = sorted((link_of[first], link_of[second]))
        pads = any(
            first in welded_to(model, one) and second in welded_to(model, other)
            for one, other in (hand.pads, hand.pads[::-1])
        )
        if lower >= can_hit[upper] and not pads:
            spec.add_exclude(bodyname1=model.body(first).name, bodyname2=model.body(second).name)
