"""The node, and RViz if asked. The other launch files include this one, and add their own arguments."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

FLAG = ["true", "false"]
SETTINGS = [
    DeclareLaunchArgument("record", default_value="", description="A new folder for the record. Empty: under runs/."),
    DeclareLaunchArgument("record_frames", default_value="0", description="Colour frames a second to record."),
    DeclareLaunchArgument("tier", default_value="T2", choices=["T0", "T1", "T2"], description="The tools to open."),
    DeclareLaunchArgument(
        "planner", default_value="builtin", choices=["builtin", "moveit"], description="Plans free motion."
    ),
    DeclareLaunchArgument(
        "lease", default_value="10.0", description="Seconds that a client without heartbeats keeps control."
    ),
    DeclareLaunchArgument("state_rate", default_value="50.0", description="Hz of joint_states, tf and wrench."),
    DeclareLaunchArgument("camera_rate", default_value="5.0", description="Hz of the images and point clouds."),
    DeclareLaunchArgument("web", default_value="false", choices=FLAG, description="Serve the operator's page."),
    DeclareLaunchArgument("web_port", default_value="8765", description="The page's port; 0 takes a free one."),
    DeclareLaunchArgument(
        "supervised", default_value="false", choices=FLAG, description="Hold each motion for approval on the page."
    ),
]
# What the including file sets, with the values that hold when it does not.
OF_THE_CELL = {
    "scene": "sponge",
    "robot": "ur5e",
    "seed": "1",
    "sensors": "ideal",
    "realtime": "false",
    "viewer": "false",
    "use_sim_time": "false",
    "cell": "",
    "cell_wait": "0.0",
}
PATHS = ("record", "scene", "robot", "cell")  # never read as YAML, whatever they look like


def generate_launch_description() -> LaunchDescription:
    values = {setting.name: LaunchConfiguration(setting.name) for setting in SETTINGS}
    values |= {name: LaunchConfiguration(name, default=default) for name, default in OF_THE_CELL.items()}
    parameters = values | {name: ParameterValue(values[name], value_type=str) for name in PATHS}
    # Each cell has a TF tree and a clock of its own, in its namespace.
    placement = {
        "namespace": LaunchConfiguration("namespace"),
        "remappings": [(f"/{topic}", topic) for topic in ("tf", "tf_static", "clock")],
    }
    node = Node(
        package="bridge",
        executable="armbridge",
        name="bridge",
        arguments=["serve", "--"],
        parameters=[parameters],
        output="screen",
        sigterm_timeout="30",  # time to stop the arm and close the record
        on_exit=Shutdown(),
        **placement,
    )
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        arguments=["-d", PathJoinSubstitution([FindPackageShare("bridge"), "rviz", "cell.rviz"])],
        parameters=[{"use_sim_time": values["use_sim_time"]}],
        condition=IfCondition(LaunchConfiguration("rviz")),
        **placement,
    )
    return LaunchDescription(
        [
            DeclareLaunchArgument("namespace", default_value="", description="Lets several cells run side by side."),
            DeclareLaunchArgument("rviz", default_value="false", choices=FLAG, description="Open RViz."),
            *SETTINGS,
            node,
            rviz,
        ]
    )
