"""However a record is damaged, `verify` says so, and the report leads with it and shows the rest."""

import json
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from bridge.record import open_record, verify
from bridge.record.signing import SigningKey, make_keys
from bridge.report import write_report
from support.runs import copy_of_sample, rewrite, run_command

JUNK = st.sampled_from([None, True, -1, 1e300, 10**400, "", "<b>", [], [[]], {}, {"blob": "x"}, {"a": [None]}])
QUICK = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@pytest.fixture(scope="module")
def passed(tmp_path_factory):
    """A signed run that its verifier passed, with a submitted artifact."""
    run = copy_of_sample(folder := tmp_path_factory.mktemp("passed"))
    make_keys(folder / "key")
    key, artifact = SigningKey(folder / "key"), open_record(run).blobs.put(b"weights", "bin")

    def pass_it(entries):
        entries[0]["signed_by"] = key.public
        entries[-1]["verdict"] = {"success": True, "reason": "it is there", "artifacts": {"w": {"blob": artifact}}}

    rewrite(run, pass_it)
    key.sign(run, open_record(run).end["hash"])
    assert verify(run).ok
    return run


def headings(page):
    return re.findall(r"<h2>(.*?)</h2>", page)


def damage_bytes(data, run):
    file = data.draw(st.sampled_from([run / "journal.jsonl"] * 6 + sorted((run / "blobs").iterdir())))
    content = file.read_bytes()
    at, length = data.draw(st.integers(0, len(content) - 1)), data.draw(st.sampled_from([0, 1, 40, 10**9]))
    changed = content[:at] + data.draw(st.sampled_from([b"", b"\n", b'"', b"7", b"\xff"])) + content[at + length :]
    assume(changed != content)
    file.write_bytes(changed)


def damage_lines(data, run):
    lines = (run / "journal.jsonl").read_bytes().splitlines(keepends=True)
    changed = data.draw(st.lists(st.sampled_from(lines), max_size=len(lines) + 2))
    assume(changed != lines)
    (run / "journal.jsonl").write_bytes(b"".join(changed))


def remove_a_file(data, run):
    data.draw(st.sampled_from([run / "signature.json", *sorted((run / "blobs").iterdir())])).unlink()


def forge_a_value(data, run):
    def change(entries):
        holder, key = entries, data.draw(st.integers(0, len(entries) - 1))
        while holder is entries or (isinstance(holder[key], dict) and holder[key] and data.draw(st.booleans())):
            holder, key = holder[key], data.draw(st.sampled_from(sorted(holder[key].keys() - {"hash", "prev", "seq"})))
        junk = data.draw(JUNK)
        assume(holder[key] != junk and (holder is not entries[0] or key != "format"))  # that is a later release's
        holder[key] = junk

    rewrite(run, change)


@pytest.mark.parametrize("damage", [damage_bytes, damage_lines, remove_a_file, forge_a_value])
@QUICK
@given(data=st.data())
def test_random_damage_is_caught_and_leads_the_report(passed, damage, data):
    with tempfile.TemporaryDirectory() as folder:
        run = shutil.copytree(passed, Path(folder, "run"))
        damage(data, run)
        assert not verify(run).ok
        page = write_report(run).read_text()
    assert headings(page)[0] == "Record not whole" and "Task done" not in page
    assert page.count('id="trust-ends"') == 1 and "<b>" not in page


def test_a_changed_artifact_is_caught(passed, tmp_path):
    run = shutil.copytree(passed, tmp_path / "run")
    next((run / "blobs").glob("*.bin")).write_bytes(b"better weights")
    assert verify(run).bad_entry == 9 and ".bin was changed" in verify(run).message


def test_a_forged_verdict_does_not_lead(tmp_path, capsys):
    journal = (run := copy_of_sample(tmp_path)) / "journal.jsonl"
    journal.write_text(journal.read_text().replace('"success":false', '"success":true'))
    status, printed = run_command(capsys, "report", run, "--json")
    assert (status, json.loads(printed)["record"]["bad_entry"]) == (1, 9)
    assert headings((run / "report.html").read_text())[:2] == ["Record not whole", "Verdict not to be trusted"]


@pytest.mark.parametrize(
    ("damage", "trusted_calls"),
    [
        (lambda lines: [*lines[:3], b"\n", *lines[3:]], 1),
        (lambda lines: [*lines[:3], lines[3].replace(b'"', b"", 1), *lines[4:]], 1),
        (lambda lines: [*lines[:4], lines[4][:50], *lines[5:]], 2),
        (lambda lines: lines[1:], 0),
    ],
    ids=["blank line", "broken quote", "torn line", "no first line"],
)
def test_all_that_can_be_read_replaces_the_old_report(tmp_path, capsys, damage, trusted_calls):
    journal = (run := copy_of_sample(tmp_path)) / "journal.jsonl"
    assert run_command(capsys, "report", run)[0] == 0
    journal.write_bytes(b"".join(damage(journal.read_bytes().splitlines(keepends=True))))
    assert run_command(capsys, "report", run)[0] == 1
    before, after = (run / "report.html").read_text().split('id="trust-ends"')
    assert (before.count("<article"), after.count("<article")) == (trusted_calls, 3 - trusted_calls)
    assert after.count("unverified: ") == after.count("<article")
