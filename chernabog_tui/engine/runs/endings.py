"""The ways in which a run ends early. Raise one from anywhere in a flow."""

from typing import ClassVar

from chernabog_tui.store.inbox import EntryKind
from chernabog_tui.store.runs import Status


class Ending(Exception):
    status: ClassVar[Status]

    def __init__(self, reason: str = "") -> None:
        super().__init__(reason)
        self.reason = reason


class Done(Ending):
    """The run has done all that is its to do."""

    status = Status.DONE


class Skip(Ending):
    """There is nothing to do, and this work is not tried again."""

    status = Status.SKIPPED


class Superseded(Ending):
    """The facts changed under the run. If the trigger finds the same work again, it runs again."""

    status = Status.SUPERSEDED


class Lost(Ending):
    """Someone else holds the claim."""

    status = Status.LOST


class Cancelled(Ending):
    status = Status.CANCELLED


class HandOver(Ending):
    """Only a person can take this further. `detail` is shown in the inbox alone, as plain text."""

    status = Status.NEEDS_HUMAN
    kind = EntryKind.HANDED_OVER
    hint = ""
    """What the person might do about it, in Markdown, for the inbox alone."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.detail = detail


class ClarificationNeeded(HandOver):
    """The run ends on a question. The answer starts its next attempt."""

    kind = EntryKind.QUESTION

    def __init__(self, reason: str, detail: str, comment: int) -> None:
        super().__init__(reason, detail)
        self.comment = comment


class Failed(HandOver):
    """An error in a run that has no item to hand over."""

    status = Status.FAILED
