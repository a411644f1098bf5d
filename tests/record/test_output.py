"""No command destroys a file that it did not write."""

import pytest

from support.runs import copy_of_sample, run_command


def test_a_calibrations_report_stays_beside_the_runs(tmp_path, capsys):
    theirs = (run := copy_of_sample(tmp_path)) / "report.html"
    theirs.write_text("<title>Calibration of 2025-01-01</title>")
    for _ in range(2):
        status, printed = run_command(capsys, "report", run)
        assert status == 0 and printed.endswith("run-report.html\n")
    assert theirs.read_text() == "<title>Calibration of 2025-01-01</title>"


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("report {run} --out {file}", "a.html"),
        ("export {run} --mcap {file}", "a.mcap"),
        ("export {run} --video {file}", "a.mp4"),
        ("calibrate --hand-board none --print-boards {folder}", "table-board.pdf"),
    ],
)
def test_a_command_replaces_only_its_own_file(tmp_path, capsys, command, name):
    file = tmp_path / name
    words = [word.format(run=tmp_path / "run", file=file, folder=tmp_path) for word in command.split()]
    copy_of_sample(tmp_path)
    assert run_command(capsys, *words)[0] == run_command(capsys, *words)[0] == 0
    file.write_text("somebody's work")
    status, printed = run_command(capsys, *words)
    assert status == 1 and "is left alone" in printed and file.read_text() == "somebody's work"
