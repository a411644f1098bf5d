"""The planning scene as a display needs it."""

from dataclasses import dataclass

from bridge.core.scene import PlanningScene
from bridge.geometry import Array


@dataclass(frozen=True)
class SceneView:
    """Everything is in base_link, in metres."""

    points: Array  # the fused cloud, N x 3
    colours: Array  # N x 3, from 0 to 255
    attached: Array  # the points of the attached object, if there is one
    parts: tuple[str, ...]  # a name for each of the robot's shapes; the attached object's box is among them
    shapes: Array  # a row each: the pose's top three rows (12), the half size (3), and the radius that rounds it


def view_of(scene: PlanningScene) -> SceneView:
    """Safe from any thread. It takes no picture and fuses nothing."""
    cloud, attached, joints = scene.last_fused.cloud, scene.attached, scene.state.joints()
    robot = scene.volume([scene.state.fingers().width], joints)
    held = cloud.points[:0] if attached is None else attached.cloud.moved(scene.kinematics.pose(joints)).points
    names = tuple(shape.name for shape in robot.shapes)
    return SceneView(cloud.points, cloud.colours, held, names, robot.placed(joints)[:, :16])
