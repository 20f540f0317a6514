"""The command line and environment that start Claude Code for a turn."""

import json
from typing import TYPE_CHECKING

from chernabog_tui.agents.adapter import Job
from chernabog_tui.agents.answer import TOOL
from chernabog_tui.agents.claude import sandbox
from chernabog_tui.agents.claude.permissions import SERVER, permissions
from chernabog_tui.agents.environment import matching

if TYPE_CHECKING:
    from chernabog_tui.agents.toolserver import Endpoint

ANSWER_TOOL = f"mcp__{SERVER}__{TOOL}"

_BRIEFING = (
    "You are working unattended, on one step of an automated workflow. Nobody can reply to a "
    f"question or grant a permission. End the step by calling `{ANSWER_TOOL}` with your answer."
)
# Not all of CLAUDE_CODE_*: when the engine is started from Claude Code, those name that session.
_OWN = (
    "ANTHROPIC_*",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_USE_*",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_TELEMETRY",
)
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": ("AWS_*",),
    "CLAUDE_CODE_USE_VERTEX": ("CLOUD_ML_REGION", "GOOGLE_*", "VERTEX_REGION_*"),
}


def argv(job: Job, endpoint: "Endpoint") -> list[str]:
    turn, granted = job.turn, permissions(job.turn)
    server = {
        "type": "http",
        "url": endpoint.url,
        "headers": {"Authorization": endpoint.authorization},
        "alwaysLoad": True,
    }
    # As a flag, the rules would be split at their commas.
    settings: dict[str, object] = {"permissions": {"allow": granted.allow, "deny": granted.deny}}
    briefing = _BRIEFING
    if job.config.sandbox:
        settings["sandbox"] = sandbox.SETTINGS
        briefing += f" {sandbox.BRIEFING}"
    options = {
        "--input-format": "stream-json",
        "--output-format": "stream-json",
        "--resume" if turn.handle else "--session-id": job.handle,
        "--model": job.config.model,
        "--max-budget-usd": None if turn.max_cost is None else f"{max(turn.max_cost, 1e-4):.4f}",
        "--permission-mode": granted.mode,
        "--permission-prompts": "none",
        "--tools": ",".join(granted.tools),
        "--settings": job.file("settings.json", json.dumps(settings)),
        "--mcp-config": job.file("mcp.json", json.dumps({"mcpServers": {SERVER: server}})),
        "--append-system-prompt-file": job.file("system.md", f"{briefing}\n\n{turn.instructions}"),
        "--system-prompt-snapshot": "off",  # or a resumed session keeps its first answer schema
    }
    return [
        *(job.config.command or ["claude"]),
        "--print",
        "--verbose",
        "--setting-sources=",  # this and the next keep out the repo's hooks and MCP servers
        "--strict-mcp-config",
        *(word for flag, value in options.items() if value for word in (flag, value)),
    ]


def environment(job: Job) -> dict[str, str]:
    settings = {**job.environ, **job.config.env}
    cloud = [name for switch, names in _CLOUDS.items() if settings.get(switch) for name in names]
    env = {
        **matching(job.environ, [*_OWN, *cloud]),
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # they would end with the turn, unread
        "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",  # one issue's text must not instruct the next run
        **job.env,
    }
    direct = ",".join(filter(None, [env.get("no_proxy") or env.get("NO_PROXY"), "127.0.0.1"]))
    return {**env, "NO_PROXY": direct, "no_proxy": direct}
