"""The planner loop, and what plugs into it. docs/agents.md and docs/plugins.md describe both."""

from bridge.agent.budget import AgentBudget, StopReason
from bridge.agent.checkers import Checker, Claim, ModelChecker, Verdict, ask_person
from bridge.agent.conversation import Conversation, read_conversation
from bridge.agent.lasting import LastingMemory, Source
from bridge.agent.loop import Outcome, run_agent
from bridge.agent.planner import (
    Briefing,
    MalformedReply,
    Planner,
    PlannerError,
    PlannerUnavailable,
    Proposal,
    Step,
    Usage,
)
from bridge.agent.planners import load_planner
from bridge.agent.planners.fallback import FallbackPlanner
from bridge.agent.policy import Policy, PolicyAction, PolicyLimits, policy_tool
from bridge.agent.review import ModelReviewer
from bridge.agent.skills import Skill, load_skills

__all__ = [
    "AgentBudget",
    "Briefing",
    "Checker",
    "Claim",
    "Conversation",
    "FallbackPlanner",
    "LastingMemory",
    "MalformedReply",
    "ModelChecker",
    "ModelReviewer",
    "Outcome",
    "Planner",
    "PlannerError",
    "PlannerUnavailable",
    "Policy",
    "PolicyAction",
    "PolicyLimits",
    "Proposal",
    "Skill",
    "Source",
    "Step",
    "StopReason",
    "Usage",
    "Verdict",
    "ask_person",
    "load_planner",
    "load_skills",
    "policy_tool",
    "read_conversation",
    "run_agent",
]
