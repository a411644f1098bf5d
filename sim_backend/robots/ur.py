"""The UR arms: Menagerie's UR5e, and the other sizes built from cylinders."""

from functools import cache, partial
from pathlib import Path

import mujoco
import numpy as np

from bridge.config import CellConfig, ToolMount
from bridge.geometry import norm
from bridge.robots.ur import CAN_HIT, JOINT_LIMITS, JOINT_NAMES, LINKS, SERIES, Cylinder, UrSeries, dh_chain

from ..layout import STANDARD, Layout, lay_out
from . import robotiq
from .drives import add_servo, add_wrist_sensor, compensate_gravity, make_servo
from .robot import SimRobot, quaternion, with_settings_of

FLANGE_SITE = "attachment_site"
# The UR5e's servos. The armature is the geared motor's reflected inertia.
SERVO_STIFFNESS = (20000.0, 20000.0, 20000.0, 3000.0, 3000.0, 3000.0)
SERVO_DAMPING = (600.0, 600.0, 500.0, 60.0, 60.0, 60.0)
ARMATURE = (1.5, 1.5, 1.5, 0.3, 0.3, 0.3)
HOUSING_COLOUR, TUBE_COLOUR = (0.36, 0.38, 0.4, 1), (0.82, 0.82, 0.82, 1)


def ur_robot(name: str, menagerie: Path | None) -> SimRobot:
    return SimRobot(
        name=name,
        add_to=partial(_add, name, menagerie),
        arm=SERIES[name].geometry,
        gripper=None,
        tool=ToolMount(),
        layout=_layout(name),
        joints=tuple(f"{name}/{joint}" for joint in JOINT_NAMES),
        flange=f"{name}/{FLANGE_SITE}",
        mount=robotiq.MOUNT,
        flange_in_mount=robotiq.FLANGE_IN_MOUNT,
        fingers=robotiq.DRIVE,
        finger_joints=robotiq.FINGER_JOINTS,
        servos_tuned=name == "ur5e",
    )


@cache
def _layout(name: str) -> Layout:
    if name == "ur5e":
        return STANDARD
    return lay_out(CellConfig(cameras={}, arm=SERIES[name].geometry), STANDARD.wrist_camera, STANDARD.home[None])


def _add(name: str, menagerie: Path | None, spec: mujoco.MjSpec, frame: mujoco.MjsFrame) -> None:
    arm = _ur5e(menagerie) if name == "ur5e" else _of_cylinders(SERIES[name])
    hand = robotiq.robotiq_hand(menagerie)
    add_wrist_sensor(arm, FLANGE_SITE)
    compensate_gravity(arm)
    spec.attach(with_settings_of(spec, arm), prefix=f"{name}/", frame=frame)
    spec.attach(with_settings_of(spec, hand), prefix=robotiq.HAND, site=f"{name}/{FLANGE_SITE}")
    for part in ("base_mount", "base"):
        spec.add_exclude(bodyname1=f"{name}/wrist_2_link", bodyname2=robotiq.HAND + part)


def _ur5e(menagerie: Path | None) -> mujoco.MjSpec:
    arm = robotiq.from_menagerie(menagerie, "universal_robots_ur5e", "ur5e.xml")
    arm.body("base").quat = (1, 0, 0, 0)  # so that the world is base_link, not UR's `base`
    # Menagerie rounds these, which puts the flange up to 1.5 mm from where UR's published table does.
    arm.body("shoulder_link").pos[2] = 0.1625
    arm.body("wrist_1_link").pos[2] = 0.3922
    arm.body("wrist_2_link").pos[1] = 0.1263
    arm.body("wrist_3_link").pos[2] = 0.0997
    arm.site(FLANGE_SITE).pos[1] = 0.0996
    for item in (*arm.keys, *arm.lights):
        arm.delete(item)
    for index, (joint, servo) in enumerate(zip(arm.joints, arm.actuators, strict=True)):
        joint.armature = ARMATURE[index]
        make_servo(servo, SERVO_STIFFNESS[index], SERVO_DAMPING[index])
    return arm


def _of_cylinders(series: UrSeries) -> mujoco.MjSpec:
    arm, chain = mujoco.MjSpec(), dh_chain(series.geometry)
    arm.compiler.degree = False
    links = [arm.worldbody.add_body(name="base")]
    for index, origin in enumerate(chain.origins):
        link = links[-1].add_body(name=LINKS[index], pos=origin[:3, 3], quat=quaternion(origin))
        joint = link.add_joint(name=JOINT_NAMES[index], range=(-JOINT_LIMITS[index], JOINT_LIMITS[index]))
        add_servo(arm, joint, series.efforts[index])
        for neighbour in links[CAN_HIT[index] :]:
            arm.add_exclude(bodyname1=neighbour.name, bodyname2=link.name)
        links.append(link)
    for frame, mass in enumerate((series.masses[0], *series.masses)):
        cylinders = [cylinder for cylinder in series.cylinders() if cylinder.frame == frame]
        for cylinder in cylinders:
            links[frame].add_geom(
                type=mujoco.mjtGeom.mjGEOM_CYLINDER,
                fromto=(*cylinder.start, *cylinder.end),
                size=(cylinder.radius, 0, 0),
                density=mass / sum(map(_volume, cylinders)),
                rgba=TUBE_COLOUR if cylinder.start[0] == 0 != cylinder.end[0] else HOUSING_COLOUR,
                group=2,
            )
    links[-1].add_site(name=FLANGE_SITE, group=4)
    return arm


def _volume(cylinder: Cylinder) -> float:
    return np.pi * cylinder.radius**2 * norm(np.subtract(cylinder.end, cylinder.start))
