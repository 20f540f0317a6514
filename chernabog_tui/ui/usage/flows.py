"""The list of each repo's personas and flows, with a cursor on one flow's switch."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from math import ceil

from textual import events

from chernabog_tui.clock import brief
from chernabog_tui.config.switch import switch_name
from chernabog_tui.ui.keymap import Keymap
from chernabog_tui.ui.pager.blocks import GAP, Block, Ends, Words, remark
from chernabog_tui.ui.pager.view import Pager
from chernabog_tui.ui.themes import Tone
from chernabog_tui.ui.usage.figures import Settings

_NO_FLOWS = "No repo is enrolled. Run `chernabog` in its checkout, and press {set-up}."


@dataclass(frozen=True)
class Duty:
    """A flow that a persona runs in a repo."""

    repo: str
    persona: str
    flow: str

    @property
    def switch(self) -> str:
        return switch_name(self.repo, self.flow)


class FlowList(Pager):
    def __init__(self, keymap: Keymap) -> None:
        super().__init__()
        self.selected: Duty | None = None
        self._keymap = keymap

    @property
    def _duties(self) -> list[Duty]:
        return [key for key in self.blocks if isinstance(key, Duty)]

    def show_flows(self, settings: Settings, next_ticks: Mapping[str, float], now: float) -> None:
        page: dict[Hashable, Block] = {}
        for repo in settings.config.repos:
            due = next_ticks.get(repo.name)
            tick = "no tick" if due is None else f"tick {brief(ceil(due - now))}"
            page |= {(repo.name, "gap"): GAP} if page else {}
            page[repo.name] = Ends(((repo.name, Tone.STRONG),), ((tick, Tone.MUTED),))
            for persona, flows in repo.personas.items():
                for duty in (Duty(repo.name, persona, flow) for flow in flows):
                    page[duty] = _row(duty, duty.switch in settings.engaged)
        problems = {(each,): remark(f"✗ {each}", Tone.BAD) for each in settings.problems}
        self.show((page | problems) or {"empty": Words(self._keymap.hint(_NO_FLOWS))})
        if self.selected not in self._duties:
            self.selected = next(iter(self._duties), None)
            self.point_at(self.selected)

    def step(self, direction: int) -> None:
        if self.selected is None:
            return
        duties = self._duties
        index = duties.index(self.selected) + direction
        self.selected = duties[max(0, min(index, len(duties) - 1))]
        self.point_at(self.selected)
        if not 0 < index < len(duties) - 1:  # what lies beyond the last flow comes into view
            self.scroll_rows(direction)

    def scroll_pages(self, pages: int) -> None:
        self.step(pages * self.size.height)

    def scroll_to_edge(self, direction: int) -> None:
        self.step(direction * len(self.blocks))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None:
            key, _ = self._at(self.scroll_offset.y + offset.y)
            if isinstance(key, Duty):
                self.selected = key
                self.point_at(key)


def _row(duty: Duty, engaged: bool) -> Ends:
    state = ("● on ", Tone.GOOD) if engaged else ("○ off", Tone.MUTED)
    name = (f" {duty.flow}", Tone.PLAIN if engaged else Tone.MUTED)
    return Ends((state, name), ((duty.persona, Tone.MUTED),))
