"""Options of the commands whose motions a model can review."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Option

from bridge.errors import ArmbridgeError

if TYPE_CHECKING:
    from bridge.agent import Planner


@dataclass(frozen=True)
class ReviewOptions:
    reviewer: Annotated[
        str | None, Option(help="A model, named as a planner is, that may refuse each motion or pass it to the page.")
    ] = None
    reviewer_url: Annotated[str | None, Option(help="Its server, if it is your own.")] = None
    reviewer_key_variable: Annotated[str | None, Option(help="The variable with its key, if not the usual.")] = None

    def model(self) -> "Planner | None":
        from bridge.agent import load_planner

        if self.reviewer is None:
            if self.reviewer_url or self.reviewer_key_variable:
                raise ArmbridgeError("--reviewer-url and --reviewer-key-variable need --reviewer")
            return None
        options = {"base_url": self.reviewer_url, "api_key": key_in(self.reviewer_key_variable)}
        return load_planner(self.reviewer, **{name: value for name, value in options.items() if value is not None})


def key_in(variable: str | None) -> str | None:
    key = None if variable is None else os.environ.get(variable)
    if variable is not None and not key:  # not quoted, in case it is the key itself
        raise ArmbridgeError("a --key-variable takes the name of an environment variable, and that one is not set")
    return key
