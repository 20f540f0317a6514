"""The exceptions that end a run early. A flow may raise one anywhere."""

from typing import ClassVar

from chernabog_tui.store.inbox import EntryKind
from chernabog_tui.store.runs import Status


class Ending(Exception):
    status: ClassVar[Status]

    def __init__(self, reason: str = "") -> None:
        super().__init__(reason)
        self.reason = reason


class Done(Ending):
    """Raise this to end the run early, as a success.

    Args:
        reason: What the run achieved.
    """

    status = Status.DONE


class Skip(Ending):
    """Raise this when there is nothing to do. The same work is not tried again.

    Args:
        reason: Why there is nothing to do.
    """

    status = Status.SKIPPED


class Superseded(Ending):
    """Raise this when the facts have changed. If the trigger finds the same work, it runs again.

    Args:
        reason: What changed.
    """

    status = Status.SUPERSEDED


class Lost(Ending):
    """Someone else holds the claim."""

    status = Status.LOST


class Cancelled(Ending):
    status = Status.CANCELLED


class HandOver(Ending):
    """Raise this when only a person can take the work further. The item goes to the inbox.

    Args:
        reason: What went wrong. Its first line is also posted on the item.
        detail: Plain text for the inbox only, such as a command's output.
    """

    status = Status.NEEDS_HUMAN
    kind = EntryKind.HANDED_OVER
    hint = ""
    """What the person could do about it, in Markdown. Only the inbox shows this."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.detail = detail


class ClarificationNeeded(HandOver):
    """The run ends with a question. The answer starts the next attempt."""

    kind = EntryKind.QUESTION

    def __init__(self, reason: str, detail: str, comment: int) -> None:
        super().__init__(reason, detail)
        self.comment = comment


class Failed(HandOver):
    """An error in a run that has no item to hand over."""

    status = Status.FAILED
