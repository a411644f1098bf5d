"""A task's goal predicates, in an order in which they can be met, and the true shapes that they speak of."""

from dataclasses import dataclass

import mujoco
import numpy as np

from bridge.geometry import Array, transform
from bridge.sim_backend.robots.fitting import placed, surface
from bridge.sim_backend.robots.robot import subtree
from bridge.sim_backend.truth import cast_rays

from .backend import LiberoBackend
from .panda import base_pose

PUTS = ("on", "in")
RANGES = {name: f"default_{name}_ranges" for name in ("open", "close", "turnon", "turnoff")}
SPACING = 0.01  # metres between the points of a true surface


@dataclass(frozen=True)
class Goal:
    predicate: str
    subject: str
    target: str | None = None

    @property
    def state(self) -> list[str]:
        """As LIBERO writes it."""
        return [self.predicate, self.subject, *filter(None, [self.target])]


class TrueScene:
    """The simulator's state by LIBERO's names. Positions are metres in its world, whose axes are base_link's."""

    def __init__(self, backend: LiberoBackend) -> None:
        self.environment = environment = backend.environment
        self.table = backend.config.table.height + base_pose(backend.data)[2, 3]
        self.model: mujoco.MjModel = environment.sim.model._model
        self.data: mujoco.MjData = environment.sim.data._data
        self.goals = self._ordered([Goal(*state) for state in environment.parsed_problem["goal_state"]])

    def is_met(self, goal: Goal) -> bool:
        return bool(self.environment._eval_predicate(goal.state))

    def in_base(self, position: Array) -> Array:
        return transform(np.linalg.inv(base_pose(self.data)), position)

    def is_region(self, name: str) -> bool:
        return name in self.environment.object_sites_dict

    def bodies(self, name: str) -> range:
        return subtree(self.model, self.environment.obj_body_id[name])

    def origin(self, name: str) -> Array:
        """The point by which LIBERO says where an object or a region is."""
        return self.environment.object_states_dict[name].get_geom_state()["pos"].copy()

    def solids(self, bodies: range) -> list[int]:
        collides = (self.model.geom_contype | self.model.geom_conaffinity) != 0
        return np.flatnonzero(np.isin(self.model.geom_bodyid, bodies) & collides).tolist()

    def points(self, geoms: list[int]) -> Array:
        """On their surfaces."""
        return placed(self.data, {geom: surface(self.model, geom, SPACING) for geom in geoms}, geoms)

    def cast(self, eye: Array, rays: Array) -> tuple[Array, Array]:
        """The drawn body that each ray meets first (-1 for none), and where."""
        geoms, ends = cast_rays(self.model, self.data, eye, np.atleast_2d(rays))
        return np.where(geoms >= 0, self.model.geom_bodyid[geoms], -1), ends

    def joint(self, name: str) -> int | None:
        """The one that a fixture, or a region such as a drawer's inside, moves on."""
        found = self.environment.get_object(name).joints
        joint = self.model.joint(found[0]).id if found else None
        return None if joint is None or self.model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_FREE else joint

    def joint_range(self, goal: Goal) -> list[float]:
        """The positions of the subject's joint that LIBERO counts as open, closed, on or off."""
        return self.environment.get_object(goal.subject).object_properties["articulation"][RANGES[goal.predicate]]

    def _ordered(self, goals: list[Goal]) -> list[Goal]:
        """A drawer is opened before anything goes into it and closed after, and a stack is built from below."""
        for goal in list(goals):
            if goal.predicate == "in" and self.joint(str(goal.target)) is not None:
                goals += [Goal("open", str(goal.target))] * (Goal("open", str(goal.target)) not in goals)
        is_filled = any(goal.predicate == "in" for goal in goals)

        def rank(goal: Goal) -> int:
            if goal.predicate in PUTS:
                return 2 + any(other.subject == goal.target and other.predicate in PUTS for other in goals)
            if goal.predicate == "close":
                return 4 if is_filled else 0
            return 1

        return sorted(goals, key=rank)
