"""Policies and hand controls on the streaming port. docs/learning.md describes them."""

from bridge.policy.checkpoint import LeRobotPolicy
from bridge.policy.limits import StreamLimits
from bridge.policy.remote import RemotePolicy
from bridge.policy.rollout import ChunkPolicy
from bridge.policy.teleoperation import Device, Twist, teleop_tool
from bridge.policy.tool import streaming_tool

__all__ = [
    "ChunkPolicy",
    "Device",
    "LeRobotPolicy",
    "RemotePolicy",
    "StreamLimits",
    "Twist",
    "streaming_tool",
    "teleop_tool",
]
