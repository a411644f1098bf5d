"""The suite `libero`, on a stand-in for the clone that has its layout and none of its content."""

import io
import os
import pickle
import subprocess
import xml.etree.ElementTree as ET
import zipfile
from types import SimpleNamespace

import mujoco
import numpy as np
import pytest
import trimesh
from PIL import Image

import bridge
from bridge.evaluation import EpisodeResult
from bridge.evaluation.agents import read_agent
from bridge.evaluation.plan import make_plan
from bridge.suites.libero.assets import lighten
from bridge.suites.libero.checkout import Checkout
from bridge.suites.libero.starts import read_starts
from bridge.suites.libero.suite import COUNTS, compare_verdicts
from bridge.suites.libero.tables import tables_of

SUITE = "bridge.suites.libero:SUITE"


def saved(value):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps(value, protocol=2))
    return data.getvalue()


@pytest.fixture
def clone(tmp_path, monkeypatch):
    stems = {suite: [f"ROOM_SCENE1{n}_move_thing_{n}" for n in range(count)] for suite, count in COUNTS.items()}
    files = {"envs/bddl_base_domain.py": "raise SystemExit", "assets/cup.msh": ""}
    files["benchmark/libero_suite_task_map.py"] = f"tasks = {stems}\nraise SystemExit"
    for suite, names in stems.items():
        files |= {f"bddl_files/{suite}/{name}.bddl": "" for name in names}
        files |= {f"init_files/{suite}/{name}.pruned_init": "" for name in names}
    for name, text in files.items():
        (path := tmp_path / "libero/libero" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    monkeypatch.setenv("LIBERO_CHECKOUT", str(tmp_path))
    return tmp_path


def test_a_plan_has_liberos_instructions_and_hides_the_clone(clone):
    assert len(make_plan(SUITE, read_agent("idle"), "0").episodes) == 130
    plan = make_plan(SUITE, read_agent("reference"), "0", tasks=["libero_goal", "libero_90-89"])
    assert [task.name for task in plan.catalogue] == [*(f"libero_goal-{n}" for n in range(10)), "libero_90-89"]
    assert plan.catalogue[-1].instruction == "move thing 89"
    assert "told by true state" in plan.agent.label
    assert plan.hidden is None or clone.resolve() in plan.hidden


def test_a_missing_copy_gets_one_line(monkeypatch):
    monkeypatch.delenv("LIBERO_CHECKOUT", raising=False)
    with pytest.raises(bridge.ArmbridgeError, match=r"^LIBERO is missing: set LIBERO_CHECKOUT.*LIBERO$"):
        make_plan(SUITE, read_agent("idle"), "0")


def test_a_partial_copy_is_told_what_it_lacks(clone):
    assert Checkout().commit is None
    for words in (["init"], ["add", "."], ["-c", "user.name=a", "-c", "user.email=a@localhost", "commit", "-m", "all"]):
        subprocess.run(["git", *words], cwd=clone, check=True, capture_output=True)
    assert len(Checkout().commit) == 40
    (clone / "libero/libero/assets/cup.msh").unlink()
    with pytest.raises(bridge.ArmbridgeError, match=r"lacks 1 file, libero/libero/assets/cup\.msh: restore"):
        make_plan(SUITE, read_agent("idle"), "0")


@pytest.mark.parametrize("order", ["C", "F"])
def test_starting_states_are_read_as_torch_saves_them(tmp_path, order):
    states = np.asarray(np.random.default_rng(0).normal(size=(5, 9)), order=order)
    (path := tmp_path / "states").write_bytes(saved(states))
    assert np.array_equal(read_starts(path), states)


def test_a_file_of_states_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    for content in (saved(Trap()), saved(np.zeros((2, 3), "f4")), saved([1]), saved(np.zeros((2, 3)))[:-40], b""):
        (path := tmp_path / "states").write_bytes(content)
        with pytest.raises(bridge.ArmbridgeError, match="cannot read the starting states"):
            read_starts(path)
    assert not (tmp_path / "ran").exists()


def test_only_what_is_drawn_gets_lighter_and_it_keeps_its_shape(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    ball = trimesh.creation.icosphere(5, 0.01).apply_translation((0.1, 0, 0))
    ball.export(tmp_path / "ball.stl")
    Image.new("RGB", (1500, 750), "red").save(tmp_path / "paint.png")
    meshes = "".join(f'<mesh name="{name}" file="{tmp_path}/ball.stl" scale="2 1 1"/>' for name in ("drawn", "solid"))
    root = ET.fromstring(
        f'<mujoco><asset>{meshes}<texture name="paint" type="2d" file="{tmp_path}/paint.png"/></asset><worldbody><body>'
        '<geom type="mesh" mesh="drawn" group="1" contype="0" conaffinity="0"/><geom type="mesh" mesh="solid"/>'
        "</body></worldbody></mujoco>"
    )
    lighten(root)
    model = mujoco.MjModel.from_xml_string(ET.tostring(root, encoding="unicode"))
    assert model.mesh_facenum[1] == len(ball.faces) > 4 * model.mesh_facenum[0]
    assert model.geom_pos[0] == pytest.approx((0.2, 0, 0), abs=0.001)
    assert sorted(model.geom_size[0]) == pytest.approx((0.01, 0.01, 0.02), abs=0.002)
    assert (model.tex_width[0], model.tex_height[0]) == (512, 256)


def test_pass_at_k_counts_a_task_once_if_one_of_its_first_k_episodes_passed():
    outcomes = {"libero_10-0": (0, 1, 1), "libero_10-1": (1, 0, 0), "libero_90-0": (0, 0, 0)}
    details = {"holds": True, "met_at": 40.0, "libero": "abc", "compared": 2, "ok_but_unmet": 1, "met_but_not_ok": 0}
    episodes = [
        EpisodeResult(task=task, seed=seed, split="hidden", success=passed, reason="", details=details)
        for task, tries in outcomes.items()
        for seed, passed in enumerate(tries)
    ]
    (table,) = tables_of(SimpleNamespace(splits=["hidden"], episodes=episodes, agent="an agent"))
    assert table.header[2:4] == ["Pass@1 (95%)", "Pass@3 (95%)"]
    assert [[cell.partition(":")[0] for cell in row] for row in table.rows] == [
        ["libero_10", "2", "1", "2", "3/6", "3/6", "0/6", "1/100"],
        ["libero_90", "1", "0", "0", "0/3", "0/3", "0/3", "-"],
        ["all", "3", "1", "2", "3/9", "3/9", "0/9", "see below"],
    ]
    assert "Of 18 calls that acted on a goal, 9 said ok" in table.notes[1]


def test_a_tools_verdict_is_compared_with_the_predicate_that_follows_it():
    acts = [("place", "ok", False), ("slide", "failed", True), ("turn", "ok", True), ("place", "refused", True)]
    calls = [
        SimpleNamespace(intent={"tool": name}, result=result)
        for tool, status, met in [*acts, ("grasp", "ok", False)]
        for name, result in ((tool, {"status": status}), ("point_out", {"met": met}))
    ]
    assert compare_verdicts(SimpleNamespace(calls=calls)) == {"compared": 3, "ok_but_unmet": 1, "met_but_not_ok": 1}
