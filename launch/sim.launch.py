"""The bridge on a MuJoCo cell."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription

FLAG = {"default_value": "false", "choices": ["true", "false"]}


def generate_launch_description() -> LaunchDescription:
    node = str(Path(__file__).with_name("node.launch.py"))
    return LaunchDescription(
        [
            DeclareLaunchArgument("scene", default_value="sponge", description="A built-in scene, or an MJCF file."),
            DeclareLaunchArgument(
                "robot", default_value="ur5e", description="ur5e, ur3e, ur10e, panda, or an MJCF or URDF file."
            ),
            DeclareLaunchArgument("seed", default_value="1", description="Draws the scene and the sensors' errors."),
            DeclareLaunchArgument(
                "sensors",
                default_value="ideal",
                choices=["ideal", "realistic", "field"],
                description="The simulated sensors.",
            ),
            DeclareLaunchArgument("realtime", description="Time passes as on the wall, not only inside tools.", **FLAG),
            DeclareLaunchArgument("viewer", description="Open MuJoCo's viewer. Implies realtime.", **FLAG),
            DeclareLaunchArgument("use_sim_time", description="Publish the cell's clock, and stamp with it.", **FLAG),
            # A cell file given by mistake, or left by another launch file, must not start a robot.
            IncludeLaunchDescription(node, launch_arguments={"cell": ""}.items()),
        ]
    )
