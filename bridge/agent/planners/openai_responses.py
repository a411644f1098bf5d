from typing import Any

from bridge.agent.planner import Briefing, PlannerError, PlannerUnavailable
from bridge.agent.planners.endpoint import EndpointPlanner, Reply
from bridge.agent.presentation import encode

PASSING_ERRORS = ("server_error", "rate_limit_exceeded")


class ResponsesPlanner(EndpointPlanner):
    """OpenAI's Responses API. Nothing is stored at the provider."""

    provider, client_class, prefix = "openai", "OpenAI", "openai-responses"

    def _send(self, briefing: Briefing) -> Any:
        content: list[dict[str, Any]] = []
        for picture, (kind, data) in zip(briefing.pictures, encode(briefing.pictures), strict=True):
            content.append({"type": "input_text", "text": picture.caption})
            content.append({"type": "input_image", "image_url": f"data:{kind};base64,{data}", "detail": "high"})
        content.append({"type": "input_text", "text": briefing.text})
        return self._client.responses.create(
            model=self.model,
            instructions=briefing.system,
            input=[{"role": "user", "content": content}],
            # Strict, the default here, would have the model fill in every optional argument.
            tools=[{"type": "function", **vars(tool), "strict": False} for tool in briefing.tools],
            parallel_tool_calls=False,
            max_output_tokens=self.max_tokens,
            store=False,
            extra_body=self.extra,
            timeout=briefing.timeout,
        )

    def _read(self, response: Any) -> Reply:
        if (error := response.error) is not None:  # it comes with HTTP 200
            fault = PlannerUnavailable if error.code in PASSING_ERRORS else PlannerError
            raise fault(f"{self.name} failed: {self._safe(error.message)}")
        parts = [part for item in response.output if item.type == "message" for part in item.content]
        usage = response.usage
        return Reply(
            text="".join(part.refusal if part.type == "refusal" else part.text for part in parts),
            calls=[(item.name, item.arguments) for item in response.output if item.type == "function_call"],
            tokens=(int(usage.input_tokens), int(usage.output_tokens or 0)) if usage and usage.input_tokens else None,
            cut_short=response.status == "incomplete",
        )
