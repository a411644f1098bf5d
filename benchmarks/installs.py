"""The release check: builds the last commit, and uses it in new environments outside the checkout.

It needs Linux with `unshare`, git, uv and a package index. uv finds or fetches each Python.
"""

import argparse
import contextlib
import json
import os
import re
import shlex
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

from bridge.sim_backend.robots import NAMES
from bridge.sim_backend.virtual_cell.remote import running_cell
from tests.support import providers

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
TASK, EXAMPLES = "put the sponge in the tray", ROOT / "examples"
PLANNER = ["--planner", f"{EXAMPLES}/planner.py:sponge_to_tray"]
# No network, and a user whom permissions bind, even if root runs this.
OFFLINE = ["unshare", "--net", "--map-user=1000", "--map-group=1000"]
USES = {
    "agents": ["run", TASK, "--planner", "openai:m", "--base-url", "http://127.0.0.1:1"],
    "eval": ["eval", f"{EXAMPLES}/evaluation/task.py:TASK", "--seeds", "1"],
    "export": ["export", "demo"],
    "mcp": ["mcp"],
    "robot": ["doctor"],
    "web": ["run", TASK, *PLANNER, "--web", "--web-port", "0"],
}
LIFT = """
from bridge.evaluation import run_episode
from bridge.suites.robosuite import SUITE, RobosuiteBackend
RobosuiteBackend("Lift").close()
assert run_episode(SUITE.task("Lift"), 1).success
"""


