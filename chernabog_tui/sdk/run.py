"""What a flow holds while it runs."""

import inspect
import json
import typing
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, Generic, TypeVar, cast

from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.engine.flow import Flow
from chernabog_tui.engine.runs import waits
from chernabog_tui.engine.runs.context import RunContext
from chernabog_tui.engine.runs.endings import Skip
from chernabog_tui.engine.runs.journal import Step
from chernabog_tui.engine.runs.waits import ChildResult, GateReply
from chernabog_tui.engine.work import Subject, Work
from chernabog_tui.errors import UserError
from chernabog_tui.github.model import Issue, Pull
from chernabog_tui.policy import branches
from chernabog_tui.sdk.session import Session
from chernabog_tui.sdk.support import shell
from chernabog_tui.sdk.support.shell import Finished
from chernabog_tui.store.inbox import Decision, EntryKind
from chernabog_tui.store.runs import Claimed
from chernabog_tui.store.steps import StepKind
from chernabog_tui.workspace.protocol import Worktree

S = TypeVar("S", bound=Subject, covariant=True)
T = TypeVar("T")

SKIP_CODE = 78


class Run(Generic[S]):
    """One attempt of a recipe. After a restart the flow runs again from its first line, and each
    finished step returns what it returned before. So every read and all chance belong in a step.
    """

    def __init__(self, context: RunContext) -> None:
        self.context = context
        """The engine's side of the run. It is for blocks, and may change in any release."""
        self.sessions: list[Session] = []
        """The sessions that the flow has asked for so far, oldest first."""

    @property
    def subject(self) -> S:
        """The issue or pull request that it works on, or None."""
        return cast(S, self.context.subject)

    @property
    def attempt(self) -> int:
        return self.context.record.attempt

    @property
    def note(self) -> str:
        """What the person said when they answered or handed this back."""
        return self.context.record.note

    @property
    def config(self) -> RepoConfig:
        return self.context.config

    async def step(self, name: str, function: Callable[[], Awaitable[T]]) -> T:
        """Call the function once. Its result is stored as JSON and read by its annotation."""
        return await self.context.journal.step(name, lambda _: function(), _returns(function))

    @contextmanager
    def scope(self, name: str) -> Iterator[None]:
        """Put `<name>/` before the names of the steps inside, so that they can be used again."""
        with self.context.journal.scope(name):
            yield

    async def shell(
        self,
        name: str,
        command: str,
        *,
        tree: Worktree | None = None,
        env: Mapping[str, str] | None = None,
        stdin: str = "",
        check: bool = True,
    ) -> Finished:
        """Run a command with `sh`, in the worktree or else in the item's scratch folder.

        Pass outside text by `env` or `stdin`, never in the command. With `check`, a failure ends
        the run.
        """

        async def do(step: Step) -> Finished:
            argv = shell.in_shell(command)
            done = await shell.execute(self.context, step, command, argv, tree, env or {}, stdin)
            return done.checked() if check else done

        return await self.context.journal.step(name, do, Finished, StepKind.COMMAND)

    async def stage(
        self,
        name: str,
        given: Any = None,
        *,
        tree: Worktree | None = None,
        id: str | None = None,
    ) -> Any:
        """Run `stages/<name>` with `given` as JSON on stdin, and return its last line as JSON.

        If it exits with 78, the run ends as skipped.
        """

        async def do(step: Step) -> Any:
            argv = [str(shell.find_stage(self.context, name))]
            env, stdin = shell.stage_environment(self.context), shell.as_json(given)
            done = await shell.execute(self.context, step, name, argv, tree, env, stdin)
            if done.code == SKIP_CODE:
                raise Skip(f"The stage `{name}` found nothing to do.")
            try:
                return json.loads(done.checked().last_line or "null")
            except ValueError:
                raise UserError(f"The stage `{name}` must print JSON as its last line.") from None

        return await self.context.journal.step(id or name, do, Any, StepKind.COMMAND)

    def session(self, role: str, tree: Worktree | None = None) -> Session:
        """The conversation of this role on this item. It lasts across steps, runs and restarts."""
        if tree and tree.branch is None and isinstance(pull := self.context.subject, Pull):
            # No reviewer goes on from another's conversation, or from one on an earlier try.
            role = f"{role}/{self.context.record.persona}-{pull.number}"
        self.sessions.append(Session(self.context, role, tree))
        return self.sessions[-1]

    async def wait(
        self, name: str, probe: Callable[[], Awaitable[T | None]], *, timeout: float
    ) -> T:
        """Call the probe at each tick until it returns something other than None or False.

        After `timeout` seconds the run is handed to a person.
        """

        async def look(_: Step) -> T | None:
            found = await probe()
            return None if found is False else found

        return await waits.wait(self.context, name, look, _returns(probe), timeout)

    async def gate(
        self,
        name: str,
        title: str,
        body: str = "",
        *,
        editable: str | None = None,
        check: Callable[[str], object] | None = None,
        skippable: bool = False,
    ) -> GateReply:
        """Wait in the inbox until a person decides.

        They may approve their own version of `editable`, unless `check` raises on it.
        """
        return await waits.gate(
            self.context,
            name,
            EntryKind.APPROVAL,
            title,
            body,
            editable=editable,
            check=check,
            skippable=skippable,
        )

    async def question(self, name: str, title: str, body: str = "") -> str:
        """Wait in the inbox for a person's answer. If they reject it, the run ends as skipped."""
        reply = await waits.gate(self.context, name, EntryKind.QUESTION, title, body)
        if reply.decision is not Decision.ANSWER:
            raise Skip(f"The question was rejected. {reply.message}".strip())
        return reply.message

    async def child(self, flow: Flow, work: Work[Subject], *, id: str | None = None) -> ChildResult:
        """Run another flow to its end, with its own journal and budget.

        If it is on the item that this run has claimed, the claim is let go until it has ended.
        """
        if work.subject is not None:
            work = replace(work, claim=branches.work_for(work.subject).claim)
        claimed = (
            work.claim == self.context.name and self.context.record.claimed is not Claimed.NEVER
        )
        if claimed and isinstance(work.subject, Issue):
            # This run took the queue label off, so the child is not to look for it.
            work = replace(work, subject=work.subject.model_copy(update={"picked_by": ()}))
        return await waits.child(self.context, id or f"{flow.name}-{work.key}", flow.name, work)


def _returns(function: Callable[..., Any]) -> Any:
    function = getattr(function, "func", function)  # a partial
    if inspect.isroutine(function):
        with suppress(NameError):  # a postponed annotation that names something local
            return typing.get_type_hints(function).get("return", Any)
    return Any
