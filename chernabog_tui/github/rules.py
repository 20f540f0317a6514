"""A branch, and the rules that a pull request must meet to merge into it."""

from collections.abc import Sequence
from typing import Self

from chernabog_tui.github.model import MERGE_METHODS, Fact, Json, timestamp

_OTHER_BLOCKING_RULES = (
    "required_deployments",
    "code_scanning",
    "code_quality",
    "workflows",
    "update",
    "commit_message_pattern",
    "commit_author_email_pattern",
    "committer_email_pattern",
)


class Branch(Fact):
    head: str
    parent: str | None
    """The first parent of its head."""
    committed_at: float
    required_checks: tuple[str, ...]
    """The checks that classic protection requires. Only administrators see its other settings."""

    @classmethod
    def read(cls, data: Json) -> Self:
        commit = data["commit"]
        required = data.get("protection", {}).get("required_status_checks", {})
        is_off = required.get("enforcement_level") == "off"
        return cls(
            head=commit["sha"],
            parent=next((parent["sha"] for parent in commit["parents"]), None),
            committed_at=timestamp(commit["commit"]["committer"]["date"]),
            required_checks=() if is_off else required.get("contexts", ()),
        )


class Rules(Fact):
    """What a branch requires of a pull request, as far as the token can see."""

    checks: frozenset[str] = frozenset()
    approvals: int = 0
    resolved_threads: bool = False
    code_owners: bool = False
    last_push_approval: bool = False
    signatures: bool = False
    merge_queue: bool = False
    merge_methods: frozenset[str] = frozenset(MERGE_METHODS)
    others: tuple[str, ...] = ()
    """The types of further rules that can block a merge, as GitHub names them."""

    @classmethod
    def read(cls, rules: Sequence[Json], branch: Branch | None) -> Self:
        """Combine the rulesets that apply to one branch. The strictest setting wins."""
        types = {rule["type"] for rule in rules}
        settings = [rule.get("parameters", {}) for rule in rules]
        checks = set(branch.required_checks if branch else ())
        methods = set(MERGE_METHODS) - ({"merge"} if "required_linear_history" in types else set())
        for setting in settings:
            checks.update(check["context"] for check in setting.get("required_status_checks", ()))
            methods &= set(setting.get("allowed_merge_methods") or MERGE_METHODS)

        def strictest(name: str) -> int:
            return max((setting.get(name, 0) for setting in settings), default=0)

        return cls(
            checks=frozenset(checks),
            approvals=strictest("required_approving_review_count"),
            resolved_threads=bool(strictest("required_review_thread_resolution")),
            code_owners=bool(strictest("require_code_owner_review")),
            last_push_approval=bool(strictest("require_last_push_approval")),
            signatures="required_signatures" in types,
            merge_queue="merge_queue" in types,
            merge_methods=frozenset(methods),
            others=tuple(name for name in _OTHER_BLOCKING_RULES if name in types),
        )

    def method_among(self, allowed: Sequence[str]) -> str | None:
        """The first of the repo's merge methods that the rules allow too."""
        return next((method for method in allowed if method in self.merge_methods), None)
