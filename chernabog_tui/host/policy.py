"""The SDK's answers to all that the engine leaves open."""

from chernabog_tui.engine.policy import Policy
from chernabog_tui.host.loader import load_any, load_built_in, load_machine
from chernabog_tui.policy import branches, intent
from chernabog_tui.sdk import bookends, upkeep
from chernabog_tui.skills.recipe import agent_tools

POLICY = Policy(
    load=load_any,
    load_built_in=load_built_in,
    load_machine=load_machine,
    work_for=branches.work_for,
    on_start=bookends.on_start,
    on_ending=bookends.on_ending,
    on_unanswered=bookends.on_unanswered,
    objection=intent.objection,
    resolution=upkeep.resolution,
    stalled=upkeep.notices,
    on_unattended=upkeep.skip_unattended,
    reviews=upkeep.reviews,
    queue=upkeep.queue,
    adopt=upkeep.adopt,
    tools=agent_tools,
)
