"""The use case that engages or disengages a recipe of any kind."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from chernabog_tui.bundles import claude_settings, discovery
from chernabog_tui.bundles.bundle_file import read_bundle, why_unmet
from chernabog_tui.config import switch
from chernabog_tui.config.home import Home
from chernabog_tui.config.machine import load_machine_config
from chernabog_tui.config.switch import MACHINE
from chernabog_tui.errors import UserError
from chernabog_tui.host import enrolment
from chernabog_tui.packages.repo_recipes import RepoRecipes
from chernabog_tui.store import Store


@dataclass(frozen=True)
class RecipeSwitch:
    """Engages and disengages the recipes of one repo, or of `MACHINE`.

    Each call returns a line that says what was done, followed by any advice.
    """

    home: Home
    environ: Mapping[str, str]
    store: Store
    repo: str

    async def set_engaged(self, name: str, *, on: bool) -> list[str]:
        return await (self._engage(name) if on else self._disengage(name))

    async def _engage(self, name: str) -> list[str]:
        own = await discovery.of_repo(self.home, self.environ, self.store, self.repo)
        bundle = read_bundle(own[name], name) if name in own else None
        known = {*own, *discovery.of_machine(self.home)}
        if bundle and (why := why_unmet(bundle, self._engaged(), known)):
            raise UserError(why)
        if self.repo == MACHINE:
            switch.set_engaged(self.home, [name], on=True)
        else:
            enrolment.engage(self.home, self.repo, name)
        lines = [f"Engaged {switch.switch_name(self.repo, name)}."]
        if await self._awaits_trust(name):
            lines.append("It runs once it is on the default branch and you have trusted that.")
        if bundle and bundle.engages and not self._hooks_are_installed():
            lines.append("Its hooks fire once you have run `chernabog hooks install`.")
        if bundle and bundle.cron:
            lines.append("Its schedule runs while `chernabog` or `chernabog daemon` runs.")
        return lines

    async def _disengage(self, name: str) -> list[str]:
        """Only a damaged engaged.json can make this fail."""
        full = switch.switch_name(self.repo, name)
        switch.set_engaged(self.home, [full], on=False)
        lines = [f"Disengaged {full}."]
        with suppress(UserError):
            own = await discovery.of_repo(self.home, self.environ, self.store, self.repo)
            lines += read_bundle(own[name], name).side_effects if name in own else ()
            lines += (
                f"`{other}` requires it, and so no longer fires."
                for other in sorted(own.keys() & set(self._engaged()))
                if name in read_bundle(own[other], other).requires
            )
        return lines

    async def _awaits_trust(self, name: str) -> bool:
        enrolled = load_machine_config(self.home).enrolment(self.repo)
        if enrolled is None or enrolled.builtin:
            return False
        digest = await self.store.settings.trusted(self.repo)
        if not digest:
            return True
        return name not in RepoRecipes(self.home.snapshot(digest), self.home, self.environ).names()

    def _engaged(self) -> list[str]:
        """The engaged names, including the machine's, since a repo's bundle may require those."""
        prefix = switch.switch_name(self.repo, "")
        return [name.removeprefix(prefix) for name in switch.engaged(self.home)]

    def _hooks_are_installed(self) -> bool:
        with suppress(UserError):
            return claude_settings.installed(self.environ)
        return False
