"""Links a stacked pull request to the layer below it, by a line in its description."""

import re
from dataclasses import dataclass

from chernabog_tui.github.model import Pull
from chernabog_tui.github.repository import Repository, tolerating

# Once a pull request is retargeted, nothing else on GitHub says what it was built on.
_STACKED_ON = re.compile(r"\s*(?:Closes #[0-9]+\s+)?Stacked on #([0-9]{1,9})\b")


@dataclass(frozen=True)
class Below:
    """The layer below a pull request."""

    pull: Pull
    contained: bool
    """Whether the upper branch contains this layer's last commit."""


def tip_of(layer: Pull) -> str:
    """The layer's last commit: its merge commit if it has merged, and otherwise its head."""
    return layer.merge_commit or layer.head


def stacked_on(lower: Pull) -> str:
    """The description line that stacks a pull request on `lower`.

    Only `Closes #n` may precede it.
    """
    return f"Stacked on #{lower.number}, which merges first."


def number_below(pull: Pull) -> int | None:
    """The number of the pull request that this one is stacked on, if any."""
    match = _STACKED_ON.match(pull.body)
    return int(match[1]) if match and not pull.from_fork else None


async def read_below(github: Repository, pull: Pull) -> Below | None:
    if number := number_below(pull):
        with tolerating(404):
            lower = await github.pull(number)
            # A pull request that a person retargets away from an abandoned layer leaves the stack.
            if lower.is_open or lower.merged or pull.base == lower.branch:
                return Below(lower, await github.contains(pull.head, tip_of(lower)))
    return None
