"""Files as the first release wrote or read them. Every later release must open them whole, so never edit one.

A new version of a format gets a folder beside v1/, and a migration that keeps these tests passing.
"""

import csv
import hashlib
import io
import json
import math
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from bridge import ArmbridgeError
from bridge.agent import LastingMemory, load_skills
from bridge.calibration import load_calibration
from bridge.calibration.capture import load_capture
from bridge.calibration.taught import read_poses
from bridge.config import CellConfig
from bridge.contract import BUILT_IN_TOOLS, Observation
from bridge.evaluation.improvement.ledger import Ledger
from bridge.evaluation.plan import load_plan
from bridge.evaluation.promotion.trial import Decision
from bridge.evaluation.rescoring import rescore
from bridge.evaluation.results.files import load_results, write_results
from bridge.record import open_record, verify
from bridge.record.blobs import BlobStore
from bridge.record.frames import frames_of, load_frame
from bridge.report import write_report
from bridge.robot_backend.cell_file import load_cell_file
from bridge.sim_backend import SimBackend
from bridge.sim_backend.lab.answers import read_answer
from bridge.sim_backend.workflows.demonstrations import export_demonstrations

V1 = Path(__file__).with_name("v1")
V1_SHA256 = "b62751db9fe2a300d5c45a68621660bf9b20bcee894c82b6520691a78d48e725"
RECORD_HEAD = "9326d907e8e6629f206cf672fe6e50fb683e7fecbb718dbbe9a5feec03bdd34f"


def stored(name):
    return json.loads((V1 / name).read_bytes())


def assert_whole(written, opened, place=""):
    """All that was written is there. What is opened may have more: the fields of a later release."""
    if isinstance(written, dict) and "blob" not in written:
        for key, value in written.items():
            assert key in opened, f"{place}.{key} is lost"
            assert_whole(value, opened[key], f"{place}.{key}")
    elif isinstance(written, list):
        for index, pair in enumerate(zip(written, opened, strict=True)):
            assert_whole(*pair, f"{place}[{index}]")
    elif not isinstance(written, dict):  # an image's name depends on the PNG encoder
        assert opened == written, place


def test_the_samples_are_as_they_were_released():
    files = sorted(file.relative_to(V1).as_posix() for file in V1.rglob("[!.]*") if file.is_file())
    content = b"".join(name.encode() + (V1 / name).read_bytes() for name in files)
    assert hashlib.sha256(content).hexdigest() == V1_SHA256


def test_a_record(tmp_path):
    assert verify(V1 / "record", head=RECORD_HEAD).ok
    record, results = open_record(V1 / "record"), {}
    assert_whole(record.start["config"], CellConfig.model_validate(record.start["config"]).model_dump(mode="json"))
    for call in record.calls:
        spec = BUILT_IN_TOOLS[call.intent["tool"]]
        spec.request.model_validate(call.intent["arguments"])
        results[call.intent["id"]] = result = spec.result.model_validate(call.result, context=record.blobs)
        assert_whole(call.result, result.model_dump(mode="json", context=BlobStore(tmp_path)))
    assert len(results) == 9 and results["move_to-3"].code == "unreachable"
    assert results["place-8"].based_on[0] == "mark-6" and results["grasp-7"].holding == "yes"
    assert results["grasp-7"].observation.robot.gripper_width == pytest.approx(0.061, abs=0.001)
    assert record.end["verdict"]["success"]

    # The first image still shows the yellow sponge where it was marked.
    image = Observation.model_validate(record.calls[0].observations[0], context=record.blobs).images["wrist"]
    assert results["mark-2"].position == pytest.approx((0.592, -0.052, 0.028), abs=0.001)
    u, v = np.round(image.project(results["mark-2"].position)).astype(int)
    assert image.pose[:3, 3] + image.depth[v, u] * image.rays((u, v)) == pytest.approx(
        (0.592, -0.052, 0.028), abs=0.001
    )
    assert image.rgb[v, u, :2].min() > 2 * int(image.rgb[v, u, 2])

    write_report(V1 / "record", tmp_path / "report.html")
    assert "the sponge rests in the tray" in (tmp_path / "report.html").read_text()


def test_a_signed_record():
    folder = V1.with_name("signature-v1")
    assert verify(folder / "record", public_key=folder / "cell.pub").authentic


