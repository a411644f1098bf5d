"""Letting go of an object that has landed, and seeing that it stayed."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.core.motions import HAND_CONTACT
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import Array, describe, norm, shifted, transform, triple
from bridge.grasping.attached import AttachedObject, outline_middle, top_of
from bridge.grasping.carried import as_now_seen, underside
from bridge.grasping.signals import Sighting
from bridge.parameters import HOLDING, PLACING
from bridge.perception.cloud import Cloud, column_tops
from bridge.perception.registration import icp
from bridge.perception.segmentation import FEWEST_POINTS
from bridge.perception.thin_parts import TableColours
from bridge.perception.view import View, sight
from bridge.steps.gripping import let_go
from bridge.steps.moving import clear_line, travel

UNSEEN = "The object landed and was released, but no camera can see it there. Move away and look."


class OffCentre(CannotDo):
    """The object stands as it should, beside the spot. `seen` has its points, in base_link."""

    def __init__(self, seen: Cloud, off: float, **fields: object) -> None:
        message = f"The object is down, but its middle is {off * 1000:.0f} mm from the spot."
        super().__init__(Code.DISPLACED, message, **fields)
        self.seen = seen


def release(executor: Executor, scene: PlanningScene, attached: AttachedObject, opening: float) -> Cloud:
    """Open to a width in metres, and back away. Returns the object's points in base_link, where it was let go."""
    executor.enter("release")
    tcp, clear_of_it = scene.state.tcp_pose(), scene.gripper.pad_tip - attached.cloud.points[:, 2].min()
    back = shifted(tcp, -(clear_of_it + PLACING.withdrawal) * tcp[:3, 2])
    if scene.attached is not None:
        let_go(executor, scene, opening, attached.force)
    executor.enter("withdraw")
    path = clear_line(scene, back, HAND_CONTACT)
    travel(executor, scene, path, HAND_CONTACT)
    if (gone := norm(scene.state.tcp_pose()[:3, 3] - tcp[:3, 3])) < min(clear_of_it, PLACING.least_withdrawal):
        raise CannotDo(
            Code.BLOCKED,
            f"The object is down and the fingers are open, but the hand had room to back away by only "
            f"{gone * 1000:.0f} mm, and is still round it. Move it clear another way.",
        )
    return attached.cloud.moved(tcp)


def require_stayed(
    executor: Executor,
    scene: PlanningScene,
    left: Cloud,
    base: Array,
    spot: Array,
    guessed: bool = False,
    height: float | None = None,
    can_correct: bool = False,
) -> tuple[Cloud, Array]:
    """The object's points and the middle of its base, in base_link, where the cameras now see them.

    Its shape was `guessed` if no look after a lift has confirmed it. `height` is the metres that it should stand.
    A caller that `can_correct` picks it up again on `OffCentre`.
    """
    executor.enter("confirm")
    earlier = scene.world.recent_views()
    scene.look()
    fields = {"position": triple(base), "contact": True}
    sighting = Sighting.of_cloud(scene.views, left)
    _require_out_of_hand(scene, sighting, fields)
    if not sighting.decided:
        raise CannotDo(Code.UNCONFIRMED, UNSEEN, **fields)
    gone, length = sighting.absent_share, np.ptp(left.points, axis=0).max()
    has_moved = gone > PLACING.moved
    seen, motion = _standing_above(scene, base), None
    if has_moved or length > PLACING.long or _may_roll(left):  # by less than noise lets single pixels show
        seen, motion, is_still = _await_rest(executor, scene, left, base, has_moved)
        if not is_still:
            message = f"The object was released at {describe(base)}, and is still rolling or rocking. Look for it."
            raise CannotDo(Code.DISPLACED, message, **fields)
        gone = max(gone, Sighting.of_cloud(scene.views, left).absent_share)
        has_moved = gone > PLACING.moved
    noise = float(np.median([view.noise(norm(base - view.eye)) for view in scene.views if view.fault is None]))
    # The ends of a long object are the least well seen, so its middle may be further off than it seems.
    is_strict = can_correct and length > PLACING.very_long
    allowed = PLACING.off_centre + (0.0 if is_strict else min(2 * noise, PLACING.off_centre_noise))
    if has_moved and motion is not None:
        left, settled = left.moved(motion), transform(motion, base)
        again = Sighting.of_cloud(scene.views, left)
        is_found = again.decided and again.present > (1 - PLACING.alike) * sighting.present
        stands = motion[2, 2] > np.cos(PLACING.righting) and again.absent_share <= PLACING.moved
        if not stands and height is not None and again.absent_share < PLACING.alike:
            stands, settled[2] = _stands_as_high(left, seen, earlier, spot[2] + height), base[2]
        if not (is_found and stands):
            raise CannotDo(
                Code.DISPLACED,
                f"The object was released at {describe(base)} but did not stay: {gone:.0%} of its "
                "surface is gone from there. It may have rolled or tipped. Look for it.",
                **fields,
            )
        base = settled
    elif motion is not None and (length > PLACING.long or _shift(motion, left) > PLACING.still):
        left, base = left.moved(motion), base + (transform(motion, base) - base) * (1, 1, 0)
    table, known = float(scene.config.table.height_at(*base[:2])), left
    if left.points[:, 2].min() < table - PLACING.misjudged:  # so its shape was wrong, and only what is seen counts
        known, guessed = left[sight(scene.views, left.points, left.tolerances)[0] & (left.points[:, 2] > table)], True
        if len(known) < FEWEST_POINTS:
            raise CannotDo(Code.UNCONFIRMED, UNSEEN, **fields)
    # Part of it may have been hidden all along, so its outline is measured again now that it stands free.
    whole = as_now_seen(known, seen, scene.views, earlier, guessed)
    whole = TableColours(scene.views, scene.world.table, base).trimmed(whole)
    middle = outline_middle(whole.points)
    if (off := norm(middle - spot[:2])) > allowed:
        raise OffCentre(whole, off, **fields)
    if has_moved or guessed:
        base = np.append(middle, base[2])
    if base[2] > spot[2]:  # it landed early because it reaches lower, unless air is seen under it
        base = np.append(base[:2], min(base[2], underside(whole, spot[2], scene.views)))
    return left, np.append(base[:2], max(base[2], table))


