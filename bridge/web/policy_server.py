"""Serving a policy to a `RemotePolicy`. The server has no way to the arm: the cell asks, and checks each answer."""

import threading

import numpy as np
from anyio import to_thread
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from bridge.agent.redaction import one_line
from bridge.policy import ChunkPolicy
from bridge.policy.remote import MAX_BODY, ROUTE, Answer, Question
from bridge.web.guard import Guard


def policy_app(policy: ChunkPolicy, host: str, token: str | None) -> Guard:
    turn = threading.Lock()

    def answer(body: bytes) -> tuple[int, Answer]:
        try:
            question = Question.model_validate_json(body)
        except ValidationError as error:
            problem = error.errors()[0]
            return 400, Answer(error=f"{'.'.join(map(str, problem['loc'])) or 'body'}: {problem['msg']}")
        try:
            with turn:
                if question.first and (reset := getattr(policy, "reset", None)) is not None:
                    reset()
                chunk = policy(question.observation, question.instruction)
            return 200, Answer(actions=None if chunk is None else np.array(chunk, dtype=float, ndmin=2).tolist())
        except Exception as error:
            return 500, Answer(error=f"the policy raised {type(error).__name__}: {one_line(error)}")

    async def chunk(request: Request) -> Response:
        status, said = await to_thread.run_sync(answer, await request.body())
        return Response(said.model_dump_json(exclude_unset=True), status, media_type="application/json")

    app = Starlette(routes=[Route(ROUTE, chunk, methods=["POST"])])
    return Guard(app, host=host, token=token, max_body=MAX_BODY)
