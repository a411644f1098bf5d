"""A calibration as a ROS 2 launch file of static transforms, for stacks that do not run the bridge node."""

from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

from bridge.calibration_file import Calibration
from bridge.config import CellConfig, ToolMount
from bridge.geometry import invert
from bridge.motion.kinematics import Kinematics
from bridge.robots.ur import foot_pose
from bridge.ros_names import FLANGE, ROOT, TOOL, optical_frame, ros_name

FLAGS = ("x", "y", "z", "qx", "qy", "qz", "qw")


def static_transforms(calibration: Calibration, cell: CellConfig | None = None) -> str:
    """The frames are named as the bridge node names them. base_link is the arm's foot, as in UR's description."""
    prefix, to_foot = ("", np.eye(4)) if cell is None else (cell.frame_prefix, invert(foot_pose(cell.arm)))
    frames = [
        (FLANGE, optical_frame(name), camera.pose)
        if camera.mount == "flange"
        else (ROOT, optical_frame(name), to_foot @ camera.pose)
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
