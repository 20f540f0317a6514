"""Writes, deletes and fingerprints the files in a workspace that git doesn't track."""

import hashlib
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from chernabog_tui.errors import UserError
from chernabog_tui.git.runner import Git


def copy_in(git: Git, source: Path, patterns: Iterable[str]) -> None:
    for pattern in patterns:
        if not (files := [path for path in source.glob(pattern) if path.is_file()]):
            raise UserError(f"`copyFiles` names {pattern}, and {source} has no such file.")
        for file in files:
            name = str(file.relative_to(source))
            if git.ask("check-ignore", "--quiet", "--", name) is None:
                raise UserError(
                    f"`copyFiles` names {name}, which git doesn't ignore, so it could be "
                    "committed. Add it to .gitignore."
                )
            copy = git.folder / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.unlink(missing_ok=True)  # never write through a link
            shutil.copy(file, copy)


def write_ignored(folder: Path, texts: Mapping[str, str]) -> None:
    delete(folder)
    folder.mkdir()
    for name, text in {".gitignore": "*\n", **texts}.items():
        (folder / name).write_text(text, encoding="utf-8", errors="replace")


def delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def fingerprint(folder: Path, names: Iterable[str]) -> str | None:
    try:
        stats = [(name, (folder / name).lstat()) for name in names]
    except OSError:  # a program is still changing the folder
        return None
    seen = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]
    return hashlib.sha256(repr(seen).encode()).hexdigest()
