"""MoveIt 2 as the planner of free motion. It only proposes: the gate checks, times and runs its paths."""

import copy
import tempfile
import time
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from bridge.config import CellConfig
from bridge.errors import ArmbridgeError, CannotDo
from bridge.geometry import Array
from bridge.motion.collision import TRAVEL_MARGIN, CollisionChecker, densify
from bridge.motion.planner import FINE_STEP
from bridge.motion.shapes import Shape
from bridge.ros.description import urdf
from bridge.ros.network import starting_node
from bridge.ros.planning_scene import GROUP, finger_width, hand, held_shapes, obstacles, srdf, standing, tcp_bounds
from bridge.ros_names import RosNames, joint_positions

# Metres added to every obstacle. MoveIt has one margin for a whole path, and an end may lie closer than it.
# The last is for an end that touches something, which the gate allows and MoveIt does not.
PADDINGS = (TRAVEL_MARGIN, 0.006, 0.0, -0.005)
# Radians that a joint may go beyond its two ends. Given whole turns, OMPL swings the arm round and tips what it holds.
NEAR, FAR = 0.5, 2.0
THINNEST = 1e-4  # metres: what a negative padding leaves of a box
PARAMETERS = {
    "planning_pipelines": {"pipeline_names": ["ompl"]},
    "ompl": {
        "planning_plugins": ["ompl_interface/OMPLPlanner"],
        "request_adapters": [
            "default_planning_request_adapters/ValidateWorkspaceBounds",
            "default_planning_request_adapters/CheckStartStateBounds",
            "default_planning_request_adapters/CheckStartStateCollision",
        ],
        "response_adapters": ["default_planning_response_adapters/ValidateSolution"],
        # The default range is a fifth of the joint space: 15 rad, checked with no look at the time limit.
        "planner_configs": {"connect": {"type": "geometric::RRTConnect", "range": 0.5}},
        GROUP: {"default_planner_config": "connect", "longest_valid_segment_fraction": 0.0003},  # about 0.02 rad
    },
    "plan_request_params": {
        "planning_pipeline": "ompl",
        "planner_id": "",
        "planning_time": 1.0,
        "planning_attempts": 1,
        "max_velocity_scaling_factor": 1.0,
        "max_acceleration_scaling_factor": 1.0,
    },
}