def test_a_cell_file():
    cell = load_cell_file(V1 / "cell.yaml")
    box = {"name": "camera post", "centre": [1.05, 0.46, 0.37], "size": [0.1, 0.1, 0.74], "yaw": math.pi / 4}
    pose = {"position": [0, -0.07, 0.045], "look_at": [0, 0, 0.54], "up": [0, -1, 0], "position_sigma": 0.005}
    meant = {
        "robot": {"address": "192.0.2.10", "timeout": 0.3},
        "cameras": {
            "left": {"serial": "042522070123", "mount": "base", "resolution": [848, 480], "fps": 15},
            "wrist": {"mount": "flange", "pose": pose | {"rotation_sigma": math.radians(2)}},
        },
        "tool": {"point": [0, 0, 0.156], "yaw": math.pi / 2, "mass": 1.1, "centre_of_gravity": [0, -0.005, 0.062]},
        "gripper": {"address": "192.0.2.11", "open_count": 4, "closed_count": 228},
        "limits": {"speed": 0.3, "joint_speed": math.pi / 2, "joint_acceleration": 8, "tool_speed": 0.5},
        "workspace": {"low": [0.1, -0.6, -0.05], "high": [0.9, 0.6, 0.8]},
        "table": {"height": -0.012},
        "fixtures": [box],
        "keep_out": [{"name": "operator", "centre": [-0.9, 0, 0.6], "size": [0.6, 2.0, 1.6]}],
        "attachments": [{"name": "hand board", "centre": [0, 0.06, 0.085], "size": [0.17, 0.012, 0.14]}],
        "camera_relay": ["192.0.2.12", 30900],
    }
    assert_whole(meant, json.loads(cell.model_dump_json(), parse_float=lambda text: pytest.approx(float(text))))
    config = cell.to_config()
    assert (config.limits.force, config.limits.contact_force) == (25, 80)
    assert config.table.height == stored("calibration.json")["table"]["height"]


def test_a_calibration():
    calibration = load_calibration(V1 / "calibration.json")
    assert_whole(stored("calibration.json"), calibration.model_dump(mode="json"))
    assert calibration.cameras["left"].pose[:3, 3] == pytest.approx((1.0, 0.42, 0.68), abs=1e-4)
    # Records name a calibration by this.
    assert calibration.hash == hashlib.sha256((V1 / "calibration.json").read_bytes()).hexdigest()


def test_a_calibration_with_depth_corrections():
    path = V1.with_name("depth-v1") / "calibration.json"
    calibration = load_calibration(path)
    assert_whole(json.loads(path.read_text()), calibration.model_dump(mode="json"))
    assert calibration.cameras["left"].depth.scale == pytest.approx(0.98669, abs=1e-5)
    assert calibration.hash == hashlib.sha256(path.read_bytes()).hexdigest()


def test_a_capture(tmp_path):
    capture = load_capture(V1 / "capture")
    assert_whole(stored("capture/capture.json"), capture.model_dump(mode="json", context=BlobStore(tmp_path)))
    assert list(capture.boards) == ["table", "hand"] and len(capture.shots) == 2
    image = capture.shots[0].images["wrist"]
    assert image.rgb.shape == (24, 32, 3)
    middle = image.pose[:3, 3] + image.depth[12, 16] * image.rays((16, 12))
    assert middle[2] == pytest.approx(0, abs=0.01), "it looks at the board on the table"


@pytest.mark.parametrize("name", ["poses.csv", "poses.json"])
def test_taught_poses(name):
    poses = read_poses(V1 / name).tolist()
    assert poses == stored("poses.json") and poses[0] == [-0.3, -1.69, 1.46, -1.34, -1.57, 0.3]


def test_a_skill():
    (skill,) = load_skills(V1 / "skill.md", shipped=False).values()
    assert (skill.name, skill.version, skill.tools) == ("stack-blocks", "1.10", ("mark_point", "grasp", "place"))
    assert skill.description == "Stack blocks so that the tower stands."
    assert skill.text == "1. Start with the widest block.\n2. After each block, mark the middle of the new top."


def test_a_promoted_skill_and_its_decision():
    decision = Decision.model_validate(written := stored("library/reading.decision.json"))
    assert_whole(written, decision.model_dump(mode="json"))
    assert decision.promoted and decision.checks[3].comparison.overall.first_only == 5
    assert decision.sha256 == load_skills(V1 / "library", shipped=False)["reading"].sha256


def test_a_sweep(tmp_path):
    plan, results = load_plan(V1 / "sweep"), load_results(V1 / "sweep")
    assert_whole(stored("sweep/plan.json"), {"sha256": plan.sha256, **plan.model_dump(mode="json")})
    assert_whole(stored("sweep/results.json"), results.model_dump(mode="json"))
    again = rescore(V1 / "sweep", cluster=None)
    assert (again.problems, again.episodes, results.splits["hidden"].index) == ([], 4, 100)

    record = open_record(V1 / "sweep/episodes/double-001")
    assert b"return 2 * x" in record.blobs.get(record.end["verdict"]["artifacts"]["double.py"]["blob"])

    write_results(results, tmp_path)
    tables = ((folder / "episodes.csv").read_text("utf-8-sig").splitlines() for folder in (V1 / "sweep", tmp_path))
    assert_whole(*(list(csv.DictReader(lines)) for lines in tables))


