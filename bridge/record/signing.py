"""A cell's Ed25519 signature on a record's last hash, which the chain extends to every entry and blob."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bridge.errors import ArmbridgeError, RecordError, import_extra
from bridge.text import read_text

SIGNATURE = "signature.json"
SIGNATURE_VERSION = 1
KEY_VARIABLE = "ARMBRIDGE_SIGNING_KEY"
MAX_FILE = 16_000  # bytes, of a key or a signature


class SigningKey:
    """A private key, from a PEM file without a password."""

    def __init__(self, path: str | Path) -> None:
        kind, load = _ed25519().Ed25519PrivateKey, _serialization().load_pem_private_key
        self._key = _read_key(path, "private", kind, lambda pem: load(pem, password=None))
        self.public: str = self._key.public_key().public_bytes_raw().hex()

    def sign(self, folder: Path, head: str) -> None:
        signature = {"format": SIGNATURE_VERSION, "head": head, "signature": self._key.sign(_statement(head)).hex()}
        with (folder / SIGNATURE).open("wb") as file:
            file.write(json.dumps(signature).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())


def key_in_environment() -> Path | None:
    """The file of the key with which this machine signs its records, if it does."""
    named = os.environ.get(KEY_VARIABLE)
    return Path(named).expanduser() if named else None


def read_public_key(path: str | Path) -> str:
    """The key in a PEM file, in hexadecimal, as a record's first entry names it."""
    key = _read_key(path, "public", _ed25519().Ed25519PublicKey, _serialization().load_pem_public_key)
    return key.public_bytes_raw().hex()


def fingerprint(public: str) -> str:
    """A short name for a public key, for people to compare."""
    return hashlib.sha256(public.encode(errors="replace")).hexdigest()[:32]


def check_signature(folder: Path, head: str, public: str) -> None:
    """Raise `RecordError` unless the record's signature is that key's, on that head."""
    keys, invalid = _ed25519().Ed25519PublicKey, import_extra("cryptography.exceptions", "sign").InvalidSignature
    try:
        stored = json.loads(read_text(folder / SIGNATURE, "its signature", MAX_FILE))
        if (version := stored["format"]) != SIGNATURE_VERSION:
            raise RecordError(f"its signature has format {version!r:.20}; this release reads {SIGNATURE_VERSION}")
        if stored["head"] != head:
            raise RecordError("it was rewritten after it was signed: the signature is on another head")
        keys.from_public_bytes(bytes.fromhex(public)).verify(bytes.fromhex(stored["signature"]), _statement(head))
    except ArmbridgeError as error:
        raise RecordError(str(error)) from error
    except (invalid, ValueError, LookupError, TypeError, RecursionError) as error:
        raise RecordError("its signature is damaged or forged") from error


def make_keys(private: Path) -> Path:
    """Write a new private key that only its owner can read, and return the file of its public key beside it."""
    formats, key = _serialization(), _ed25519().Ed25519PrivateKey.generate()
    if private.is_dir():
        raise ArmbridgeError(f"{private} is a folder: name a file for the key")
    public = private.with_name(f"{private.name}.pub")
    secret = key.private_bytes(formats.Encoding.PEM, formats.PrivateFormat.PKCS8, formats.NoEncryption())
    shared = key.public_key().public_bytes(formats.Encoding.PEM, formats.PublicFormat.SubjectPublicKeyInfo)
    try:
        if taken := next((path for path in (private, public) if path.exists()), None):
            raise ArmbridgeError(f"{taken} exists, and a key is never overwritten: name a new file")
        private.parent.mkdir(parents=True, exist_ok=True)
        for path, pem, mode in ((private, secret, 0o600), (public, shared, 0o644)):
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
                file.write(pem)
    except OSError as error:
        raise ArmbridgeError(f"cannot write {private}: {error.strerror}") from error
    return public


def _statement(head: str) -> bytes:
    return f"armbridge record {head}".encode()


def _read_key(path: str | Path, half: str, kind: type, load: Callable[[bytes], Any]) -> Any:
    pem = read_text(Path(path).expanduser(), f"the {half} key", MAX_FILE).encode()
    try:
        key = load(pem)
    except (ValueError, TypeError, import_extra("cryptography.exceptions", "sign").UnsupportedAlgorithm):
        key = None
    if not isinstance(key, kind):
        wanted = "the .pub file" if half == "public" else "the file without .pub"
        raise ArmbridgeError(f"{path} is not a plain Ed25519 {half} key in PEM: give {wanted} from `armbridge keygen`")
    return key


def _ed25519() -> Any:
    return import_extra("cryptography.hazmat.primitives.asymmetric.ed25519", "sign")


def _serialization() -> Any:
    return import_extra("cryptography.hazmat.primitives.serialization", "sign")
