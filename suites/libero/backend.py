"""LIBERO's scenes and goal checks, from a checkout of it."""

from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from bridge.errors import ArmbridgeError
from bridge.motion.trajectory import TICK
from bridge.sim_backend.backend import Sensors

from ..robosuite.backend import EnvironmentBackend, Rig, ur5e_rig
from ..robosuite.environment import Arena
from .checkout import SUITES, Checkout
from .loading import make_libero
from .panda import panda_rig

FLOOR, TABLE = Arena((0.58, 0.0, 0.0), (0.5, 0.42, 0.68)), Arena((0.6, 0.0, -0.012), (0.45, 0.35, 0.8))
UR5E_ARENAS = {"libero_object": FLOOR, "libero_spatial": TABLE, "libero_goal": TABLE}
CHECK_TICKS = round(1 / 20 / TICK)  # LIBERO checks its goal after each of 20 actions a second
LAMPS = 5  # the group of the sites that LIBERO lights, as a stove's burner


class LiberoBackend(EnvironmentBackend):
    """`task` is a suite and a BDDL file's name, such as libero_goal/put_the_bowl_on_the_plate.

    robot: "panda" is LIBERO as it is published, where the seed picks one of its stored starting states and a goal
        counts once it has been met. "ur5e" has Armbridge's arm and cameras, for three of the five suites.
    """

    name = "libero"

    def __init__(
        self,
        task: str = "",
        seed: int = 0,
        sensors: Sensors = "ideal",
        checkout: str | Path | None = None,
        *,
        robot: str = "ur5e",
    ) -> None:
        if robot not in ("ur5e", "panda"):
            raise ArmbridgeError(f"robot is {robot!r}; it must be ur5e or panda")
        copy, self._is_published = Checkout(checkout), robot == "panda"
        problem = copy.problem(task, SUITES if self._is_published else tuple(UR5E_ARENAS))

        def build() -> Rig:
            if self._is_published:
                return panda_rig(copy, problem, int(seed))
            return ur5e_rig(UR5E_ARENAS[problem.suite], partial(make_libero, copy, problem, seed, "UR5e"))

        super().__init__(task, seed, sensors, build)
        self.instruction, self._source = problem.instruction, {"libero": copy.commit}
        self._met_at: float | None = None
        if self._is_published:
            self._options["robot"] = robot
            self._source |= {"task_hash": problem.digest(), "mujoco": version("mujoco")}
            self._show_lamps()
            self._plant.on_step = self._watch_goal

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), **self._source}

    def verdict(self) -> dict[str, Any]:
        found = super().verdict()
        if not self._is_published:
            return found
        if (holds := found["success"]) and self._met_at is None:
            self._met_at = self.clock.now()
        if not holds and self._met_at is not None:
            reason = f"{self.name}'s success check for {self._options['task']} passed after {self._met_at:.2f} s"
            found = {"success": True, "reason": f"{reason}, and does not at the end"}
        return {**found, "holds": holds, "met_at": self._met_at, "libero": self._source["libero"]}

    def _watch_goal(self) -> None:
        if self._plant.ticks % CHECK_TICKS == 0:
            self.environment._post_process()
            if self._met_at is None and self.environment._check_success():
                self._met_at = self.clock.now()

    def _show_lamps(self) -> None:
        for owner in map(self.environment.get_object, self.environment.visualization_sites_list):
            for site, _ in owner.object_properties["vis_site_names"].values():
                self.model.site(site).group = LAMPS
        self.cameras.draw_sites(LAMPS)
        self.environment._post_process()
