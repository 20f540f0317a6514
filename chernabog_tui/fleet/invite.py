"""The invite: all that a worker needs to find its engine's jobs, and to read them."""

import hashlib
import re
import secrets
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from chernabog_tui.config import files, yamledit, yamlfile
from chernabog_tui.config.fleet import ServerAddress
from chernabog_tui.config.yamlfile import Section
from chernabog_tui.errors import UserError

_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,31}")
_KEY = re.compile(r"cbw_([0-9a-f]{64})([0-9a-f]{8})")
"""A secret of 32 bytes, and a checksum. Without that, a mistyped key would only get no work."""


def check_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise UserError(
            f"`{name}` can't be a worker's name. Use up to 32 of a to z, digits and dashes."
        )
    return name


def new_key() -> str:
    secret = secrets.token_hex(32)
    return f"cbw_{secret}{_checksum(secret)}"


def secret_of(key: str) -> bytes:
    found = _KEY.fullmatch(key)
    if not found or found[2] != _checksum(found[1]):
        raise ValueError("it is cut short or was changed. Copy the invite again")
    return bytes.fromhex(found[1])


def queue_of(name: str, key: str) -> str:
    """The worker's task queue. Engines that share a server may give their workers the same name."""
    return f"chernabog-{name}-{hashlib.sha256(b'queue' + secret_of(key)).hexdigest()[:16]}"


def _checksum(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()[:8]


def _is_key(key: str) -> str:
    secret_of(key)
    return key


class Invite(Section):
    address: ServerAddress
    namespace: str = "default"
    tls: bool = False
    name: str
    key: Annotated[str, AfterValidator(_is_key)]

    @property
    def text(self) -> str:
        heading = "# A Chernabog invite. Keep it secret: `chernabog worker --join THIS_FILE`"
        return f"{heading}\n{yamledit.block(self.model_dump())}"


def load_invite(path: Path) -> Invite:
    document = yamlfile.read(files.read_text(path), str(path))
    if not (isinstance(document.data, dict) and "key" in document.data):
        raise UserError(
            f"{path} is not a whole invite: it has no key. On the engine's machine, run "
            "`chernabog fleet invite NAME > invite`, and copy that file here."
        )
    return document.validate_as(Invite)
