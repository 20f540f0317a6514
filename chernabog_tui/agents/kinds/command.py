"""The `command` kind: any program, with the prompt on stdin and the answer as its last line."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from chernabog_tui.agents.adapter import Conversation, TurnJob, crashed
from chernabog_tui.store.agents.transcript import Output


@asynccontextmanager
async def converse(job: TurnJob) -> AsyncIterator[Conversation]:
    turn = job.turn
    job.ignores(
        tool_list=turn.only_tools,
        temperature=turn.temperature,
        max_output_tokens=turn.max_output_tokens,
    )
    await job.observer.began(job.handle)
    yield _CommandConversation(job)


class _CommandConversation:
    how_to_answer = "Print it as one line of JSON, last, in the schema of $CHERNABOG_SCHEMA."

    def __init__(self, job: TurnJob) -> None:
        self.undelivered: dict[str, str] = {}
        self._job = job
        turn = job.turn
        settings = {
            "CHERNABOG_READ_ONLY": 1 if turn.read_only else None,
            "CHERNABOG_MODEL": job.model,
        }
        self._env = {
            **job.env,
            "CHERNABOG_SCHEMA": job.file("schema.json", json.dumps(job.answer.schema)),
            **{name: str(value) for name, value in settings.items() if value},
        }
        # The program may keep no history, so each start gets all of the turn's messages.
        self._said = [job.turn.instructions] if job.turn.instructions else []

    async def say(self, message: str) -> None:
        job = self._job
        self._said.append(message)
        async with job.supervisor.start(
            job.config.command, cwd=job.turn.cwd, env=self._env
        ) as child:
            child.gather()
            child.write("\n\n".join(self._said))
            child.close_stdin()
            while lines := await job.listen(child):
                job.observer.event(Output(text=lines.text))
        if code := await child.exited:
            raise crashed(code, child.tail)
        job.answer.submit(child.last_line)

    async def steer(self, message: str) -> bool:
        return False

    async def interrupt(self) -> bool:
        return False
