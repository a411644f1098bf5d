"""The one tool that the laboratory adds: fetching a logger's record."""

from pydantic import Field

from bridge.contract import Request, Result, ToolSpec


class ReadLog(Request):
    """Fetch what the bench's data logger has recorded since it was last started. This does not start it: press
    its key for that. Cite the result's id, with a sample's time and value."""


class ReadLogResult(Result):
    unit: str | None = Field(None, description="Of the values.")
    times: list[float] = Field([], description="Seconds since the logger was started.")
    values: list[float] = Field([], description="One for each time.")
    channels: list[str] = Field([], description="What each value is of, if the logger has several inputs.")
    running: bool | None = Field(None, description="It is still recording.")


READ_LOG = ToolSpec("read_log", "T0", "reads", ReadLog, ReadLogResult)
