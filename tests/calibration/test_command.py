import json

import pytest

from bridge.calibration_file import load_calibration
from bridge.cli import main
from support.browser import open_browser, open_tab, scrolls_sideways
from support.calibration import assert_accurate

pytestmark = pytest.mark.xdist_group("calibration")


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["calibrate", *arguments])
        return ended.value.code, *capsys.readouterr()

    return run


def test_a_saved_capture_gives_a_file_a_report_and_transforms(command, tmp_path, wrist_capture):
    true, capture = wrist_capture
    camera = capture.config.cameras["wrist"].model_copy(update={"serial": "<script>"})
    capture.model_copy(update={"config": capture.config.model_copy(update={"cameras": {"wrist": camera}})}).save(
        "saved"
    )
    code, out, _ = command("--capture", "saved", "--record", "run", "--json")
    said = json.loads(out)
    assert code == 0 and said["figures"]["wrist"]["held_out_distance"] < 5e-4
    calibration = load_calibration(said["files"]["calibration"])
    assert calibration.hash == said["hash"]
    assert_accurate(calibration.cameras, true)
    report = (tmp_path / "run" / "report.html").read_text()
    assert "Verdict: good" in report and "data:image/png" in report and "<script>" not in report
    assert (
        command("--export-ros", "run/calibration.json")[1] == (tmp_path / "run" / "transforms.launch.xml").read_text()
    )
    with open_browser() as browser, open_tab(browser, (tmp_path / "run/report.html").as_uri(), (320, 640)) as phone:
        assert not scrolls_sideways(phone)


def test_the_check_exits_with_its_verdict(command):
    code, out, _ = command("--check", "--still", "--scene", "empty", "--json")
    assert code == 0 and json.loads(out)["cameras"]["left"]["status"] == "ok"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--check", "--by-hand"], "cannot be used together"),
        (["--still"], "goes with --check"),
        (["--capture", "nowhere"], "cannot be read"),
        (["--poses", "nowhere"], "cannot be read"),
        (["--table-board", "large"], "does not describe a board"),
        (["--table-board", "none", "--hand-board", "none"], "needs a table board"),
        (["--hand-board", "first_id=3"], "share marker ids"),
        (["--out", "notes.txt"], "is left alone"),
        (["--out", "."], "the name of a file"),
    ],
)
def test_a_mistake_gives_one_line_and_starts_no_run(command, tmp_path, arguments, cause):
    (tmp_path / "notes.txt").write_text("mine")
    code, _, error = command(*arguments)
    assert code == 1 and cause in error and error.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
