"""Waiting for an operator. The answer may be minutes in coming, so what the plan rests on is checked again."""

from bridge.codes import Code
from bridge.core.observations import Observations
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import Array, describe
from bridge.perception.changes import change_near
from bridge.perception.world import World


def require_unchanged(scene: PlanningScene, observations: Observations, path: Array) -> None:
    """Look again, and refuse if something has come or gone near a joint path, or a cited mark's surface has."""
    before, after = scene.world, World(scene.config)  # the tool still counts on the model that it planned with
    observations.current = False
    observations.look_aside()
    joints = scene.state.joints()
    robot = scene.volume([scene.state.fingers().width], joints)
    after.update(observations.views, robot, joints)
    observations.require_cited_marks()
    if (place := change_near(path, robot, before, after)) is not None:
        raise CannotDo(
            Code.STALE_EVIDENCE,
            f"Something came, went or moved at {describe(place, 2)}, near the arm's way, while this call waited "
            "for approval. Observe, then call again.",
        )
