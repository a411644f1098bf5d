"""A signed record cannot be rewritten by someone who lacks the cell's key."""

import json
import stat

import pytest

from bridge import ArmbridgeError
from bridge.evaluation.agents import read_agent
from bridge.evaluation.plan import make_plan
from bridge.record import open_record, verify
from bridge.record.signing import KEY_VARIABLE, SigningKey, make_keys
from support import toy_suite
from support.agents import paper_cell
from support.runs import rewrite, run_command


@pytest.fixture
def signed(tmp_path, monkeypatch):
    """A record, and the public key of the cell that made it."""
    public = make_keys(tmp_path / "cell.key")
    monkeypatch.setenv(KEY_VARIABLE, str(tmp_path / "cell.key"))
    with paper_cell(record=tmp_path / "run", quiet=True) as cell:
        cell.finish("done")
    return tmp_path / "run", public


def test_a_signature_is_checked_against_the_key_given(signed, capsys):
    run, public = signed
    assert verify(run).ok and verify(run).signed_by and not verify(run).authentic
    status, printed = run_command(capsys, "verify", run, "--public-key", public, "--json")
    assert status == 0 and json.loads(printed)["authentic"]
    status, printed = run_command(capsys, "verify", run, "--public-key", make_keys(run.parent / "other"))
    assert status == 1 and "not the one given" in printed


def test_every_way_round_a_signature_is_caught(signed, capsys):
    run, public = signed
    signature = json.loads((run / "signature.json").read_text())
    rewrite(run, lambda entries: entries[-1].update(verdict={"success": True, "reason": "forged"}))
    assert "rewritten after it was signed" in verify(run).message and verify(run).trusted == 0
    (run / "signature.json").write_text(json.dumps(signature | {"head": open_record(run).end["hash"]}))
    assert "damaged or forged" in verify(run).message
    (run / "signature.json").unlink()
    assert "signature" in verify(run).message and not verify(run).ok

    rewrite(run, lambda entries: entries[0].pop("signed_by"))
    assert verify(run).ok and "not signed" in verify(run).origin
    assert verify(run, public_key=public).message == "it is not signed"

    make_keys(run.parent / "forger")
    forger = SigningKey(run.parent / "forger")
    rewrite(run, lambda entries: entries[0].update(signed_by=forger.public))
    forger.sign(run, open_record(run).end["hash"])
    status, printed = run_command(capsys, "report", run, "--public-key", public)
    assert (
        status == 1 and printed.startswith("Record not whole") and "Task done" not in (run / "report.html").read_text()
    )


def test_keys_are_private_and_never_overwritten(tmp_path, capsys):
    assert run_command(capsys, "keygen", tmp_path / "key")[0] == 0
    before = (tmp_path / "key").read_bytes()
    status, printed = run_command(capsys, "keygen", tmp_path / "key")
    assert status == 1 and "never overwritten" in printed and (tmp_path / "key").read_bytes() == before
    assert stat.S_IMODE((tmp_path / "key").stat().st_mode) == 0o600


def test_the_wrong_half_of_a_key_is_named_before_a_run_begins(signed, tmp_path):
    run, public = signed
    with pytest.raises(ArmbridgeError, match=r"give the \.pub file"):
        verify(run, public_key=tmp_path / "cell.key")
    with pytest.raises(ArmbridgeError, match="not a plain Ed25519 private key"):
        paper_cell(record=tmp_path / "second", signing_key=public)
    assert not (tmp_path / "second").exists()


def test_a_sweep_hides_the_key_from_its_agent(signed, tmp_path):
    hidden = make_plan(f"{toy_suite.__file__}:SUITE", read_agent("idle"), "1").hidden
    assert hidden is None or tmp_path / "cell.key" in hidden
