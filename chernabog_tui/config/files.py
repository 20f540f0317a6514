"""Reading a person's file, and replacing one without ever leaving it half written."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from chernabog_tui.errors import UserError

MAX_BYTES = 1_000_000


def read_text(path: Path, shown_as: str | None = None) -> str:
    """The file's text with LF line ends and no byte order mark."""
    name = shown_as or path
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{name} is over the limit of 1 MB. Make it smaller.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise UserError(f"Can't read {name}: {error.strerror}.") from None


def replace_text(path: Path, text: str, newline: str = "\n") -> None:
    path = path.resolve()  # a config kept in a dotfiles repo stays a link
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("x", encoding="utf-8", newline=newline) as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def editing(path: Path) -> Iterator[None]:
    """Hold off other processes between reading a file and replacing it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        yield


def newline_of(path: Path) -> str:
    """The line ending that an edit of this file is to keep."""
    return "\r\n" if path.exists() and b"\r\n" in path.read_bytes() else "\n"
