"""A calibration as a ROS 2 launch file of static transforms, for stacks that do not run the bridge node."""

from xml.etree import ElementTree

from scipy.spatial.transform import Rotation

from bridge.calibration_file import Calibration
from bridge.config import ToolMount
from bridge.motion.kinematics import Kinematics
from bridge.ros_names import FLANGE, ROOT, TOOL, optical_frame, ros_name

FLAGS = ("x", "y", "z", "qx", "qy", "qz", "qw")


def static_transforms(calibration: Calibration, prefix: str = "") -> str:
    """The frames are named as the bridge node names them."""
    frames = [
        (FLANGE if camera.mount == "flange" else ROOT, optical_frame(name), camera.pose)
        for name, camera in calibration.cameras.items()
    ]
    if (tool := calibration.tool) is not None:
        frames.append((FLANGE, TOOL, Kinematics(tool=ToolMount(point=tool.point, yaw=tool.yaw)).tool_to_flange))
    launch = ElementTree.Element("launch")
    launch.append(ElementTree.Comment(f" Armbridge calibration {calibration.hash} of {calibration.date:%Y-%m-%d} "))
    for parent, child, pose in frames:
        values = (*pose[:3, 3], *Rotation.from_matrix(pose[:3, :3]).as_quat())
        numbers = " ".join(f"--{flag} {value:.8f}" for flag, value in zip(FLAGS, values, strict=True))
        parent, child = prefix + parent, prefix + child
        node = {"pkg": "tf2_ros", "exec": "static_transform_publisher", "name": f"{ros_name(child)}_publisher"}
        ElementTree.SubElement(launch, "node", node, args=f"{numbers} --frame-id {parent} --child-frame-id {child}")
    ElementTree.indent(launch)
    return ElementTree.tostring(launch, encoding="unicode") + "\n"
