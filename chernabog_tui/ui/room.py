"""What every screen of the control room is given."""

import asyncio
from dataclasses import dataclass

from chernabog_tui.clock import Clock
from chernabog_tui.config.home import Home
from chernabog_tui.engine.lock import engine_is_up
from chernabog_tui.store import Store
from chernabog_tui.store.commands import Command, Reply
from chernabog_tui.ui.actions import NO_ENGINE
from chernabog_tui.ui.keymap import Keymap


@dataclass(frozen=True)
class Room:
    home: Home
    store: Store
    keymap: Keymap
    clock: Clock
    banner: str
    repo: str | None
    """The repo of the directory that the person is in."""
    enrolled: tuple[str, ...]
    """The repos in the config at launch, which stand in until an engine has published its own."""

    async def engine_is_up(self) -> bool:
        return await asyncio.to_thread(engine_is_up, self.home)

    async def ask(self, command: Command) -> Reply:
        """With no engine nothing is appended: it would be carried out at some surprising time."""
        if not await self.engine_is_up():
            return Reply(ok=False, message=NO_ENGINE)
        return await self.store.commands.ask(command)
