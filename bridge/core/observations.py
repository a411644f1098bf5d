"""What a run has seen, and the ids that rest on it."""

from collections.abc import Iterable, Sequence

import numpy as np

from bridge.codes import Code
from bridge.config import CellConfig
from bridge.contract import Image, Observation
from bridge.contract.media import quantise_depth
from bridge.core.call import Call
from bridge.core.evidence import Evidence, Mark
from bridge.core.state import StateMonitor
from bridge.errors import CannotDo, did_you_mean
from bridge.geometry import Array, describe
from bridge.parameters import EXECUTION
from bridge.perception.depth_faults import depth_fault
from bridge.perception.monitor import CameraMonitor
from bridge.perception.orthographic import Orthographic
from bridge.perception.persistence import sign_of_change
from bridge.perception.view import View
from bridge.ports import Cameras

PICKED_UP_WITHIN = 0.005  # metres between a mark and the points that were carried off


class Observations:
    """The only caller of the cameras' port. Its verbs take pictures, and its properties never do."""

    call: Call  # the one in progress

    def __init__(self, cameras: Cameras, state: StateMonitor) -> None:
        self.evidence = Evidence()
        self._cameras, self._state = cameras, state
        self.forget()

    def forget(self) -> None:
        """Drop all that was located with the cameras' earlier poses."""
        self.evidence.marks.clear()
        self.evidence.inventory = None
        self.monitor = CameraMonitor(self._state.config)
        self._reported: set[str] = set()  # the cameras whose faults the caller has been told of
        self.current = False  # nothing has acted since the newest observation
        self._views: dict[str, View] = {}
        self._shown: tuple[str, dict[str, View]] = ("", {})  # the observation that can be marked
        self._picked_up: dict[str, str] = {}

    @property
    def config(self) -> CellConfig:
        """The cell, with the table where the cameras have measured it."""
        return self.monitor.config

    @property
    def newest(self) -> Observation | None:
        return self.evidence.newest

    @property
    def views(self) -> list[View]:
        """The newest observation's images."""
        return list(self._views.values())

    def sense(self, cameras: Iterable[str] | None = None) -> Observation:
        """Read the sensors without making evidence of it. Safe from any thread."""
        return self._sense(cameras)[0]

    def _sense(self, cameras: Iterable[str] | None) -> tuple[Observation, dict[str, str]]:
        """Also what is wrong with each depth image that cannot be right. An `Image` no longer shows that."""
        known = self._state.config.cameras
        names = list(known if cameras is None else dict.fromkeys(cameras))
        for name in names:
            if name not in known:
                raise CannotDo(Code.BAD_REQUEST, f"No camera is called {name!r}; {did_you_mean(name, known)}.")
        frames = self._cameras.capture(names) if names else {}
        robot = self._state.robot_state()
        flange = self._state.kinematics.flange(robot.joints)
        images = {}
        for name in names:
            frame, camera = frames[name], known[name]
            pose = flange @ camera.pose if camera.mount == "flange" else camera.pose
            images[name] = Image(
                rgb=frame.rgb, depth=quantise_depth(frame.depth), intrinsics=frame.intrinsics, pose=pose
            )
        faults = {name: fault for name in names if (fault := depth_fault(frames[name].depth))}
        return Observation(time=self._state.now(), images=images, robot=robot), faults

    def look(self, cameras: Iterable[str] | None = None) -> Observation:
        """Take an observation that goes into the record and becomes the newest."""
        (observation, faults), call = self._sense(cameras), self.call
        is_result = call.tool == "observe" and not call.looks
        observation.id = f"obs-{call.number}" + ("" if is_result else f"-look{len(call.looks) + 1}")
        call.looks.append(observation)
        # The caller gets arrays that it may draw on; the tools keep their own.
        kept = observation.model_copy(deep=True)
        self.evidence.add_observation(kept)
        self._views = self.monitor.views(kept, faults)
        self._shown = observation.id, self._views
        self.current = self._state.known = True
        return observation

    def look_aside(self) -> None:
        """A look that the caller never sees, and so cannot mark. It leaves the caller's own markable."""
        shown = self._shown if self.current else ("", {})
        self.look()
        self._shown = shown

    def refresh(self) -> None:
        """Look aside, unless every camera has looked lately and nothing has acted since."""
        if not self._is_fresh():
            self.look_aside()

    def observe_now(self) -> Observation:
        """An observation from all cameras since the last action, taken now if there is none."""
        if self.newest is None or not self._is_fresh():
            return self.look()
        self._shown = self.newest.id, self._views
        return self.newest.model_copy(deep=True)

    def observe_outcome(self) -> Observation:
        """The one that an action returns. If call N took it, it is called obs-N, however many looks came first."""
        observation, call = self.observe_now(), self.call
        if call.looks:
            old, new = observation.id, f"obs-{call.number}"
            observation.id = call.looks[-1].id = new
            self.evidence.rename_newest(new)
            call.based_on = [new if cited == old else cited for cited in call.based_on]
            self._shown = new, self._views
        return observation

    def markable(self) -> str:
        """Look unless that was done lately. The caller's observation, if it has every camera; or else the new one."""
        self.refresh()
        assert self.newest is not None
        if not self._shown[0] or len(self._shown[1]) < len(self._views):
            self._shown = self.newest.id, self._views
        return self._shown[0]

    def orthographic(self, view_id: str) -> tuple[str, Orthographic]:
        """A drawing that can still be marked, after the id of the observation that it shows."""
        drawing = self.evidence.drawings.get(view_id)
        if drawing is None or drawing[0] != self._shown[0] or not self.current:
            raise CannotDo(Code.STALE_EVIDENCE, f"{view_id} is out of date. Call ortho_view again, and mark that.")
        return drawing

    def view(self, observation: str, camera: str) -> View:
        """One image of an observation that can still be marked."""
        shown, views = self._shown
        if observation != shown or not self.current:
            advice = f"Mark {shown}" if shown and self.current else "Call observe, and mark that"
            raise CannotDo(Code.STALE_EVIDENCE, f"{observation} is not the newest observation. {advice} instead.")
        if camera not in views:
            raise CannotDo(Code.BAD_REQUEST, f"{observation} has no image {camera!r}; {did_you_mean(camera, views)}.")
        return views[camera]

    def require_sight(self) -> None:
        """Refuse if no camera can be relied on, for then nothing shows what is in the arm's way."""
        if self.monitor.is_blind:
            raise CannotDo(Code.CAMERA_FAULT, f"No camera can be relied on.{self.warnings(again=True)}")

    def warnings(self, again: bool = False) -> str:
        """A sentence, after a space, for each camera that is left out. Unless `again`, only for those not yet told."""
        faults = self.monitor.faults
        told = [name for name in faults if again or not (name in self._reported or self.monitor.is_excused(name))]
        self._reported = (self._reported & faults.keys()) | set(told)
        return "".join(f" The {name} camera is left out: {faults[name].cause}." for name in told)

    def confirm_mark(self, mark_id: str) -> Mark:
        """A mark, unless fresh depth shows that its surface has moved or gone.

        If the caller's observation has grown old, the mark must hold both in it and in a new look. The result cites
        the former, so that its evidence is the same however much time has passed.
        """
        mark = self.evidence.marks[mark_id]
        self.refresh()
        assert self.newest is not None
        newest = self.newest.id
        cited, its_views = self._shown if len(self._shown[1]) == len(self._views) else (newest, self._views)
        for observation, views in {cited: list(its_views.values()), newest: self.views}.items():
            if mark.normal is not None and observation != mark.observation:
                _require_still_there(mark, self._picked_up.get(mark_id) or _sign_of_change(mark, views))
        if mark.normal is not None and cited != mark.observation:
            self.call.based_on.append(cited)
        return mark

    def require_cited_marks(self) -> None:
        """Refuse if the newest images show that the surface of a mark that this call cites has moved."""
        for mark in filter(None, map(self.evidence.marks.get, self.call.based_on)):
            _require_still_there(mark, _sign_of_change(mark, self.views))

    def outdate_marks(self, moved: Array) -> None:
        """These points in base_link were carried off. The hand may hide their place, so depth would not show it."""
        for mark in self.evidence.marks.values():
            if np.sum(np.linalg.norm(moved - mark.on_surface, axis=1) < PICKED_UP_WITHIN) > 2:
                self._picked_up.setdefault(mark.id, f"{self.call.id} picked it up")

    def _is_fresh(self) -> bool:
        if self.newest is None or not self.current or len(self._views) < len(self._state.config.cameras):
            return False
        return self._state.now() - self.newest.time <= EXECUTION.fresh_for


def _sign_of_change(mark: Mark, views: Sequence[View]) -> str | None:
    if mark.object is not None:
        return mark.object.sign_of_change(views)
    if mark.normal is None:
        return None
    return sign_of_change(views, mark.camera, mark.position, mark.normal, mark.colour, mark.uncertainty)


def _require_still_there(mark: Mark, change: str | None) -> None:
    if change is not None and mark.object is not None:
        message = f"The object of {mark.id} at {describe(mark.position)} has moved or gone: {change}."
        raise CannotDo(Code.STALE_EVIDENCE, f"{message} An id does not follow its object. Find or mark it again.")
    if change is not None:
        raise CannotDo(
            Code.STALE_EVIDENCE,
            f"The surface that {mark.id} marked at {describe(mark.position)} has moved or gone: {change}. "
            "A mark does not follow its object. Mark it again in a new observation.",
        )
