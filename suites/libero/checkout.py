"""The user's clone of LIBERO, read as data: its commit, its tasks and their files. None of its code runs here."""

import ast
import hashlib
import os
import re
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bridge.errors import ArmbridgeError

VARIABLE = "LIBERO_CHECKOUT"
ADDRESS = "https://github.com/Lifelong-Robot-Learning/LIBERO"
SUITES = ("libero_spatial", "libero_object", "libero_goal", "libero_10", "libero_90")
PACKAGE = "libero/libero"
NEEDED = (".py", ".bddl", ".pruned_init", ".xml", ".png", ".msh", ".stl", ".obj")


@dataclass(frozen=True)
class Problem:
    """One of LIBERO's tasks."""

    suite: str
    stem: str  # of its files
    package: Path

    @property
    def name(self) -> str:
        return f"{self.suite}/{self.stem}"

    @property
    def instruction(self) -> str:
        """From the file's name, less the scene's, as LIBERO's benchmark gives it to a policy."""
        return re.sub(r"^[A-Z_]+SCENE\d+_", "", self.stem).replace("_", " ")

    @property
    def definition(self) -> Path:
        return self.package / "bddl_files" / self.suite / f"{self.stem}.bddl"

    @property
    def starts(self) -> Path:
        return self.package / "init_files" / self.suite / f"{self.stem}.pruned_init"

    def digest(self) -> str:
        """SHA-256 of the goal and the starting states, which tells an edited copy from its commit."""
        return hashlib.sha256(self.definition.read_bytes() + self.starts.read_bytes()).hexdigest()


class Checkout:
    def __init__(self, folder: str | Path | None = None) -> None:
        """Default: the folder that LIBERO_CHECKOUT names."""
        given = folder or os.environ.get(VARIABLE)
        self.folder = Path(given or "").expanduser().absolute()
        self.package = self.folder / PACKAGE
        if not given or not (self.package / "envs" / "bddl_base_domain.py").is_file():
            found = f"{str(given)!r} does not hold LIBERO" if given else "LIBERO is missing"
            raise ArmbridgeError(f"{found}: set {VARIABLE}, or give checkout, to a clone of {ADDRESS}")

    @cached_property
    def commit(self) -> str | None:
        """None for a copy that is no git repository, such as an unpacked archive."""
        return self._git("rev-parse", "HEAD").strip() or None

    def problem(self, task: object, suites: tuple[str, ...] = SUITES) -> Problem:
        """`task` is a suite and a BDDL file's name, such as libero_goal/put_the_bowl_on_the_plate."""
        for suite in suites:
            for file in self.package.glob(f"bddl_files/{suite}/*.bddl"):
                if task == f"{suite}/{file.stem}":
                    return Problem(suite, file.stem, self.package)
        raise ArmbridgeError(
            f"task is {task!r}; it must be SUITE/NAME for a file {self.package}/bddl_files/SUITE/NAME.bddl, "
            f"where SUITE is one of {', '.join(suites)}"
        )

    def problems(self) -> dict[str, list[Problem]]:
        """Each suite's tasks, in the order in which LIBERO numbers them."""
        listing = self.package / "benchmark" / "libero_suite_task_map.py"
        self.require([listing])
        try:
            assigned = (line for line in ast.parse(listing.read_bytes()).body if isinstance(line, ast.Assign))
            stems = ast.literal_eval(next(assigned).value)
            return {suite: [Problem(suite, stem, self.package) for stem in stems[suite]] for suite in SUITES}
        except (SyntaxError, ValueError, LookupError, TypeError, StopIteration) as error:
            raise ArmbridgeError(f"{listing} does not list LIBERO's five suites: clone {ADDRESS} again") from error

    def require_whole(self) -> None:
        """Every task's own files, and all else that its commit holds for the simulation."""
        tracked = self._git("ls-tree", "-r", "-z", "--name-only", "HEAD", PACKAGE).split("\0")
        own = [file for suite in self.problems().values() for each in suite for file in (each.definition, each.starts)]
        self.require([*own, *(self.folder / name for name in tracked if name.endswith(NEEDED))])

    def require(self, files: list[Path]) -> None:
        if missing := [file for file in dict.fromkeys(files) if not file.is_file()]:
            count = "1 file," if len(missing) == 1 else f"{len(missing)} files, such as"
            raise ArmbridgeError(
                f"the copy of LIBERO in {self.folder} lacks {count} {os.path.relpath(missing[0], self.folder)}: "
                f"restore what is missing with git, or clone {ADDRESS} again"
            )

    def _git(self, *words: str) -> str:
        """Nothing if the folder is not a repository of its own, or git is not installed."""
        command = ["git", "--git-dir", str(self.folder / ".git"), *words]
        try:
            return os.fsdecode(subprocess.run(command, cwd=self.folder, capture_output=True, check=True).stdout)
        except (OSError, subprocess.CalledProcessError):
            return ""
