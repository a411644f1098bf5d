"""The installed Armbridge as a wheel again. It is not on PyPI, and an exported task must run this very code."""

import base64
import hashlib
import io
import zipfile
from collections import defaultdict
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

from bridge.evaluation.freezing import PACKAGES

SUITES = "bridge.suites"
_WHEEL = b"Wheel-Version: 1.0\nGenerator: armbridge\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def wheel_name() -> str:
    return f"armbridge-{distribution('armbridge').version}-py3-none-any.whl"


def build_wheel(with_suites: bool) -> bytes:
    """Without the suites it holds no scene, verifier or reference of any task. Equal code gives equal bytes."""
    files = {name: data for name, data in _package_files().items() if with_suites or not _is_suites(name)}
    installed, groups = distribution("armbridge"), defaultdict(list)
    for entry in installed.entry_points:
        if with_suites or not entry.module.startswith(SUITES):
            groups[entry.group].append(f"{entry.name} = {entry.value}\n")
    about = f"armbridge-{installed.version}.dist-info"
    files[f"{about}/METADATA"] = str(installed.read_text("METADATA") or installed.read_text("PKG-INFO")).encode()
    files[f"{about}/entry_points.txt"] = "".join(f"[{name}]\n{''.join(each)}" for name, each in groups.items()).encode()
    files[f"{about}/WHEEL"] = _WHEEL
    if licence := installed.read_text("licenses/LICENSE"):
        files[f"{about}/licenses/LICENSE"] = licence.encode()
    listed = "".join(f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items())
    files[f"{about}/RECORD"] = f"{listed}{about}/RECORD,,\n".encode()
    with zipfile.ZipFile(wheel := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return wheel.getvalue()


def _package_files() -> dict[str, bytes]:
    files = {}
    for package in PACKAGES:
        spec = find_spec(package)
        for folder in map(Path, (spec and spec.submodule_search_locations) or ()):
            for file in sorted(folder.rglob("*")):
                if file.is_file() and "__pycache__" not in (within := file.relative_to(folder)).parts:
                    files[Path(*package.split("."), within).as_posix()] = file.read_bytes()
    return files


def _is_suites(name: str) -> bool:
    return name.replace("/", ".").startswith(f"{SUITES}.")


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
