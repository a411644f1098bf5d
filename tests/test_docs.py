"""Each page of the manual is followed from the top, in an empty folder. An example runs unless NOT_RUN says why."""

import json
import re
import shlex
import shutil
import signal
import tomllib
from functools import cache
from pathlib import Path

import pytest
import typer

from bridge import plugins
from bridge.agent.skills import parse_skill
from bridge.cli import build_app
from bridge.robot_backend.cell_file import load_cell_file
from bridge.sim_backend import SimBackend
from bridge.suites.lab.answers import read_answer
from bridge.web.approvals import Approvals
from support.manual import PAGES, ROOT, Terminal, examples, mentions
from support.ros import private_ros

# Patterns in an example, and why it is not run. Its names and flags are still checked.
NOT_RUN = {
    r"^armbridge doctor$|my_cell\.yaml|URSIM_ADDRESS|ursim\.yaml": "needs a physical cell, or URSim",
    r"(anthropic|openai):": "needs a language model",
    r"^(ros2|rosdep|colcon|source|sudo apt-get|cd ros2_ws)": "needs a stock ROS",
    "LIBERO|eval libero": "needs a clone of LIBERO",
    "scanned_suite": "needs a folder of meshes; tests/suites/manipulation makes one",
    r"^(make|pip install) ": "installs; CI and `make release-check` do that",
    r"^armbridge promote": "takes minutes; benchmarks.evaluation runs it",
    r"runs/shown": "films a whole run; tests/export/test_lerobot.py does the same with a short one",
    r"examples/learning/block|~/lerobot": "needs LeRobot, and takes a quarter of an hour",
    r"--checker examples/checker.py": "tests/agent/test_command.py runs it",
    r"eval (lab|robosuite|workflows) --agent reference": "tests/sim_backend plays these references",
    r"calibrate\(cell\)": "takes long; tests/calibration/test_calibrating.py does the same",
}
# Changes that are made first. A sweep is cut to one seed and task, on a cluster that is already up; a calibration to
# one board. Ports and ROS names are ones that nobody else has.
CHANGES = {
    r"(eval manipulation --agent (reference|claim).*)": r"\1 --task put_in_tray",
    r"--seeds \S+": "--seeds 1",
    r"calibrate --record": "calibrate --hand-board none --record",
    r"^(armbridge (eval|rescore) .*)": r"\1 --scheduler SCHEDULER",
    r"^(armbridge .*--(web|supervised).*)": r"\1 --web-port 0",
    r"--http": "--http --port 0",
    r"OperatorPage\(": "OperatorPage(port=0, ",
    r'connect\("ros"': 'connect("ros", namespace="manual"',
}


@pytest.fixture
def terminal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    monkeypatch.setattr(Approvals, "__call__", lambda self, call: True)  # the operator says yes
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "OFF")  # an example may start a node
    with Terminal() as opened:
        for number in (signal.SIGINT, signal.SIGTERM):
            opened.callback(signal.signal, number, signal.getsignal(number))
        yield opened


@pytest.mark.xdist_group("evaluation")  # with the scheduler's other users
@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.stem)
def test_the_examples_run(page, terminal, request):
    for language, text in examples(page):
        if any(re.search(pattern, text) for pattern in NOT_RUN):
            continue
        for pattern, replacement in CHANGES.items():
            text = re.sub(pattern, replacement, text)
        if "SCHEDULER" in text:
            text = text.replace("SCHEDULER", request.getfixturevalue("scheduler"))
        if language == "python" and 'connect("ros"' in text:
            terminal.enter_context(private_ros())
            terminal.run("armbridge serve --namespace manual")
        print(f"\n>>> {text}")
        follow(language, text, terminal)


def follow(language, text, terminal):
    match language:
        case "sh":
            terminal.run(text)
        case "python":
            exec(text, {"__name__": "__main__"})
        case "markdown":
            assert parse_skill(text).text in text
        case "xml":
            Path("scene.xml").write_text(text)
            SimBackend("scene.xml").close()
        case "yaml":
            Path("sample.yaml").write_text(text)
            load_cell_file("sample.yaml")
        case "json" if "mcpServers" in text:
            for server in json.loads(text)["mcpServers"].values():
                check_names(["armbridge", *server["args"]])
        case "json":
            assert len(read_answer(text).readings) == len(json.loads(text)["readings"])
        case "toml":
            for group in tomllib.loads(text)["project"]["entry-points"]:
                assert plugins.available(group.removeprefix("armbridge."))
        case _:
            assert language == "text", f"nothing here runs a block of {language}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_what_commands_name_exists_even_if_they_are_not_run(page):
    for language, text in examples(page):
        if language == "sh":
            check_names(shlex.split(text))
        elif language == "python":
            exec("\n".join(re.findall(r"^(?:from|import) .*", text, re.MULTILINE)), {})
    for text in mentions(page):
        if inner := re.search(r"(?<=benchmarks\.beside )'(.*?)'", text):  # another benchmark, with its own flags
            check_names(f"python -m benchmarks.{inner[1]}".split())
            text = text.replace(inner[0], "")
        check_names([word.strip("[]'") for word in text.split()])


def check_names(words):
    flags = {word.split("=")[0] for word in words if re.match(r"--?[a-z]", word)} - {"--help", "--version"}
    assert all((ROOT / word.split(":")[0]).exists() for word in words if re.match("(examples|scripts|tests)/", word))
    match words:
        case ["armbridge", *_] if "--" in words:  # the rest is ROS's
            check_names(words[: words.index("--")])
        case ["armbridge", name, *_] if not name.startswith("-"):
            known = {flag for option in commands()[name].params for flag in (*option.opts, *option.secondary_opts)}
            assert flags <= known, words
        case ["python", "-m", module, *_] if module.startswith("benchmarks.") and module.islower():
            file = "tables/__main__" if module == "benchmarks.tables" else module.split(".", 1)[1].replace(".", "/")
            sources = "".join(source(f"benchmarks/{name}.py") for name in (file, "shared", "results", "blind_serving"))
            assert all(f'"{flag}"' in sources for flag in flags - {"-m"}), words
        case ["make", target, *_]:
            assert f"\n{target}:" in source("Makefile"), words
        case ["pip", "install", *_, wanted] if "[" in wanted:
            extras = tomllib.loads(source("pyproject.toml"))["project"]["optional-dependencies"]
            assert set(re.split(r"[\[\],]", wanted.strip("]"))[1:]) <= extras.keys(), words
        case ["ros2", "launch", "bridge", file, *arguments]:
            declared = source(f"launch/{file}") + source("launch/node.launch.py")
            assert all(f'"{word.split(":=")[0]}"' in declared for word in arguments if ":=" in word), words
        case ["ros2", "service" | "action", *_, interface, fields] if fields.startswith("{"):
            definition = source(f"ros2_ws/src/{interface}.{interface.split('/')[1]}").split("---")[0]
            assert all(re.search(rf"^\S+ {name}\b", definition, re.M) for name in re.findall(r"(\w+):", fields)), words


@cache
def commands():
    return typer.main.get_command(build_app()).commands


def source(path):
    return (ROOT / path).read_text()


def test_every_exception_is_still_needed():
    texts = [text for page in PAGES for _, text in examples(page)]
    assert [pattern for pattern in NOT_RUN | CHANGES if not any(re.search(pattern, text) for text in texts)] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {file}#{anchor}"
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])
