"""The only public Python API: `flow`, `Run`, and the blocks that recipes are written from.

What this module exports keeps working in later releases. The modules under it are internal.
"""

from chernabog_tui.engine.ending import Done, HandOver, Skip, Superseded
from chernabog_tui.engine.flow import Work
from chernabog_tui.github.model import Issue, Pull
from chernabog_tui.sdk.answers import Change, Verdict
from chernabog_tui.sdk.blocks.ci import wait_for_ci
from chernabog_tui.sdk.blocks.claim import claim
from chernabog_tui.sdk.blocks.comment import ask_for_clarification, comment
from chernabog_tui.sdk.blocks.local_gate import local_gate
from chernabog_tui.sdk.blocks.merge import merge, next_move, wait_for_leave_to_merge
from chernabog_tui.sdk.blocks.pull_request import open_pull_request, push
from chernabog_tui.sdk.blocks.review import post_review, request_review, wait_for_review
from chernabog_tui.sdk.blocks.worktree import prepare_worktree
from chernabog_tui.sdk.definition import flow
from chernabog_tui.sdk.moves import Move
from chernabog_tui.sdk.repo import Repo
from chernabog_tui.sdk.run import Run
from chernabog_tui.sdk.session import Session
from chernabog_tui.worktrees.worktree import Worktree

__all__ = [
    "Change",
    "Done",
    "HandOver",
    "Issue",
    "Move",
    "Pull",
    "Repo",
    "Run",
    "Session",
    "Skip",
    "Superseded",
    "Verdict",
    "Work",
    "Worktree",
    "ask_for_clarification",
    "claim",
    "comment",
    "flow",
    "local_gate",
    "merge",
    "next_move",
    "open_pull_request",
    "post_review",
    "prepare_worktree",
    "push",
    "request_review",
    "wait_for_ci",
    "wait_for_leave_to_merge",
    "wait_for_review",
]
