"""Checking a run's cameras against the table, the arm's own shape, each other and their earlier images.

What can be corrected is, and a camera that has moved or gives impossible depth is left out. All that it decides
follows from the observations that it was given, so a replay decides the same.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from bridge.config import CellConfig, Table
from bridge.contract import Observation, RobotState
from bridge.geometry import Array, norm
from bridge.motion.robot import RobotVolume
from bridge.parameters import MONITORING
from bridge.perception.depth_faults import EMPTY
from bridge.perception.depth_fit import WORK_AREA, DepthFit, Sighting
from bridge.perception.known_surfaces import TableInView, arm_in_view, arm_shows_turn
from bridge.perception.landmarks import Landmarks, Steadiness
from bridge.perception.view import Fault, View

RECALIBRATE = "Put it back, or run armbridge calibrate"


@dataclass
class _History:
    """What is known of one camera."""

    sightings: dict[tuple[object, ...], Sighting | None] = field(default_factory=dict)
    landmarks: dict[float, Landmarks] = field(default_factory=dict)  # by the fingers' width, or by age
    table: TableInView | None = None  # the newest that agreed with the fit
    patch_noise: float | None = None
    max_tiles: int = 0  # of the table in one image, which the noise was measured on
    moved: str | None = None
    supposed_turn: Array | None = None  # a rotation vector in the optical frame, if only the table's tilt showed it
    is_warped: bool = False  # it sees the table tilted, but has not moved
    has_had_depth: bool = False


def _tilt_of(slopes: Array) -> Array:
    """The rotation vector that gives a level plane these slopes."""
    return np.array([slopes[1], -slopes[0], 0])


def _disproves(view: View, slopes: Array, supposed_turn: Array | None) -> bool:
    """Whether the table lies level in a view in which that turn of the camera would have tilted it.

    A small patch of warped depth can feign a turn, and a wrist camera has landmarks for few widths of the fingers.
    """
    if supposed_turn is None:
        return False
    expected = norm((view.image.pose[:3, :3] @ supposed_turn)[:2])
    return expected > MONITORING.least_tilt and norm(slopes) < min(expected / 3, MONITORING.least_tilt)


class CameraMonitor:
    def __init__(self, config: CellConfig) -> None:
        self._filed, self._config = config, _with_table(config, config.table, -config.table_cover)  # as cameras see it
        self._histories = {name: _History() for name in config.cameras}
        self.fit = DepthFit(self._config)
        self.config = config  # with the table as measured
        self.faults: dict[str, Fault] = {}  # why each camera that is left out is, as of its newest image

    @property
    def is_blind(self) -> bool:
        """No camera can be relied on."""
        return len(self.faults) == len(self._histories) and not all(map(self.is_excused, self.faults))

    def is_excused(self, name: str) -> bool:
        """A camera on the wrist that has worked before, and has no depth now, may only be too close to something."""
        return self.faults[name].cause == EMPTY and self._is_on_wrist(name) and self._histories[name].has_had_depth

    def views(self, observation: Observation, depth_faults: Mapping[str, str]) -> dict[str, View]:
        """Check an observation's images, and give them corrected. `depth_faults` are `depth_fault`'s, by camera."""
        assert observation.robot is not None
        cameras, faults = self._config.cameras, dict(depth_faults)
        raw = {name: View(name, image, cameras[name]) for name, image in observation.images.items()}
        tables = {name: TableInView.find(view, self.fit.table) for name, view in raw.items() if name not in faults}
        wrongly_scaled, bare = self._check(raw, tables, observation.robot)
        faults |= wrongly_scaled
        views = {}
        for name, view in raw.items():
            history = self._histories[name]
            history.has_had_depth |= name not in depth_faults
            self.faults.pop(name, None)
            if cause := history.moved or faults.get(name):
                self.faults[name] = Fault(cause, has_moved=history.moved is not None)
            correction = self.fit.correction(name, self._working_depth(view))
            # Whatever the correction cannot describe still shows on the table, and widens the tolerances.
            misfit = bare[name].misfit(self.fit.table, correction) if name in bare else 0.0
            noise = self._patch_noise(name, tables.get(name))
            views[name] = view.checked(correction, noise, self.config.table, self.faults.get(name), misfit)
        return views

    def _working_depth(self, view: View) -> float | None:
        """Metres to the objects that a wrist camera looks at. An offset matters more, the nearer they are."""
        height = view.eye[2] - self.config.table.height_at(*view.eye[:2])
        return max(0.1, 0.85 * float(height)) if self._is_on_wrist(view.name) else None

    def _patch_noise(self, name: str, table: TableInView | None) -> float | None:
        """Not every camera's noise falls with the square of the range, so a look that shows more is believed."""
        usual = self._histories[name].patch_noise
        own = table.view.patch_noise_on(table.plane) if usual and table is not None else 0.0
        return own if usual and own > MONITORING.noisier * usual else usual

    def _check(
        self, raw: Mapping[str, View], tables: Mapping[str, TableInView | None], robot: RobotState
    ) -> tuple[dict[str, str], dict[str, TableInView]]:
        """Bring the fit up to date. Returns the faults of wrongly scaled cameras, and the planes that are the table."""
        fixed = {name: history.table for name, history in self._histories.items() if not self._is_on_wrist(name)}
        witnesses = [
            table
            for name, table in {**fixed, **tables}.items()
            if table is not None
            and abs(table.scale - 1) < MONITORING.max_scale_error
            and not self._histories[name].moved
        ]
        faults, bare, changed, disagreeing = {}, {}, False, []
        for name, table in tables.items():
            others = [witness for witness in witnesses if witness.view.name != name]
            if table is not None and abs(table.scale - 1) >= MONITORING.max_scale_error:
                if self._is_wrongly_scaled(table, others, robot):
                    faults[name] = f"its depth is wrongly scaled: it reads {table.scale:.2f} times the true distance"
                table = None
            if table is not None and table.is_covered(others):
                table = None
            risen, tilted = self._departure(raw[name], table, others, robot)
            if table is not None and (not (risen or tilted) or table.is_seen_bare(others)):
                bare[name] = table
            if table is None or tilted or self._histories[name].moved:
                continue
            if not risen:
                changed |= self._take_in(table)
            elif not self._is_on_wrist(name) or (
                table.is_seen_bare(others) and table.plane.distance > MONITORING.wide_view
            ):
                disagreeing.append(table)
        if disagreeing:
            self._start_again(disagreeing, len(disagreeing) == len(self._histories))
        if changed or disagreeing:
            self._refit(raw, robot)
        usable = [view for name, view in raw.items() if name in tables and name not in faults]
        if not self.fit.is_as_filed and sum([self._take_in_arm(view, robot) for view in usable]):
            self._refit(raw, robot)
        return faults, bare

    def _is_on_wrist(self, name: str) -> bool:
        return self._config.cameras[name].mount == "flange"

    def _is_wrongly_scaled(self, table: TableInView, others: list[TableInView], robot: RobotState) -> bool:
        """A plane at another distance than the table may be a shelf or the floor, so something must confirm it."""
        if others:
            return table.is_contradicted(others)
        arm = arm_in_view(table.view, self._config, robot, table.plane)
        return arm is not None and abs(arm[0] / table.scale - 1) < MONITORING.max_scale_error / 2

    def _departure(
        self, view: View, table: TableInView | None, others: list[TableInView], robot: RobotState
    ) -> tuple[bool, bool]:
        """Whether the table is at another height than the fit has it, and whether tilted. Notes a camera that moved."""
        history, slopes, risen, tilted = self._histories[view.name], np.zeros(2), False, False
        if table is not None and (history.sightings or history.moved):
            departure, covariance = self.fit.surprise(table.sighting(self._config.table))
            rise, slopes = departure[0], departure[1:]
            risen = abs(rise) > MONITORING.least_rise + MONITORING.sigmas * np.sqrt(covariance[0, 0])
            tilted = bool(
                norm(slopes) > MONITORING.least_tilt
                and slopes @ np.linalg.solve(covariance[1:, 1:], slopes) > MONITORING.sigmas**2
            )
        turn = self._turn(view, slopes, robot)
        if turn:
            history.supposed_turn = None
        elif turn is None and tilted and table is not None and not table.is_truly_tilted(slopes, others):
            turn = norm(slopes) if history.moved or self._has_turned(view, _tilt_of(slopes), robot) else None
            if turn and not history.moved:
                history.supposed_turn = _tilt_of(slopes) @ view.image.pose[:3, :3]
        elif turn is None and table is not None and _disproves(view, slopes, history.supposed_turn):
            turn = 0.0
        if turn and not history.moved:
            history.moved = f"it has turned by about {np.degrees(turn):.1f} degrees during this run. {RECALIBRATE}"
        elif turn == 0 and not tilted:
            history.moved = history.supposed_turn = None
        elif table is not None and not history.sightings and not tilted and norm(slopes) < MONITORING.likely_warp:
            history.moved = None  # it had moved before the run, and has been put back
        return risen, tilted

    def _has_turned(self, view: View, tilt: Array, robot: RobotState) -> bool:
        """Whether a tilt of the table (a rotation vector in base_link) comes of the camera's pose, not its depth."""
        if norm(tilt) > MONITORING.max_warp:
            return True
        shown = arm_shows_turn(view, self._config, robot, tilt)
        return norm(tilt) > MONITORING.likely_warp if shown is None else shown

    def _turn(self, view: View, slopes: Array, robot: RobotState) -> float | None:
        """Radians by which landmarks show the camera to have turned; None if they show nothing. Keeps them fresh."""
        history, rotation = self._histories[view.name], view.image.pose[:3, :3]
        on_wrist, width = self._is_on_wrist(view.name), robot.gripper_width
        up, tilt = rotation[2], _tilt_of(slopes) @ rotation
        found: list[Steadiness] = [
            landmarks.compare(view.image, up, tilt, 0.5 if on_wrist else 0.3)
            for key, landmarks in history.landmarks.items()
            if not on_wrist or abs(key - width) < MONITORING.same_width
        ]
        turns = [each.turn for each in found if each.turn is not None]
        turn = min(turns, default=None)
        if turn or history.moved or norm(slopes) > MONITORING.least_tilt:
            return turn
        if on_wrist and not found and not robot.gripping and len(history.landmarks) < MONITORING.max_finger_widths:
            history.landmarks[width] = self._landmarks(view, robot)
        elif not on_wrist and all(each.in_place < 0.5 for each in found):
            history.landmarks[bool(found)] = self._landmarks(view, robot)  # the first are kept beside the newest
        return turn

    def _landmarks(self, view: View, robot: RobotState) -> Landmarks:
        joints = np.array(robot.joints)
        volume = RobotVolume(self._config, [robot.gripper_width], at=joints)
        if self._is_on_wrist(view.name):
            return Landmarks(view.image, 8, lambda points: volume.gaps(joints, points, 0.01) < 0.003)
        return Landmarks(
            view.image,
            16,
            lambda points: (
                (volume.gaps(joints, points, 0.05) > 0.03) | (np.linalg.norm(points, axis=1) < MONITORING.base_radius)
            ),
        )

    def _take_in(self, table: TableInView) -> bool:
        """Keep a sighting if it tells more than those before it. Noise hardly changes, so another like it does not."""
        history, tiles = self._histories[table.view.name], len(table.places)
        history.table = table
        if tiles > 1.3 * history.max_tiles:
            history.max_tiles, history.patch_noise = tiles, table.view.patch_noise_on(table.plane)
        key = ("table", int(table.plane.distance / MONITORING.height_step) if self._is_on_wrist(table.view.name) else 0)
        known = history.sightings.get(key)
        if known is not None and tiles <= 1.3 * len(known.gaps):
            return False
        history.sightings[key] = table.sighting(self._config.table)
        return True

    def _take_in_arm(self, view: View, robot: RobotState) -> bool:
        """The table alone cannot tell a camera's scale from its own height. The arm's shape does."""
        history, key = self._histories[view.name], ("arm", *np.floor_divide(robot.position, MONITORING.arm_step))
        tries = sum(known[0] == "arm" for known in history.sightings)
        if self._is_on_wrist(view.name) or history.moved or history.table is None:
            return False
        if key in history.sightings or tries >= MONITORING.max_arm_sightings:
            return False
        arm = arm_in_view(view, self._config, robot, history.table.plane)
        history.sightings[key] = arm[1] if arm is not None and abs(arm[0] - 1) < MONITORING.max_scale_error else None
        return history.sightings[key] is not None

    def _start_again(self, tables: list[TableInView], everywhere: bool) -> None:
        """Forget these cameras' sightings, or all cameras': their scale has changed, or the table has."""
        for name, history in self._histories.items():
            if everywhere or any(table.view.name == name for table in tables):
                history.sightings = {}
        for table in tables:
            self._take_in(table)

    def _refit(self, views: Mapping[str, View], robot: RobotState) -> None:
        sightings = (sighting for history in self._histories.values() for sighting in history.sightings.values())
        warped = [name for name, history in self._histories.items() if history.is_warped]
        fit = DepthFit(self._config, filter(None, sightings), warped)
        for name in fit.hypothesis.moved:
            view, turn = views.get(name), fit.turn(name)
            if (
                self._has_turned(view, -view.image.pose[:3, :3] @ turn, robot)
                if view
                else norm(turn) > MONITORING.likely_warp
            ):
                moved = "it has moved since it was calibrated, or its depth is warped: it sees the table tilted"
                self._histories[name] = _History(moved=f"{moved}. {RECALIBRATE}", has_had_depth=True)
            else:
                self._histories[name].is_warped = True
        if fit.hypothesis.moved:
            return self._refit(views, robot)
        self.fit = fit if fit.is_plausible else self.fit
        filed, measured = self._config.table, self.fit.table
        is_near = abs(measured.height_at(*WORK_AREA) - filed.height_at(*WORK_AREA)) < MONITORING.max_table_correction
        is_new = is_near and measured != filed
        self.config = _with_table(self._filed, measured, self._filed.table_cover) if is_new else self._filed


def _with_table(config: CellConfig, table: Table, rise: float) -> CellConfig:
    return config.model_copy(update={"table": table.model_copy(update={"height": table.height + rise})})
