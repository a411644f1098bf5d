"""The ids that a run has issued, and what the marks among them stand for."""

from dataclasses import dataclass

from bridge.codes import Code
from bridge.contract import Observation, Request
from bridge.errors import CannotDo
from bridge.geometry import Array


@dataclass(frozen=True)
class Mark:
    id: str
    observation: str
    camera: str
    position: Array
    normal: Array | None  # None for a triangulated point, which need not lie on a surface
    colour: Array
    uncertainty: float


class Evidence:
    def __init__(self) -> None:
        self.newest: Observation | None = None
        self.marks: dict[str, Mark] = {}
        self._observations: set[str] = set()
        self._results: set[str] = set()

    def add_observation(self, observation: Observation) -> None:
        self.newest = observation
        self._observations.add(observation.id)

    def add_aside(self, observation: str) -> None:
        """One that can be cited, and never was the newest."""
        self._observations.add(observation)

    def rename_newest(self, name: str) -> None:
        assert self.newest is not None
        self._observations.remove(self.newest.id)
        self._observations.add(name)
        self.newest.id = name

    def add_result(self, result_id: str) -> None:
        self._results.add(result_id)

    def check(self, request: Request) -> list[str]:
        """The ids that a request cites. Refuses one that was not issued, or is of the wrong kind."""
        for cited, cites in request.citations():
            if cites.kind == "mark" and cited not in self.marks:
                recent = ", ".join(list(self.marks)[-3:]) or "none yet"
                problem = f"is not a mark of this run. Use the id that mark_point returns (latest: {recent})"
            elif cites.kind == "observation" and cited not in self._observations:
                advice = f"The newest is {self.newest.id}" if self.newest else "Call observe first"
                problem = f"is not an observation of this run. {advice}"
            elif cited not in self._results and cited not in self._observations:
                problem = "was not issued in this run. Cite the id of an earlier result or observation"
            else:
                continue
            raise CannotDo(Code.UNKNOWN_EVIDENCE, f"{cited!r} {problem}.")
        return list(dict.fromkeys(cited for cited, _ in request.citations()))
