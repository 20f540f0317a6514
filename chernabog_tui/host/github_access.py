"""Opens a repo on GitHub as one login, for a person who is waiting for the result."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from time import time

from chernabog_tui.clock import RetryPolicy
from chernabog_tui.config.home import Home
from chernabog_tui.config.machine import load_machine_config
from chernabog_tui.errors import UserError
from chernabog_tui.git.clone import Clone, Remote
from chernabog_tui.github.model import Project
from chernabog_tui.github.personas import open_personas
from chernabog_tui.github.repository import Repository


@dataclass(frozen=True)
class Access:
    login: str
    github: Repository
    project: Project
    clone: Clone

    def require_write_access(self) -> None:
        if not self.project.can_push:
            raise UserError(
                f"{self.login} can't write to {self.project.name}. Give them write access, or "
                "use another persona."
            )


@asynccontextmanager
async def open_access(
    home: Home, environ: Mapping[str, str], repo: str, login: str | None = None
) -> AsyncIterator[Access]:
    """Open the repo as `login`.

    The default is an enrolled persona, else the machine's own token, else a configured persona.
    """
    config = load_machine_config(home)
    enrolment = config.enrolment(repo)
    login = login or next(iter(enrolment.personas if enrolment else ()), None)
    async with open_personas(config, environ, time) as personas:
        try:
            persona = await personas.get(login, retry=RetryPolicy.FAIL_FAST)
        except UserError:
            if login or not config.personas:
                raise
            persona = await personas.get(next(iter(config.personas)), retry=RetryPolicy.FAIL_FAST)
        github = Repository(persona.connection.fail_fast(), repo)
        project = await github.project()
        clone = Clone(
            home.clone(project.name),
            Remote(project.clone_url, persona.token),
            RetryPolicy.FAIL_FAST,
        )
        yield Access(persona.user.login, github, project, clone)
