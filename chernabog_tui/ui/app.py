"""The control room. It reads the store and appends commands; the engine is somewhere else."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from rich.text import Text
from textual.app import App

from chernabog_tui.clock import Clock
from chernabog_tui.config.home import Home
from chernabog_tui.config.machine import load_machine_config
from chernabog_tui.errors import UserError
from chernabog_tui.store import open_store
from chernabog_tui.ui.frame import Frame
from chernabog_tui.ui.keymap import Keymap
from chernabog_tui.ui.room import Exit as Exit
from chernabog_tui.ui.room import Room
from chernabog_tui.ui.themes import DARK, LIGHT, theme_named

_HERE = Path(__file__).parent
_FIRST_STYLES = (_HERE / "app.tcss", _HERE / "work" / "work.tcss")


class ControlRoom(App[Exit | None], inherit_bindings=False):
    TITLE = "Chernabog"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(
        self,
        home: Home,
        *,
        banner: str = "",
        clock: Clock = time.time,
        repo: str | None = None,
        unenrolled: str | None = None,
        lasting: bool = True,
        checkout: Path | None = None,
        environ: Mapping[str, str] = os.environ,
        launched: Callable[[], None] = lambda: None,
    ) -> None:
        """`Room` says what each argument means."""
        config = load_machine_config(home)
        keymap, theme = Keymap(config.keys), theme_named(config.theme)
        super().__init__()
        enrolled = tuple(enrolment.name for enrolment in config.repos)
        self._room_on = partial(
            Room,
            home,
            keymap=keymap,
            clock=clock,
            banner=banner,
            repo=repo,
            enrolled=enrolled,
            unenrolled=unenrolled,
            lasting=lasting,
            checkout=checkout,
            environ=environ,
        )
        self._home, self._chosen_theme = home, theme
        self._launched = launched
        self._resources = AsyncExitStack()
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = theme.name
        self.animation_level = "none"

    async def on_load(self) -> None:
        try:
            store = await self._resources.enter_async_context(open_store(self._home.store))
        except UserError as error:
            self.exit(return_code=1, message=Text(f"chernabog: {error}"))
        else:
            self._frame = Frame(self._room_on(store))

    def get_default_screen(self) -> Frame:
        self._read_styles(_FIRST_STYLES)  # under `CSS_PATH`, setting the theme parses them again
        return self._frame

    def on_mount(self) -> None:
        self.run_worker(self._launch(self._frame))

    async def _launch(self, frame: Frame) -> None:
        """The first frame has the top bar and the lists. Keys wait for the rest."""
        async with frame.room.turn:
            await frame.wait_for_refresh()
            self._read_styles(sorted(_HERE.glob("*/*.tcss")))
            await frame.complete()
        await frame.wait_for_refresh()
        self._launched()

    def _read_styles(self, paths: Sequence[Path]) -> None:
        self.stylesheet.read_all(paths)
        self.stylesheet.parse()

    async def on_unmount(self) -> None:
        await self._resources.aclose()

    def action_toggle_dark(self) -> None:
        other = LIGHT if self._chosen_theme.dark else DARK
        self.theme = (other if self.theme == self._chosen_theme.name else self._chosen_theme).name
