"""One-row widgets: the top bar, the footer, and the bar they are both made of."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from math import ceil

from textual import events
from textual.content import Content
from textual.message import Message
from textual.style import Style
from textual.widget import Widget
from textual.widgets import Static

from chernabog_tui.clock import format_duration
from chernabog_tui.text import clean, one_line, plural
from chernabog_tui.ui.action import Place, Situation
from chernabog_tui.ui.actions import ACTIONS, TABS, own_actions
from chernabog_tui.ui.keymap import Keymap
from chernabog_tui.ui.overview import Overview
from chernabog_tui.ui.room import Room
from chernabog_tui.ui.themes import Spans, Tone
from chernabog_tui.ui.work.actions import WORK


def content(*spans: tuple[str, str]) -> Content:
    """Text for a Textual widget, never read as markup."""
    return Content.assemble(*((clean(text), str(style)) for text, style in spans))


def clickable(text: Content, target: str) -> Content:
    return text.stylize(Style.from_meta({"target": target}))


class Bar(Widget):
    """A row that is fitted to its width, and painted only when it reads differently."""

    DEFAULT_CSS = "Bar { height: 1; text-wrap: nowrap; text-overflow: ellipsis; }"

    @dataclass
    class Clicked(Message):
        target: str

    _fit: Callable[[int], Content] | None = None
    _painted = Content()

    def show(self, fit: Callable[[int], Content]) -> None:
        self._fit = fit
        if (text := fit(self.size.width)) is not self._painted and not text.is_same(self._painted):
            self.refresh()

    def render(self) -> Content:
        self._painted = self._fit(self.size.width) if self._fit else Content()
        return self._painted

    def on_click(self, event: events.Click) -> None:
        if target := event.style.meta.get("target"):
            self.post_message(self.Clicked(target))


class Band(Static):
    """Wrapped text across the view, while there is something to say."""

    DEFAULT_CSS = "Band { padding: 0 1; display: none; }"

    def show(self, spans: Spans) -> None:
        if (text := content(*spans)) != self.content:
            self.update(text)
        self.display = bool(spans)


def top_bar(room: Room, overview: Overview, shown: Place, engine_up: bool, width: int) -> Content:
    engine, repos, now = overview.engine, room.repos(overview), room.clock()
    name = content(("chernabog", f"bold {Tone.SPECIAL}"))
    repo = content((repos[0] if len(repos) == 1 else plural(len(repos), "repo"), Tone.PLAIN))
    chips = [
        content((f" {one_line(text)} ", f"bold $background on {tone}"))
        for text, tone in (
            (room.banner, Tone.SPECIAL),
            ("PAUSED" if overview.paused else "", Tone.WARNING),
            ("" if engine_up or not repos else "no engine", Tone.BAD),
        )
        if text
    ]
    tick, api = Content(), Content()
    if engine_up and engine.next_tick is not None:
        tick = content((f"tick {format_duration(ceil(engine.next_tick - now))}", Tone.MUTED))
    if engine_up and engine.api_pause:
        until = engine.api_paused_until
        api = content(
            (f"API paused {format_duration(until - now)}" if until else "API paused", Tone.WARNING)
        )
    elif engine.api_remaining is not None:
        api = content((f"API {engine.api_remaining:,}", Tone.MUTED))
    spend = _spend(overview.spent_today, engine.daily_budget) if repos else Content()

    tabs = [_tab(room.keymap, view, shown, len(overview.inbox)) for view in TABS]
    left, right = [name, *([repo] if repos else []), *tabs, *chips], [tick, api, spend]
    spare = [name, tick, repo, api]
    while True:
        start = Content("  ").join(left)
        end = content((" · ", Tone.FAINT)).join(filter(None, right))
        gap = width - start.cell_length - end.cell_length
        if gap > 0 or not spare:
            return start + " " * max(1, gap) + end
        dropped = spare.pop(0)
        left, right = ([part for part in side if part is not dropped] for side in (left, right))


@lru_cache(maxsize=32)
def _tab(keymap: Keymap, view: Place, shown: Place, waiting: int) -> Content:
    assert view.tab
    key = "".join(f"{key} " for key in keymap.all_of(view.tab)[:1])
    if view is shown:
        return content((f"{key}{view.name}", f"underline {Tone.KEY}"))
    news = f" ({waiting})" if waiting and view is WORK else ""
    return clickable(content((f"{key}{view.name}", Tone.MUTED), (news, Tone.WARNING)), view.tab)


def tab_names(tabs: Sequence[str], current: str, width: int) -> Content:
    """The tabs of a pane. A click names one."""
    return Content(" " * _tab_gap(tabs, width)).join(
        clickable(content((tab, Tone.KEY if tab == current else Tone.MUTED)), tab) for tab in tabs
    )


def tab_rule(tabs: Sequence[str], current: str, width: int) -> Content:
    left = sum(len(tab) + _tab_gap(tabs, width) for tab in tabs[: tabs.index(current)])
    rest = "─" * (width - left - len(current))
    return content(("─" * left, Tone.FAINT), ("━" * len(current), Tone.ACTIVE), (rest, Tone.FAINT))


def _tab_gap(tabs: Sequence[str], width: int) -> int:
    return 2 if len("  ".join(tabs)) <= width else 1


def strain(share: float, at_ease: Tone) -> Tone:
    """The tone for having used a share of a limit."""
    return Tone.BAD if share >= 1 else Tone.WARNING if share >= 0.8 else at_ease


def _spend(spent: float, budget: float | None) -> Content:
    if budget is None:
        return content((f"${spent:,.2f} today", Tone.MUTED))
    return content((f"${spent:,.2f} of {budget:,g}", strain(spent / budget, Tone.MUTED)))


def set_up_offer(keymap: Keymap, repo: str, _: int) -> Content:
    return Content(" ").join(
        [
            content((one_line(repo), Tone.STRONG), (" is not set up.", Tone.PLAIN)),
            clickable(content(*keymap.hint("Press {set-up} to set it up,")), "set-up"),
            clickable(content(*keymap.hint("or {demo} for the demo.")), "demo"),
        ]
    )


def trust_offer(keymap: Keymap, repo: str, _: int) -> Content:
    hint = keymap.hint(" waits for your trust. Press {trust} to read the change.")
    return clickable(content((one_line(repo), Tone.STRONG), *hint), "trust")


def hint_row(keymap: Keymap, actions: Iterable[str]) -> Content:
    return Content("  ").join(_hint(keymap, action) for action in actions if keymap.keys[action])


@lru_cache(maxsize=128)
def _hint(keymap: Keymap, action: str) -> Content:
    text = content((keymap[action], Tone.KEY), (f" {ACTIONS[action].label}", Tone.MUTED))
    return clickable(text, action)


def footer(keymap: Keymap, situation: Situation, width: int) -> Content:
    """As many of the actions that can run as fit, and always the ways to the rest."""
    place = situation.place
    actions = own_actions(place) if place.tab else place.actions
    offered = (each.id for each in actions.values() if each.footer and not each.why_not(situation))
    return _fitted_hints(keymap, tuple(offered), width)


@lru_cache(maxsize=32)
def _fitted_hints(keymap: Keymap, offered: tuple[str, ...], width: int) -> Content:
    always = ["palette", "help"]
    room = width - hint_row(keymap, always).cell_length
    keyed = [action for action in offered if keymap.keys[action]]
    ends = accumulate(_hint(keymap, action).cell_length + 2 for action in keyed)
    return hint_row(keymap, [*keyed[: sum(end <= room for end in ends)], *always])
