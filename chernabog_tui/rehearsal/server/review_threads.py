"""Finds where a review thread's lines are after the pull request has changed."""

from difflib import SequenceMatcher

from chernabog_tui.rehearsal.server.bare_repo import Bare
from chernabog_tui.rehearsal.server.diff import DiffSide, hunk_to
from chernabog_tui.rehearsal.server.records import PullRecord, ThreadRecord


def current_line(bare: Bare, pull: PullRecord, thread: ThreadRecord) -> int | None:
    """The thread's last line in the current diff. None if the thread is outdated."""
    if thread.span == pull.span:
        return thread.line
    same_side = thread.start_side is thread.side
    first = thread.start_line if thread.start_line and same_side else thread.line
    then, now = (_lines(bare, span, thread) for span in (thread.span, pull.span))
    for old, new, size in SequenceMatcher(None, then, now, autojunk=False).get_matching_blocks():
        if old < first and thread.line <= old + size:
            line = thread.line + new - old
            return line if hunk_to(bare.diff(*pull.span), thread.path, line, thread.side) else None
    return None


def _lines(bare: Bare, span: tuple[str, str], thread: ThreadRecord) -> list[str]:
    commit = span[1] if thread.side is DiffSide.RIGHT else bare.merge_base(*span)
    text = bare.file(commit, thread.path) if commit else None
    return text.split("\n") if text else []
