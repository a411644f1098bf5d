"""A launcher's stiffness, and where a shot that cannot be tried will land."""

import copy
import math

import mujoco
import numpy as np

from bridge.geometry import GRAVITY, Array, norm
from bridge.sim_backend.scenes.mjcf import geom

from ..apparatus import Bench, Display, Key, Part, Selector
from ..apparatus.bench import rgba
from ..apparatus.parts import CONTACT, open_cylinder, printed_ring
from ..experiment import Experiment, Measurement, Quantity
from ..hidden import Hidden

PAD, BALL, CUP, CUP_HEIGHT = (-0.27, 0.07, 0.012), 0.015, 0.036, 0.035
MASS, ELEVATION = 0.05, math.radians(60)
NOTCHES, SCORED = (10, 15, 20, 25), 30  # millimetres of compression


def muzzle_speed(hidden: Hidden, millimetres: float) -> float:
    stroke = millimetres / 1000
    return math.sqrt(max(hidden["stiffness"] * stroke**2 - 2 * hidden["drag"] * stroke, 0.0) / MASS)


class Ball(Part):
    """Its origin is its centre, and it has no right way up."""

    slack = 0.008
    toppled = False

    def stands_at(self, spot: Array, slack: float) -> bool:
        return norm(self.position - spot) < slack


class ProjectileLanding(Experiment):
    name, level, dimension = "projectile_landing", "advanced", "manipulation"
    objective = (
        f"Find the launcher's stiffness, and set the cup where it will catch a shot with {SCORED} mm of compression. "
        "You cannot try that shot. It is fired once, after your answer, with the bench and the arm as you leave them."
    )
    quantities = {"stiffness": Quantity("that of the launcher's spring", "N/m", 0.02)}
    facts = (
        f"The launcher throws the ball to the right, 60 degrees up, from the middle of its pad. Its spring drives "
        f"{1000 * MASS:g} g against a steady force that is not known. There is no air drag, and g is {GRAVITY} m/s^2."
    )
    evidence = ""

    def build(self, bench: Bench, hidden: Hidden) -> None:
        hidden.draw("stiffness", 200, 320)
        hidden.draw("drag", 0.2, 0.6)
        bench.block(PAD[:2], (0.04, 0.04, PAD[2]))
        bench.label(PAD[:2], "LAUNCHER", below=0.032)
        dead = {"condim": 6, "friction": (1, 0.01, 0.02), "priority": 1, **CONTACT}  # it neither bounces nor rolls
        shape = geom("sphere", (BALL,), (0, 0, 0), mass=0.04, rgba=rgba("yellow"), **dead)
        does = f"yellow, {2000 * BALL:g} mm across, on the launcher's pad. It is loaded within 8 mm of there."
        self.ball = Ball(bench, "ball", does, (*PAD[:2], PAD[2] + BALL), shape, BALL)
        does, home = f"violet, {2000 * CUP:g} mm wide at its rim, on its printed ring.", (0.24, -0.1)
        self.cup = Part(
            bench, "cup", does, (*home, 0.0), "".join(open_cylinder(CUP, 0.003, CUP_HEIGHT, 0.3, "violet")), CUP_HEIGHT
        )
        self.cup.stays = True
        printed_ring(bench, home, "CUP", 42)
        marks = [str(notch) for notch in NOTCHES]
        does = f"It sets the compression: {', '.join(marks)} mm."
        self.ratchet = Selector(bench, "ratchet", (-0.24, -0.13), "green", does, marks, 0.03)
        self.trigger = Key(
            bench, "fire", (-0.06, -0.12), "orange", "It fires the ball, if that is loaded.", latches=False
        )
        does = "A level light curtain gives how far the last shot had gone when it was back at the height of its start."
        Display(bench, "range", (0.07, -0.1), "cyan", "mm", 1, lambda: self._range, 0.15, does)
        self._range: float | None = None
        self._notch, self._forward = 0, 0.0

    def _launch(self, data: mujoco.MjData, millimetres: float) -> float:
        """Returns the level speed."""
        speed, joint = muzzle_speed(self.hidden, millimetres), data.joint("ball")
        rise = speed * math.sin(ELEVATION) + GRAVITY * self.bench.model.opt.timestep / 2  # MuJoCo's step loses that
        joint.qpos[:3] = self.ball.home
        joint.qvel[:] = (*self.bench.pose[:3, :3] @ (speed * math.cos(ELEVATION), 0, rise), 0, 0, 0)
        return speed * math.cos(ELEVATION)

    def advance(self, seconds: float) -> None:
        if self.trigger.struck and not self.ball.disturbed and (mark := self.ratchet.mark) is not None:
            self._range, self._notch = None, NOTCHES[mark]
            self._forward = self._launch(self.bench.data, self._notch)
        elif self._forward:
            joint, axes = self.bench.data.joint("ball"), self.bench.pose[:3, :3]
            (along, _, above), (forward, _, rise) = (joint.qpos[:3] - self.ball.home) @ axes, joint.qvel[:3] @ axes
            rise -= GRAVITY * self.bench.model.opt.timestep / 2
            left = (rise + math.sqrt(max(rise**2 + 2 * GRAVITY * above, 0.0))) / GRAVITY
            if not math.isclose(forward, self._forward, rel_tol=1e-4):
                self._forward = 0.0  # it has struck something
            elif left <= seconds:
                self._range, self._forward = 1000 * (along + forward * left), 0.0

    def is_set_up(self) -> bool:
        return self._range is not None

    def setting(self) -> int:
        return self._notch

    def expected(self, hidden: Hidden, measurement: Measurement) -> float:
        return 1000 * muzzle_speed(hidden, measurement.setting) ** 2 * math.sin(2 * ELEVATION) / GRAVITY

    def trial(self) -> str | None:
        if self.ball.disturbed:
            return "the ball was not loaded for the scored shot"
        model, data = self.bench.model, copy.copy(self.bench.data)
        self._launch(data, SCORED)
        mujoco.mj_step(model, data, round(1.2 / model.opt.timestep))
        cup = data.body("cup")
        inside = (data.body("ball").xpos - cup.xpos) @ cup.xmat.reshape(3, 3)
        if np.hypot(*inside[:2]) < CUP - BALL and 0 < inside[2] < CUP_HEIGHT:
            return None
        return f"the scored shot missed the cup, and came to rest {1000 * np.hypot(*inside[:2]):.0f} mm from its middle"
