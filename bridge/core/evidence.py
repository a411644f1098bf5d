"""The ids that a run has issued, and what the marks among them stand for."""

from dataclasses import dataclass

from bridge.codes import Code
from bridge.contract import Observation, Request
from bridge.errors import CannotDo
from bridge.geometry import Array
from bridge.grasping.room import GraspCandidate
from bridge.perception.inventory import Inventory
from bridge.perception.objects import Witnessed
from bridge.perception.orthographic import Orthographic

DRAWINGS_KEPT = 8


@dataclass(frozen=True)
class Mark:
    """A place in base_link. For an object's id it is the middle of the top, which may be in the air."""

    id: str
    observation: str
    camera: str
    position: Array
    normal: Array | None  # None for a triangulated point, which need not lie on a surface
    colour: Array
    uncertainty: float
    object: Witnessed | None = None  # of an object's id, or a previewed grasp's
    grip: GraspCandidate | None = None  # of a previewed grasp's id

    @property
    def on_surface(self) -> Array:
        return self.position if self.object is None else self.object.anchor


class Evidence:
    def __init__(self) -> None:
        self.newest: Observation | None = None
        self.marks: dict[str, Mark] = {}
        self.inventory: Inventory | None = None
        self.drawings: dict[str, tuple[str, Orthographic]] = {}  # the latest, each with the observation that it shows
        self._orthographic: set[str] = set()
        self._observations: set[str] = set()
        self._results: set[str] = set()

    def add_observation(self, observation: Observation) -> None:
        self.newest = observation
        self._observations.add(observation.id)

    def add_mark(self, mark: Mark) -> None:
        self.marks[mark.id] = mark
        self._results.add(mark.id)

    def add_orthographic(self, view_id: str, observation: str, view: Orthographic) -> None:
        """It is marked like an observation."""
        self.drawings = dict([*self.drawings.items(), (view_id, (observation, view))][-DRAWINGS_KEPT:])
        self._orthographic.add(view_id)
        self._observations.add(view_id)

    def is_orthographic(self, cited: str) -> bool:
        return cited in self._orthographic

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
                problem = f"is not a mark of this run. Use an id from mark_point, segment or find (latest: {recent})"
            elif cites.kind == "observation" and cited not in self._observations:
                advice = f"The newest is {self.newest.id}" if self.newest else "Call observe first"
                problem = f"is not an observation of this run. {advice}"
            elif cited not in self._results and cited not in self._observations:
                problem = "was not issued in this run. Cite the id of an earlier result or observation"
            else:
                continue
            raise CannotDo(Code.UNKNOWN_EVIDENCE, f"{cited!r} {problem}.")
        return list(dict.fromkeys(cited for cited, _ in request.citations()))
