"""A test rig for fingertips: two parallel jaws with the 2F-85's stroke close on a rod, which is then loaded."""

import xml.etree.ElementTree as ElementTree
from dataclasses import dataclass

import mujoco
import numpy as np
from scipy.sparse.csgraph import connected_components

from bridge.agent.redaction import one_line
from bridge.evaluation import SubmissionError
from bridge.geometry import Array, norm
from bridge.motion.shapes import MAX_WIDTH
from bridge.sim_backend.scenes.mjcf import element, geom

ENVELOPE = np.array([(-0.015, -0.011, -0.03), (0.02, 0.011, 0.03)])
MAX_GEOMS, THINNEST = 24, 0.003
OFF_CENTRE, SLIP, TURN = 0.0015, 0.002, np.radians(5)
SHAPES = {"box": 3, "cylinder": 2, "capsule": 1, "sphere": 1}  # with how many of their sizes are thicknesses
GEOMETRY, COSMETIC = ("type", "size", "pos", "euler", "quat", "axisangle", "fromto"), ("name", "rgba")
_PAD = geom("box", (0.0075, 0.011, 0.019), (-0.0075, 0, 0))


@dataclass(frozen=True)
class Case:
    diameter: float
    friction: float
    grip: float  # newtons from each jaw
    offset: float  # of the rod along z, before the jaws close
    load: Array  # force and torque on the rod


def read_fingertip(text: str | bytes) -> list[str]:
    """A design's geoms, checked. Only geometry is taken over, so a design cannot choose its own physics."""
    try:
        root = ElementTree.fromstring(text)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise SubmissionError(f"the design is not XML: {one_line(error)}") from error
    geoms, angle = [], "degree"
    for node in root.iter():
        allowed = {"mujoco": ("model",), "compiler": ("angle",), "worldbody": (), "body": ("name",)}.get(node.tag)
        if allowed is None and node.tag != "geom":
            raise SubmissionError(f"the design may hold only geoms, not <{one_line(node.tag, 40)}>")
        if others := set(node.attrib) - set((*GEOMETRY, *COSMETIC) if allowed is None else allowed):
            raise SubmissionError(f"<{node.tag}> may not have {one_line(', '.join(sorted(others)), 80)}")
        angle = node.get("angle", angle)
        if node.tag == "geom":
            geoms.append(element("geom", **{key: value for key, value in node.items() if key in GEOMETRY}))
    if not 0 < len(geoms) <= MAX_GEOMS:
        raise SubmissionError(f"the design must have 1 to {MAX_GEOMS} geoms, not {len(geoms)}")
    try:
        shapes = element("worldbody", _PAD, *geoms)
        model = mujoco.MjModel.from_xml_string(element("mujoco", element("compiler", angle=angle), shapes))
    except ValueError as error:
        raise SubmissionError(f"the design is not valid MJCF: {one_line(error)}") from error
    return _checked(model)


def _checked(model: mujoco.MjModel) -> list[str]:
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    geoms = []
    for index in range(1, model.ngeom):
        shape = model.geom(index)
        kind = mujoco.mjtGeom(shape.type[0]).name.removeprefix("mjGEOM_").lower()
        if kind not in SHAPES or not 2 * shape.size[: SHAPES[kind]].min() >= THINNEST - 1e-9:
            raise SubmissionError(f"geom {index} must be a {', '.join(SHAPES)}, at least {THINNEST * 1000:g} mm thick")
        reach = np.abs(data.geom_xmat[index].reshape(3, 3)) @ model.geom_aabb[index, 3:] - 1e-5
        if not ((shape.pos - reach >= ENVELOPE[0]).all() and (shape.pos + reach <= ENVELOPE[1]).all()):
            raise SubmissionError(f"geom {index} reaches outside the envelope")
        geoms.append(geom(kind, shape.size, shape.pos, quat=shape.quat))
    every = range(model.ngeom)
    joined = [[a != b and mujoco.mj_geomDistance(model, data, a, b, 0.01, None) < 1e-4 for b in every] for a in every]
    if connected_components(np.array(joined))[0] > 1:
        raise SubmissionError("some geoms are not joined to the pad")
    return geoms


def try_case(geoms: list[str], case: Case) -> str | None:
    """What went wrong, if anything did."""
    model = mujoco.MjModel.from_xml_string(_rig(geoms, case))
    data = mujoco.MjData(model)
    rod = data.body("rod")
    data.ctrl[0] = 2 * case.grip
    mujoco.mj_step(model, data, round(0.6 / model.opt.timestep))
    gripped = rod.xpos.copy()
    if not (off := norm(gripped[[0, 2]])) <= OFF_CENTRE:
        return f"the {case.diameter * 1000:.0f} mm rod is held {off * 1000:.1f} mm off centre"
    for share in np.minimum(np.arange(1, 31) / 10, 1):
        rod.xfrc_applied = share * case.load
        mujoco.mj_step(model, data, round(0.01 / model.opt.timestep))
        if not (norm(rod.xpos - gripped) <= SLIP and abs(rod.xmat[5]) >= np.cos(TURN)):
            force, torque = share * np.linalg.norm(case.load.reshape(2, 3), axis=1)
            return f"the {case.diameter * 1000:.0f} mm rod gave way under {force:.0f} N and {torque:.2f} N m"
    return None


def _rig(geoms: list[str], case: Case) -> str:
    """There is no gravity: the rod waits where it is put, and its weight is among the loads."""
    jaws = [
        element(
            "body",
            element("joint", name=name, type="slide", axis=(1, 0, 0), damping=case.grip / 0.15),
            element("inertial", pos=(0, 0, 0), mass=0.3, diaginertia=(1e-4,) * 3),
            _PAD,
            *geoms,
            pos=(side * MAX_WIDTH / 2, 0, 0),
            euler=(0, 0, 90 + side * 90),
        )
        for name, side in (("first", -1), ("second", 1))
    ]
    shaft = geom("cylinder", (case.diameter / 2, 0.06), mass=0.3)
    rod = element("body", element("freejoint"), shaft, name="rod", pos=(0, 0, case.offset), euler=(90, 0, 0))
    contact = element("geom", friction=case.friction, solref=(0.002, 1), solimp=(0.99, 0.999, 0.001))
    options = {"timestep": 0.0005, "integrator": "implicitfast", "cone": "elliptic", "impratio": 10}
    return element(
        "mujoco",
        element("option", element("flag", multiccd="enable"), gravity=(0, 0, 0), **options),
        element("default", contact),
        element("worldbody", *jaws, rod),
        element("equality", element("joint", joint1="first", joint2="second", solref=(0.002, 1), solimp=(0.99, 0.999))),
        element("actuator", element("motor", joint="first")),
    )
