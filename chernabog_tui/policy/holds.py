"""What keeps every recipe off a pull request, and how a layer of a stack stands to its base."""

from chernabog_tui.config.repo import RepoConfig
from chernabog_tui.github.facts import Details
from chernabog_tui.github.model import Item, Pull
from chernabog_tui.policy import branches, intent, memory
from chernabog_tui.policy.memory import ItemMemory


def why_held(
    pull: Pull, details: Details, known: ItemMemory, config: RepoConfig, issue: Item | None
) -> str:
    """`issue` is the one that an engine opened it for, if that is open."""
    if not pull.is_open:
        return "closed"
    if why := intent.why_held(config, pull, details):
        return why
    if pull.draft:
        return "a draft"
    return _why_base_holds(pull, details) or _why_issue_holds(pull, known, config, issue)


def lags_below(pull: Pull, details: Details) -> bool:
    """Whether it is a layer of a stack that has yet to follow what became of the one below."""
    if (below := details.below) is None:
        return False
    lower = below.pull
    if pull.base == lower.branch:
        return lower.merged or not below.contained
    return lower.merged and pull.base == lower.base and not below.contained


def _why_base_holds(pull: Pull, details: Details) -> str:
    """A layer merges only into the default branch, and it gets there by way of the one below."""
    below = details.below
    if below and not (below.pull.is_open or below.pull.merged):
        return f"stacked on #{below.pull.number}, which was closed"
    follows = below and (pull.base == below.pull.branch or lags_below(pull, details))
    adrift = branches.is_automatic(pull) and pull.base.startswith(branches.PREFIX) and not follows
    return f"based on {pull.base}, and not stacked on its pull request" if adrift else ""


def _why_issue_holds(pull: Pull, known: ItemMemory, config: RepoConfig, issue: Item | None) -> str:
    """Whoever stops an issue means its pull request too."""
    if (number := branches.issue_of(pull)) is None or known.get(memory.ADOPTED_BY):
        return ""
    why = intent.objection(config, issue) if issue and issue.is_open else "closed"
    return why and f"for #{number}, which is {why}"
