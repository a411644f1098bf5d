"""A run's record: `journal.jsonl` and `blobs/`. docs/record.md has the format."""

from bridge.record.reader import Record, RecordedCall, open_record
from bridge.record.series import read_series
from bridge.record.verification import Verification, verify

__all__ = ["Record", "RecordedCall", "Verification", "open_record", "read_series", "verify"]
