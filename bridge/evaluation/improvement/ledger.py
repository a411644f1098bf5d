"""What `improve` has tried and spent, as it is stored after every step."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

from bridge.agent import Skill
from bridge.record.output import replacing
from bridge.record.stored import load_stored

FORMAT_VERSION = 1
LEDGER = "improvement.json"


class Attempt(BaseModel):
    """One candidate. `promoted` is None until it is decided."""

    model_config = ConfigDict(extra="forbid")

    task: str
    read: dict[str, str]  # the records that the writer was shown, from this folder, and their heads
    skill: Skill | None = None  # None if the reply was not one
    promoted: bool | None = None
    finding: str = ""
    decision: str | None = None  # its file, from this folder


class Ledger(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: int = FORMAT_VERSION
    request: dict[str, object]  # what must be the same for the work to go on
    attempts: list[Attempt] = []
    seconds: float = 0.0  # on the wall
    tokens: int = 0  # the writer's and the agent's
    ended: str = ""  # why it last stopped

    @classmethod
    def load(cls, folder: Path) -> Self:
        return load_stored(folder / LEDGER, FORMAT_VERSION, cls.model_validate, "holds no attempts")

    def save(self, folder: Path) -> None:
        with replacing(folder / LEDGER, ".json") as partial:
            partial.write_text(self.model_dump_json(indent=1), encoding="utf-8")
