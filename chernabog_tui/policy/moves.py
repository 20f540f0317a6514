"""The moves that take a pull request to its merge."""

from enum import StrEnum


class Move(StrEnum):
    NONE = "none"
    RESTACK = "restack"
    """The layer below it has changed, or has merged."""
    RESOLVE_CONFLICTS = "resolve-conflicts"
    ADDRESS_REVIEW = "address-review"
    WAIT_FOR_CI = "wait-for-ci"
    FIX_CI = "fix-ci"
    REVIEW = "review"
    """A named login is to review it."""
    WAIT_FOR_REVIEW = "wait-for-review"
    """Nobody is named, so a person is to."""
    REQUEST_REVIEW = "request-review"
    WAIT_FOR_LAYER = "wait-for-layer"
    """It is approved, and the layer below it is still open."""
    WAIT_FOR_GITHUB = "wait-for-github"
    """It is approved, and waits for a late check, a branch rule or GitHub's own reckoning."""
    UPDATE = "update"
    """All that keeps it from merging is that its base demands up-to-date branches."""
    MERGE = "merge"
