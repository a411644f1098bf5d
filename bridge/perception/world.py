"""What stands on the table, fused from all depth cameras, with the robot taken out."""

from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from bridge.config import CellConfig
from bridge.geometry import UP, Array
from bridge.motion.cells import cell_keys
from bridge.motion.octree import Octree, make_octree, subset
from bridge.motion.robot import RobotVolume
from bridge.perception.cloud import Cloud, column_tops, crowding, highest_in
from bridge.perception.depth_kernels import FILLED, NEAREST
from bridge.perception.neighbours import nearest_within
from bridge.perception.remnants import remnants
from bridge.perception.view import View, plane_of
from bridge.threads import side_by_side

VOXEL = 0.003
REACH = 1.3  # metres from the base, beyond which the arm can touch nothing
ROBOT_SKIN = 0.003  # beyond a point's own tolerance
WELL_PAST = 0.005  # metres behind a point, beyond all tolerances, at which a camera shows that it has gone
REMEMBERED_VIEWS = 9
SKIRT_SPACING = 0.008
UNSEEN_HEIGHT = 0.4
SAME_TOP = np.array([0.05, 0.05, 0.004])  # metres along each axis
TALL = 0.1  # metres above the table: a hand could get under an object this high
UNSEEN_THICKNESS = (0.012, 0.024)
LEAST_TOLERANCE = 0.003  # metres within which any point counts as part of a floor
THIN = 0.008  # metres: what lies lower than this may be lost in the table's noise


