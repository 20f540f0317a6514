"""Works out which repo a command acts on."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from chernabog_tui.config.home import Home
from chernabog_tui.config.machine import Enrolment, MachineConfig, load_machine_config
from chernabog_tui.config.switch import MACHINE
from chernabog_tui.errors import UserError
from chernabog_tui.git.checkout import find_checkout
from chernabog_tui.git.origin import foreign_host


@dataclass(frozen=True)
class Target:
    """The repo that a command acts on, with its clone and its enrolment if it has them."""

    name: str
    checkout: Path | None
    enrolment: Enrolment | None
    on_github: bool = True
    api_url: str | None = None
    """The API that the clone's `origin` must belong to, if the name came from the clone."""

    @cached_property
    def wrong_host(self) -> str:
        """An error message if the clone's `origin` is not on the API's server, or else empty."""
        if not (self.api_url and self.checkout):
            return ""
        if not (host := foreign_host(self.checkout, self.api_url)):
            return ""
        return (
            f"The `origin` of {self.checkout} is on {host}, but `github.apiUrl` is on "
            f"{urlsplit(self.api_url).hostname}, where {self.name} would be another repo. Set "
            f"`github.apiUrl` to the API of {host}, or pass `--repo {self.name}` to mean that "
            "other repo."
        )

    def require_same_host(self) -> None:
        if self.wrong_host:
            raise UserError(self.wrong_host)

    def require_github(self) -> str:
        self.require_same_host()
        if not self.on_github:
            raise UserError(
                f"{self.checkout} has no `origin` on GitHub. Add that remote, or pass "
                "`--repo owner/name`."
            )
        return self.name

    def require_checkout(self) -> Path:
        if self.checkout is None:
            raise UserError(f"No clone of {self.name} is known here. Run this in one.")
        return self.checkout

    def require_enrolment(self) -> Enrolment:
        name = self.require_github()
        if self.enrolment is None:
            raise UserError(f"{name} is not enrolled. Run `chernabog enroll`.")
        return self.enrolment


def find_target(home: Home, repo: str | None) -> Target:
    """The repo that `--repo` names, by `owner/name` or by a clone's path; else the current one."""
    return target_in(load_machine_config(home), repo)


def is_clone(folder: str | Path) -> bool:
    return Path(folder, ".git").exists()


def target_in(config: MachineConfig, repo: str | None) -> Target:
    if repo is not None and not is_clone(repo):
        if enrolment := config.enrolment(repo):
            return Target(enrolment.name, enrolment.checkout, enrolment)
        return Target(repo, None, None)
    api_url = config.github.api_url
    folder = Path(repo).resolve() if repo else Path.cwd()
    root = next(filter(is_clone, (folder, *folder.parents)), None)
    if root and (enrolment := next((e for e in config.repos if e.checkout == root), None)):
        return Target(enrolment.name, root, enrolment, api_url=api_url)
    checkout = find_checkout(folder)
    if checkout.repo is None:
        local = "local/" + re.sub(r"[^\w-]", "-", checkout.root.name)
        return Target(local, checkout.root, None, on_github=False)
    target = Target(checkout.repo, checkout.root, None, api_url=api_url)
    if (enrolment := config.enrolment(checkout.repo)) and not target.wrong_host:
        return Target(enrolment.name, checkout.root, enrolment)
    return target


def find_any_target(home: Home, repo: str | None) -> Target | None:
    """Like `find_target`, but None outside a repo and for `MACHINE`."""
    if repo is not None:
        return None if repo == MACHINE else find_target(home, repo)
    load_machine_config(home)  # raise now, or a broken config would look like having no repo
    with suppress(UserError):
        return find_target(home, None)
    return None
