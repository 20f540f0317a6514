"""This machine's personas in a repo, and which of them a pull request belongs to."""

from chernabog_tui.config.machine import Enrolment
from chernabog_tui.errors import UserError, suggest
from chernabog_tui.github.model import Project, Pull, same
from chernabog_tui.policy import branches
from chernabog_tui.policy.memory import ItemMemory

REVIEW_RECIPE = "review"
LAND_RECIPE = "land"


def personas_of(enrolment: Enrolment | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """All of this machine's personas in a repo, and those of them that review."""
    flows = enrolment.personas if enrolment else {}
    return tuple(flows), tuple(login for login in flows if REVIEW_RECIPE in flows[login])


def is_own_here(pull: Pull, known: ItemMemory, enrolment: Enrolment | None) -> bool:
    """Whether a pull request belongs to any of this machine's personas."""
    return any(branches.is_own(pull, known, login) for login in personas_of(enrolment)[0])


def adopter(enrolment: Enrolment, project: Project, pull: Pull, persona: str | None) -> str:
    """The persona that may adopt a pull request. Raises `UserError` if none may.

    With no persona named, that is the author if they run `land` here, or else any who does.
    """
    if not pull.is_open:
        raise UserError(f"#{pull.number} is closed. Reopen it first.")
    if pull.from_fork:
        raise UserError(
            f"#{pull.number} comes from a fork, and such code is never run. "
            "Push it to a branch of this repo once you have read it."
        )
    if pull.branch == project.default_branch:
        raise UserError(f"#{pull.number} comes from {pull.branch}, which no agent may push to.")
    landers = [login for login, flows in enrolment.personas.items() if LAND_RECIPE in flows]
    if not landers:
        raise UserError(f"No persona runs `{LAND_RECIPE}` here. Enroll one that does.")
    login = next((each for each in landers if same(each, persona or pull.author)), None)
    if persona and not login:
        raise UserError(f"{persona} doesn't run `{LAND_RECIPE}` here. {suggest(persona, landers)}")
    return login or landers[0]
