"""Planners that ask a model, and loading any planner by name."""

from collections.abc import Callable
from typing import Any

from bridge.agent.loading import load_callable
from bridge.agent.planner import Planner
from bridge.agent.planners.anthropic import AnthropicPlanner
from bridge.agent.planners.openai import OpenAIPlanner
from bridge.agent.planners.openai_responses import ResponsesPlanner
from bridge.agent.redaction import one_line
from bridge.errors import ArmbridgeError

PROVIDERS: dict[str, Callable[..., Planner]] = {
    "openai": OpenAIPlanner,
    "openai-responses": ResponsesPlanner,
    "anthropic": AnthropicPlanner,
}


def load_planner(name: str, **options: Any) -> Planner:
    """`openai:MODEL`, `openai-responses:MODEL`, `anthropic:MODEL`, `module:callable` or `file.py:callable`.

    `options` go to a provider's planner: base_url, api_key, price, images, max_tokens and extra.
    """
    source, _, model = name.partition(":")
    if not model:
        raise ArmbridgeError(f"planner {one_line(name)!r} must be openai:MODEL, anthropic:MODEL or module:callable")
    if source in PROVIDERS:
        return PROVIDERS[source](model, **options)
    if options:
        raise ArmbridgeError(f"{', '.join(options)} can be set only for an openai: or anthropic: planner")
    return load_callable(name)
