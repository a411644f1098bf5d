"""The virtual cell, and the bridge driving it through the physical cell's drivers."""

import atexit
import shutil
import tempfile
from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.substitutions import ExecutableInPackage

OPTIONS = [
    DeclareLaunchArgument("scene", default_value="sponge", description="What stands on the virtual cell's table."),
    DeclareLaunchArgument("seed", default_value="1", description="Draws that scene."),
    DeclareLaunchArgument(
        "sensors", default_value="ideal", choices=["ideal", "realistic", "field"], description="Its sensors."
    ),
]


def generate_launch_description() -> LaunchDescription:
    # In a new folder, the node can find no file but this virtual cell's, and so can reach no other robot.
    folder = tempfile.mkdtemp(prefix="armbridge-virtual-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    cell = f"{folder}/cell.yaml"
    command = [ExecutableInPackage("armbridge", "bridge"), "virtual-cell", "--write-cell", cell]
    command += [[f"--{option.name}=", LaunchConfiguration(option.name)] for option in OPTIONS]
    node = str(Path(__file__).with_name("node.launch.py"))
    return LaunchDescription(
        [
            *OPTIONS,
            ExecuteProcess(cmd=command, name="virtual-cell", output="screen", on_exit=Shutdown()),
            IncludeLaunchDescription(node, launch_arguments={"cell": cell, "cell_wait": "120.0"}.items()),
        ]
    )
