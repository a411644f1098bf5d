"""The tool contract. These models are its only definition: schemas and interfaces are generated from them."""

from bridge.codes import Code
from bridge.contract import basic, bench, chores, objects, skills, spatial
from bridge.contract.base import Cites, Effect, Request, Result, Status, Tier, ToolSpec
from bridge.contract.basic import GripperResult, MoveJointsResult, ObserveResult, SolveIkResult
from bridge.contract.bench import DoseResult, InsertResult, PressResult, SlideResult, TurnResult
from bridge.contract.chores import PourResult, PushResult, SwingResult, WipeResult
from bridge.contract.objects import FindResult, OrthoViewResult, SceneObject, SegmentResult
from bridge.contract.observation import ActionResult, Image, Observation, RobotState
from bridge.contract.skills import GraspResult, HoldSignals, PlaceResult
from bridge.contract.spatial import MarkPointResult, MoveToResult

BUILT_IN_TOOLS: dict[str, ToolSpec] = {
    spec.name: spec
    for module in (basic, spatial, objects, skills, bench, chores)
    for spec in vars(module).values()
    if isinstance(spec, ToolSpec)
}

__all__ = [
    "BUILT_IN_TOOLS",
    "ActionResult",
    "Cites",
    "Code",
    "DoseResult",
    "Effect",
    "FindResult",
    "GraspResult",
    "GripperResult",
    "HoldSignals",
    "Image",
    "InsertResult",
    "MarkPointResult",
    "MoveJointsResult",
    "MoveToResult",
    "Observation",
    "ObserveResult",
    "OrthoViewResult",
    "PlaceResult",
    "PourResult",
    "PressResult",
    "PushResult",
    "Request",
    "Result",
    "RobotState",
    "SceneObject",
    "SegmentResult",
    "SlideResult",
    "SolveIkResult",
    "Status",
    "SwingResult",
    "Tier",
    "ToolSpec",
    "TurnResult",
    "WipeResult",
]
