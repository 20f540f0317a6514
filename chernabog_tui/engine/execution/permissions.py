"""Asks in the inbox when an agent wants something outside its allowlist, and saves the rules."""

import asyncio
import secrets
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from chernabog_tui.agents.controls import Consent, Permission
from chernabog_tui.clock import format_duration
from chernabog_tui.config import files
from chernabog_tui.engine.runs.context import RunContext
from chernabog_tui.store.agents.transcript import Notice
from chernabog_tui.store.inbox import TITLE_LENGTH, Decision, EntryKind, NewEntry, entry_about
from chernabog_tui.text import fenced, one_line, revealed, shortened

_STOPPED = "The agent was stopped."


def always_allowed(run: RunContext) -> tuple[str, ...]:
    path = _rules_file(run)
    lines = files.read_text(path).splitlines() if path.exists() else []
    return tuple(filter(None, map(str.strip, lines)))


def _rules_file(run: RunContext) -> Path:
    """The file of saved rules. It has one rule per line, so deleting a line revokes the rule."""
    return run.home.config_dir / "allowed" / f"{run.repo}.txt"


async def ask_permission(run: RunContext, request: Permission) -> Consent:
    inbox, clock, limit = run.store.inbox, run.clock, _limit(run)
    if not all(rule.isprintable() for rule in request.rules):
        request = replace(request, rules=())  # a rule with a newline would be read back as two
    if not limit:
        return _consent(run, request, Decision.REJECT)
    entry = await inbox.add(_entry(run, request), clock())
    try:
        async with run.waiting():
            await run.report("asks for permission")
            while (left := entry.opened_at + limit - clock()) > 0:
                tick = run.coming_tick()
                if (await inbox.get(entry.id)).decision:
                    break
                with suppress(TimeoutError):
                    async with asyncio.timeout(left):
                        await tick.wait()
        await inbox.close(entry.id, Decision.WITHDRAWN, "It was denied at its deadline.", clock())
    except asyncio.CancelledError:
        await inbox.close(entry.id, Decision.WITHDRAWN, _STOPPED, clock())
        raise
    return _consent(run, request, (await inbox.get(entry.id)).decision)


async def withdraw_requests(run: RunContext) -> None:
    """Withdraw the run's permission requests that a killed engine left open."""
    inbox = run.store.inbox
    for entry in await inbox.open(run.record.repo):
        if entry.run == run.record.id and entry.kind is EntryKind.PERMISSION:
            await inbox.close(entry.id, Decision.WITHDRAWN, _STOPPED, run.clock())


def _limit(run: RunContext) -> float:
    return run.config.limits.permission_timeout


def _consent(run: RunContext, request: Permission, decision: Decision | None) -> Consent:
    if decision is Decision.ALWAYS and request.rules:
        rules = dict.fromkeys((*always_allowed(run), *request.rules))
        files.replace_text(_rules_file(run), "".join(f"{rule}\n" for rule in rules))
        consent, outcome = Consent.ALWAYS, "Allowed from now on"
    elif decision in (Decision.APPROVE, Decision.ALWAYS):
        consent, outcome = Consent.ONCE, "Allowed once"
    elif decision is Decision.REJECT:
        consent, outcome = Consent.DENY, "Denied"
    else:
        consent = Consent.DENY
        outcome = f"Denied, as nobody answered in {format_duration(_limit(run))}"
    run.transcript.append(Notice(text=f"{outcome}: {_title(request)}"))
    return consent


def _title(request: Permission) -> str:
    return shortened(one_line(f"{request.verb} {request.target}"), TITLE_LENGTH)


def _entry(run: RunContext, request: Permission) -> NewEntry:
    always = "No rule can describe this, so it can be allowed only once."
    if request.rules:
        rules = fenced("\n".join(request.rules))
        always = f"Allowing it always adds to `{_rules_file(run)}`:\n\n{rules}"
    parts = (
        fenced(revealed(f"{request.verb} {request.target}")),
        request.detail and fenced(revealed(request.detail)),
        request.diff and fenced(revealed(request.diff), "diff"),
        f"With no answer in {format_duration(_limit(run))}, it is denied. {always}",
    )
    key, body = f"permission-{secrets.token_hex(8)}", "\n\n".join(filter(None, parts))
    return entry_about(run.record, EntryKind.PERMISSION, key, _title(request), body)
