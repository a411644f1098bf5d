"""The commands, on a scheduler that is given by its address, and on a local cluster that is killed."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from bridge.evaluation.results.files import load_results
from support import toy_suite
from support.browser import open_browser, open_tab
from support.runs import rewrite, wait_until

pytestmark = pytest.mark.xdist_group("evaluation")

TOY = toy_suite.__file__
FUSSY = ("--task", "read", "--agent", f"{TOY}:look_if_even")


@pytest.fixture
def evaluate(armbridge, scheduler):
    return lambda *arguments, suite=TOY: armbridge("eval", suite, "--scheduler", scheduler, *arguments)


def test_json_has_every_episode_with_figures_for_both_splits(evaluate):
    said = evaluate("--seeds", "1,2", "--split", "both", "--no-reports", "--json")
    assert said.status == 0 and "[8/8]" in said.err
    found = {(each["task"], each["seed"], each["success"]) for each in said.json["episodes"]}
    assert found == {(task, seed, True) for task in ("read", "double") for seed in (1, 2)}
    assert said.json["gap"]["value"] == 0 and said.json["splits"]["hidden"]["index"] == 100


def test_an_agents_text_stays_text_and_reports_are_linked(evaluate, tmp_path):
    said = evaluate(*FUSSY, "--seeds", "4,5", "--out", "fussy")
    assert "\x1b" not in said.out + said.err
    with Path("fussy/episodes.csv").open(encoding="utf-8-sig") as file:
        failures = [row["reason"] for row in csv.DictReader(file) if row["success"] == "False"]
    assert failures and all(reason.startswith("'=1+1") for reason in failures)
    with open_browser() as browser, open_tab(browser, (tmp_path / "fussy/index.html").as_uri()) as tab:
        assert tab.locator("#episodes td.failed").count() == len(failures) and "<img src=x" in tab.inner_text("body")
        tab.get_by_role("link", name="report").first.click()
        assert "Report the number." in tab.inner_text("body")


def test_two_agents_are_compared_on_the_same_seeds(evaluate, armbridge):
    first = evaluate(*FUSSY, "--seeds", "random:6", "--out", "a", "--no-reports", "--json").json
    second = evaluate("--task", "read", "--against", "a", "--out", "b", "--no-reports", "--json").json
    passed = sum(each["success"] for each in first["episodes"])
    pairs = second["comparison"]["overall"]
    assert (pairs["both"], pairs["first_only"], pairs["second_only"]) == (passed, 6 - passed, 0)
    assert armbridge("compare", "b", "a", "--json").json == second["comparison"]
    assert second["comparison"]["also_differs"] == []
    assert f"<td>all pairs</td><td>{passed}</td><td>{6 - passed}</td>" in Path("b/index.html").read_text()


def test_infrastructure_failures_are_counted_apart(evaluate):
    said = evaluate("--seeds", "1,2", "--no-reports", "--json", suite=f"{TOY}:FLAWED")
    figures = said.json["splits"]["hidden"]
    assert said.status == 1 and "infrastructure failed 3 episodes" in said.err
    assert (figures["macro"]["episodes"], figures["macro"]["success"]["value"], figures["worst_case"]) == (1, 1, 0.25)


def test_a_crash_and_a_flood_cost_only_their_own_episodes(evaluate, tmp_path):
    shutil.copy(TOY, "toy.py")
    Path("agent.py").write_text(
        "import os, toy\ndef first(name):\n"
        f"    try: return not os.mkdir('{tmp_path}/' + name)\n"
        "    except FileExistsError: return False\n"
        "def solve(cell):\n    if first('crash'): os._exit(9)\n"
        "    if first('flood'):\n        while True: print('x' * 100_000)\n"
        "    return toy.look(cell, '')\n"
    )
    said = evaluate("--task", "read", "--agent", "agent.py:solve", "--seeds", "1-5", "--no-reports", "--json")
    assert said.status == 0
    assert sorted(each["ending"] for each in said.json["episodes"] if not each["success"]) == ["crashed", "flooded"]


def test_scores_are_recomputed_and_a_forged_verdict_is_found(evaluate, armbridge, scheduler):
    rescore = ("rescore", "run", "--scheduler", scheduler, "--suite", TOY)
    evaluate("--seeds", "1", "--out", "good", "--no-reports")
    assert armbridge("rescore", "good", *rescore[2:], "--json").json["replayed"] == 2
    assert armbridge("rescore", "good", *rescore[2:]).status == 0
    assert "--suite" in armbridge("rescore", "good").err
    command = ("--seeds", "1", "--agent", "claim", "--out", "run", "--no-reports")
    evaluate(*command)
    assert armbridge(*rescore).status == 0
    rewrite(Path("run/episodes/read-001"), lambda entries: entries[-1]["verdict"].update(success=True, score=1.0))
    assert "the head is" in armbridge("rescore", "run", "--no-replay").out
    evaluate(*command)  # the forger publishes results that match the rewritten record
    assert armbridge("rescore", "run", "--no-replay").status == 0
    said = armbridge(*rescore)
    assert said.status == 1 and "differs in verdict" in said.out


def test_a_sweep_is_frozen(evaluate, tmp_path):
    (tmp_path / "helper.py").write_text("")
    (tmp_path / "agent.py").write_text("import helper\nopen(helper.__file__, 'a').write('# learnt')")
    said = evaluate("--task", "read", "--agent", "agent.py", "--seeds", "1,2", "--out", "run")
    assert said.status == 1 and f"changed since the sweep was frozen: {tmp_path}/helper.py" in said.err
    assert "other seeds, agent" in evaluate("--task", "read", "--seeds", "3", "--out", "run").err
    plan = json.loads(Path("run/plan.json").read_text())
    Path("run/plan.json").write_text(json.dumps({**plan, "seeds": [1]}))
    assert "was edited" in evaluate("--out", "run").err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nothing"], "is not a suite"),
        (["absent.py"], "cannot load"),
        ([TOY, "--task", "fly"], "read, double"),
        ([TOY, "--seeds", "one"], "'one' is not a seed"),
        ([TOY, "--seeds", "5-1"], "rising range"),
        ([TOY, "--seeds", "-1"], "not a seed"),
        ([TOY, "--seeds", ""], "1 to 10,000"),
        ([TOY, "--seeds", "0-4000000000"], "1 to 10,000"),
        ([TOY, "--agent", "no-such-program"], "was not found"),
        ([TOY, "--agent", "absent.py"], "does not exist"),
        ([TOY, "--agent", "sh 'open"], "cannot be read"),
        ([TOY, "--tier", "T9"], "T0, T1, T2"),
        ([TOY, "--split", "test"], "hidden, development, both"),
        ([TOY, "--workers", "0"], "from 1 to"),
        ([TOY, "--env", "A=b"], "without a value"),
        ([TOY, "--against", "absent"], "not a complete sweep"),
        ([TOY, "--out", Path(TOY).parent], "not empty"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(armbridge, tmp_path, arguments, cause):
    said = armbridge("eval", *arguments)
    assert said.status == 1 and cause in said.err.splitlines()[-1]
    assert not list(tmp_path.iterdir())


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_killing_a_worker_and_then_the_sweep_loses_and_repeats_nothing(evaluate, tmp_path):
    """The agent waits for as long as the file `hold` exists, once three episodes have begun."""
    shutil.copy(TOY, "toy.py")
    Path("agent.py").write_text(
        f"import os, time, toy\ndef solve(cell):\n    file = open('{tmp_path}/begun', 'ab', 0)\n"
        "    file.write(b'x')\n"
        f"    while os.path.exists('{tmp_path}/hold') and file.tell() > 3: time.sleep(0.01)\n"
        "    return toy.look_if_even(cell, '')\n"
    )
    fuse, hold, begun = (tmp_path / name for name in ("fuse", "hold", "begun"))
    for file in (fuse, hold, begun):
        file.touch()
    arguments = ["--task", "read", "--agent", "agent.py:solve", "--seeds", "1-8", "--no-reports"]
    command = [sys.executable, "-m", "bridge.cli", "eval", "toy.py", *arguments, "--workers", "2"]
    with subprocess.Popen(command, env=os.environ | {"TOY_FUSE": str(fuse)}) as sweep:
        try:
            wait_until(lambda: begun.stat().st_size == 5 or sweep.poll() is not None, 240)
            family = psutil.Process(sweep.pid).children(recursive=True)
        finally:
            sweep.kill()
    (folder,) = Path("runs").iterdir()
    journals = {
        file: text for file in folder.glob("episodes/*/journal.jsonl") if '"kind":"end"' in (text := file.read_text())
    }
    assert len(journals) >= 2 and not fuse.exists()
    wait_until(lambda: all(map(has_ended, family)))
    hold.unlink()
    assert f"{len(journals)} are done already" in evaluate(*arguments, suite="toy.py").err
    assert begun.stat().st_size == 5 + 8 - len(journals)
    assert all(file.read_text() == text for file, text in journals.items())
    evaluate(*arguments, "--out", "whole", suite="toy.py")
    pairs = zip(load_results(folder).episodes, load_results(Path("whole")).episodes, strict=True)
    assert [resumed.differences(whole) for resumed, whole in pairs] == [[]] * 8