def _standing_above(scene: PlanningScene, base: Array) -> Cloud:
    seen = scene.world.latest
    return seen[seen.points[:, 2] > base[2] + seen.tolerances]


def _may_roll(cloud: Cloud) -> bool:
    """Whether less than half of its top is level."""
    tops = cloud.points[column_tops(cloud.points), 2]
    return bool(np.quantile(tops, 0.95) - np.median(tops) > PLACING.same_height)


def _shift(motion: Array, cloud: Cloud) -> float:
    middle = cloud.points.mean(0)
    return norm((transform(motion, middle) - middle)[:2])


def _await_rest(
    executor: Executor, scene: PlanningScene, left: Cloud, base: Array, has_moved: bool
) -> tuple[Cloud, Array, bool]:
    """Look until it is where it last was. Gives what is then seen, its motion since it was `left`, and if it rests."""
    last = np.eye(4)
    for waits in range(PLACING.waits + 1):
        if waits:
            executor.sleep(PLACING.settling)
            scene.look()
        seen = _standing_above(scene, base)
        motion = icp(left.moved(last).points, seen.points)
        is_still = _shift(motion, left.moved(last)) < PLACING.still and not (has_moved and waits == 0)
        last = motion @ last
        if is_still:
            break
    return seen, last, is_still


def _stands_as_high(expected: Cloud, seen: Cloud, earlier: Sequence[View], top: float) -> bool:
    """Whether what has come to the spot has the object's shape and height. A round object may have turned any way."""
    gaps = KDTree(expected.points).query(seen.points, distance_upper_bound=HOLDING.fringe)[0]
    own = np.isfinite(gaps) & ((gaps < PLACING.off_centre) | sight(earlier, seen.points, seen.tolerances)[1])
    if own.sum() < FEWEST_POINTS or np.mean(gaps[own] > PLACING.off_centre) > PLACING.alike:
        return False
    return abs(top_of(seen.points[own]) - top) < PLACING.same_height


def _require_out_of_hand(scene: PlanningScene, at_the_spot: Sighting, fields: dict[str, object]) -> None:
    """Fingers that had no room to open wider than a soft object may have left with it."""
    if (attached := scene.attached) is None:
        return
    in_hand = Sighting.of_cloud(scene.views, attached.cloud.moved(scene.state.tcp_pose()))
    stayed = at_the_spot.decided and at_the_spot.absent_share < PLACING.moved
    if not stayed and not (in_hand.decided and in_hand.absent_share > HOLDING.left_behind):
        message = "The fingers opened as far as there was room, and the object may still be between them. Look."
        raise CannotDo(Code.UNCONFIRMED, message, **fields)
    scene.detach(stays=False)
