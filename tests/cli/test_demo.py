import json
from datetime import UTC, datetime

import pytest
from PIL import Image

from bridge.calibration import Calibration
from bridge.cli import main
from bridge.demo import program
from bridge.record import open_record, verify
from bridge.sim_backend.model import MOUNTINGS


def demo(capsys, *arguments):
    with pytest.raises(SystemExit) as ending:
        main(["demo", *map(str, arguments)])
    return ending.value.code, *capsys.readouterr()


def test_it_shows_its_evidence_and_leaves_a_record_and_an_animation(tmp_path, capsys):
    status, printed, _ = demo(capsys, "--record", tmp_path, "--seed", 4)
    assert status == 0
    assert "[from mark-2]" in printed
    assert verify(tmp_path).head in printed
    with Image.open(tmp_path / "animation.gif") as animation:
        assert animation.n_frames > 20


def test_the_verifier_does_not_take_the_programs_word(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(program, "put_sponge_in_tray", lambda cell: cell.finish("The sponge is in the tray."))
    status, printed, _ = demo(capsys, "--record", tmp_path, "--json", "--no-animation")
    assert status == 1
    assert json.loads(printed)["reason"] == "the sponge is not on the floor of the tray"


def test_it_runs_on_a_calibration_file(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(program, "put_sponge_in_tray", lambda cell: cell.finish())
    calibration = Calibration(date=datetime.now(UTC), cameras=MOUNTINGS)
    calibration.save(tmp_path / "mine.json")
    demo(capsys, "--record", tmp_path / "run", "--calibration", tmp_path / "mine.json", "--no-animation")
    assert open_record(tmp_path / "run").start["config"]["calibration_hash"] == calibration.hash


def test_a_mistake_gives_one_line(tmp_path, capsys):
    (tmp_path / "thesis.tex").touch()
    status, _, complaint = demo(capsys, "--record", tmp_path)
    assert status == 1
    assert complaint.count("\n") == 1
    assert "never overwritten" in complaint
