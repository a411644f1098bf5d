"""Every way of damaging a record is caught, and the first bad entry is named."""

import json

import pytest

from bridge.contract import Observation
from bridge.record import open_record, verify
from support.runs import copy_of_sample, rewrite, run_command

SAMPLE_HEAD = "faffb863e6fa1a9679d91da9d39bd650a99be0803396319063be7d03bab5c496"


@pytest.fixture
def run(tmp_path):
    return copy_of_sample(tmp_path)


def test_the_stored_sample_of_format_1_is_still_read(run, capsys):
    status, printed = run_command(capsys, "verify", run, "--head", SAMPLE_HEAD, "--json")
    assert (status, json.loads(printed)["entries"]) == (0, 10)
    record = open_record(run)
    assert [call.intent["id"] for call in record.calls] == ["obs-1", "wait-2", "finish-3"]
    image = Observation.model_validate(record.calls[1].observations[0], context=record.blobs).images["left"]
    assert image.rgb.shape == (12, 16, 3) and 0.3 < image.depth[6, 8] < 2


DAMAGE = {
    "edited": (lambda lines: [*lines[:3], lines[3].replace(b"0.01", b"0.02"), *lines[4:]], 3, "edited"),
    "dropped": (lambda lines: lines[:3] + lines[4:], 3, "dropped"),
    "reordered": (lambda lines: [*lines[:3], lines[4], lines[3], *lines[5:]], 3, "reordered"),
    "garbled": (lambda lines: [*lines[:2], b"\xff\x00\n", *lines[3:]], 2, "not a JSON object"),
    "appended": (lambda lines: [*lines, lines[1]], 10, "after the run was closed"),
    "appended in part": (lambda lines: [*lines, b"{"], 10, "after the run was closed"),
    "cut off": (lambda lines: lines[:-1], None, "cut short"),
    "cut off in a line": (lambda lines: [*lines[:4], lines[4][:50]], None, "wait-2 has an intent and no result"),
    "emptied": (lambda lines: [], None, "cut short"),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_to_the_journal(run, capsys, name):
    damage, bad_entry, cause = DAMAGE[name]
    journal = run / "journal.jsonl"
    journal.write_bytes(b"".join(damage(journal.read_bytes().splitlines(keepends=True))))
    status, printed = run_command(capsys, "verify", run)
    assert (status, verify(run).bad_entry) == (1, bad_entry)
    assert cause in printed


def test_a_changed_or_missing_blob(run):
    blob = run / "blobs" / open_record(run).calls[0].result["images"]["left"]["depth"]["blob"]
    blob.write_bytes(blob.read_bytes() + b"\0")
    assert verify(run).bad_entry == 2 and "was changed" in verify(run).message
    blob.unlink()
    assert verify(run).bad_entry == 2 and "missing" in verify(run).message


FORGERIES = {
    "had not issued": lambda entries: entries[8]["result"]["based_on"].append("\x1b[2Jgrasp-9"),
    "no intent": lambda entries: entries.pop(1),
    "no result": lambda entries: entries.pop(8),
    "issued twice": lambda entries: entries[3].update(id="obs-1"),
    "not a blob's name": lambda entries: entries[2]["result"]["images"]["left"]["rgb"].update(blob="../journal.jsonl"),
    "malformed": lambda entries: entries[2].update(result=[]),
    "has format 2": lambda entries: entries[0].update(format=2),
    "not the one given": lambda entries: entries[9]["verdict"].update(success=True),
}


@pytest.mark.parametrize("cause", FORGERIES)
def test_a_forgery_with_a_sound_chain(run, capsys, cause):
    rewrite(run, FORGERIES[cause])
    status, printed = run_command(capsys, "verify", run, "--head", SAMPLE_HEAD)
    assert status == 1 and cause in printed and "\x1b" not in printed


@pytest.mark.parametrize("command", ["verify", "replay", "export"])
def test_what_is_not_a_record_gives_one_line(run, tmp_path, capsys, command):
    rewrite(run, lambda entries: entries[2].update(result={}))
    for folder in (run, tmp_path / "nowhere", run / "journal.jsonl"):
        status, printed = run_command(capsys, command, folder)
        assert status == 1 and len([line for line in printed.splitlines() if "warning" not in line]) == 1
    assert {path.name for path in run.iterdir()} == {"blobs", "journal.jsonl"}
