"""The list of each repo's flows, with their personas and whether they are engaged."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from math import ceil

from chernabog_tui.clock import format_duration
from chernabog_tui.config.switch import switch_name
from chernabog_tui.ui.core.keymap import Keymap
from chernabog_tui.ui.core.themes import Tone
from chernabog_tui.ui.screens.usage.figures import UsageSettings
from chernabog_tui.ui.widgets.pager.blocks import GAP, PageBlock, Paragraph, SplitRow, remark
from chernabog_tui.ui.widgets.pager.select_list import SelectList

_NO_FLOWS = "No repo is enrolled. Run `chernabog` in its checkout, and press {set-up}."


@dataclass(frozen=True)
class AssignedFlow:
    """A flow that a persona runs in a repo."""

    repo: str
    persona: str
    flow: str

    @property
    def switch(self) -> str:
        return switch_name(self.repo, self.flow)


class FlowList(SelectList[AssignedFlow]):
    def __init__(self, keymap: Keymap) -> None:
        super().__init__(AssignedFlow)
        self._keymap = keymap

    def show_flows(
        self, settings: UsageSettings, next_ticks: Mapping[str, float], now: float
    ) -> None:
        page: dict[Hashable, PageBlock] = {}
        for repo in settings.config.repos:
            due = next_ticks.get(repo.name)
            tick = "no tick" if due is None else f"tick {format_duration(ceil(due - now))}"
            page |= {(repo.name, "gap"): GAP} if page else {}
            page[repo.name] = SplitRow(((repo.name, Tone.STRONG),), ((tick, Tone.MUTED),))
            for persona, flows in repo.personas.items():
                for assigned in (AssignedFlow(repo.name, persona, flow) for flow in flows):
                    page[assigned] = _row(assigned, assigned.switch in settings.engaged)
        problems = {(each,): remark(f"✗ {each}", Tone.BAD) for each in settings.problems}
        self.show((page | problems) or {"empty": Paragraph(self._keymap.hint(_NO_FLOWS))})


def _row(assigned: AssignedFlow, engaged: bool) -> SplitRow:
    state = ("● on ", Tone.GOOD) if engaged else ("○ off", Tone.MUTED)
    name = (f" {assigned.flow}", Tone.PLAIN if engaged else Tone.MUTED)
    return SplitRow((state, name), ((assigned.persona, Tone.MUTED),))
