"""The error that a failed git command raises."""

import re

from chernabog_tui.errors import UserError

_TRANSIENT = re.compile(
    r"unable to access(?!.*(error: 40\d|certificate))|RPC failed(?!; HTTP 4)|early EOF|hung up"
)


class GitError(UserError):
    """A git command failed. The message includes what git printed."""

    @property
    def may_pass(self) -> bool:
        """Whether the network or the server was at fault, so that a retry may succeed."""
        return bool(_TRANSIENT.search(str(self)))
