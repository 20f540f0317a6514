"""What every tab of the control room is given."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from chernabog_tui.clock import Clock
from chernabog_tui.config.home import Home
from chernabog_tui.engine.lock import engine_is_up
from chernabog_tui.store import Store
from chernabog_tui.store.commands import Command, Reply
from chernabog_tui.ui.core.action import NO_ENGINE
from chernabog_tui.ui.core.keymap import Keymap
from chernabog_tui.ui.core.overview import Overview
from chernabog_tui.ui.core.polling import PollTimer


class ExitRequest(Enum):
    """What the person wants once the screen has closed."""

    DEMO = auto()
    SET_UP = auto()
    BACKGROUND = auto()


@dataclass(frozen=True)
class UiContext:
    home: Home
    store: Store
    keymap: Keymap
    clock: Clock
    banner: str
    repo: str | None
    """The enrolled repo of the directory that the person is in."""
    enrolled: tuple[str, ...]
    """The repos in the config at launch, which stand in until an engine has published its own."""
    unenrolled: str | None
    """The repo of the directory that the person is in, if it wasn't enrolled at launch."""
    lasting: bool
    """Whether the home is still there after this process."""
    checkout: Path | None
    """The root of the git repository that the person is in."""
    environ: Mapping[str, str]
    """What uv and GitHub's tokens are looked up in."""
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held to act or to catch up, so that a key always acts on what is on screen."""
    poll_timer: PollTimer = field(default_factory=PollTimer)

    def repos(self, overview: Overview) -> tuple[str, ...]:
        return tuple(repo.name for repo in overview.repos) or self.enrolled

    def to_set_up(self, overview: Overview) -> str | None:
        known = {repo.lower() for repo in self.repos(overview)}
        return self.unenrolled if self.unenrolled and self.unenrolled.lower() not in known else None

    async def engine_is_up(self) -> bool:
        return await asyncio.to_thread(engine_is_up, self.home)

    async def ask(self, command: Command) -> Reply:
        """With no engine nothing is appended: it would be carried out at some surprising time."""
        if not await self.engine_is_up():
            return Reply(ok=False, message=NO_ENGINE)
        return await self.store.commands.ask(command)