class MoveItPlanner:
    """A `Planner` for `open_gate`. Call `start` with the cell's configuration before the first plan."""

    def __init__(self) -> None:
        try:
            self._planning = import_module("moveit.planning")
        except ImportError as error:
            raise ArmbridgeError(
                f"the planner moveit needs moveit_py, which cannot be imported ({error}). On a stock ROS 2 Jazzy, "
                "run: sudo apt-get install ros-jazzy-moveit-py ros-jazzy-moveit-planners-ompl"
            ) from error
        self._moveit: Any = None

    def start(self, config: CellConfig, namespace: str = "", network: str = "auto") -> None:
        """Start MoveIt's nodes, which `network` keeps on loopback as it does ours.

        MoveIt takes over SIGINT and SIGTERM as it starts, and passes them on to the handlers that it found.
        """
        self._names = RosNames.of(config)
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "parameters.yaml")
            robot = {"robot_description": urdf(config, Path(folder)), "robot_description_semantic": srdf(config)}
            # `config_dict` would file the parameters under the node's bare name, which a namespace hides.
            file.write_text(yaml.safe_dump({"/**": {"ros__parameters": PARAMETERS | robot}}, width=float("inf")))
            try:
                _log_before_rclcpp(Path(folder))
                with starting_node(network):
                    self._moveit = self._planning.MoveItPy(
                        "bridge_moveit", namespace, [str(file)], provide_planning_service=False
                    )
            except RuntimeError as error:
                raise ArmbridgeError(f"MoveIt cannot start: {error}") from error

    def __call__(self, checker: CollisionChecker, start: Array, goals: Sequence[Array]) -> Array:
        width = finger_width(checker)
        for padding in PADDINGS:
            scene = self._scene(checker, padding)
            if not self._is_free(scene, start, width):
                continue
            free = [goal for goal in goals[:2] if self._is_free(scene, goal, width)]
            for goal, room in [*((goal, NEAR) for goal in free[:1]), *((goal, FAR) for goal in free)]:
                path = self._plan(scene, start, goal, width, self._constraints(checker, start, goal, room))
                # MoveIt checks in coarser steps than the gate, and keeps no margin between links.
                if path is not None and checker.is_clear(densify(path, FINE_STEP, checker.kinematics.levers)):
                    return path
        raise CannotDo("collision", "MoveIt found no clear path. Go there in steps, starting with a move up or back.")

    def close(self) -> None:
        if self._moveit is not None:
            self._moveit.shutdown()
            self._moveit = None  # its destructor shuts rclcpp down, which must not wait until another planner runs

    def _scene(self, checker: CollisionChecker, padding: float) -> Any:
        from moveit.core.planning_scene import PlanningScene
        from moveit_msgs.msg import AttachedCollisionObject

        # A scene made without a world shares the default argument's with every other.
        scene = PlanningScene(self._moveit.get_robot_model())
        scene.remove_all_collision_objects()
        for name, shapes in obstacles(checker).items():
            scene.apply_collision_object(_collision_object(name, self._names.root, shapes, padding))
            for link in standing(self._names):
                scene.allowed_collision_matrix.set_entry(name, link, True)
        if held := held_shapes(checker):
            solid = _collision_object("held", self._names.tool, held, 0.0)
            scene.process_attached_collision_object(
                AttachedCollisionObject(link_name=self._names.tool, object=solid, touch_links=list(hand(self._names)))
            )
        return scene

    def _constraints(self, checker: CollisionChecker, start: Array, goal: Array, room: float) -> Any:
        """Each joint stays within `room` radians of its ends, and the TCP inside the cell's workspace."""
        from moveit_msgs.msg import Constraints, JointConstraint, PositionConstraint

        middles, reaches = ((start + goal) / 2).tolist(), (np.abs(goal - start) / 2 + room).tolist()
        joints = [
            JointConstraint(joint_name=name, position=middle, tolerance_above=reach, tolerance_below=reach, weight=1.0)
            for name, middle, reach in zip(self._names.arm_joints, middles, reaches, strict=True)
        ]
        inside = PositionConstraint(link_name=self._names.tool, weight=1.0)
        inside.header.frame_id = self._names.root
        _fill(inside.constraint_region, [tcp_bounds(checker)], 0.0)
        return Constraints(joint_constraints=joints, position_constraints=[inside])

    def _plan(self, scene: Any, start: Array, goal: Array, width: float, constraints: Any) -> Array | None:
        component = self._moveit.get_planning_component(GROUP)
        component.set_path_constraints(constraints)
        component.set_start_state(robot_state=self._state(scene, start, width))
        component.set_goal_state(robot_state=self._state(scene, goal, width))
        request = self._planning.PlanRequestParameters(self._moveit, "")
        time.sleep(0.1)  # plan holds the GIL, so stops and heartbeats are served between plans
        response = component.plan(single_plan_parameters=request, planning_scene=scene)
        if not response:
            return None
        found = response.trajectory.get_robot_trajectory_msg().joint_trajectory
        columns = [found.joint_names.index(name) for name in self._names.arm_joints]
        return corners(np.array([point.positions for point in found.points])[:, columns])

    def _state(self, scene: Any, joints: Array, width: float) -> Any:
        state = copy.copy(scene.current_state)  # with the held object: planning drops one that the start lacks
        state.joint_positions = dict(zip(self._names.joints, joint_positions(joints, width), strict=True))
        state.update()
        return state

    def _is_free(self, scene: Any, joints: Array, width: float) -> bool:
        return not scene.is_state_colliding(robot_state=self._state(scene, joints, width), joint_model_group_name=GROUP)


def corners(path: Array) -> Array:
    """The ends, and the rows at which the path turns. MoveIt fills its straight legs with more."""
    path = path[np.r_[True, np.abs(np.diff(path, axis=0)).max(1, initial=0) > 1e-9]]
    steps = np.diff(path, axis=0)
    turns = np.abs(np.diff(steps / np.linalg.norm(steps, axis=1, keepdims=True), axis=0)).max(1, initial=0) > 1e-6
    return np.concatenate([path[:1], path[1:-1][turns], path[-1:]])


def _log_before_rclcpp(folder: Path) -> None:
    """Load an empty robot, which logs.

    If rclcpp runs at MoveIt's first message, MoveIt makes a node for its log and keeps it for good. That node is
    outside the namespace, and crashes the process at exit if a second planner has started rclcpp anew.
    """
    from moveit.core.robot_model import RobotModel

    (folder / "empty.urdf").write_text('<robot name="empty"><link name="root"/></robot>')
    (folder / "empty.srdf").write_text('<robot name="empty"/>')
    RobotModel(str(folder / "empty.urdf"), str(folder / "empty.srdf"))


def _collision_object(name: str, frame: str, shapes: Sequence[Shape], padding: float) -> Any:
    from moveit_msgs.msg import CollisionObject

    solid = CollisionObject(id=name, operation=CollisionObject.ADD)
    solid.header.frame_id = frame
    _fill(solid, shapes, padding)
    return solid


def _fill(message: Any, shapes: Sequence[Shape], padding: float) -> None:
    """Give a message the boxes round these shapes."""
    from shape_msgs.msg import SolidPrimitive

    from bridge.ros.messages import pose_message

    sizes = (np.maximum(2 * (shape.half_size + shape.radius + padding), THINNEST) for shape in shapes)
    message.primitives = [SolidPrimitive(type=SolidPrimitive.BOX, dimensions=size.tolist()) for size in sizes]
    message.primitive_poses = [pose_message(shape.pose) for shape in shapes]
