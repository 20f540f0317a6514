"""What the screen and the CLI ask of the engine, and what it replies."""

import asyncio
import secrets
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from chernabog_tui.store.agents.attachments import Attachment
from chernabog_tui.store.agents.processes import ProcessRecord
from chernabog_tui.store.database import Record, Table
from chernabog_tui.store.inbox import Decision


class Tick(Record):
    do: Literal["tick"] = "tick"


class SetPaused(Record):
    do: Literal["set-paused"] = "set-paused"
    paused: bool


class Cancel(Record):
    do: Literal["cancel"] = "cancel"
    run: int


class Retry(Record):
    do: Literal["retry"] = "retry"
    run: int


class Decide(Record):
    do: Literal["decide"] = "decide"
    entry: int
    decision: Decision
    message: str = ""
    edit: str | None = None
    """The person's version of the entry's `editable` text, to approve in its place."""


class Start(Record):
    do: Literal["start"] = "start"
    repo: str
    recipe: str
    item: int | None = None
    checkout: str | None = None
    given: str = ""
    """JSON, for a recipe that works on something other than an item."""


class QueueIssue(Record):
    do: Literal["queue-issue"] = "queue-issue"
    repo: str
    number: int
    ship: bool = False


class Adopt(Record):
    """Make a pull request a persona's own."""

    do: Literal["adopt"] = "adopt"
    repo: str
    number: int
    persona: str | None = None


class FileIssue(Record):
    """File an issue and queue it."""

    do: Literal["file-issue"] = "file-issue"
    repo: str
    title: str
    body: str = ""
    ship: bool = False
    nonce: str = Field(default_factory=lambda: secrets.token_hex(8))


class StepIn(Record):
    """Hold a run, and give its session to the process that has the person's terminal."""

    do: Literal["step-in"] = "step-in"
    run: int
    terminal: ProcessRecord


class Interrupt(Record):
    do: Literal["interrupt"] = "interrupt"
    run: int


class Say(Record):
    do: Literal["say"] = "say"
    run: int
    text: str
    nonce: str = Field(default_factory=lambda: secrets.token_hex(8))


class OfferDraft(Record):
    """Propose the pull request for a person's work with an agent."""

    do: Literal["offer-draft"] = "offer-draft"
    run: int
    title: str
    body: str = ""
    confirmed: bool = False


WithPerson = StepIn | Interrupt | Say | OfferDraft
Command = (
    Tick | SetPaused | Cancel | Retry | Decide | Start | QueueIssue | FileIssue | Adopt | WithPerson
)
_COMMAND: TypeAdapter[Command] = TypeAdapter(
    Annotated[Command, Field(discriminator="do")], config={"defer_build": True}
)


class Reply(Record):
    ok: bool = True
    message: str
    """What happened, or why it couldn't: one or two sentences for a person."""
    run: int | None = None
    seat: Attachment | None = None


class Commands(Table):
    async def append(self, command: Command) -> int:
        sql = "INSERT INTO commands (command) VALUES (?) RETURNING id"
        return int(await self.db.value(sql, command.model_dump_json()))

    async def pending(self) -> dict[int, Command]:
        rows = await self.db.rows("SELECT * FROM commands WHERE reply IS NULL ORDER BY id")
        return {row["id"]: _COMMAND.validate_json(row["command"]) for row in rows}

    async def answer(self, command: int, reply: Reply) -> None:
        sql = "UPDATE commands SET reply = ? WHERE id = ?"
        await self.db.rows(sql, reply.model_dump_json(), command)

    async def reply_to(self, command: int) -> Reply | None:
        reply = await self.db.value("SELECT reply FROM commands WHERE id = ?", command)
        return Reply.model_validate_json(reply) if reply else None

    async def ask(self, command: Command) -> Reply:
        """Append a command and wait for as long as it takes an engine to answer it."""
        number = await self.append(command)
        while (reply := await self.reply_to(number)) is None:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        return reply
