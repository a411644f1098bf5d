"""The robot's topics: joint_states, tf, wrench, robot_description and, under use_sim_time, clock."""

import logging
from collections.abc import Iterable
from typing import Any

import numpy as np
from geometry_msgs.msg import Wrench, WrenchStamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Header, String

from bridge.contract import RobotState
from bridge.gate.gate import Gate
from bridge.motion.kinematics import Kinematics
from bridge.ros.description import urdf
from bridge.ros.frames import Frame, fixed_frames, moving_frames
from bridge.ros.messages import LATCHED, transform_message, vector
from bridge.ros.publishing import Stamps, wanted
from bridge.ros_names import RosNames, joint_positions

try:
    from tf2_msgs.msg import TFMessage
except ImportError:
    TFMessage = None

log = logging.getLogger(__name__)


class StateTopics:
    def __init__(self, node: Any, gate: Gate, stamps: Stamps) -> None:
        self._gate, self._stamps = gate, stamps
        self._kinematics, self._names = Kinematics.of(gate.config), RosNames.of(gate.config)
        self._joints = node.create_publisher(JointState, "joint_states", 10)
        self._wrench = node.create_publisher(WrenchStamped, "~/wrench", 10)
        self._clock = node.create_publisher(Clock, "clock", 1) if stamps.simulated else None
        self._tf = None
        node.create_publisher(String, "robot_description", LATCHED).publish(String(data=urdf(gate.config)))
        if TFMessage is None:
            log.warning("tf2_msgs is not installed, so there will be no TF.")
        else:
            self._tf = node.create_publisher(TFMessage, "tf", 100)
            fixed = _tf_message(fixed_frames(gate.config), stamps.at(0.0))
            node.create_publisher(TFMessage, "tf_static", LATCHED).publish(fixed)

    def publish(self) -> bool:
        if not any(map(wanted, (self._joints, self._wrench, self._clock, self._tf))):
            return False
        now = self._gate.peek([])
        robot, stamp = now.robot, self._stamps.at(now.time)
        assert robot is not None
        if self._clock is not None:
            self._clock.publish(Clock(clock=stamp))
        if wanted(self._joints):
            positions = joint_positions(robot.joints, robot.gripper_width)
            self._joints.publish(JointState(header=Header(stamp=stamp), name=self._names.joints, position=positions))
        if self._tf is not None and wanted(self._tf):
            self._tf.publish(_tf_message(moving_frames(self._gate.config, robot.joints, robot.gripper_width), stamp))
        if wanted(self._wrench):
            self._wrench.publish(
                WrenchStamped(header=Header(stamp=stamp, frame_id=self._names.flange), wrench=self._felt(robot))
            )
        return True

    def _felt(self, robot: RobotState) -> Wrench:
        """In the flange's axes, because a stamped wrench acts at its frame's origin."""
        force, torque = np.reshape(robot.wrench, (2, 3)) @ self._kinematics.flange(robot.joints)[:3, :3]
        return Wrench(force=vector(force), torque=vector(torque))


def _tf_message(frames: Iterable[Frame], stamp: Any) -> Any:
    return TFMessage(
        transforms=[
            transform_message(Header(stamp=stamp, frame_id=frame.parent), frame.name, frame.pose) for frame in frames
        ]
    )
