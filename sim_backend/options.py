"""The options of MuJoCo's solver and renderer that the cell depends on. They replace a scene's own."""

import mujoco

from bridge.motion.trajectory import TICK

IMAGE_SIZE = (640, 480)
NEAR, FAR = 0.02, 8.0  # metres between which cameras see


def set_solver(spec: mujoco.MjSpec) -> None:
    """The settings under which friction grasps hold."""
    spec.option.timestep = TICK
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = 10
    # Without `sensor`, for one, the wrist would feel nothing and the force guard would be blind.
    for needed in ("CONSTRAINT", "EQUALITY", "CONTACT", "SPRING", "DAMPER", "ACTUATION", "SENSOR", "AUTORESET"):
        spec.option.disableflags &= ~int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{needed}"))
    spec.option.disableactuator &= ~1  # the robot's actuators are in group 0


def set_renderer(spec: mujoco.MjSpec) -> None:
    spec.visual.global_.offwidth, spec.visual.global_.offheight = IMAGE_SIZE
    spec.visual.quality.offsamples = 0  # multisampling biases depth
    spec.visual.quality.shadowsize = 0
    spec.visual.headlight.ambient, spec.visual.headlight.diffuse = [0.35] * 3, [0.25] * 3
    spec.visual.headlight.specular = [0.0] * 3
    spec.stat.extent, spec.stat.center = 1.0, (0.45, 0, 0.2)
    spec.visual.map.znear, spec.visual.map.zfar = NEAR, FAR
