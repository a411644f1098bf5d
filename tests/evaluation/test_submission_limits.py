"""Submitted code that oversteps a limit is told which, and the next submission runs as if nothing had happened."""

import pytest

from bridge.evaluation.isolation.confinement import can_confine
from bridge.evaluation.isolation.submission import SubmissionError, open_submission

CODE = b"""
import os, time
def fill(): return len(bytearray(10**9))
def crash(): os.abort()
def flood(): return "x" * 10**6
def wait(): time.sleep(600)
def read(path): return open(path).read()
def work():
    while time.process_time() < 0.2: pass
"""


def opened(hidden=None, **limits):
    return open_submission({"code.py": CODE}, "code.py", hidden, memory=200_000_000, **limits)


@pytest.mark.parametrize(
    ("function", "problem"),
    [("fill", "MemoryError"), ("crash", "crashed"), ("flood", "over 1,000,000 bytes"), ("other", "nothing called")],
)
def test_a_fault_is_named(function, problem):
    with opened() as call, pytest.raises(SubmissionError, match=problem):
        call(function)


def test_all_calls_share_one_allowance_of_time():
    with opened(total_seconds=600) as call, pytest.raises(SubmissionError, match="600 s in all"):
        call.spent = 599.9
        call("wait")


def test_its_processor_time_is_measured_from_outside():
    with opened() as call:
        call("work")
        assert call.processor_seconds() > 0.15


@pytest.mark.skipif(not can_confine(), reason="needs Landlock")
def test_it_reads_what_is_put_beside_it_and_not_what_is_hidden(tmp_path):
    (secret := tmp_path / "secret").write_text("7")
    with opened((), files={"public": b"3"}, hide=[secret]) as call:
        assert call("read", "public") == "3"
        with pytest.raises(SubmissionError, match="PermissionError"):
            call("read", str(secret))
