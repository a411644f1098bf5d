"""What a run has sensed: observations, marks, the world model and what is held."""

from collections.abc import Iterable, Sequence

import numpy as np

from bridge.config import CellConfig
from bridge.contract import Image, Observation, RobotState
from bridge.contract.media import quantise_depth
from bridge.errors import CannotDo
from bridge.gate.arguments import did_you_mean
from bridge.gate.call import Call
from bridge.gate.changes import change_near
from bridge.gate.evidence import Evidence, Mark
from bridge.geometry import Array, describe, triple
from bridge.grasping.attached import AttachedObject
from bridge.motion.kinematics import Kinematics
from bridge.motion.robot import RobotVolume
from bridge.motion.trajectory import TICK
from bridge.perception.persistence import sign_of_change
from bridge.perception.view import View
from bridge.perception.world import World
from bridge.ports import Backend, GripperState

FRESH_FOR = 2.0  # seconds on the cell's clock after which the tools look again before they plan


class Senses:
    """The half of `ToolContext` that moves nothing. `call` is the call in progress."""

    call: Call
    config: CellConfig

    def __init__(self, backend: Backend) -> None:
        self.evidence = Evidence()
        self.held: AttachedObject | None = None
        self.state_known = True
        self._backend = backend
        self._began = backend.clock.now()
        self.recalibrate(backend.config)

    def recalibrate(self, config: CellConfig) -> None:
        """Take up new camera poses, and forget all that was located with the old ones."""
        self.config, self.kinematics = config, Kinematics(config.arm, config.tool)
        self.evidence.marks.clear()
        self._world = World(config)
        self._views: dict[str, View] = {}
        self._shown: tuple[str, dict[str, View]] = ("", {})  # the observation that can be marked
        self._current = False  # nothing has acted since the newest observation
        self._fused: str | None = None
        self._picked_up: dict[str, str] = {}

    def now(self) -> float:
        return round(self._backend.clock.now() - self._began, 6)

    def joints(self) -> Array:
        return np.array(self._backend.arm.state().joints, dtype=float)

    def tool_pose(self) -> Array:
        return self.kinematics.pose(self.joints())

    def fingers(self) -> GripperState:
        return self._backend.gripper.state()

    def wrench(self, seconds: float = 0.0) -> Array:
        """Wrench samples, N x 6: the present one, and one a tick for this long."""
        samples = [self._backend.arm.state().wrench]
        for _ in range(round(seconds / TICK)):
            self._backend.clock.sleep(TICK)
            samples.append(self._backend.arm.state().wrench)
        return np.array(samples)

    def force(self, seconds: float = 0.0) -> Array:
        return self.wrench(seconds)[:, :3]

    def sense(self, cameras: Iterable[str] | None = None) -> Observation:
        """Read the sensors without making evidence of it. Safe from any thread."""
        names = list(self.config.cameras if cameras is None else dict.fromkeys(cameras))
        for name in names:
            if name not in self.config.cameras:
                raise CannotDo(
                    "bad_request", f"No camera is called {name!r}; {did_you_mean(name, self.config.cameras)}."
                )
        frames = self._backend.cameras.capture(names) if names else {}
        robot = self.robot_state()
        flange = self.kinematics.flange(robot.joints)
        images = {}
        for name in names:
            frame, camera = frames[name], self.config.cameras[name]
            pose = flange @ camera.pose if camera.mount == "flange" else camera.pose
            images[name] = Image(
                rgb=frame.rgb, depth=quantise_depth(frame.depth), intrinsics=frame.intrinsics, pose=pose
            )
        return Observation(time=self.now(), images=images, robot=robot)

    def robot_state(self) -> RobotState:
        arm, fingers = self._backend.arm.state(), self.fingers()
        tool = self.kinematics.pose(arm.joints)
        return RobotState(
            joints=tuple(arm.joints),
            position=triple(tool[:3, 3]),
            approach=triple(tool[:3, 2]),
            jaw=triple(tool[:3, 0]),
            gripper_width=fingers.width,
            wrench=tuple(arm.wrench),
            gripping=self.held is not None and fingers.contact,
        )

    def look(self, cameras: Iterable[str] | None = None) -> Observation:
        """Take an observation that goes into the record and becomes the newest."""
        observation = self.sense(cameras)
        is_result = self.call.tool == "observe" and not self.call.looks
        observation.id = f"obs-{self.call.number}" + ("" if is_result else f"-look{len(self.call.looks) + 1}")
        self.call.looks.append(observation)
        # The caller gets arrays that it may draw on; the tools keep their own.
        kept = observation.model_copy(deep=True)
        self.evidence.add_observation(kept)
        self._views = {name: View(name, image, self.config.cameras[name]) for name, image in kept.images.items()}
        self._shown = observation.id, self._views
        self._current = self.state_known = True
        return observation

    def current_observation(self) -> Observation:
        """An observation from all cameras since the last action, taken now if there is none."""
        newest = self.evidence.newest
        if newest is None or not self._is_fresh():
            return self.look()
        self._shown = newest.id, self._views
        return newest.model_copy(deep=True)

    def final_observation(self) -> Observation:
        """The one that an action returns. If call N took it, it is called obs-N, however many looks came first."""
        observation, call = self.current_observation(), self.call
        if call.looks:
            old, new = observation.id, f"obs-{call.number}"
            observation.id = call.looks[-1].id = new
            self.evidence.rename_newest(new)
            call.based_on = [new if cited == old else cited for cited in call.based_on]
            self._shown, self._fused = (new, self._views), new if self._fused == old else self._fused
        return observation

    def view(self, observation: str, camera: str) -> View:
        """One image of an observation that can still be marked."""
        shown, views = self._shown
        if observation != shown or not self._current:
            advice = f"Mark {shown}" if shown and self._current else "Call observe, and mark that"
            raise CannotDo("stale_evidence", f"{observation} is not the newest observation. {advice} instead.")
        if camera not in views:
            raise CannotDo("bad_request", f"{observation} has no image {camera!r}; {did_you_mean(camera, views)}.")
        return views[camera]

    def world(self) -> World:
        """The world model, brought up to date. Fusing waits until a tool asks, which keeps observe quick."""
        if not self._is_fresh():
            # The caller never sees this look, so it must not outdate the observation that the caller has.
            shown = self._shown if self._current else ("", {})
            self.look()
            self._shown = shown
        return self.fuse()

    def fuse(self, robot: RobotVolume | None = None) -> World:
        """The world model with the newest observation in it, however old or partial that is.

        What lies in `robot` is left out of it; by default, the robot with what it holds.
        """
        newest = self.evidence.newest
        if newest is not None and newest.robot is not None and self._fused != newest.id and self._current:
            joints = np.array(newest.robot.joints)
            self._world.update(self.views(), robot or self.volume([newest.robot.gripper_width], joints), joints)
            self._fused = newest.id
        return self._world

    def views(self) -> list[View]:
        """The newest observation's images."""
        return list(self._views.values())

    def mark(self, mark_id: str) -> Mark:
        """A mark, unless the newest depth shows that its surface has moved or gone.

        If the caller's observation has grown old, the mark must hold both in it and in a new look. The result cites
        the former, so that its evidence is the same however much time has passed.
        """
        mark = self.evidence.marks[mark_id]
        views = self.world().views
        assert self.evidence.newest is not None
        newest = self.evidence.newest.id
        cited, its_views = self._shown if len(self._shown[1]) == len(self._views) else (newest, self._views)
        for observation, images in {cited: list(its_views.values()), newest: views}.items():
            if mark.normal is not None and observation != mark.observation:
                _require_still_there(mark, self._picked_up.get(mark_id) or _sign_of_change(mark, images))
        if mark.normal is not None and cited != mark.observation:
            self.call.based_on.append(cited)
        return mark

    def require_unchanged(self, path: Array) -> None:
        """Look again, and refuse if something has come or gone near a joint path, or a cited mark's surface has."""
        before, after = self.fuse(), World(self.config)  # the tool still counts on the model that it planned with
        self.look()
        self._shown = "", {}
        robot = self.volume([self.fingers().width], self.joints())
        after.update(self.views(), robot, self.joints())
        for mark in filter(None, map(self.evidence.marks.get, self.call.based_on)):
            _require_still_there(mark, _sign_of_change(mark, after.views))
        if (place := change_near(path, robot, before, after)) is not None:
            raise CannotDo(
                "stale_evidence",
                f"Something came, went or moved at {describe(place, 2)}, near the arm's way, while this call waited "
                "for approval. Observe, then call again.",
            )

    def outdate_marks(self, moved: Array) -> None:
        """These points were carried off. The hand may hide their place, so depth alone would not show it."""
        for mark in self.evidence.marks.values():
            if np.sum(np.linalg.norm(moved - mark.position, axis=1) < 0.005) > 2:
                self._picked_up.setdefault(mark.id, f"{self.call.id} picked it up")

    def volume(self, widths: Sequence[float], at: Array, empty: bool = False) -> RobotVolume:
        return RobotVolume(self.config, widths, [self.held.shape] if self.held and not empty else [], at)

    def _is_fresh(self) -> bool:
        newest, complete = self.evidence.newest, len(self._views) == len(self.config.cameras)
        return newest is not None and self._current and complete and self.now() - newest.time <= FRESH_FOR


def _sign_of_change(mark: Mark, views: Sequence[View]) -> str | None:
    if mark.normal is None:
        return None
    return sign_of_change(views, mark.camera, mark.position, mark.normal, mark.colour, mark.uncertainty)


def _require_still_there(mark: Mark, change: str | None) -> None:
    if change is not None:
        raise CannotDo(
            "stale_evidence",
            f"The surface that {mark.id} marked at {describe(mark.position)} has moved or gone: {change}. "
            "A mark does not follow its object. Mark it again in a new observation.",
        )