def test_demonstrations():
    """Users' programs read these, so the same record must go on giving the same arrays."""
    exported = export_demonstrations([open_record(V1 / "record")], "wrist")
    with np.load(V1 / "demonstrations.npz") as written, np.load(io.BytesIO(exported)) as now:
        for name in written:
            np.testing.assert_allclose(now[name], written[name], atol=1e-9, err_msg=name)
        assert now["format"] == 1 and now["delta"][0] == pytest.approx((0.02, -0.1, 0), abs=0.001)


def test_a_scene():
    backend = SimBackend(V1 / "scene.xml")
    try:
        assert backend.data.body("cube").xpos == pytest.approx((0.5, 0.1, 0.02), abs=0.001)
        assert backend.model.body("wedge").mass[0] == pytest.approx(600 * 0.06 * 0.04 * 0.03 / 2)
    finally:
        backend.close()


def test_a_laboratory_answer():
    written = stored("answer.json")
    del written["unit"]  # other fields are allowed, and ignored
    assert_whole(written, read_answer((V1 / "answer.json").read_text()).model_dump())


def test_a_record_with_frames():
    record = open_record(V1.with_name("frames-v1") / "record")
    assert verify(record.folder).ok
    first, *_, last = frames_of(record.calls[0].outcome)
    assert (first.width, first.time < last.time <= record.calls[0].outcome["time"]) == (0.085, True)
    assert load_frame(record.blobs, last.blobs["top"]).mean() == pytest.approx(100 * last.time, abs=1)


def test_a_lasting_memory(tmp_path):
    file = Path(shutil.copy(V1.with_name("memory-v1") / "memory.json", tmp_path))
    (entry,) = LastingMemory(file).find("jar")
    assert (entry.id, entry.text, entry.saved) == ("memory-3", "Jars slip under 30 N, at 20 °C.", "2026-12-29")
    assert [(source.record, source.ids) for source in entry.sources] == [
        ("runs/a", ("obs-1",)),
        ("runs/b", ("grasp-4",)),
    ]
    assert LastingMemory(file).save("Next.", entry.sources).id == "memory-5"
    file.write_text(file.read_text().replace('"format": 1,', '"format": 2, "novel": 1,'))
    with pytest.raises(ArmbridgeError, match=r"format 2; this release reads 1$"):
        LastingMemory(file)


def test_the_attempts_of_improve():
    ledger = Ledger.load(V1.with_name("improvement-v1"))
    assert [(each.skill.name, each.promoted) for each in ledger.attempts] == [("reading", False), ("reading", True)]
    assert ledger.attempts[1].decision == "attempt-2/decision.json" and ledger.request["attempts"] == 3


# The file, the text that gives its version, how it is opened, and whether a person writes it.
VERSIONED = {
    "record/journal.jsonl": ('"format":1,', lambda file: open_record(file.parent), False),
    "cell.yaml": ("version: 1\n", load_cell_file, True),
    "calibration.json": ('"version": 1,', load_calibration, False),
    "capture/capture.json": ('"version": 1,', load_capture, False),
    "skill.md": ("format: 1\n", load_skills, True),
    "sweep/plan.json": ('"format": 1,', lambda file: load_plan(file.parent), False),
    "sweep/results.json": ('"format": 1,', lambda file: load_results(file.parent), False),
    "answer.json": ('"format": 1,', lambda file: read_answer(file.read_text()), True),
}


def opened_with(name, tmp_path, change):
    version, opener, _ = VERSIONED[name]
    file = shutil.copytree(V1, tmp_path, dirs_exist_ok=True) / name
    text = file.read_text()
    assert version in text
    file.write_text(text.replace(version, change(version), 1))
    return opener(file)


@pytest.mark.parametrize("name", VERSIONED)
def test_a_later_version_is_refused_as_such_and_not_for_its_new_keys(name, tmp_path):
    with pytest.raises(ArmbridgeError, match=r"(format|version) '?2'?; this release reads 1$|format: .* be 1"):
        later = "3" if name == "answer.json" else "2"
        opened_with(name, tmp_path, lambda version: version.replace("1", later) + re.sub("[a-z]+", "novel", version))


@pytest.mark.parametrize("name", [name for name, (*_, typed) in VERSIONED.items() if typed])
def test_a_typed_file_with_no_version_is_version_1(name, tmp_path):
    assert opened_with(name, tmp_path, lambda version: "") == opened_with(name, tmp_path, lambda same: same)


@pytest.mark.parametrize("name", [name for name, (*_, typed) in VERSIONED.items() if not typed])
def test_a_stored_file_with_no_version_is_refused(name, tmp_path):
    with pytest.raises(ArmbridgeError, match=r"(format|version) None; this release reads 1$"):
        opened_with(name, tmp_path, lambda version: "")
