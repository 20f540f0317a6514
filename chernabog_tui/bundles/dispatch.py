"""Fires the engaged bundles at one of a session's hooks. It needs no engine."""

import asyncio
import os
import secrets
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from chernabog_tui.bundles import discovery, executable
from chernabog_tui.bundles.bundle_file import Bundle, Hook, in_firing_order, read_bundle, why_unmet
from chernabog_tui.clock import format_duration
from chernabog_tui.config import switch
from chernabog_tui.config.home import Home
from chernabog_tui.config.machine import load_machine_config
from chernabog_tui.config.switch import MACHINE
from chernabog_tui.errors import UserError
from chernabog_tui.sandbox.process_tree import MARK, ProcessTree
from chernabog_tui.store import Store, open_store
from chernabog_tui.store.agents.transcript import ToolCall, ToolResult, Transcript
from chernabog_tui.store.runs import NewRun, Status
from chernabog_tui.store.views.history import HookResult, action_step
from chernabog_tui.text import clean, one_line, shortened

OUTPUT_BYTES = 20_000
REASON_LENGTH = 200


async def fire(home: Home, environ: Mapping[str, str], event: str, payload: bytes) -> None:
    """Each action gets `payload` on stdin. A fault in one bundle doesn't stop the others."""
    if not (names := switch.engaged(home)):
        return
    async with open_store(home.store) as store:
        firing = _Firing(home, environ, store, event, payload)
        owners = await _engaged_here(home, environ, store, names)
        bundles = {}
        for name, (repo, path) in owners.items():
            try:
                bundles[name] = read_bundle(path, name)
            except UserError as error:
                await firing.of_unreadable(name, repo, error)
        try:
            ordered = in_firing_order(bundles)
        except UserError as error:
            _warn(error)
            ordered = [bundles[name] for name in sorted(bundles)]
        for bundle in ordered:
            if not bundle.hooks(event):
                continue
            if why := why_unmet(bundle, owners, {*owners, *bundle.requires}):
                _warn(why)
            else:
                await firing.of(bundle, owners[bundle.name][0])


async def _engaged_here(
    home: Home, environ: Mapping[str, str], store: Store, names: frozenset[str]
) -> dict[str, tuple[str, Path]]:
    """The owner and file of each. Inside a repo's checkout, its bundle wins over the machine's."""
    found = {n: (MACHINE, path) for n, path in discovery.of_machine(home).items() if n in names}
    try:
        for repo in load_machine_config(home).repos:
            if repo.checkout and Path.cwd().is_relative_to(repo.checkout.resolve()):
                files = await discovery.of_repo(home, environ, store, repo.name)
                found |= {
                    name: (repo.name, path)
                    for name, path in files.items()
                    if switch.switch_name(repo.name, name) in names
                }
    except UserError as error:
        _warn(error)
    return found


@dataclass(frozen=True)
class _Firing:
    home: Home
    environ: Mapping[str, str]
    store: Store
    event: str
    payload: bytes

    async def of(self, bundle: Bundle, repo: str) -> None:
        env = {
            **self.environ,
            **executable.action_environment(self.environ, bundle.name),
            executable.HOOK: self.event,
        }
        deeds = [await self._act(hook, env) for hook in bundle.hooks(self.event)]
        await self._record(bundle.name, repo, deeds)

    async def of_unreadable(self, name: str, repo: str, error: UserError) -> None:
        """Claude Code shows nobody our stderr, so once a session it goes into the history."""
        if self.event == "SessionStart":
            now = time.time()
            deed = HookResult(
                command=f"{name}.md",
                problem="can't be read",
                output=str(error),
                started_at=now,
                ended_at=now,
            )
            await self._record(name, repo, [deed])

    async def _record(self, name: str, repo: str, deeds: Sequence[HookResult]) -> None:
        failures = [
            f"`{each.command}` {each.problem}. {each.output}" for each in deeds if each.problem
        ]
        for failure in failures:
            _warn(f"{name}: {failure}")
        said = one_line(" ".join(failures or (each.output for each in deeds)))
        run, displaced = await self.store.history.add_hook_run(
            NewRun(repo=repo, recipe=name, key=self.event, title=f"{name} at {self.event}"),
            deeds,
            Status.FAILED if failures else Status.DONE,
            shortened(said, REASON_LENGTH),
        )
        for number in displaced:
            self.home.transcript(number).unlink(missing_ok=True)
        transcript = Transcript(self.home.transcript(run.id))
        for number, deed in enumerate(deeds, 1):
            step, ok = action_step(number), not deed.problem
            transcript.append(ToolCall(id=step, verb=step, target=deed.command, at=deed.started_at))
            transcript.append(ToolResult(id=step, ok=ok, text=deed.output, at=deed.ended_at))

    async def _act(self, hook: Hook, env: Mapping[str, str]) -> HookResult:
        """Not under the supervisor: what an action leaves in the background is meant to go on."""
        began, mark = time.time(), f"hook-{secrets.token_hex(8)}"
        # Files, since a pipe would keep the session waiting for whatever inherits it.
        with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as errors:
            os.pwrite(given.fileno(), self.payload, 0)
            child = await asyncio.create_subprocess_shell(
                hook.action.encode(),  # as its file has it, whatever the locale
                stdin=given,
                stdout=out,
                stderr=errors,
                env={**env, MARK: mark},
                start_new_session=True,
            )
            try:
                with suppress(TimeoutError):
                    await asyncio.wait_for(child.wait(), hook.timeout)
            finally:
                if (code := child.returncode) is None:
                    await ProcessTree((), mark, began, session=child.pid).end()
            told, complaints = _text_of(out), _text_of(errors)
        problem = f"exited with {code}" if code else ""
        if code is None:
            problem = f"was stopped after {format_duration(hook.timeout)} (`timeout`)"
        # At Stop, Claude Code would read the output as an order, such as to go on with the turn.
        if told and not problem and self.event == "SessionStart":
            print(told, flush=True)
        return HookResult(
            command=hook.action,
            output=f"{told}\n{complaints}".strip(),
            problem=problem,
            started_at=began,
            ended_at=time.time(),
        )


def _text_of(file: IO[bytes]) -> str:
    return clean(os.pread(file.fileno(), OUTPUT_BYTES, 0).decode(errors="replace")).strip()


def _warn(problem: object) -> None:
    print(f"chernabog: {clean(str(problem)).strip()}", file=sys.stderr)
