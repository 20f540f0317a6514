"""Loads a graph's file as a `Flow`."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from chernabog_tui.config.files import read_text
from chernabog_tui.engine.flow import Flow
from chernabog_tui.errors import UserError
from chernabog_tui.graphs import agent_files, parser, triggers
from chernabog_tui.graphs.drawing import drawing_of
from chernabog_tui.graphs.model import Graph, Scope
from chernabog_tui.graphs.node_session import worktree_roles
from chernabog_tui.graphs.nodes import (
    ActionConfig,
    AgentNodeConfig,
    ConditionConfig,
    NodeAction,
    NodeConfig,
    SkillConfig,
    TriggerType,
)
from chernabog_tui.graphs.runner import GraphRun, NodeExecutors, RunLocation, SkillRunner
from chernabog_tui.sdk import Run, claim, flow, prepare_worktree

COMMANDS_AT_ONCE = 8


def check_graph(
    path: Path,
    name: str,
    shown_as: str,
    folders: Iterable[Path],
    skills: Callable[[parser.ParsedGraph], SkillRunner],
) -> tuple[Flow, list[str]]:
    """Return the flow and its warnings, or raise an error with a line for each fault.

    `folders` are searched for `agents/`. `skills` validates the graph's skill nodes, and returns
    the function that runs them.
    """
    files = agent_files.find(folders)
    read = parser.read(read_text(path, shown_as), files)
    lines = [f"{shown_as}:{fault.line}: {fault}" for fault in read.faults]
    agents = {
        node.id: node.config.agent
        for node in read.graph.nodes.values()
        if isinstance(node.config, AgentNodeConfig) and node.config.agent in files
    }
    loaded, broken = {}, []
    for agent in dict.fromkeys(agents.values()):
        try:
            loaded[agent] = agent_files.load(files[agent])
        except UserError as error:
            broken.append(str(error))
    if broken or not read.runnable:
        raise UserError("\n".join([*lines, *broken]))
    executors = NodeExecutors({node: loaded[agent] for node, agent in agents.items()})
    if any(isinstance(node.config, SkillConfig) for node in read.graph.nodes.values()):
        executors = replace(executors, skills=skills(read))
    return _as_flow(name, read.graph, executors), lines


def _as_flow(name: str, graph: Graph, executors: NodeExecutors) -> Flow:
    async def body(run: Run[Any]) -> None:
        context = run.context
        await context.store.drawings.publish(context.record.id, drawing_of(graph, for_a_run=True))
        if graph.scope is Scope.ISSUE:
            await claim(run, id=_own_step_name(graph, "claim"))
        location = await _prepare_location(run, graph, executors)
        await GraphRun(run, graph, executors, location).execute()
        if location.tree is None:  # the engine only cleans up worktrees
            await context.workspace(None).remove()

    define = flow(
        trigger=partial(triggers.labelled, graph) if graph.scope is Scope.ISSUE else None,
        needs_agent=any(_uses_agent(node.config) for node in graph.nodes.values()),
    )
    return replace(
        define(body),
        name=name,
        worktree_roles=worktree_roles(graph, executors.roles),
        description=(graph.description or graph.name).strip().partition("\n")[0],
        schedules=triggers.schedules(graph),
        takes_webhooks=bool(triggers.of(graph, TriggerType.WEBHOOK)),
        refusal=partial(triggers.refusal, graph, name),
    )


def _uses_agent(config: NodeConfig) -> bool:
    return isinstance(config, AgentNodeConfig | SkillConfig) or (
        isinstance(config, ConditionConfig) and not config.command
    )


def _own_step_name(graph: Graph, step: str) -> str:
    """Name one of the runner's own steps so that it doesn't clash with a node's id."""
    return f"({step})" if step in graph.nodes else step


async def _prepare_location(run: Run[Any], graph: Graph, executors: NodeExecutors) -> RunLocation:
    """Prepare the run's folder. Commands run in parallel if the graph keeps no file changes."""
    context, configs = run.context, (node.config for node in graph.nodes.values())
    changes = (
        graph.scope is Scope.ISSUE
        or any(role.writes for role in executors.roles.values())
        or any(
            isinstance(each, ActionConfig) and each.action is NodeAction.CREATE_PR
            for each in configs
        )
    )
    turns = asyncio.Semaphore(1 if changes else COMMANDS_AT_ONCE)
    if context.record.checkout and not (changes or context.enrolment):
        # This lets a person try a graph before there is a token, or anything on GitHub.
        await context.workspace(None).clone_from(context.record.checkout)
        return RunLocation(None, turns)
    return RunLocation(
        await prepare_worktree(run, id=_own_step_name(graph, "prepare-worktree")), turns
    )
