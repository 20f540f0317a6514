"""Runs the engaged bundles when a session's hook fires. This needs no engine."""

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
    """Run the event's actions with `payload` on stdin. One failing bundle doesn't stop the rest."""
    if not (names := switch.engaged(home)):
        return
    async with open_store(home.store) as store:
        runner = _HookRunner(home, environ, store, event, payload)
        owners = await _engaged_here(home, environ, store, names)
        bundles = {}
        for name, (repo, path) in owners.items():
            try:
                bundles[name] = read_bundle(path, name)
            except UserError as error:
                await runner.report_unreadable(name, repo, error)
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
                await runner.run(bundle, owners[bundle.name][0])


async def _engaged_here(
    home: Home, environ: Mapping[str, str], store: Store, names: frozenset[str]
) -> dict[str, tuple[str, Path]]:
    """Each engaged bundle's repo and file. In a checkout, the repo's wins over the machine's."""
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
class _HookRunner:
    home: Home
    environ: Mapping[str, str]
    store: Store
    event: str
    payload: bytes

    async def run(self, bundle: Bundle, repo: str) -> None:
        env = {
            **self.environ,
            **executable.action_environment(self.environ, bundle.name),
            executable.HOOK: self.event,
        }
        results = [await self._run_action(hook, env) for hook in bundle.hooks(self.event)]
        await self._record(bundle.name, repo, results)

    async def report_unreadable(self, name: str, repo: str, error: UserError) -> None:
        """Record the error in the history once per session, because Claude Code hides stderr."""
        if self.event == "SessionStart":
            now = time.time()
            result = HookResult(
                command=f"{name}.md",
                problem="can't be read",
                output=str(error),
                started_at=now,
                ended_at=now,
            )
            await self._record(name, repo, [result])

    async def _record(self, name: str, repo: str, results: Sequence[HookResult]) -> None:
        failures = [
            f"`{each.command}` {each.problem}. {each.output}" for each in results if each.problem
        ]
        for failure in failures:
            _warn(f"{name}: {failure}")
        summary = one_line(" ".join(failures or (each.output for each in results)))
        run, displaced = await self.store.history.add_hook_run(
            NewRun(repo=repo, recipe=name, key=self.event, title=f"{name} at {self.event}"),
            results,
            Status.FAILED if failures else Status.DONE,
            shortened(summary, REASON_LENGTH),
        )
        for number in displaced:
            self.home.transcript(number).unlink(missing_ok=True)
        transcript = Transcript(self.home.transcript(run.id))
        for number, result in enumerate(results, 1):
            step, ok = action_step(number), not result.problem
            transcript.append(
                ToolCall(id=step, verb=step, target=result.command, at=result.started_at)
            )
            transcript.append(ToolResult(id=step, ok=ok, text=result.output, at=result.ended_at))

    async def _run_action(self, hook: Hook, env: Mapping[str, str]) -> HookResult:
        """Run one action.

        It isn't supervised, so that its background processes can keep running.
        """
        began, mark = time.time(), f"hook-{secrets.token_hex(8)}"
        # Use files, because a pipe would keep the session waiting on any process that inherits it.
        with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as errors:
            os.pwrite(given.fileno(), self.payload, 0)
            child = await asyncio.create_subprocess_shell(
                hook.action.encode(),  # UTF-8 as in its file, whatever the locale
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
            stdout, stderr = _text_of(out), _text_of(errors)
        problem = f"exited with {code}" if code else ""
        if code is None:
            problem = f"was stopped after {format_duration(hook.timeout)} (`timeout`)"
        # At Stop, Claude Code would treat output as an instruction, such as to continue the turn.
        if stdout and not problem and self.event == "SessionStart":
            print(stdout, flush=True)
        return HookResult(
            command=hook.action,
            output=f"{stdout}\n{stderr}".strip(),
            problem=problem,
            started_at=began,
            ended_at=time.time(),
        )


def _text_of(file: IO[bytes]) -> str:
    return clean(os.pread(file.fileno(), OUTPUT_BYTES, 0).decode(errors="replace")).strip()


def _warn(problem: object) -> None:
    print(f"chernabog: {clean(str(problem)).strip()}", file=sys.stderr)