def run(*command, folder=None, check=True, **variables):
    """Nothing of this process's Python, such as a sourced ROS, or of its models' keys reaches the command."""
    kept = {
        name: value for name, value in os.environ.items() if not re.match("PYTHON|NUMBA|XDG|OPENAI|ANTHROPIC", name)
    }
    done = subprocess.run(
        command, cwd=folder, env=kept | variables, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    if check and done.returncode:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{done.stdout[-2000:]}{done.stderr[-4000:]}")
    return done


def require(condition, problem):
    if not condition:
        sys.exit(f"failed: {problem}")


class Environment:
    def __init__(self, folder, python):
        self.folder, self.python, self.command = folder, folder / "env/bin/python", folder / "env/bin/armbridge"
        run("uv", "venv", "--seed", "--link-mode=copy", "--python", python, folder / "env", folder=folder.parent)

    def pip(self, *requirements):
        run(self.python, "-m", "pip", "install", "--no-compile", *requirements, folder=self.folder)

    def armbridge(self, *arguments, **options):
        return run(self.command, *arguments, folder=self.folder, **options)

    def demo(self, label, **variables):
        done = run(*OFFLINE, self.command, "demo", "--record", "demo", "--json", folder=self.folder, **variables)
        outcome = json.loads(done.stdout)
        require(outcome["success"] and outcome["verified"], outcome["reason"])
        software = json.loads((self.folder / "demo/journal.jsonl").read_text().splitlines()[0])["software"]
        print(f"{label}, Python {software['python']}, numpy {software['numpy']}: the demo succeeds offline", flush=True)

    def on_each_arm(self):
        for robot in NAMES:
            done = run(*OFFLINE, self.command, "demo", "--robot", robot, "--json", folder=self.folder)
            require(json.loads(done.stdout)["verified"], f"no verifier watched the {robot}")
        print(f"  and on each arm: {', '.join(NAMES)}", flush=True)

    def advice(self, extra):
        """The install command that is printed for a missing extra."""
        command = [self.command, *USES[extra]] if extra in USES else [self.python, "-c", LIFT]
        done = run(*OFFLINE, *command, folder=self.folder, check=False)
        require(extra not in USES or "Traceback" not in done.stderr, done.stderr)
        found = re.search(rf"{re.escape(str(self.python))} -m pip install '.*\[{extra}\].*'", done.stdout + done.stderr)
        require(done.returncode and found, f"no install command for {extra} in {done.stdout + done.stderr}")
        return shlex.split(found[0])

    def follow_advice(self, extra):
        run(*self.advice(extra), "--no-compile", folder=self.folder)
        self.use(extra)
        print(f"  the printed command installs {extra}, which then works", flush=True)

    def use(self, extra):
        match extra:
            case "agents":
                for name in ("anthropic", "openai"):
                    with providers.provider(name) as server:
                        model = ["--planner", f"{name}:m", "--base-url", server.url, "--key-variable", "STAND_IN"]
                        self.armbridge("run", TASK, *model, STAND_IN=providers.KEY)
            case "calibration":
                self.armbridge("calibrate", "--hand-board", "none", "--record", "calibration")
                require("data:image/png" in (self.folder / "calibration/report.html").read_text(), "no plots")
            case "mcp":
                run(self.python, EXAMPLES / "mcp_client.py", folder=self.folder)
            case "robosuite":
                run(self.python, "-c", LIFT, folder=self.folder)
            case "robot":
                with running_cell(self.folder / "cell.yaml"):
                    self.armbridge("demo", "--cell", "cell.yaml", "--no-animation")
            case _:
                self.armbridge(*USES[extra])


def build(work):
    """The wheel and the sdist of a new clone, each holding what git tracks for it and nothing else."""
    run("git", "clone", ROOT, source := work / "source")
    tracked = run("git", "ls-files", folder=source).stdout.splitlines()
    run("uv", "build", "--sdist", "--wheel", "--out-dir", work / "dist", source)
    (wheel,), (sdist,) = (work.glob(f"dist/*{suffix}") for suffix in (".whl", ".tar.gz"))
    run("uv", "build", "--wheel", "--out-dir", work / "again", sdist)
    held = contents(wheel)
    require(held == contents(work / "again" / wheel.name), "the sdist builds another wheel")

    places = {folder: name.replace(".", "/") for name, folder in PROJECT["tool"]["setuptools"]["package-dir"].items()}
    code = {f"{places[top]}/{rest}" for top, _, rest in (name.partition("/") for name in tracked) if top in places}
    odd = code ^ {name for name in held if ".dist-info/" not in name}
    require(not odd and "bridge/py.typed" in held, f"the wheel lacks or should not hold {odd or 'py.typed'}")
    require(any(name.endswith("/licenses/LICENSE") for name in held), "the wheel has no licence")
    with tarfile.open(sdist) as archive:
        packed = {member.name.partition("/")[2] for member in archive if member.isfile()}
    odd = [name for name in packed ^ set(tracked) if not re.match(r"\.git|PKG-INFO|setup\.cfg|.*\.egg-info/", name)]
    require(not odd, f"the sdist lacks or should not hold {odd}")
    for file, count in ((wheel, len(held)), (sdist, len(packed))):
        print(f"{file.name}: {count} files, {file.stat().st_size / 1e6:.1f} MB", flush=True)
    return {"wheel": wheel, "sdist": sdist, "git": f"git+{source.as_uri()}"}


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@contextlib.contextmanager
def read_only(folder):
    run("chmod", "-R", "a-w", folder)
    try:
        yield
    finally:
        run("chmod", "-R", "u+w", folder)


def from_the_wheel(folder, built):
    (new := Environment(folder, "3.11")).pip(built["wheel"])
    with read_only(folder / "env"):
        new.demo("wheel, read-only and with no writable HOME", HOME=str(folder / "env"))
    new.on_each_arm()
    for extra in USES:
        new.advice(extra)
    print(f"  each missing extra gives its install command: {', '.join(USES)}", flush=True)
    new.follow_advice("export")


def from_git(folder, built):
    (new := Environment(folder, "3.12")).pip(built["git"], "numpy==1.26.*")
    new.demo("git URL")
    new.on_each_arm()
    new.follow_advice("robosuite")


def from_the_sdist(folder, built):
    (new := Environment(folder, "3.13")).pip(built["sdist"])
    new.demo("sdist")
    new.follow_advice("web")


def at_the_lower_bounds(folder, built):
    new = Environment(folder, "3.11")
    install = ["uv", "pip", "install", "--python", new.python, "--exact", "--upgrade", "--resolution", "lowest-direct"]
    install += ["--requirement", ROOT / "pyproject.toml", built["wheel"]]
    run(*install, folder=folder)
    new.demo("lower bounds")
    new.armbridge("demo", "--help")
    require(new.armbridge("verify", check=False).returncode == 2, "typer lets a missing argument through")
    for extra in ("agents", "calibration", "eval", "export", "mcp", "robot", "web"):
        run(*install, "--extra", extra, folder=folder)
        new.use(extra)
        print(f"  {extra} works alone, at its lower bounds", flush=True)


def main():
    checks = {"wheel": from_the_wheel, "git": from_git, "sdist": from_the_sdist, "lowest": at_the_lower_bounds}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=checks, nargs="*", default=checks, help="with none, only build")
    chosen = parser.parse_args().only
    with tempfile.TemporaryDirectory() as work:
        built = build(Path(work))
        for name in chosen:
            with tempfile.TemporaryDirectory() as folder:
                checks[name](Path(folder), built)


if __name__ == "__main__":
    main()
