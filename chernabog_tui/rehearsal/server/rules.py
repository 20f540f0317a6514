"""The rules that protect a branch."""

from enum import StrEnum

from pydantic import ConfigDict, Field

from chernabog_tui.config.yamlfile import Section


class Method(StrEnum):
    MERGE = "merge"
    SQUASH = "squash"
    REBASE = "rebase"


class BranchRules(Section):
    """A branch's rules. Nobody can bypass them, and setting any of them blocks direct pushes."""

    model_config = ConfigDict(validate_by_name=True)

    required_checks: tuple[str, ...] = ()
    required_approvals: int = Field(default=0, ge=0, le=10)
    up_to_date: bool = False
    merge_queue: bool = False
    resolved_threads: bool = False
    code_owners: bool = False
    """Each changed file that has owners needs the approval of one of them."""
    last_push_approval: bool = False
    """Someone other than the last pusher must approve the head."""
    signatures: bool = False
    merge_methods: tuple[Method, ...] = ()
    """If empty, all methods are allowed."""
    dismiss_stale: bool = False
    """A push dismisses the approvals."""
    classic: bool = False
    """Serve the rules as classic branch protection, which `rules/branches` doesn't list."""

    @property
    def in_force(self) -> bool:
        return any(value for name, value in self if name != "classic")

    @property
    def allowed_methods(self) -> tuple[Method, ...]:
        return self.merge_methods or tuple(Method)
