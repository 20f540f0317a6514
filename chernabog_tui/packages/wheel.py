"""Writes a pure-Python wheel, as a stand-in for the SDK in uv's resolution or to try a package."""

import base64
import hashlib
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from packaging.utils import canonicalize_name

ENTRY_POINTS = "chernabog.recipes"


def write_wheel(
    folder: Path,
    name: str,
    version: str,
    *,
    requires: Sequence[str] = (),
    module: str | None = None,
    files: Mapping[str, bytes] | None = None,
) -> Path:
    """Write a wheel into `folder`, and return its path.

    `files` go in `module`, which gets the entry point of a recipe package. A file that starts with
    `#!` is made executable.
    """
    stem = f"{canonicalize_name(name).replace('-', '_')}-{version}"
    headers = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    about = {
        "METADATA": [*headers, *(f"Requires-Dist: {each}" for each in requires)],
        "WHEEL": ["Wheel-Version: 1.0", "Root-Is-Purelib: true", "Tag: py3-none-any"],
    }
    contents = {}
    if module:
        about["entry_points.txt"] = [f"[{ENTRY_POINTS}]", f"{name} = {module}"]
        contents = {f"{module.replace('.', '/')}/{p}": data for p, data in (files or {}).items()}
    for file, lines in about.items():
        contents[f"{stem}.dist-info/{file}"] = "".join(f"{line}\n" for line in lines).encode()
    record = f"{stem}.dist-info/RECORD"
    rows = (f'"{path}",sha256={_digest(data)},{len(data)}\n' for path, data in contents.items())
    contents[record] = f"{''.join(rows)}{record},,\n".encode()
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{stem}-py3-none-any.whl"
    with ZipFile(path, "w") as wheel:
        for file, data in contents.items():
            entry = ZipInfo(file)
            entry.external_attr = (stat.S_IFREG | (0o755 if data[:2] == b"#!" else 0o644)) << 16
            wheel.writestr(entry, data)
    return path


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