class World:
    """A surface stays in the model while it is hidden, and goes when a camera sees its place again."""

    def __init__(self, config: CellConfig) -> None:
        self.table = config.table
        self.cloud = Cloud.join([])
        self.latest = Cloud.join([])  # only what the newest views saw
        self.views: list[View] = []
        self._recent_views: deque[View] = deque(maxlen=REMEMBERED_VIEWS)
        self._obstacles: tuple[Octree, Array] | None = None
        self._above_floor: tuple[Octree, float, Octree] | None = None  # a grasp asks for the same floor many times
        self._openings = np.empty((0, 3))  # air that was seen under tall outlines, as in a cupboard's doorway

    def update(self, views: Sequence[View], robot: RobotVolume, joints: Array) -> None:
        self.table = next((view.table for view in views if view.table is not None), self.table)
        views, known, plane = [view for view in views if view.fault is None], self.cloud, plane_of(self.table)
        well_past = known.tolerances + WELL_PAST

        def take_in(view: View) -> tuple[Array, Array, Cloud]:
            """Which known points the view can see, which it sees well past, and what it shows but the robot."""
            beyond, tolerance = view.depth_beyond(known.points, FILLED)
            return beyond > -tolerance, beyond - tolerance > well_past, _shown(view, plane, robot, joints)

        taken = side_by_side(take_in, views)
        seen = Cloud.join([shown for _, _, shown in taken]).thinned(VOXEL)
        # Specks go: a point with at most one other in its 12 mm cube, on two offset grids.
        keep = (crowding(seen.points, 0.012, 0.0) > 2) | (crowding(seen.points, 0.012, -0.006) > 2)
        for view in views:
            keep[_trimmed_by(view, seen, plane, len(views) > 1)] = False
        self.latest = seen[keep]
        is_visible, is_past = np.zeros((2, len(known)), bool)
        for visible, past, _ in taken:
            is_visible, is_past = is_visible | visible, is_past | past
        remembered, gone = known[~is_visible], known[is_past]
        remembered = remembered[robot.gaps(joints, remembered.points, 0.001) > 0]
        for view in views:
            gone = gone[~view.sees_surface_at(gone.points)]  # an outline, which one camera sees past and another on
        remembered = remembered[~remnants(remembered, gone, self.latest)]
        self.cloud = Cloud.join([remembered, self.latest]).thinned(VOXEL) if len(remembered) else self.latest
        self.views = views
        self._recent_views.extend(views)
        self._obstacles = None

    def recent_views(self) -> list[View]:
        return list(self._recent_views)

    def unseen(self, points: Array) -> Array:
        """For N x 3 points in base_link: true where no recent view shows free space or a surface."""
        remaining = np.arange(len(points))
        for view in reversed(self._recent_views):
            beyond, tolerance = view.depth_beyond(points.take(remaining, 0), FILLED)
            remaining = remaining[~(beyond > -tolerance)]
        unseen = np.zeros(len(points), bool)
        unseen[remaining] = True
        return unseen

    def forget(self, selection: Array) -> None:
        """Drop points of `cloud` that are known to have moved, as a grasped object's have."""
        self.cloud = self.cloud[~selection]
        self._obstacles = None

    def assume(self, cloud: Cloud) -> None:
        """Add points that no camera has seen there yet, as a released object's."""
        self.cloud = Cloud.join([self.cloud, cloud])
        self._obstacles = None

    def obstacles(self, floor: float | None = None) -> Octree:
        """The seen surfaces, and the hidden sides that they imply.

        `floor` leaves out a level surface at that height, to work closer to it than its noise would allow.
        """
        if self._obstacles is None:
            tall = self.cloud.points.compress(self.cloud.points[:, 2] > self.table.height + TALL, 0)
            hidden = self._sides(), self._unseen_tops(tall), self._undersides(tall)
            points = np.vstack([self.cloud.points, *hidden])
            tolerances = np.pad(self.cloud.tolerances, (0, len(points) - len(self.cloud)))
            tree, order = make_octree(points)
            self._obstacles = tree, np.maximum(tolerances[order], LEAST_TOLERANCE)
        (tree, tolerances), last = self._obstacles, self._above_floor
        if floor is None:
            return tree
        if last is None or last[0] is not tree or last[1] != floor:
            self._above_floor = last = tree, floor, subset(tree, np.abs(tree.points[:, 2] - floor) > tolerances)
        return last[2]

    def ground_height(self, places: Array) -> float:
        """The height of the table at some (x, y), or of a mat or a tray's floor too thin to be in the model."""
        table = float(np.mean(self.table.height_at(*places.T)))
        probes = np.column_stack([places, np.full(len(places), table + THIN / 2)])
        estimates = []
        for view in self.views:
            heights = view.surface_towards(probes)[:, 2] - table
            heights = heights[np.abs(heights) < THIN]
            if len(heights) >= len(places) / 8:
                estimates.append(np.median(heights))
        rise = float(np.mean(estimates)) if estimates else 0.0
        return table + (rise if rise > 0.0015 else 0.0)

    def skirt(self, points: Array, spacing: float, floor: float | None = None) -> Array:
        """Points that hang from the outline of what was seen, down to the table or a floor.

        An object is taken to be solid below its top, except where a camera has seen through.
        """
        return self._not_seen_free(self._hanging(points, spacing, floor)[0])

    def _sides(self) -> Array:
        """The whole cloud's skirt. An opening outlasts the views that showed it, while its outline stands."""
        hanging, tops = self._hanging(self.cloud.points, SKIRT_SPACING)
        is_free, is_tall = self._seen_free(hanging), tops > self.table.height + TALL
        under_tall = hanging.compress(is_tall, 0)
        kept = self._openings.compress(_near(self._openings, under_tall), 0)
        was_open = np.zeros(len(hanging), bool)
        was_open[is_tall] = _near(under_tall, kept)
        self._openings = np.vstack([kept, hanging[is_free & is_tall & ~was_open]])
        return hanging.compress(~is_free & ~was_open, 0)

    def _hanging(self, points: Array, spacing: float, floor: float | None = None) -> tuple[Array, Array]:
        """A skirt before any camera is asked, and the height that each of its points hangs from."""
        if len(points) == 0:
            return points, np.empty(0)
        columns, shape = cell_keys(points, (spacing, spacing, np.inf), (points[:, 0].min(), points[:, 1].min(), 0))
        top_point = highest_in(columns // shape[2], shape[0] * shape[1], points[:, 2]).reshape(shape[:2])
        tops = np.where(top_point >= 0, points[top_point, 2], -np.inf)
        beside = cv2.erode(tops, np.ones((3, 3), np.uint8), borderType=cv2.BORDER_REPLICATE)
        edge = tops > beside + 2 * spacing
        rim = points[top_point[edge]]
        lowest = self.table.height_at(*rim[:, :2].T) if floor is None else floor
        counts = np.maximum(0, (rim[:, 2] - np.maximum(beside[edge], lowest)) / spacing).astype(int)
        hanging = np.repeat(rim, counts, axis=0)
        hanging[:, 2] -= spacing * (np.arange(len(hanging)) - np.repeat(np.cumsum(counts) - counts, counts) + 1)
        return hanging, np.repeat(rim[:, 2], counts)

    def _unseen_tops(self, tall: Array) -> Array:
        """An object that runs out of the top of every image may go on upwards."""
        tops = tall[column_tops(tall, 2 * SKIRT_SPACING)]
        ends = np.zeros(len(tops), bool)
        for view in self._recent_views if len(tops) else ():
            ends |= view.locate(tops + 0.015 * UP)[3]
        # A level top that runs out of an image's side does not: beside it, it is seen to end at the same height.
        points = tops[~ends][nearest_within(tops[~ends] / SAME_TOP, tops[ends] / SAME_TOP, 1) < 0]
        rises = np.arange(SKIRT_SPACING, UNSEEN_HEIGHT, SKIRT_SPACING)[:, None, None] * UP
        return self._not_seen_free((points + rises).reshape(-1, 3))

    def _undersides(self, tall: Array) -> Array:
        """A shelf is seen from above, and has a thickness."""
        tops = tall[column_tops(tall, 1.5 * SKIRT_SPACING)]
        return self._not_seen_free(np.vstack([tops - depth * UP for depth in UNSEEN_THICKNESS]))

    def _not_seen_free(self, points: Array) -> Array:
        return points.compress(~self._seen_free(points), 0)

    def _seen_free(self, points: Array) -> Array:
        is_free, remaining = np.ones(len(points), bool), np.arange(len(points))
        for view in reversed(self._recent_views) if len(points) else ():
            remaining = remaining[~(view.depth_beyond(points.take(remaining, 0), FILLED)[0] > 0)]
        is_free[remaining] = False
        return is_free


def _near(points: Array, others: Array) -> Array:
    return nearest_within(points, others, SKIRT_SPACING) >= 0


def _shown(view: View, plane: Array, robot: RobotVolume, joints: Array) -> Cloud:
    """What stands above the table in one view, other than the robot."""
    pixels, points, tolerances = view.raised(plane, REACH)
    skins = tolerances + ROBOT_SKIN
    on_robot = robot.gaps(joints, points, skins.max(initial=0) + 0.001) <= skins
    rows = np.flatnonzero(~on_robot)
    if view.patch_noise:
        # A real camera strews points behind the arm's outline, where they would stay hidden and block its every move.
        rows = rows[~view.beside(pixels[rows], pixels[on_robot])]
    return Cloud(points.take(rows, 0), view.image.rgb.reshape(-1, 3).take(pixels[rows], 0), tolerances[rows])


def _trimmed_by(view: View, seen: Cloud, plane: Array, has_company: bool) -> Array:
    """The indices of the points that a camera shows to be noise in free space."""
    beyond, tolerance = view.depth_beyond(seen.points)
    rows = np.flatnonzero(beyond > 0.8 * tolerance)  # no others can be, and the closer reading costs more
    points, tolerances = seen.points.take(rows, 0), seen.tolerances[rows]
    beyond, tolerance = view.depth_beyond(points, NEAREST)
    # A near camera trims what a far one's noise put in free space, never the other way round.
    trimmed = (beyond > tolerance) & (view.tolerance(np.linalg.norm(points - view.eye, axis=1)) < 0.7 * tolerances)
    if view.patch_noise and has_company:
        # Any camera may trim flying pixels, and one patch of noise that stands out of a table it sees bare.
        is_low = points @ plane[:3] - plane[3] < 2 * tolerances
        trimmed |= beyond > np.where(is_low, 0.8 * tolerance, tolerance + tolerances)
    return rows[trimmed]
